#include "shepherd/containment.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "model/job.h"
#include "model/ulimits.h"
#include "model/wire.h"
#include "net/privilege.h"
#include "shepherd/keeper.h"
#include "shepherd/part.h"
#include "shepherd/space.h"

#define USUAL_TMP_FOLDER "/var/tmp"

enum {
    MOST_CPUS = 1 << 14
};

struct cpu_mask {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
};

struct part *part_find(const struct containment *containment, int64_t id)
{
    struct part *part = containment->parts;
    while (part && part->id != id)
        part = part->next;
    return part;
}

static struct numbers job_cpus(const Confinement *confinement)
{
    return (struct numbers){confinement->cpus, confinement->n_cpus};
}

/* None for a part that has all the job's. */
static struct numbers own_cpus(const struct containment *containment, const StepShare *share,
                               struct arena *arena)
{
    struct numbers all = job_cpus(containment->confinement);
    if (!share || all.count == 0 || share->n_cpus >= all.count)
        return (struct numbers){0};
    uint32_t *cpus = arena_alloc(arena, (share->n_cpus + 1) * sizeof *cpus);
    for (size_t i = 0; i < share->n_cpus; i++)
        cpus[i] = all.items[share->cpus[i] % all.count];
    return (struct numbers){cpus, share->n_cpus};
}

static bool has_cpuset(const struct containment *containment)
{
    return containment->cgroup && containment->node->cgroups.homes[CGROUP_CPUSET];
}

static struct cpu_mask part_mask(const struct containment *containment, const struct part *part)
{
    AUTO_ARENA struct arena arena = {0};
    struct numbers cpus = own_cpus(containment, part->share, &arena);
    if (cpus.count == 0)
        cpus = job_cpus(containment->confinement);
    struct cpu_mask mask = {0};
    for (size_t i = 0; i < cpus.count; i++)
        CPU_SET_S(cpus.items[i], sizeof mask, mask.sets);
    return mask;
}

static enum err_code add_part(struct containment *containment, int64_t id, const char *name,
                              const StepShare *share, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct cgroup_limits limits = {
        .cpus = own_cpus(containment, share, &arena),
        .memory_mib = share ? share->memory_mib : 0,
        .stands_alone = id >= 0,
    };
    if (share && share->n_gpus < containment->share->n_gpus)
        limits.withheld =
            devices_withheld(containment->confinement, share->gpus, share->n_gpus, &arena);
    containment->has_had_other_parts |= id != PART_SCRIPT;
    struct cgroup *cgroup = NULL;
    if (containment->cgroup)
        TRY(cgroup_create(&containment->node->cgroups, containment->cgroup, name, &limits, &cgroup,
                          err));
    struct part *part = xmalloc(sizeof *part);
    *part = (struct part){id, cgroup, .share = wire_clone(share), .reaped = OUTCOME__INIT,
                          .next = containment->parts};
    containment->parts = part;
    return ERR_NONE;
}

static void remove_cgroup(const struct containment *containment, struct cgroup *cgroup)
{
    if (!cgroup_remove(cgroup))
        log_job(LOG_LEVEL_WARNING, containment->launch->job->id,
                "cannot remove one of its cgroups");
}

static void remove_part(struct containment *containment, struct part **link)
{
    struct part *part = *link;
    *link = part->next;
    remove_cgroup(containment, part->cgroup);
    free(part->share);
    free(part);
}

static enum err_code create_cgroup(struct containment *containment, const char *name,
                                   struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Share *share = containment->share;
    const struct cgroup_limits limits = {
        .cpus = job_cpus(containment->confinement),
        .memory_mib = share->memory_mib,
        .processes = containment->settings->max_processes,
        .withheld = devices_withheld(containment->confinement, share->gpus, share->n_gpus, &arena),
    };
    return cgroup_create(&containment->node->cgroups, NULL, name, &limits, &containment->cgroup,
                         err);
}

/* Where no script will build the job's mounts, they must still be ready for a guest. */
static enum err_code start_builder(struct containment *containment, struct err *err)
{
    pid_t pid = fork();
    if (pid < 0)
        return err_sys(err, "cannot fork");
    if (pid == 0)
        _exit(space_enter(containment->space, NULL, err) ? EXIT_FAILURE : EXIT_SUCCESS);
    space_forked(containment->space);
    containment->builder = pid;
    return ERR_NONE;
}

static enum err_code set_up(struct containment *containment, struct err *err)
{
    const Launch *launch = containment->launch;
    const struct node *node = containment->node;
    const JobSettings *settings = containment->settings;
    bool is_full = settings->containment != CONTAINMENT__PROCESS;
    const char *tmp_parent = *settings->tmp_folder ? settings->tmp_folder : USUAL_TMP_FOLDER;
    AUTO_FREE char *name = NULL;
    TRY(claims_stake(&containment->tmp_folder->claims, launch->job->id, tmp_parent, &name, err));
    if (is_full && node->cgroups.version)
        TRY(create_cgroup(containment, name, err));
    TRY(add_part(containment, PART_SCRIPT, "script", NULL, err));
    TRY(tmp_folder_provide(containment->tmp_folder, tmp_parent, name, err));
    containment->has_tmp_folder = true;
    TRY(space_create(launch, node, containment->tmp_folder->path,
                     is_full && node->can_mount && !launch->job->request->errand,
                     &containment->space, err));
    if (space_needs_builder(containment->space) &&
        !job_has_script_at(launch->job, launch->position))
        return start_builder(containment, err);
    return ERR_NONE;
}

enum err_code containment_create(const Launch *launch, const struct node *node,
                                 struct tmp_folder *tmp_folder, struct containment **made,
                                 struct err *err)
{
    static const JobSettings no_settings = JOB_SETTINGS__INIT;
    static const Confinement unconfined = CONFINEMENT__INIT;
    struct containment *containment = xmalloc(sizeof *containment);
    *containment = (struct containment){
        .launch = launch,
        .node = node,
        .settings = launch->settings ? launch->settings : &no_settings,
        .share = launch->job->placement->shares[launch->position],
        .confinement = wire_clone(launch->confinement ? launch->confinement : &unconfined),
        .tmp_folder = tmp_folder,
    };
    if (set_up(containment, err) != ERR_NONE) {
        containment_destroy(containment);
        return err->code;
    }
    *made = containment;
    return ERR_NONE;
}

/* Without its spawner, nobody might be left to remove the spares. */
static void recycle_cgroups(struct containment *containment)
{
    struct part *script = containment->parts;
    if (!script || !script->cgroup || containment->has_had_other_parts ||
        getppid() != containment->node->spawner)
        return;
    if (!cgroup_recycle(containment->cgroup, script->cgroup))
        log_job(LOG_LEVEL_WARNING, containment->launch->job->id, "cannot remove its cgroups");
    containment->cgroup = script->cgroup = NULL;
}

void containment_destroy(struct containment *containment)
{
    if (!containment)
        return;
    space_free(containment->space);
    if (containment->has_tmp_folder)
        tmp_folder_vacate(containment->tmp_folder, containment->launch->job);
    recycle_cgroups(containment);
    while (containment->parts)
        remove_part(containment, &containment->parts);
    remove_cgroup(containment, containment->cgroup);
    free(containment->step_leaders);
    free(containment->confinement);
    free(containment);
}

enum err_code containment_open_step(struct containment *containment, uint32_t step,
                                    const StepShare *share, struct err *err)
{
    AUTO_FREE char *name = xasprintf("step%" PRIu32, step);
    return add_part(containment, step, name, share, err);
}

void containment_close_step(struct containment *containment, uint32_t step)
{
    struct part **link = &containment->parts;
    while (*link && (*link)->id != step)
        link = &(*link)->next;
    if (*link)
        remove_part(containment, link);
}

/* A shepherd has one thread, so _Fork will do. Plain fork resets libc's locks in the child, which
 * copies pages for every job. */
enum err_code containment_fork(struct containment *containment, int64_t id, pid_t *pid,
                               struct err *err)
{
    struct part *part = part_find(containment, id);
    if (part->cgroup)
        TRY(cgroup_fork(part->cgroup, pid, err));
    else if ((*pid = id >= 0 ? keeper_fork() : _Fork()) < 0)
        return err_sys(err, "cannot fork");
    if (*pid == 0)
        return ERR_NONE;
    space_forked(containment->space);
    part->leader = *pid;
    if (id >= 0) {
        containment->step_leaders =
            xrealloc(containment->step_leaders, containment->step_leader_count + 1, sizeof *pid);
        containment->step_leaders[containment->step_leader_count++] = *pid;
    }
    return ERR_NONE;
}

static enum err_code set_limits(const struct containment *containment, const struct part *part,
                                struct err *err)
{
    if (!has_cpuset(containment) && containment->confinement->n_cpus) {
        struct cpu_mask mask = part_mask(containment, part);
        if (sched_setaffinity(0, sizeof mask, mask.sets) < 0)
            return err_sys(err, "cannot bind the job to its CPUs");
    }
    if (containment->node->is_shielded && !cgroup_file_write("/proc/self", "oom_score_adj", "0"))
        return err_sys(err, "cannot let the kernel kill the job when memory runs out");
    if (setrlimit(RLIMIT_NOFILE, &containment->node->open_files) < 0)
        return err_sys(err, "cannot set the job's limit on open files");
    ulimits_establish(containment->settings);
    return ERR_NONE;
}

enum err_code containment_enter(struct containment *containment, int64_t id,
                                const StepRequest *step, struct err *err)
{
    const struct part *part = part_find(containment, id);
    if (part->cgroup)
        TRY(cgroup_join(part->cgroup, err));
    if (id >= 0)
        family_found();
    TRY(space_enter(containment->space, step, err));
    return set_limits(containment, part, err);
}

enum err_code containment_become_owner(const struct containment *containment, struct err *err)
{
    const Job *job = containment->launch->job;
    const JobSettings *site = containment->settings;
    TRY(privilege_drop(job->owner, err));
    ulimits_apply(job->request->batch->limits, job->request->batch->n_limits, site->limits,
                  site->n_limits);
    return ERR_NONE;
}

bool containment_has_failed(struct containment *containment, struct err *err)
{
    if (!containment->builder_has_ended)
        return false;
    containment->builder_has_ended = false;
    AUTO_CLOSE int mounts = -1;
    return space_open_mounts(containment->space, &mounts, err) != ERR_NONE;
}

enum err_code containment_adopt(struct containment *containment, pid_t pid, int *mounts,
                                struct err *err)
{
    *mounts = -1;
    if (!containment->cgroup)
        return err_set(err, ERR_UNSUPPORTED, "the job has no cgroup to hold another process");
    AUTO_CLOSE int opened = -1;
    TRY(space_open_mounts(containment->space, &opened, err));
    if (!part_find(containment, PART_GUESTS))
        TRY(add_part(containment, PART_GUESTS, "guests", NULL, err));
    TRY(cgroup_adopt(part_find(containment, PART_GUESTS)->cgroup, pid, err));
    /* sshd shields itself, and a job full of shielded processes would hang at its limit. */
    AUTO_FREE char *process = xasprintf("/proc/%d", (int)pid);
    cgroup_file_write(process, "oom_score_adj", "0");
    *mounts = io_take(&opened);
    return ERR_NONE;
}

void containment_add_variables(const struct containment *containment, struct buf *out)
{
    const char *path = space_path(containment->space);
    buf_printf(out, "TMPDIR=%s%cSLURM_TMPDIR=%s%c", path, '\0', path, '\0');
}

bool containment_denies_gpus(const struct containment *containment)
{
    return containment->cgroup && containment->node->cgroups.homes[CGROUP_DEVICES];
}

static enum err_code move_part(const struct containment *containment, const struct part *part,
                               struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct family family;
    if (has_cpuset(containment))
        return cgroup_bind(part->cgroup, own_cpus(containment, part->share, &arena), err);
    struct cpu_mask mask = part_mask(containment, part);
    if (part_family(containment, part->id, &family))
        family_bind(family, mask.sets, sizeof mask);
    if (part->leader)
        sched_setaffinity(part->leader, sizeof mask, mask.sets);
    return ERR_NONE;
}

static struct numbers both(struct numbers a, struct numbers b, struct arena *arena)
{
    uint32_t *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < a.count + b.count; i++)
        ARENA_PUSH(arena, items, count, i < a.count ? a.items[i] : b.items[i - a.count]);
    return (struct numbers){items, count};
}

enum err_code containment_move(struct containment *containment, const Confinement *confinement,
                               struct err *err)
{
    size_t count = confinement->n_cpus;
    if (count == 0 ||
        (count == containment->confinement->n_cpus &&
         memcmp(confinement->cpus, containment->confinement->cpus, count * sizeof(uint32_t)) == 0))
        return ERR_NONE;
    AUTO_ARENA struct arena arena = {0};
    AUTO_FREE Confinement *old = containment->confinement;
    containment->confinement = wire_clone(confinement);
    if (containment->cgroup)
        TRY(cgroup_bind(containment->cgroup, both(job_cpus(old), job_cpus(confinement), &arena),
                        err));
    for (const struct part *part = containment->parts; part; part = part->next)
        TRY(move_part(containment, part, err));
    if (!containment->cgroup)
        return ERR_NONE;
    return cgroup_bind(containment->cgroup, job_cpus(confinement), err);
}
