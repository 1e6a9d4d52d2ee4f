/* The calls of containment.h that tell what a part has used. */
#include <unistd.h>

#include "base/size.h"
#include "shepherd/part.h"

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * 1000000 + time.tv_usec;
}

static void forget_step_leader(struct containment *containment, pid_t pid)
{
    for (size_t i = 0; i < containment->step_leader_count; i++)
        if (containment->step_leaders[i] == pid)
            containment->step_leaders[i] =
                containment->step_leaders[--containment->step_leader_count];
}

void containment_reaped(struct containment *containment, pid_t pid, const struct rusage *usage)
{
    if (pid == containment->builder) {
        containment->builder = 0;
        containment->builder_has_ended = true;
        return;
    }
    struct part *part = containment->parts;
    while (part && part->leader != pid)
        part = part->next;
    if (part)
        part->leader = 0;
    else
        part = part_find(containment, PART_SCRIPT);
    forget_step_leader(containment, pid);
    containment->reaped_cpu_us += microseconds(usage->ru_utime) + microseconds(usage->ru_stime);
    part->reaped.user_cpu_us += microseconds(usage->ru_utime);
    part->reaped.system_cpu_us += microseconds(usage->ru_stime);
    part->reaped.peak_memory_kib =
        GREATER(part->reaped.peak_memory_kib, (uint64_t)usage->ru_maxrss);
}

static void add_living(Outcome *outcome, const struct process *process)
{
    int64_t us_per_tick = 1000000 / sysconf(_SC_CLK_TCK);
    uint64_t resident_kib = process->resident_pages * ((uint64_t)sysconf(_SC_PAGESIZE) >> 10);
    outcome->user_cpu_us += (int64_t)process->user_ticks * us_per_tick;
    outcome->system_cpu_us += (int64_t)process->system_ticks * us_per_tick;
    outcome->peak_memory_kib = GREATER(outcome->peak_memory_kib, resident_kib);
}

static void measure_living(const struct containment *containment, const struct part *part,
                           Outcome *outcome)
{
    struct family family;
    if (!part->leader || !part_family(containment, part->id, &family))
        return;
    AUTO_PROCESSES struct processes members = family_list(family);
    for (size_t i = 0; i < members.count; i++)
        add_living(outcome, &members.items[i]);
    struct process head;
    if (family.head && census_read_pid(family.head, &head))
        add_living(outcome, &head);
}

void containment_measure(struct containment *containment, int64_t id, Outcome *outcome)
{
    const struct part *part = part_find(containment, id);
    if (!part)
        return;
    outcome->user_cpu_us = part->reaped.user_cpu_us;
    outcome->system_cpu_us = part->reaped.system_cpu_us;
    outcome->peak_memory_kib = part->reaped.peak_memory_kib;
    if (!part->cgroup || !cgroup_counts_time(part->cgroup))
        measure_living(containment, part, outcome);
    if (part->cgroup)
        cgroup_measure(part->cgroup, outcome);
    containment->step_ran_out_of_memory |= id >= 0 && outcome->out_of_memory;
}

/* With the steps' leaders, which hold the time of the tasks that they have reaped. */
static struct processes list_everything(struct containment *containment)
{
    if (!containment->cgroup)
        return family_list((struct family){0});
    struct processes all = containment_list(containment, PART_WHOLE_JOB);
    all.items =
        xrealloc(all.items, all.count + containment->step_leader_count + 1, sizeof *all.items);
    for (size_t i = 0; i < containment->step_leader_count; i++)
        all.count += census_read_pid(containment->step_leaders[i], &all.items[all.count]);
    return all;
}

static bool cgroup_counts_all(const struct containment *containment)
{
    return containment->cgroup && cgroup_counts_time(containment->cgroup) &&
           containment->node->cgroups.homes[CGROUP_MEMORY];
}

struct consumption containment_consumption(struct containment *containment)
{
    Outcome used = OUTCOME__INIT;
    used.user_cpu_us = containment->reaped_cpu_us;
    uint64_t pages = 0;
    AUTO_PROCESSES struct processes all =
        cgroup_counts_all(containment) ? (struct processes){0} : list_everything(containment);
    for (size_t i = 0; i < all.count; i++) {
        add_living(&used, &all.items[i]);
        pages += all.items[i].resident_pages;
    }
    uint64_t memory_kib = pages * ((uint64_t)sysconf(_SC_PAGESIZE) >> 10);
    if (containment->cgroup) {
        cgroup_measure(containment->cgroup, &used);
        cgroup_measure_resident(containment->cgroup, &memory_kib);
    }
    return (struct consumption){(uint64_t)(used.user_cpu_us + used.system_cpu_us) / 1000,
                                memory_kib};
}

bool containment_step_ran_out_of_memory(const struct containment *containment)
{
    return containment->step_ran_out_of_memory;
}

static void add_peak_and_limit(struct buf *out, const struct cgroup *cgroup, uint64_t limit_mib)
{
    Outcome used = OUTCOME__INIT;
    if (cgroup)
        cgroup_measure(cgroup, &used);
    if (used.peak_memory_kib) {
        buf_add_text(out, "peak was ");
        size_format(out, (used.peak_memory_kib + 512) >> 10);
        buf_add_text(out, " and its ");
    }
    buf_add_text(out, "limit is ");
    size_format(out, limit_mib);
}

void containment_explain_memory(struct containment *containment, int64_t id, struct buf *out)
{
    const struct part *part = part_find(containment, id);
    buf_printf(out, "a process was killed for want of memory on %s, where ",
               containment->share->node);
    if (part && part->share && part->share->memory_mib &&
        part->share->memory_mib < containment->share->memory_mib) {
        buf_add_text(out, "the step's ");
        add_peak_and_limit(out, part->cgroup, part->share->memory_mib);
        buf_add_text(out, "; ");
    }
    buf_add_text(out, "the job's ");
    add_peak_and_limit(out, containment->cgroup, containment->share->memory_mib);
}
