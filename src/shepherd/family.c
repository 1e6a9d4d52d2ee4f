#include "shepherd/family.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"

enum {
    MOST_SUSPEND_ROUNDS = 100,
    /* Fields of /proc/PID/stat, numbered as in proc(5). */
    STATE_FIELD = 3,
    PARENT_FIELD = 4,
    GROUP_FIELD = 5,
    START_FIELD = 22,
};

struct process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    char state;
    uint64_t start; /* tells it from a later process with the same pid */
};

struct processes {
    struct process *items;
    size_t count;
};

static void free_processes(struct processes *list)
{
    free(list->items);
}

#define AUTO_PROCESSES __attribute__((cleanup(free_processes)))

static void add_process(struct processes *list, struct process process)
{
    list->items = xgrow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = process;
}

static bool read_process(int folder, const char *path, struct process *process)
{
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    char text[1024] = "";
    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        return false;
    process->pid = (pid_t)strtol(text, NULL, 10);
    /* The name before it may hold anything, parentheses too. */
    const char *blank = strrchr(text, ')');
    for (int field = STATE_FIELD; field <= START_FIELD; field++) {
        blank = blank ? strchr(blank + 1, ' ') : NULL;
        if (!blank)
            return false;
        if (field == STATE_FIELD)
            process->state = blank[1];
        else if (field == PARENT_FIELD)
            process->parent = (pid_t)strtol(blank, NULL, 10);
        else if (field == GROUP_FIELD)
            process->group = (pid_t)strtol(blank, NULL, 10);
    }
    process->start = strtoull(blank, NULL, 10);
    return true;
}

static int by_parent(const void *a, const void *b)
{
    return COMPARE(((const struct process *)a)->parent, ((const struct process *)b)->parent);
}

static struct processes list_by_parent(void)
{
    struct processes all = {0};
    DIR *proc = opendir("/proc");
    if (!proc) {
        log_error("cannot list /proc: %s", strerror(errno));
        return all;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(proc));) {
        if (*entry->d_name < '1' || *entry->d_name > '9')
            continue;
        char path[sizeof entry->d_name + sizeof "/stat"];
        snprintf(path, sizeof path, "%s/stat", entry->d_name);
        struct process process = {0};
        if (read_process(dirfd(proc), path, &process))
            add_process(&all, process);
    }
    closedir(proc);
    if (all.count > 0)
        qsort(all.items, all.count, sizeof *all.items, by_parent);
    return all;
}

static size_t first_child(const struct processes *all, pid_t parent)
{
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all->items[middle].parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_among(pid_t pid, const pid_t *pids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (pids[i] == pid)
            return true;
    return false;
}

/* Parents come before their children. */
static struct processes list_family(const pid_t *spared, size_t spared_count)
{
    AUTO_PROCESSES struct processes all = list_by_parent();
    struct processes family = {0};
    struct process parent = {.pid = getpid()};
    for (size_t next = 0; family.count < all.count; parent = family.items[next++]) {
        for (size_t i = first_child(&all, parent.pid);
             i < all.count && all.items[i].parent == parent.pid; i++) {
            /* One that is older than its parent had another parent of the same pid. */
            const struct process *child = &all.items[i];
            if (child->start >= parent.start && !is_among(child->pid, spared, spared_count))
                add_process(&family, *child);
        }
        if (next == family.count)
            break;
    }
    return family;
}

/* Through a descriptor, so that a pid that has since been reused is never signalled. */
static void signal_process(const struct process *process, int number)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", (int)process->pid);
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct process now = {0};
    if (folder < 0 || !read_process(folder, "stat", &now) || now.start != process->start)
        return;
    /* A signal to a group also reaches a process that forks and exits faster than /proc can be
     * read. A group cannot reach outside its session, so all of it is family. */
    if ((number == SIGKILL || number == SIGSTOP) && now.group > 1 && now.group != getpgrp())
        kill(-now.group, number);
    syscall(SYS_pidfd_send_signal, folder, number, NULL, 0);
}

static void signal_parents_first(const struct processes *family, int number)
{
    for (size_t i = 0; i < family->count; i++)
        signal_process(&family->items[i], number);
}

/* So that no parent sees a child of its own stopped. */
static void continue_children_first(const struct processes *family)
{
    for (size_t i = family->count; i > 0; i--)
        signal_process(&family->items[i - 1], SIGCONT);
}

void family_found(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void family_signal(int number)
{
    AUTO_PROCESSES struct processes family = list_family(NULL, 0);
    signal_parents_first(&family, number);
}

void family_terminate(void)
{
    AUTO_PROCESSES struct processes family = list_family(NULL, 0);
    signal_parents_first(&family, SIGTERM);
    continue_children_first(&family);
}

static bool any_can_run(const struct processes *family)
{
    for (size_t i = 0; i < family->count; i++)
        if (family->items[i].state == 'R' || family->items[i].state == 'S')
            return true;
    return false;
}

void family_suspend(void)
{
    size_t last_count = SIZE_MAX;
    for (int round = 0; round < MOST_SUSPEND_ROUNDS; round++) {
        AUTO_PROCESSES struct processes family = list_family(NULL, 0);
        signal_parents_first(&family, SIGSTOP);
        if (family.count == last_count && !any_can_run(&family))
            return;
        last_count = family.count;
        clock_sleep_ms(1);
    }
}

void family_resume(void)
{
    AUTO_PROCESSES struct processes family = list_family(NULL, 0);
    continue_children_first(&family);
}

size_t family_kill(const pid_t *spared, size_t spared_count)
{
    AUTO_PROCESSES struct processes family = list_family(spared, spared_count);
    signal_parents_first(&family, SIGKILL);
    return family.count;
}
