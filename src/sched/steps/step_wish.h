/* step_wish.h - a step's request, resolved against its job: what it leaves out is filled in. */
#ifndef SCHED_STEPS_STEP_WISH_H
#define SCHED_STEPS_STEP_WISH_H

#include "base/arena.h"
#include "base/err.h"
#include "model/gpus.h"
#include "model/step.pb-c.h"
#include "site/site.h"

enum step_welcome {
    STEP_NODE_ALLOWED,
    STEP_NODE_REQUIRED,
    STEP_NODE_BARRED,
};

/* Arrays follow the job's shares. Everything lives in the arena that it was made in. */
struct step_wish {
    const struct site *site;
    const Placement *placement;
    StepRequest *request; /* a copy, with its chunk, and with what it implies spelt out */

    enum step_welcome *welcome;
    uint32_t min_nodes;
    uint32_t wanted_nodes; /* it takes this many if they have room, and more only if it must */
    uint32_t max_nodes;

    uint32_t tasks;         /* 0 if they follow from `tasks_on` */
    uint32_t *tasks_on;     /* what each node gets if it is taken; NULL if `tasks` are dealt */
    uint32_t *node_of_task; /* for ARBITRARY */
    uint32_t most_per_node;
    uint32_t cpus_per_task;
    bool job_has_one_thread_per_core;
    uint64_t memory_per_node_mib; /* at most one of these three is set */
    uint64_t memory_per_cpu_mib;
    uint64_t memory_per_gpu_mib;

    bool names_gpus; /* else it sees all the job's, and keeps them from no other step */
    bool inherits_gpus;
    struct gpu_need gpus;
};

/* `job` must be placed. Refuses what is wrong whatever the nodes hold. */
MUST_USE enum err_code step_wish_make(const struct site *site, const Job *job,
                                      const StepRequest *request, struct arena *arena,
                                      struct step_wish *wish, struct err *err);

/* Gives up the CPUs and GPUs for each task that it took from the job as defaults. */
void step_wish_disinherit(struct step_wish *wish);

#endif
