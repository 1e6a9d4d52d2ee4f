#include "shepherd/family.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"

enum {
    MOST_SUSPEND_ROUNDS = 100
};

/* Through a descriptor, so that a pid that has since been reused is never signalled. */
static void signal_process(const struct process *process, int number)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", (int)process->pid);
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct process now = {0};
    if (folder < 0 || !census_read(folder, "stat", &now) || now.start != process->start)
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

bool family_has_children(void)
{
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

int family_await(pid_t child, int patience_ms)
{
    AUTO_CLOSE int ended = (int)syscall(SYS_pidfd_open, child, 0);
    int status = -1;
    if (ended >= 0 && poll(&(struct pollfd){ended, POLLIN}, 1, patience_ms) > 0)
        waitpid(child, &status, 0);
    return status;
}

struct processes family_list(struct family family)
{
    pid_t head = family.head ? family.head : getpid();
    if (!family.includes_their_descendants)
        return census_descendants(head, family.spared, family.spared_count);
    struct processes members = census_descendants(head, NULL, 0);
    size_t kept = 0;
    for (size_t i = 0; i < members.count; i++)
        if (!pids_contain(family.spared, family.spared_count, members.items[i].pid) &&
            !(family.spares_their_children &&
              pids_contain(family.spared, family.spared_count, members.items[i].parent)))
            members.items[kept++] = members.items[i];
    members.count = kept;
    return members;
}

void family_signal(struct family family, int number)
{
    AUTO_PROCESSES struct processes members = family_list(family);
    signal_parents_first(&members, number);
}

void family_terminate(struct family family)
{
    AUTO_PROCESSES struct processes members = family_list(family);
    signal_parents_first(&members, SIGTERM);
    continue_children_first(&members);
}

static bool any_can_run(const struct processes *family)
{
    for (size_t i = 0; i < family->count; i++)
        if (family->items[i].state == 'R' || family->items[i].state == 'S')
            return true;
    return false;
}

void family_suspend(struct family family)
{
    size_t last_count = SIZE_MAX;
    for (int round = 0; round < MOST_SUSPEND_ROUNDS; round++) {
        AUTO_PROCESSES struct processes members = family_list(family);
        signal_parents_first(&members, SIGSTOP);
        if (members.count == last_count && !any_can_run(&members))
            return;
        last_count = members.count;
        clock_sleep_ms(1);
    }
}

void family_resume(struct family family)
{
    AUTO_PROCESSES struct processes members = family_list(family);
    continue_children_first(&members);
}

size_t family_kill(struct family family)
{
    AUTO_PROCESSES struct processes members = family_list(family);
    signal_parents_first(&members, SIGKILL);
    return members.count;
}

void family_bind(struct family family, const cpu_set_t *cpus, size_t size)
{
    AUTO_PROCESSES struct processes members = family_list(family);
    for (size_t i = 0; i < members.count; i++) {
        AUTO_FREE char *path = xasprintf("/proc/%d/task", (int)members.items[i].pid);
        DIR *threads = opendir(path);
        if (!threads)
            continue;
        for (const struct dirent *entry = NULL; (entry = readdir(threads));)
            if (*entry->d_name != '.')
                sched_setaffinity((pid_t)strtol(entry->d_name, NULL, 10), size, cpus);
        closedir(threads);
    }
}
