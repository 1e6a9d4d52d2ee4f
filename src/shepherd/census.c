#include "shepherd/census.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"

enum {
    MOST_SHARED = 1 << 17,
    LOCK_PATIENCE_S = 10, /* in case its holder has been stopped */
    /* Fields of /proc/PID/stat, numbered as in proc(5). */
    STATE_FIELD = 3,
    PARENT_FIELD = 4,
    GROUP_FIELD = 5,
    USER_FIELD = 14,
    SYSTEM_FIELD = 15,
    CHILDREN_USER_FIELD = 16,
    CHILDREN_SYSTEM_FIELD = 17,
    START_FIELD = 22,
    RESIDENT_FIELD = 24,
    BLOCKED_FIELD = 32,
    IGNORED_FIELD = 33,
};

static struct shared_listing {
    pthread_mutex_t lock;
    _Atomic uint64_t begun; /* counts listings */
    uint64_t held;          /* which of them this is; 0 while it is being written */
    size_t count;
    struct process items[MOST_SHARED];
} * shared;

void processes_free(struct processes *list)
{
    free(list->items);
}

static void add_process(struct processes *list, struct process process)
{
    list->items = xgrow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = process;
}

bool census_read(int folder, const char *path, struct process *process)
{
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    char text[1024] = "";
    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        return false;
    uint64_t fields[IGNORED_FIELD + 1];
    /* The name before it may hold anything, parentheses too. */
    const char *name_end = strrchr(text, ')');
    const char *blank = name_end;
    for (int field = STATE_FIELD; field <= IGNORED_FIELD; field++) {
        blank = blank ? strchr(blank + 1, ' ') : NULL;
        if (!blank)
            return false;
        fields[field] = strtoull(blank, NULL, 10);
    }
    *process = (struct process){
        .pid = (pid_t)strtol(text, NULL, 10),
        .parent = (pid_t)fields[PARENT_FIELD],
        .group = (pid_t)fields[GROUP_FIELD],
        .state = name_end[2],
        .start = fields[START_FIELD],
        .user_ticks = fields[USER_FIELD] + fields[CHILDREN_USER_FIELD],
        .system_ticks = fields[SYSTEM_FIELD] + fields[CHILDREN_SYSTEM_FIELD],
        .resident_pages = fields[RESIDENT_FIELD],
        .deaf_to = (uint32_t)(fields[IGNORED_FIELD] & ~fields[BLOCKED_FIELD]),
    };
    return true;
}

bool census_read_pid(pid_t pid, struct process *process)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/stat", (int)pid);
    return census_read(AT_FDCWD, path, process);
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
        if (census_read(dirfd(proc), path, &process))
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

bool pids_contain(const pid_t *pids, size_t count, pid_t pid)
{
    for (size_t i = 0; i < count; i++)
        if (pids[i] == pid)
            return true;
    return false;
}

static struct processes pick_descendants(const struct processes *all, pid_t ancestor,
                                         const pid_t *spared, size_t spared_count)
{
    struct processes family = {0};
    struct process parent = {.pid = ancestor};
    for (size_t next = 0; family.count < all->count; parent = family.items[next++]) {
        for (size_t i = first_child(all, parent.pid);
             i < all->count && all->items[i].parent == parent.pid; i++) {
            /* One that is older than its parent had another parent of the same pid. */
            const struct process *child = &all->items[i];
            if (child->start >= parent.start && !pids_contain(spared, spared_count, child->pid))
                add_process(&family, *child);
        }
        if (next == family.count)
            break;
    }
    return family;
}

void census_share(void)
{
    void *memory = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return;
    shared = memory;
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&shared->lock, &kind);
    pthread_mutexattr_destroy(&kind);
}

static bool lock_shared(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LOCK_PATIENCE_S;
    int error = pthread_mutex_timedlock(&shared->lock, &deadline);
    return (error == EOWNERDEAD ? pthread_mutex_consistent(&shared->lock) : error) == 0;
}

static void renew_shared(void)
{
    shared->held = 0;
    uint64_t number = ++shared->begun;
    AUTO_PROCESSES struct processes all = list_by_parent();
    if (all.count == 0 || all.count > MOST_SHARED)
        return;
    memcpy(shared->items, all.items, all.count * sizeof *all.items);
    shared->count = all.count;
    shared->held = number;
}

static bool pick_from_shared(pid_t ancestor, const pid_t *spared, size_t spared_count,
                             struct processes *family)
{
    uint64_t too_old = shared->begun;
    if (!lock_shared())
        return false;
    if (shared->held <= too_old)
        renew_shared();
    bool is_fresh = shared->held > too_old;
    if (is_fresh)
        *family = pick_descendants(&(struct processes){shared->items, shared->count}, ancestor,
                                   spared, spared_count);
    pthread_mutex_unlock(&shared->lock);
    return is_fresh;
}

struct processes census_descendants(pid_t ancestor, const pid_t *spared, size_t spared_count)
{
    struct processes family = {0};
    if (shared && pick_from_shared(ancestor, spared, spared_count, &family))
        return family;
    AUTO_PROCESSES struct processes all = list_by_parent();
    return pick_descendants(&all, ancestor, spared, spared_count);
}
