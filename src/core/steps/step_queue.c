#include "core/steps/step_queue.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/hostlist.h"
#include "core/jobs/interner.h"
#include "core/jobs/jobs.h"
#include "core/listing/listing.h"
#include "core/nodes/berths.h"
#include "core/steps/steps.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/step.h"
#include "model/wire.h"
#include "sched/steps/step_parts.h"

struct line {
    uint64_t job_id;
    uint32_t attempt;
    GQueue askers;
    GList woken_link; /* its data is NULL unless it is woken */
};

struct asker {
    peer_id peer;
    struct line *line;
    GList link;
    Call *call;        /* a clone */
    const void *shape; /* interned, and the same for requests that fit or fail alike */
};

struct step_queue {
    GHashTable *lines;  /* by job */
    GHashTable *askers; /* by peer */
    GQueue woken;
};

struct step_queue *step_queue_new(void)
{
    struct step_queue *queue = xcalloc(1, sizeof *queue);
    queue->lines = g_hash_table_new(g_int64_hash, g_int64_equal);
    queue->askers = g_hash_table_new(g_int64_hash, g_int64_equal);
    return queue;
}

void step_queue_remove(struct core *core, peer_id peer)
{
    struct step_queue *queue = core->step_queue;
    struct asker *asker = g_hash_table_lookup(queue->askers, &peer);
    if (!asker)
        return;
    struct line *line = asker->line;
    g_hash_table_remove(queue->askers, asker);
    g_queue_unlink(&line->askers, &asker->link);
    intern_release(core->interner, asker->shape);
    free(asker->call);
    free(asker);
    if (!g_queue_is_empty(&line->askers))
        return;
    if (line->woken_link.data)
        g_queue_unlink(&queue->woken, &line->woken_link);
    g_hash_table_remove(queue->lines, line);
    free(line);
}

void step_queue_free(struct core *core)
{
    g_autoptr(GList) all = g_hash_table_get_keys(core->step_queue->askers);
    for (GList *link = all; link; link = link->next)
        step_queue_remove(core, ((struct asker *)link->data)->peer);
    g_hash_table_destroy(core->step_queue->lines);
    g_hash_table_destroy(core->step_queue->askers);
    free(core->step_queue);
}

void step_queue_wake(struct core *core, const struct job *job)
{
    struct line *line = g_hash_table_lookup(core->step_queue->lines, &job->record.id);
    if (!line || line->woken_link.data)
        return;
    line->woken_link.data = line;
    g_queue_push_tail_link(&core->step_queue->woken, &line->woken_link);
}

void step_queue_grant(struct core *core, peer_id peer, struct job *job, const Step *step)
{
    AUTO_ARENA struct arena arena = {0};
    Step shown = *step;
    shown.key = (ProtobufCBinaryData){0};
    if (core->site->pool_count > 0) {
        shown = *(Step *)wire_copy(&arena, &shown);
        for (size_t i = 0; i < shown.n_shares; i++)
            shown.shares[i]->address = (char *)berths_address(core, shown.shares[i]->node);
    }
    StepGranted granted = STEP_GRANTED__INIT;
    granted.job = listing_view(job_record(job, &arena), "", false, &arena);
    granted.step = &shown;
    Reply reply = REPLY__INIT;
    reply.body_case = REPLY__BODY_STEP_GRANTED;
    reply.step_granted = &granted;
    core->sink.to_waiter(core->sink.context, peer, &reply);
}

static enum err_code check_request(const StepRequest *request, struct err *err)
{
    if (!request)
        return err_set(err, ERR_INVALID, "the request is incomplete");
    if (strlen(request->name) > LIMIT_NAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "the step's name has %zu bytes, and the limit is %d",
                       strlen(request->name), LIMIT_NAME_BYTES);
    size_t size = step_request__get_packed_size(request) - strlen(request->submit_line);
    if (size > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "the step's options have %zu bytes, and the limit is %d",
                       size, LIMIT_REQUEST_BYTES);
    if (request->time_limit_s < TIME_UNLIMITED || request->time_limit_s > DURATION_LONGEST_S)
        return err_set(err, ERR_TIME_LIMIT, "the time limit is out of range");
    return ERR_NONE;
}

static enum err_code check_job(const struct job *job, const CreateStep *create, struct err *err)
{
    const Job *record = &job->record;
    if (record->state == JOB_STATE__COMPLETING || job_state_is_final(record->state))
        return err_set(err, ERR_JOB_ENDED, "job %" PRIu64 " has ended, or is ending%s%s",
                       record->id, *record->explanation ? ": " : "", record->explanation);
    if ((create->unlisted ? record->errand_count : record->step_count) >= LIMIT_STEPS)
        return err_set(err, ERR_STEP_LIMIT, "job %" PRIu64 " has had %d steps, which is the limit",
                       record->id, LIMIT_STEPS);
    if (record->state != JOB_STATE__RUNNING)
        return err_set(err, ERR_TRY_LATER, "job %" PRIu64 " is not running", record->id);
    if (!create->unlisted && job->steps && g_tree_nnodes(job->steps->by_id) >= LIMIT_OPEN_STEPS)
        return err_set(err, ERR_TRY_LATER,
                       "job %" PRIu64 " has %d steps running, which is the limit", record->id,
                       LIMIT_OPEN_STEPS);
    return ERR_NONE;
}

/* An unlisted step has one task on each of its nodes, and holds nothing. */
static enum err_code make_unlisted(StepRequest *request, struct arena *arena, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(request->required_nodes, &names, err));
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->min_nodes = request->chunk ? request->chunk->min_nodes : 0;
    if (!chunk->min_nodes)
        chunk->min_nodes = (uint32_t)names.count;
    chunk->tasks_per_node = 1;
    request->chunk = chunk;
    request->launcher = true;
    request->n_parts = 0;
    return ERR_NONE;
}

static enum err_code lay_out(const struct core *core, const struct job *job,
                             const CreateStep *create, struct arena *arena, Step *step,
                             struct err *err)
{
    StepRequest request = *create->request;
    request.submit_line = arena_strndup(
        arena, request.submit_line, strnlen(request.submit_line, LIMIT_DISPLAYED_COMMAND_BYTES));
    if (create->unlisted)
        TRY(make_unlisted(&request, arena, err));
    struct allotment *empty = job->steps ? NULL : allotment_new(job->record.placement);
    enum err_code code =
        step_parts_lay_out(core->site, &job->record, job->steps ? job->steps->taken : empty,
                           &request, arena, step, err);
    allotment_free(empty);
    return code;
}

static enum err_code try_to_start(struct core *core, peer_id peer, struct job *job,
                                  const Call *call, struct err *err)
{
    const CreateStep *create = call->create_step;
    AUTO_ARENA struct arena arena = {0};
    Step step = STEP__INIT;
    TRY(check_job(job, create, err));
    TRY(lay_out(core, job, create, &arena, &step, err));
    step.job_id = job->record.id;
    step.attempt = job->record.attempt;
    step.id = create->unlisted ? FIRST_UNLISTED_STEP + job->record.errand_count++
                               : job->record.step_count++;
    step.uid = job->record.owner->uid;
    step.state = JOB_STATE__RUNNING;
    step.start_ms = core->now_ms;
    step.key = call->key;
    job_mark_changed(core, job);
    if (!create->unlisted)
        step_start(core, job, &step);
    step_queue_grant(core, peer, job, &step);
    return ERR_NONE;
}

/* Even one that will not wait for other steps waits for those that are over but for their reports.
 */
static bool waits(const struct job *job, const Call *call, enum err_code code)
{
    return code == ERR_TRY_LATER &&
           (!call->create_step->immediate || (job->steps && job->steps->closing > 0));
}

static void refuse(struct core *core, peer_id peer, const struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    core->sink.to_waiter(core->sink.context, peer, core_refusal(&arena, err));
}

/* False if it still waits. `unfit` has the shapes that found no room in this round. */
static bool serve_one(struct core *core, struct job *job, const struct asker *asker,
                      GHashTable *unfit)
{
    struct err err;
    enum err_code code = ERR_TRY_LATER;
    if (!job || job->record.attempt != asker->line->attempt)
        code = err_set(&err, ERR_JOB_ENDED, "job %" PRIu64 " has ended, or was requeued",
                       asker->line->job_id);
    else if (asker->call->create_step->immediate || !g_hash_table_contains(unfit, asker->shape))
        code = try_to_start(core, asker->peer, job, asker->call, &err);
    if (waits(job, asker->call, code)) {
        g_hash_table_add(unfit, (void *)asker->shape);
        return false;
    }
    if (code)
        refuse(core, asker->peer, &err);
    return true;
}

static void serve(struct core *core, struct line *line)
{
    g_queue_unlink(&core->step_queue->woken, &line->woken_link);
    line->woken_link.data = NULL;
    struct job *job = job_find(core, line->job_id);
    g_autoptr(GHashTable) unfit = g_hash_table_new(NULL, NULL);
    for (GList *link = line->askers.head; link;) {
        const struct asker *asker = link->data;
        link = link->next;
        if (serve_one(core, job, asker, unfit))
            step_queue_remove(core, asker->peer);
    }
}

bool step_queue_work(struct core *core)
{
    struct line *line = g_queue_peek_head(&core->step_queue->woken);
    if (line)
        serve(core, line);
    return line != NULL;
}

static bool same_key(ProtobufCBinaryData a, ProtobufCBinaryData b)
{
    return a.len > 0 && a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

/* A retry takes the place of the first try, whose connection may not be known to be dead. */
static bool resume_retried(struct core *core, peer_id peer, struct job *job, const Call *call)
{
    for (struct step *step = step_next(job, 0); step; step = step_next(job, step->record->id + 1)) {
        if (same_key(step->record->key, call->key)) {
            step_queue_grant(core, peer, job, step->record);
            return true;
        }
    }
    const struct line *line = g_hash_table_lookup(core->step_queue->lines, &job->record.id);
    for (GList *link = line ? line->askers.head : NULL; link; link = link->next) {
        struct asker *asker = link->data;
        if (same_key(asker->call->key, call->key)) {
            g_hash_table_remove(core->step_queue->askers, asker);
            asker->peer = peer;
            g_hash_table_add(core->step_queue->askers, asker);
            return true;
        }
    }
    return false;
}

static void enqueue(struct core *core, peer_id peer, const struct job *job, const Call *call)
{
    struct step_queue *queue = core->step_queue;
    struct line *line = g_hash_table_lookup(queue->lines, &job->record.id);
    if (!line) {
        line = xmalloc(sizeof *line);
        *line = (struct line){job->record.id, job->record.attempt};
        g_hash_table_add(queue->lines, line);
    }
    StepRequest nameless = *call->create_step->request;
    nameless.name = nameless.submit_line = "";
    CreateStep shape = *call->create_step;
    shape.request = &nameless;
    struct asker *asker = xmalloc(sizeof *asker);
    *asker = (struct asker){peer, line, {asker}, wire_clone(call), intern(core->interner, &shape)};
    g_queue_push_tail_link(&line->askers, &asker->link);
    g_hash_table_add(queue->askers, asker);
}

enum err_code step_queue_add(struct core *core, peer_id peer, struct job *job, const Call *call,
                             struct err *err)
{
    TRY(check_request(call->create_step->request, err));
    struct line *line = g_hash_table_lookup(core->step_queue->lines, &job->record.id);
    if (line && line->woken_link.data)
        serve(core, line);
    if (resume_retried(core, peer, job, call))
        return ERR_NONE;
    enum err_code code = try_to_start(core, peer, job, call, err);
    if (!waits(job, call, code))
        return code;
    enqueue(core, peer, job, call);
    return ERR_NONE;
}
