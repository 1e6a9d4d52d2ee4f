/* The calls of containment.h that signal a part's processes, or look for them. */
#include <signal.h>

#include "shepherd/part.h"

/* NULL if the job has no cgroups. Takes PART_WHOLE_JOB too. */
static const struct cgroup *part_cgroup(const struct containment *containment, int64_t id)
{
    const struct part *part = part_find(containment, id);
    if (id == PART_WHOLE_JOB)
        return containment->cgroup;
    return part ? part->cgroup : NULL;
}

bool part_family(const struct containment *containment, int64_t id, struct family *family)
{
    const struct part *part = part_find(containment, id);
    if (id == PART_SCRIPT || id == PART_WHOLE_JOB) {
        *family = (struct family){0, containment->step_leaders, containment->step_leader_count,
                                  .includes_their_descendants = id == PART_WHOLE_JOB};
        return true;
    }
    *family = (struct family){part ? part->leader : 0};
    return family->head != 0;
}

/* For a job without cgroups, where each step's leader is the child of a keeper. */
static struct family without_leaders(const struct containment *containment, int64_t id,
                                     struct family family)
{
    if (id == PART_SCRIPT)
        return family;
    return (struct family){family.head, containment->step_leaders, containment->step_leader_count,
                           .includes_their_descendants = true, .spares_their_children = true};
}

struct processes containment_list(struct containment *containment, int64_t id)
{
    const struct cgroup *cgroup = part_cgroup(containment, id);
    struct family family;
    if (!cgroup)
        return part_family(containment, id, &family)
                   ? family_list(without_leaders(containment, id, family))
                   : (struct processes){0};
    AUTO_PIDS struct pids members = cgroup_members(cgroup);
    struct processes list = {xcalloc(members.count + 1, sizeof *list.items)};
    for (size_t i = 0; i < members.count; i++)
        if (!pids_contain(containment->step_leaders, containment->step_leader_count,
                          members.items[i]))
            list.count += census_read_pid(members.items[i], &list.items[list.count]);
    return list;
}

/* The script goes first, so that it does not see a child die and run its next line. It may not
 * have reached its cgroup yet. */
static void signal_members(const struct containment *containment, int64_t id, int number)
{
    AUTO_PIDS struct pids members = cgroup_members(part_cgroup(containment, id));
    pid_t script = part_find(containment, PART_SCRIPT)->leader;
    if (script && (id == PART_SCRIPT || id == PART_WHOLE_JOB))
        kill(script, number);
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i] != script &&
            !pids_contain(containment->step_leaders, containment->step_leader_count,
                          members.items[i]))
            kill(members.items[i], number);
}

static void signal_step_leaders(const struct containment *containment, int64_t id, int number)
{
    for (const struct part *part = containment->parts; part; part = part->next)
        if (part->id >= 0 && part->leader && (id == PART_WHOLE_JOB || id == part->id))
            kill(part->leader, number);
}

void containment_signal(struct containment *containment, int64_t id, int number)
{
    struct family family;
    if (part_cgroup(containment, id))
        signal_members(containment, id, number);
    else if (part_family(containment, id, &family))
        family_signal(without_leaders(containment, id, family), number);
}

void containment_terminate(struct containment *containment, int64_t id)
{
    const struct cgroup *cgroup = part_cgroup(containment, id);
    struct family family;
    if (cgroup) {
        signal_step_leaders(containment, id, SIGTERM);
        signal_members(containment, id, SIGTERM);
        signal_members(containment, id, SIGCONT);
        cgroup_freeze(cgroup, false);
    } else if (part_family(containment, id, &family)) {
        family_terminate(family);
    }
    signal_step_leaders(containment, id, SIGCONT);
}

void containment_freeze(struct containment *containment, int64_t id, bool frozen)
{
    const struct cgroup *cgroup = part_cgroup(containment, id);
    struct family family;
    if ((cgroup && cgroup_freeze(cgroup, frozen)) || !part_family(containment, id, &family))
        return;
    if (frozen) {
        signal_step_leaders(containment, id, SIGSTOP);
        family_suspend(family);
    } else {
        family_resume(family);
        signal_step_leaders(containment, id, SIGCONT);
    }
}

bool containment_is_freezing(struct containment *containment, int64_t id)
{
    const struct cgroup *cgroup = part_cgroup(containment, id);
    return cgroup && cgroup_is_freezing(cgroup);
}

/* The keeper is all that tells the step's processes from the others, so it ends by itself. */
static size_t kill_step_family(struct containment *containment, int64_t id, struct family family)
{
    containment_freeze(containment, id, true);
    size_t count = family_kill(family);
    kill(family.head, SIGCONT);
    return count + 1;
}

size_t containment_kill(struct containment *containment, int64_t id)
{
    const struct cgroup *cgroup = part_cgroup(containment, id);
    size_t count = cgroup ? cgroup_kill(cgroup) : 0;
    /* Some of the shepherd's children are in no part, and root can leave one. */
    if (id == PART_WHOLE_JOB)
        return count ? count : family_kill((struct family){0});
    struct family family;
    if (!cgroup && part_family(containment, id, &family))
        return id >= 0 ? kill_step_family(containment, id, family) : family_kill(family);
    /* It may not have reached its cgroup yet. */
    signal_step_leaders(containment, id, SIGKILL);
    return count;
}

static bool has_members(const struct containment *containment, int64_t id)
{
    const struct cgroup *cgroup = part_cgroup(containment, id);
    struct family family;
    if (cgroup) {
        AUTO_PIDS struct pids members = cgroup_members(cgroup);
        return members.count > 0;
    }
    if (!part_family(containment, id, &family))
        return false;
    AUTO_PROCESSES struct processes members = family_list(family);
    return members.count > 0;
}

bool containment_is_empty(struct containment *containment, int64_t id)
{
    if (id == PART_WHOLE_JOB)
        return !family_has_children() && !has_members(containment, PART_GUESTS);
    const struct part *part = part_find(containment, id);
    return !part || (!part->leader && !has_members(containment, id));
}
