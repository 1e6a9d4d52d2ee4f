#include "model/efficiency.h"

void efficiency_add(struct efficiency *efficiency, int64_t cpu_us, uint64_t peak_memory_kib)
{
    efficiency->measured = true;
    efficiency->cpu_us += cpu_us;
    efficiency->peak_memory_kib = GREATER(efficiency->peak_memory_kib, peak_memory_kib);
}

struct efficiency efficiency_of(const Job *job, Step *const *steps, size_t step_count,
                                int64_t now_ms)
{
    struct efficiency efficiency = {
        .cpu_us = job->steps_user_cpu_us + job->steps_system_cpu_us,
        .cpus = job_size(job).cpus,
        .run_ms = job_run_ms(job, now_ms),
    };
    for (size_t i = 0; job->placement && i < job->placement->n_shares; i++)
        efficiency.node_memory_mib =
            GREATER(efficiency.node_memory_mib, job->placement->shares[i]->memory_mib);
    if (job->outcome)
        efficiency_add(&efficiency, job->outcome->user_cpu_us + job->outcome->system_cpu_us,
                       job->outcome->peak_memory_kib);
    /* Their CPU time is in the job's own record. */
    for (size_t i = 0; i < step_count; i++)
        if (steps[i]->job_id == job->id && steps[i]->attempt == job->attempt && steps[i]->outcome)
            efficiency_add(&efficiency, 0, steps[i]->outcome->peak_memory_kib);
    return efficiency;
}

double efficiency_of_cpus(const struct efficiency *efficiency)
{
    double held_us = (double)efficiency->cpus * (double)efficiency->run_ms * 1000;
    return efficiency->measured && held_us > 0 ? (double)efficiency->cpu_us / held_us : -1;
}

double efficiency_of_memory(const struct efficiency *efficiency)
{
    double held_kib = (double)efficiency->node_memory_mib * 1024;
    return efficiency->measured && held_kib > 0 ? (double)efficiency->peak_memory_kib / held_kib
                                                : -1;
}
