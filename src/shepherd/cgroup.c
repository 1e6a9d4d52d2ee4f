#include "shepherd/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "base/strlist.h"
#include "base/text.h"
#include "shepherd/spares.h"

enum {
    FOLDER_MODE = 0755,                 /* runtimes read their own limits */
    MOST_LEFT_IN_SPARE_BYTES = 1 << 20, /* which adds to the next job's peak */
    /* v2 has one folder, which is kept under this role. */
    UNIFIED = CGROUP_FREEZER,
};

struct cgroup {
    const struct cgroup_tree *tree;
    const struct cgroup *job;
    char *name;
    char *folders[CGROUP_ROLE_COUNT]; /* its own */
    bool is_bound;
    bool has_used_memory_folder;
    bool child_is_inside;
};

static bool is_v2(const struct cgroup *cgroup)
{
    return cgroup->tree->version == 2;
}

static const char *own_folder(const struct cgroup *cgroup, enum cgroup_role role)
{
    return cgroup->tree->homes[role] ? cgroup->folders[is_v2(cgroup) ? UNIFIED : role] : NULL;
}

/* Where its processes are, if that is not where the shepherd is. */
static const char *inhabited_folder(const struct cgroup *cgroup, enum cgroup_role role)
{
    if (cgroup->folders[role] || !cgroup->job)
        return cgroup->folders[role];
    return cgroup->job->folders[role];
}

static enum err_code set(const char *folder, const char *file, const char *text, struct err *err)
{
    if (!cgroup_file_write(folder, file, text))
        return err_sys(err, "cannot write %.200s to %s/%s", text, folder, file);
    return ERR_NONE;
}

static enum err_code set_number(const char *folder, const char *file, uint64_t value,
                                struct err *err)
{
    AUTO_FREE char *text = xasprintf("%" PRIu64, value);
    return set(folder, file, text, err);
}

static enum err_code set_list(const char *folder, const char *file, struct numbers numbers,
                              struct err *err)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < numbers.count; i++)
        buf_printf(&text, "%s%" PRIu32, i ? "," : "", numbers.items[i]);
    return set(folder, file, buf_text(&text), err);
}

/* The number after `key` at the start of a line. */
static uint64_t number_in(const struct buf *text, const char *key)
{
    for (const char *line = buf_text(text); *line; line += *line == '\n') {
        if (text_starts_with(line, key))
            return strtoull(line + strlen(key), NULL, 10);
        line = strchrnul(line, '\n');
    }
    return 0;
}

static uint64_t read_number(const char *folder, const char *file, const char *key)
{
    AUTO_BUF struct buf text = {0};
    cgroup_file_read(folder, file, &text);
    return number_in(&text, key);
}

/* The files about swap are missing where the kernel does not count it. */
static enum err_code limit_memory(const struct cgroup *cgroup, uint64_t mib, struct err *err)
{
    const char *folder = own_folder(cgroup, CGROUP_MEMORY);
    uint64_t bytes = LESSER(mib, (uint64_t)INT64_MAX >> 20) << 20;
    if (is_v2(cgroup)) {
        TRY(set_number(folder, "memory.max", bytes, err));
        return set(folder, "memory.swap.max", "0", err) && errno != ENOENT ? err->code : ERR_NONE;
    }
    TRY(set_number(folder, "memory.limit_in_bytes", bytes, err));
    if (set_number(folder, "memory.memsw.limit_in_bytes", bytes, err) == ERR_NONE)
        return ERR_NONE;
    return set(folder, "memory.swappiness", "0", err);
}

/* v1 lets nothing into a cpuset until it has NUMA nodes. A job gets them all: the kernel takes
 * near memory first anyway, and far memory is better than being killed below the limit. */
static enum err_code inherit_numa_nodes(const char *folder, struct err *err)
{
    AUTO_BUF struct buf nodes = {0};
    if (!cgroup_file_read(folder, "../cpuset.mems", &nodes))
        return err_sys(err, "cannot read the NUMA nodes above %s", folder);
    return set(folder, "cpuset.mems", buf_text(&nodes), err);
}

enum err_code cgroup_bind(const struct cgroup *cgroup, struct numbers cpus, struct err *err)
{
    if (!cgroup->is_bound)
        return ERR_NONE;
    return set_list(own_folder(cgroup, CGROUP_CPUSET), "cpuset.cpus", cpus, err);
}

static bool is_needed(const struct cgroup *cgroup, const struct cgroup_limits *limits,
                      enum cgroup_role role)
{
    const bool needs[CGROUP_ROLE_COUNT] = {
        [CGROUP_FREEZER] = !cgroup->job || limits->stands_alone,
        [CGROUP_MEMORY] = true,
        [CGROUP_CPU_TIME] = limits->stands_alone,
        [CGROUP_PIDS] = limits->processes > 0,
        [CGROUP_CPUSET] = limits->cpus.count > 0,
        [CGROUP_DEVICES] = limits->withheld.count > 0,
    };
    return needs[role] && cgroup->tree->homes[role];
}

/* In a hierarchy that its job does not need, a part is named after the job. */
static enum err_code make_folder(struct cgroup *cgroup, enum cgroup_role role, bool may_be_spare,
                                 struct err *err)
{
    const struct cgroup *job = cgroup->job;
    const char *home = cgroup->tree->homes[role];
    if (job)
        cgroup->folders[role] =
            xasprintf("%s/%s%c%s", home, job->name, job->folders[role] ? '/' : '.', cgroup->name);
    else
        cgroup->folders[role] = xasprintf("%s/%s", home, cgroup->name);
    if (may_be_spare && spares_take(cgroup->folders[role])) {
        cgroup->has_used_memory_folder |= role == CGROUP_MEMORY;
        return ERR_NONE;
    }
    /* A spare comes with its part, and two controllers may share a hierarchy. */
    if (mkdir(cgroup->folders[role], FOLDER_MODE) < 0 && errno != EEXIST)
        return err_sys(err, "cannot make the cgroup %s", cgroup->folders[role]);
    return ERR_NONE;
}

static enum err_code make_folders(struct cgroup *cgroup, const struct cgroup_limits *limits,
                                  struct err *err)
{
    /* A spare keeps its memory limit until that is replaced. */
    bool takes_spares = !cgroup->job && !is_v2(cgroup) && limits->memory_mib;
    mode_t usual_mask = umask(0);
    enum err_code code = ERR_NONE;
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT && !code; role++)
        if (is_v2(cgroup) ? (int)role == UNIFIED : is_needed(cgroup, limits, role))
            code = make_folder(cgroup, role, takes_spares && role != CGROUP_DEVICES, err);
    umask(usual_mask);
    return code;
}

static enum err_code renew_memory_folder(const struct cgroup *cgroup, struct err *err)
{
    const char *folder = cgroup->folders[CGROUP_MEMORY];
    if (!(cgroup->job ? cgroup->job : cgroup)->has_used_memory_folder)
        return ERR_NONE;
    /* The limit on memory alone may never pass this one. */
    if (!cgroup->job)
        cgroup_file_write(folder, "memory.memsw.limit_in_bytes", "-1");
    return set(folder, "memory.max_usage_in_bytes", "0", err);
}

static enum err_code apply_limits(struct cgroup *cgroup, const struct cgroup_limits *limits,
                                  struct err *err)
{
    TRY(renew_memory_folder(cgroup, err));
    if (limits->memory_mib && is_needed(cgroup, limits, CGROUP_MEMORY))
        TRY(limit_memory(cgroup, limits->memory_mib, err));
    if (is_needed(cgroup, limits, CGROUP_PIDS))
        TRY(set_number(own_folder(cgroup, CGROUP_PIDS), "pids.max", limits->processes, err));
    cgroup->is_bound = is_needed(cgroup, limits, CGROUP_CPUSET);
    /* Or else the kernel would rebuild its scheduling domains, twice for each job. */
    if (cgroup->is_bound && cgroup->tree->balances_load)
        TRY(set(own_folder(cgroup, CGROUP_CPUSET), "cpuset.sched_load_balance", "0", err));
    if (cgroup->is_bound && !is_v2(cgroup))
        TRY(inherit_numa_nodes(own_folder(cgroup, CGROUP_CPUSET), err));
    TRY(cgroup_bind(cgroup, limits->cpus, err));
    if (!is_needed(cgroup, limits, CGROUP_DEVICES))
        return ERR_NONE;
    const char *folder = own_folder(cgroup, CGROUP_DEVICES);
    return (is_v2(cgroup) ? devices_deny_v2 : devices_deny_v1)(folder, limits->withheld, err);
}

static enum err_code hand_down_controllers(const struct cgroup *job, struct err *err)
{
    if (!is_v2(job) || !job->tree->homes[CGROUP_MEMORY])
        return ERR_NONE;
    return set(job->folders[UNIFIED], "cgroup.subtree_control",
               job->is_bound ? "+memory +cpuset" : "+memory", err);
}

enum err_code cgroup_create(const struct cgroup_tree *tree, const struct cgroup *job,
                            const char *name, const struct cgroup_limits *limits,
                            struct cgroup **made, struct err *err)
{
    struct cgroup *cgroup = xmalloc(sizeof *cgroup);
    *cgroup = (struct cgroup){tree, job, xstrdup(name)};
    if (make_folders(cgroup, limits, err) || apply_limits(cgroup, limits, err) ||
        (!job && hand_down_controllers(cgroup, err))) {
        cgroup_remove(cgroup);
        return err->code;
    }
    *made = cgroup;
    return ERR_NONE;
}

struct cgroup *cgroup_find(const struct cgroup_tree *tree, const char *name)
{
    struct cgroup *cgroup = xmalloc(sizeof *cgroup);
    *cgroup = (struct cgroup){tree};
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT; role++)
        if (is_v2(cgroup) ? (int)role == UNIFIED : tree->homes[role] != NULL)
            cgroup->folders[role] = xasprintf("%s/%s", tree->homes[role], name);
    return cgroup;
}

/* The folder, and then all below it, each after the one that holds it. */
static struct strlist list_subtree(const char *folder)
{
    struct strlist folders = {0};
    strlist_add(&folders, folder);
    for (size_t next = 0; next < folders.count; next++) {
        DIR *listing = opendir(folders.items[next]);
        if (!listing)
            continue;
        for (const struct dirent *entry = NULL; (entry = readdir(listing));)
            if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
                strcmp(entry->d_name, "..") != 0)
                strlist_adopt(&folders, xasprintf("%s/%s", folders.items[next], entry->d_name));
        closedir(listing);
    }
    return folders;
}

static bool remove_subtree(const char *folder)
{
    if (rmdir(folder) == 0 || errno == ENOENT)
        return true;
    AUTO_STRLIST struct strlist folders = list_subtree(folder);
    for (size_t i = folders.count - 1; i > 0; i--)
        rmdir(folders.items[i]);
    return rmdir(folder) == 0;
}

bool cgroup_remove(struct cgroup *cgroup)
{
    bool is_gone = true;
    for (enum cgroup_role role = 0; cgroup && role < CGROUP_ROLE_COUNT; role++) {
        if (cgroup->folders[role])
            is_gone &= remove_subtree(cgroup->folders[role]);
        free(cgroup->folders[role]);
    }
    if (cgroup)
        free(cgroup->name);
    free(cgroup);
    return is_gone;
}

static pid_t fork_into(const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_PATH | O_CLOEXEC);
    struct clone_args how = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (uint64_t)fd};
    return fd < 0 ? -1 : (pid_t)syscall(SYS_clone3, &how, sizeof how);
}

enum err_code cgroup_fork(struct cgroup *part, pid_t *pid, struct err *err)
{
    *pid = is_v2(part) ? fork_into(part->folders[UNIFIED]) : -1;
    /* Containers often forbid clone3. */
    part->child_is_inside = is_v2(part) && (*pid >= 0 || errno != ENOSYS);
    if (!part->child_is_inside)
        *pid = _Fork();
    return *pid < 0 ? err_sys(err, "cannot fork") : ERR_NONE;
}

static enum err_code move_in(const struct cgroup *part, const char *file, pid_t pid,
                             struct err *err)
{
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT; role++)
        if (inhabited_folder(part, role))
            TRY(set_number(inhabited_folder(part, role), file, (uint64_t)pid, err));
    return ERR_NONE;
}

enum err_code cgroup_join(const struct cgroup *part, struct err *err)
{
    if (part->child_is_inside)
        return ERR_NONE;
    return move_in(part, is_v2(part) ? "cgroup.procs" : "tasks", 0, err);
}

enum err_code cgroup_adopt(const struct cgroup *part, pid_t pid, struct err *err)
{
    return move_in(part, "cgroup.procs", pid, err);
}

struct pids cgroup_members(const struct cgroup *cgroup)
{
    AUTO_STRLIST struct strlist folders =
        list_subtree(cgroup->folders[is_v2(cgroup) ? UNIFIED : CGROUP_MEMORY]);
    struct pids pids = {0};
    for (size_t i = 0; i < folders.count; i++)
        cgroup_file_add_pids(folders.items[i], &pids);
    return pids;
}

static bool freeze_folder(const struct cgroup *cgroup, const char *folder, bool frozen)
{
    if (is_v2(cgroup))
        return cgroup_file_write(folder, "cgroup.freeze", frozen ? "1" : "0");
    return cgroup_file_write(folder, "freezer.state", frozen ? "FROZEN" : "THAWED");
}

bool cgroup_freeze(const struct cgroup *cgroup, bool frozen)
{
    const char *folder = own_folder(cgroup, CGROUP_FREEZER);
    return folder && freeze_folder(cgroup, folder, frozen);
}

bool cgroup_is_freezing(const struct cgroup *cgroup)
{
    const char *folder = own_folder(cgroup, CGROUP_FREEZER);
    AUTO_BUF struct buf state = {0};
    return folder && !is_v2(cgroup) && cgroup_file_read(folder, "freezer.state", &state) &&
           text_starts_with(buf_text(&state), "FREEZING");
}

static bool has_children(const char *folder, nlink_t count)
{
    struct stat status;
    return folder && stat(folder, &status) == 0 && status.st_nlink == 2 + count;
}

static bool make_as_new(const struct cgroup *job, const struct cgroup *part, enum cgroup_role role)
{
    const char *folder = job->folders[role];
    if (role == CGROUP_DEVICES || !has_children(folder, part->folders[role] != NULL))
        return false;
    if (role == CGROUP_FREEZER)
        return cgroup_freeze(job, false);
    return role != CGROUP_MEMORY ||
           (has_children(part->folders[role], 0) &&
            read_number(folder, "memory.usage_in_bytes", "") <= MOST_LEFT_IN_SPARE_BYTES &&
            read_number(part->folders[role], "memory.oom_control", "oom_kill ") == 0);
}

bool cgroup_recycle(struct cgroup *job, struct cgroup *part)
{
    for (enum cgroup_role role = 0; !is_v2(job) && role < CGROUP_ROLE_COUNT; role++) {
        if (job->folders[role] && make_as_new(job, part, role) && spares_give(job->folders[role])) {
            free(job->folders[role]);
            free(part->folders[role]);
            job->folders[role] = part->folders[role] = NULL;
        }
    }
    bool is_part_gone = cgroup_remove(part);
    return cgroup_remove(job) && is_part_gone;
}

size_t cgroup_kill(const struct cgroup *cgroup)
{
    const char *folder = own_folder(cgroup, CGROUP_FREEZER);
    AUTO_PIDS struct pids found = cgroup_members(cgroup);
    if (is_v2(cgroup) ? cgroup_file_write(folder, "cgroup.kill", "1") : found.count == 0)
        return found.count;
    /* So that none forks between being listed and being killed. */
    cgroup_freeze(cgroup, true);
    AUTO_PIDS struct pids frozen = cgroup_members(cgroup);
    bool job_is_frozen = cgroup->job && read_number(own_folder(cgroup->job, CGROUP_FREEZER),
                                                    "freezer.self_freezing", "");
    for (size_t i = 0; i < frozen.count; i++) {
        struct err ignored;
        if (kill(frozen.items[i], SIGKILL) == 0 && job_is_frozen)
            set_number(cgroup->tree->homes[CGROUP_FREEZER], "cgroup.procs",
                       (uint64_t)frozen.items[i], &ignored);
    }
    if (folder) {
        AUTO_STRLIST struct strlist folders = list_subtree(folder);
        for (size_t i = 0; i < folders.count; i++)
            freeze_folder(cgroup, folders.items[i], false);
    }
    return found.count;
}

static void measure_time(const struct cgroup *cgroup, Outcome *outcome)
{
    const char *folder = own_folder(cgroup, CGROUP_CPU_TIME);
    AUTO_BUF struct buf text = {0};
    if (!folder || !cgroup_file_read(folder, is_v2(cgroup) ? "cpu.stat" : "cpuacct.stat", &text))
        return;
    if (is_v2(cgroup)) {
        outcome->user_cpu_us = (int64_t)number_in(&text, "user_usec ");
        outcome->system_cpu_us = (int64_t)number_in(&text, "system_usec ");
        return;
    }
    /* Only the total is exact. */
    double system_ticks = (double)number_in(&text, "system ");
    double all_ticks = system_ticks + (double)number_in(&text, "user ");
    int64_t total_us = (int64_t)(read_number(folder, "cpuacct.usage", "") / 1000);
    outcome->system_cpu_us = (int64_t)((double)total_us * system_ticks / GREATER(all_ticks, 1));
    outcome->user_cpu_us = total_us - outcome->system_cpu_us;
}

bool cgroup_counts_time(const struct cgroup *cgroup)
{
    return own_folder(cgroup, CGROUP_CPU_TIME) != NULL;
}

void cgroup_measure(const struct cgroup *cgroup, Outcome *outcome)
{
    measure_time(cgroup, outcome);
    const char *folder = own_folder(cgroup, CGROUP_MEMORY);
    if (!folder)
        return;
    bool v2 = is_v2(cgroup);
    uint64_t peak = read_number(folder, v2 ? "memory.peak" : "memory.max_usage_in_bytes", "");
    if (peak) /* v2 has kept it since Linux 5.19 */
        outcome->peak_memory_kib = peak >> 10;
    outcome->out_of_memory =
        read_number(folder, v2 ? "memory.events" : "memory.oom_control", "oom_kill ") > 0;
}

void cgroup_measure_resident(const struct cgroup *cgroup, uint64_t *kib)
{
    const char *folder = own_folder(cgroup, CGROUP_MEMORY);
    AUTO_BUF struct buf text = {0};
    if (!folder || !cgroup_file_read(folder, "memory.stat", &text))
        return;
    bool v2 = is_v2(cgroup);
    *kib = (number_in(&text, v2 ? "anon " : "total_rss ") +
            number_in(&text, v2 ? "file_mapped " : "total_mapped_file ")) >>
           10;
}
