#include "rig.h"

#include "core/listing.h"
#include "model/job.h"
#include "model/wire.h"

static void to_agent(void *context, peer_id agent, const ToAgent *message)
{
    struct rig *rig = context;
    if (rig && agent == rig->agent.peer)
        g_ptr_array_add(rig->letters, wire_clone(message));
}

static void to_waiter(void *context, UNUSED peer_id waiter, const Reply *reply)
{
    struct rig *rig = context;
    rig->waited = wire_copy(&rig->arena, reply);
}

static void to_log(UNUSED void *context, UNUSED enum log_level level, UNUSED uint64_t job_id,
                   UNUSED const char *text)
{
}

static struct core *load(const struct rig *rig, struct rig *listener)
{
    struct core *core =
        core_new(rig->site, (struct core_sink){to_agent, to_waiter, to_log, listener});
    core_set_time(core, rig->now_ms);
    memory_store_load(&rig->store, core);
    return core;
}

struct core *rig_twin(const struct rig *rig)
{
    return load(rig, NULL);
}

void rig_crash(struct rig *rig, const char *site_text)
{
    core_free(rig->core);
    g_ptr_array_set_size(rig->letters, 0);
    rig->agent.peer = 0;
    if (site_text) {
        site_free(rig->site);
        assert_succeeds(site_parse("site", site_text, strlen(site_text), &rig->site, &err));
    }
    rig->core = load(rig, rig);
}

struct rig *rig_new(void)
{
    struct rig *rig = xmalloc(sizeof *rig);
    *rig = (struct rig){.now_ms = RIG_START_MS, .letters = g_ptr_array_new_with_free_func(free)};
    memory_store_init(&rig->store);
    fake_agent_init(&rig->agent);
    rig_crash(rig, RIG_SITE);
    rig_connect(rig);
    return rig;
}

void rig_free(struct rig *rig)
{
    core_free(rig->core);
    site_free(rig->site);
    memory_store_free(&rig->store);
    fake_agent_free(&rig->agent);
    g_ptr_array_unref(rig->letters);
    arena_free(&rig->arena);
    free(rig);
}

void rig_work(struct rig *rig)
{
    while (core_work(rig->core))
        continue;
    int64_t wake_ms = core_next_wake_ms(rig->core);
    assert_true(wake_ms == 0 || wake_ms >= rig->now_ms);
}

void rig_commit(struct rig *rig)
{
    struct changes changes;
    core_take_changes(rig->core, &changes);
    memory_store_apply(&rig->store, &changes);
    changes_free(&changes);
}

void rig_deliver(struct rig *rig)
{
    for (guint i = 0; i < rig->letters->len; i++) {
        const ToAgent *letter = rig->letters->pdata[i];
        if (letter->body_case == TO_AGENT__BODY_LAUNCH &&
            job_has_script_at(letter->launch->job, letter->launch->position))
            assert_true(memory_store_has_payload(&rig->store, letter->launch->job->payload_hashes));
        fake_agent_hear(&rig->agent, letter);
    }
    g_ptr_array_set_size(rig->letters, 0);
}

void rig_settle(struct rig *rig)
{
    rig_work(rig);
    rig_commit(rig);
    rig_deliver(rig);
}

static void end_event(struct rig *rig)
{
    if (!rig->manual)
        rig_settle(rig);
}

void rig_pass_ms(struct rig *rig, int64_t duration_ms)
{
    rig->now_ms += duration_ms;
    core_set_time(rig->core, rig->now_ms);
    end_event(rig);
}

void rig_connect(struct rig *rig)
{
    g_ptr_array_set_size(rig->letters, 0);
    fake_agent_connect(&rig->agent, rig->core, ++rig->last_peer);
    end_event(rig);
}

void rig_disconnect(struct rig *rig)
{
    if (rig->agent.peer)
        core_agent_left(rig->core, rig->agent.peer);
    rig->agent.peer = 0;
    g_ptr_array_set_size(rig->letters, 0);
    end_event(rig);
}

static JobList *recall(const struct rig *rig, const JobFilter *forgotten, struct arena *arena)
{
    JobList *recalled = wire_new(arena, &job_list__descriptor);
    for (size_t f = 0; f < forgotten->n_jobs; f++) {
        const JobList *all = memory_store_history(&rig->store, arena);
        for (size_t i = 0; i < all->n_jobs; i++) {
            Job *job = all->jobs[i];
            uint64_t id = forgotten->jobs[f]->id;
            if (job->id == id || (core_needs_recalled(job) && job->array->id == id))
                ARENA_PUSH(arena, recalled->jobs, recalled->n_jobs, job);
        }
    }
    return recalled;
}

const Reply *rig_call(struct rig *rig, enum who who, Call call)
{
    call.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&call__descriptor);
    Owner identity = OWNER__INIT;
    identity.uid = who;
    struct caller caller = {++rig->last_peer, who == ADMIN, &identity};
    AUTO_ARENA struct arena arena = {0};
    struct call_needs needs;
    struct err err;
    if (core_vet_call(rig->core, &caller, &call, &arena, &needs, &err))
        return core_refusal(&rig->arena, &err);
    if (needs.history.n_jobs > 0)
        rig_commit(rig);
    const JobList *recalled = recall(rig, &needs.history, &arena);
    const Reply *reply =
        wire_copy(&rig->arena, core_answer(rig->core, &caller, &call, recalled, &arena));
    end_event(rig);
    return reply;
}

JobRef *rig_ref(const char *job, struct arena *arena)
{
    JobRef *ref = wire_new(arena, &job_ref__descriptor);
    char *rest = NULL;
    ref->id = strtoull(job, &rest, 10);
    ref->tasks = arena_strdup(arena, *rest == '_' ? rest + 1 : "");
    return ref;
}

JobList *rig_list(struct core *core, const char *job, struct arena *arena)
{
    JobFilter filter = JOB_FILTER__INIT;
    if (job)
        ARENA_PUSH(arena, filter.jobs, filter.n_jobs, rig_ref(job, arena));
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = &filter;
    JobList *all = wire_new(arena, &job_list__descriptor);
    struct listing *listing = NULL;
    struct err err;
    for (bool more = !listing_new(core, &asked, &listing, &err); more;) {
        const Reply *piece = listing_next(listing, core, arena);
        for (size_t i = 0; i < piece->job_list->n_jobs; i++)
            ARENA_PUSH(arena, all->jobs, all->n_jobs, wire_copy(arena, piece->job_list->jobs[i]));
        more = piece->more;
    }
    listing_free(listing);
    return all;
}

const Job *rig_job(struct rig *rig, const char *job)
{
    const JobList *list = rig_list(rig->core, job, &rig->arena);
    assert_int_equal(list->n_jobs, 1);
    return list->jobs[0];
}

struct fake_attempt *rig_attempt_at(struct rig *rig, const char *job, uint32_t position)
{
    const Job *record = rig_job(rig, job);
    struct fake_attempt *attempt =
        fake_agent_find(&rig->agent, record->id, record->attempt, position);
    assert_non_null(attempt);
    return attempt;
}

void rig_end_at(struct rig *rig, const char *job, uint32_t position, EndCause cause)
{
    fake_agent_end(&rig->agent, rig->core, rig_attempt_at(rig, job, position), cause, 0,
                   rig->now_ms);
    end_event(rig);
}

void rig_end(struct rig *rig, const char *job, EndCause cause, uint32_t exit_status)
{
    const Job *record = rig_job(rig, job);
    fake_agent_end(&rig->agent, rig->core, rig_attempt(rig, job), cause, exit_status, rig->now_ms);
    for (uint32_t position = 1; position < record->placement->n_shares; position++)
        if (!record->placement->shares[position]->ended)
            fake_agent_end(&rig->agent, rig->core, rig_attempt_at(rig, job, position),
                           END_CAUSE__STOPPED, 0, rig->now_ms);
    end_event(rig);
}

void rig_end_superseded(struct rig *rig)
{
    for (guint i = 0; i < rig->agent.attempts->len; i++) {
        struct fake_attempt *attempt = rig->agent.attempts->pdata[i];
        if (attempt->orders.superseded && !attempt->ended)
            fake_agent_end(&rig->agent, rig->core, attempt, END_CAUSE__STOPPED, 0, rig->now_ms);
    }
    end_event(rig);
}

const char *rig_status(struct rig *rig, const char *job)
{
    if (rig_list(rig->core, job, &rig->arena)->n_jobs == 0)
        return "GONE";
    const Job *record = rig_job(rig, job);
    if (record->state == JOB_STATE__PENDING)
        return protobuf_c_enum_descriptor_get_value(&reason__descriptor, record->reason)->name;
    return protobuf_c_enum_descriptor_get_value(&job_state__descriptor, record->state)->name;
}
