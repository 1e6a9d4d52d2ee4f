#include "shepherd/usage.h"

#include <unistd.h>

#include "model/step.h"
#include "model/wire.h"

void usage_add(NodeReply *reply, struct containment *containment, int64_t part, uint32_t tasks,
               struct arena *arena)
{
    Outcome so_far = OUTCOME__INIT;
    containment_measure(containment, part, &so_far);
    StepUsage *usage = wire_new(arena, &step_usage__descriptor);
    usage->step = part == PART_SCRIPT ? BATCH_STEP : (uint32_t)part;
    usage->tasks = tasks;
    usage->user_cpu_us = so_far.user_cpu_us;
    usage->system_cpu_us = so_far.system_cpu_us;
    usage->peak_memory_kib = so_far.peak_memory_kib;

    uint64_t page_kib = (uint64_t)sysconf(_SC_PAGESIZE) >> 10;
    AUTO_PROCESSES struct processes members = containment_list(containment, part);
    for (size_t i = 0; i < members.count; i++) {
        usage->memory_kib += members.items[i].resident_pages * page_kib;
        ARENA_PUSH(arena, usage->pids, usage->n_pids, (uint32_t)members.items[i].pid);
    }
    ARENA_PUSH(arena, reply->usage, reply->n_usage, usage);
}
