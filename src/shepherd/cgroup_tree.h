/* cgroup_tree.h - where on this host the cgroups of jobs can be made, and their control files. */
#ifndef SHEPHERD_CGROUP_TREE_H
#define SHEPHERD_CGROUP_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/err.h"

enum cgroup_role {
    CGROUP_FREEZER,
    CGROUP_MEMORY,
    CGROUP_CPU_TIME,
    CGROUP_PIDS,
    CGROUP_CPUSET,
    CGROUP_DEVICES,
    CGROUP_ROLE_COUNT,
};

/* A zeroed one offers nothing. */
struct cgroup_tree {
    int version;
    /* The agent's own cgroup for each role, or NULL if it cannot be had. On v2 they are alike. */
    char *homes[CGROUP_ROLE_COUNT];
    bool balances_load; /* v1: the home cpuset does, so those below it need not */
};

/* Only root gets any. On v2 this may move Drover's own processes, which are those whose programs
 * are in `program_folder`, one level down, since a cgroup that holds processes can give its
 * children no controller. Closing moves them back, unless another spawner or shepherd is there. */
void cgroup_tree_open(struct cgroup_tree *tree, const char *program_folder);
void cgroup_tree_close(struct cgroup_tree *tree);

/* As in "cgroup v1, without pids". Returns whether nothing is lacking. */
bool cgroup_tree_describe(const struct cgroup_tree *tree, struct buf *out);

/* Appends what it lacks, with commas between, to an empty text. */
void cgroup_tree_add_lacks(const struct cgroup_tree *tree, struct buf *out);

/* For those of /proc too. Both leave errno set on failure. Reading appends. */
bool cgroup_file_write(const char *folder, const char *file, const char *text);
bool cgroup_file_read(const char *folder, const char *file, struct buf *out);

struct pids {
    pid_t *items;
    size_t count;
};

void pids_free(struct pids *pids);
#define AUTO_PIDS __attribute__((cleanup(pids_free)))

/* Appends the processes that are directly in a cgroup. */
void cgroup_file_add_pids(const char *folder, struct pids *pids);

#endif
