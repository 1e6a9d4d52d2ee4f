#include "invention.h"

#include <math.h>

#include "model/past.h"
#include "model/wire.h"

enum {
    MINUTE_MS = 60000,
    HOUR_MS = 60 * MINUTE_MS,
    LONGEST_MS = 14 * 24 * HOUR_MS,
    NAMES_OF_A_USER = 40,
};

static bool one_in(struct invention *invention, int count)
{
    return g_rand_int_range(invention->random, 0, count) == 0;
}

/* Each doubling between the two is as likely as any other. */
static int64_t spread(struct invention *invention, double least, double most)
{
    return (int64_t)exp(g_rand_double_range(invention->random, log(least), log(most)));
}

static const struct member *pick_member(struct invention *invention)
{
    const struct member *members = (const struct member *)invention->members->data;
    size_t low = 0;
    size_t high = invention->members->len - 1;
    double point = g_rand_double(invention->random) * members[high].weight_so_far;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (members[middle].weight_so_far > point)
            high = middle;
        else
            low = middle + 1;
    }
    return &members[low];
}

static PastJob *invent_request(struct invention *invention, struct arena *arena)
{
    static const char *const names[] = {"align", "relax", "train",  "md",
                                        "sweep", "mesh",  "reduce", "fit"};
    const struct member *member = pick_member(invention);
    PastJob *past = wire_new(arena, &past_job__descriptor);
    Owner *owner = past->owner = wire_new(arena, &owner__descriptor);
    owner->uid = member->uid;
    owner->gid = member->gid;
    owner->user_name = owner->group_name = member->user;
    owner->home = arena_printf(arena, "/home/%s", member->user);
    owner->shell = "/bin/bash";
    past->account = member->account;
    past->qos = "normal";
    size_t name = (size_t)spread(invention, 1, NAMES_OF_A_USER);
    past->name = arena_printf(arena, "%s-%zu", names[(member->uid + name) % COUNT_OF(names)],
                              member->uid % 100 * NAMES_OF_A_USER + name);
    past->partition = invention->partitions
                          .items[spread(invention, 1, (double)invention->partitions.count + 1) - 1];
    past->node_count = one_in(invention, 20) ? (uint32_t)spread(invention, 2, 64) : 1;
    past->node_count = (uint32_t)LESSER(past->node_count, invention->nodes.count);
    past->cpus = past->node_count << g_rand_int_range(invention->random, 0, 6);
    past->memory_mib = past->cpus * UINT64_C(2048);
    past->gpus = one_in(invention, 12) ? past->node_count : 0;
    past->gpu_type = "a100";
    past->time_limit_s =
        (one_in(invention, 100) ? spread(invention, 24, LONGEST_MS / (double)HOUR_MS)
                                : spread(invention, 1, 24)) *
        3600;
    double progress = (double)invention->made / (double)invention->job_count;
    past->submit_ms = past->eligible_ms =
        invention->since_ms +
        (int64_t)(progress * (double)(invention->until_ms - invention->since_ms));
    return past;
}

static void invent_fate(struct invention *invention, PastJob *past, struct arena *arena)
{
    int fate = g_rand_int_range(invention->random, 0, 1000);
    past->state = fate < 820   ? JOB_STATE__COMPLETED
                  : fate < 910 ? JOB_STATE__FAILED
                  : fate < 965 ? JOB_STATE__CANCELLED
                  : fate < 990 ? JOB_STATE__TIMEOUT
                  : fate < 999 ? JOB_STATE__OUT_OF_MEMORY
                               : JOB_STATE__NODE_FAIL;
    past->exit_status = past->state == JOB_STATE__FAILED;
    past->cancelled_by_user = past->state == JOB_STATE__CANCELLED;
    past->cancelled_by_uid = past->cancelled_by_user ? past->owner->uid : 0;
    int64_t limit_ms = past->time_limit_s * 1000;
    int64_t run_ms =
        past->state == JOB_STATE__TIMEOUT ? limit_ms : spread(invention, 5000, (double)limit_ms);
    past->start_ms =
        LESSER(past->submit_ms + spread(invention, 50, 12.0 * HOUR_MS), invention->until_ms);
    past->end_ms = LESSER(past->start_ms + run_ms, invention->until_ms);
    past->run_ms = past->end_ms - past->start_ms;
    if (past->cancelled_by_user && one_in(invention, 2))
        past->start_ms = past->run_ms = 0;

    AUTO_BUF struct buf nodes = {0};
    int first = g_rand_int_range(invention->random, 0,
                                 (int)(invention->nodes.count - past->node_count + 1));
    for (size_t i = 0; i < past->node_count; i++)
        buf_printf(&nodes, "%s%s", i ? "," : "", invention->nodes.items[(size_t)first + i]);
    past->nodes = arena_strdup(arena, buf_text(&nodes));
}

/* What a job that ran here has, and one that was imported lacks. */
static void make_native(struct invention *invention, Job *job, struct arena *arena)
{
    job->imported = false;
    Batch *batch = job->request->batch;
    batch->work_folder = batch->submit_folder =
        arena_printf(arena, "/scratch/%s/%s", job->owner->user_name, job->request->name);
    batch->command = arena_printf(arena, "%s/run.sh", batch->work_folder);
    batch->submit_line = arena_printf(arena, "sbatch -J %s run.sh", job->request->name);
    batch->submit_host = "login1";
    batch->umask = 022;
    job->payload_hashes = wire_new(arena, &payload__descriptor);
    job->payload_hashes->script = job->payload_hashes->environment =
        (ProtobufCBinaryData){32, arena_alloc(arena, 32)};
    if (!job->outcome)
        return;
    job->outcome->user_cpu_us =
        job->outcome->run_ms * spread(invention, 200, 1000) * job->placement->shares[0]->cpus;
    job->outcome->peak_memory_kib =
        (uint64_t)spread(invention, 4096, 1024.0 * (double)job->placement->shares[0]->memory_mib);
    job->step_count = job->placement->n_shares > 1 || one_in(invention, 8);
}

static Step *whole_step(const Job *job, struct arena *arena)
{
    Step *step = wire_new(arena, &step__descriptor);
    step->job_id = job->id;
    step->uid = job->owner->uid;
    step->request = wire_new(arena, &step_request__descriptor);
    step->request->name = "solver";
    step->request->chunk = wire_new(arena, &chunk__descriptor);
    step->request->chunk->cpus_per_task = 1;
    for (size_t i = 0; i < job->placement->n_shares; i++) {
        StepShare *share = wire_new(arena, &step_share__descriptor);
        share->node = job->placement->shares[i]->node;
        share->position = (uint32_t)i;
        step->task_count = step->cpu_count += job->placement->shares[i]->cpus;
        ARENA_PUSH(arena, step->shares, step->n_shares, share);
    }
    step->state = job->state;
    step->start_ms = job->start_ms;
    step->end_ms = job->end_ms;
    step->outcome = job->outcome;
    return step;
}

void invention_add_next(struct invention *invention, struct changes *changes)
{
    AUTO_ARENA struct arena arena = {0};
    PastJob *past = invent_request(invention, &arena);
    uint64_t tasks = one_in(invention, 100) ? (uint64_t)spread(invention, 2, 500) : 1;
    tasks = LESSER(tasks, invention->job_count - invention->made);
    past->array_id = tasks > 1 ? invention->first_id + invention->made : 0;
    for (uint32_t task = 0; task < tasks; task++) {
        past->id = invention->first_id + invention->made++;
        /* The last task to start keeps the array's id. */
        past->tasks = arena_printf(&arena, "%u", task ? task : (uint32_t)tasks);
        invent_fate(invention, past, &arena);
        Job *job = past_record(past, &arena);
        if (job->array) {
            job->array->first = 1;
            job->array->last = job->array->count = (uint32_t)tasks;
        }
        make_native(invention, job, &arena);
        changes_put_job(changes, job);
        if (job->step_count)
            changes_put_step(changes, whole_step(job, &arena));
        changes_retire_job(changes, job);
    }
}
