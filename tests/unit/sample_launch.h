/* sample_launch.h - a launch of job 12 on node n1, for a test to adjust. It lives in the arena. */
#ifndef TESTS_SAMPLE_LAUNCH_H
#define TESTS_SAMPLE_LAUNCH_H

#include "model/agent.pb-c.h"
#include "model/job.h"
#include "model/wire.h"

static inline void sample_add_share(struct arena *arena, Job *job, char *node, uint32_t tasks,
                                    uint32_t cpus)
{
    Share *share = wire_new(arena, &share__descriptor);
    share->node = node;
    share->tasks = tasks;
    share->cpus = cpus;
    share->memory_mib = (uint64_t)cpus * 100;
    ARENA_PUSH(arena, job->placement->shares, job->placement->n_shares, share);
}

static inline ToAgent *sample_launch(struct arena *arena)
{
    Job *job = wire_new(arena, &job__descriptor);
    job->id = 12;
    job->state = JOB_STATE__RUNNING;
    job->owner = wire_new(arena, &owner__descriptor);
    job->owner->user_name = "user";
    job->request = wire_new(arena, &job_request__descriptor);
    job->request->name = "name";
    job->request->time_limit_s = TIME_UNLIMITED;
    job->request->batch = wire_new(arena, &batch__descriptor);
    job->request->batch->work_folder = "/data";
    Resources *resources = job->request->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, wire_new(arena, &chunk__descriptor));
    job->placement = wire_new(arena, &placement__descriptor);
    sample_add_share(arena, job, "n1", 1, 1);

    ToAgent *message = wire_new(arena, &to_agent__descriptor);
    message->body_case = TO_AGENT__BODY_LAUNCH;
    message->launch = wire_new(arena, &launch__descriptor);
    message->launch->job = job;
    message->launch->payload = wire_new(arena, &payload__descriptor);
    return message;
}

#endif
