/* census.h - the host's processes, as /proc lists them.
 *
 * Listing them all is slow, so shepherds that ask at about the same time share one listing. Nobody
 * is given one that was begun before they asked.
 */
#ifndef SHEPHERD_CENSUS_H
#define SHEPHERD_CENSUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    char state;
    uint64_t start;      /* tells it from a later process with the same pid */
    uint64_t user_ticks; /* with those of the children that it has reaped */
    uint64_t system_ticks;
    uint64_t resident_pages;
    uint32_t deaf_to; /* bit N-1 is set if it would discard signal N */
};

struct processes {
    struct process *items;
    size_t count;
};

void processes_free(struct processes *list);
#define AUTO_PROCESSES __attribute__((cleanup(processes_free)))

bool pids_contain(const pid_t *pids, size_t count, pid_t pid);

/* From now on this process shares listings with those that it forks. */
void census_share(void);

/* `path` is that of a process's stat file. */
bool census_read(int folder, const char *path, struct process *process);
bool census_read_pid(pid_t pid, struct process *process);

/* Parents come before their children. The `spared` are left out, with their own descendants. */
struct processes census_descendants(pid_t ancestor, const pid_t *spared, size_t spared_count);

#endif
