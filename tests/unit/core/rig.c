#include "rig.h"

#include "core/access/roster.h"
#include "core/listing/listing.h"
#include "model/job.h"
#include "model/wire.h"

static void to_agent(void *context, peer_id agent, const ToAgent *message)
{
    struct rig *rig = context;
    if (rig && agent == rig->agent.peer)
        g_ptr_array_add(rig->letters, wire_clone(message));
    else if (rig && agent == rig->second.peer)
        g_ptr_array_add(rig->second_letters, wire_clone(message));
}

static void to_waiter(void *context, peer_id waiter, const Reply *reply)
{
    struct rig *rig = context;
    rig->waited = wire_copy(&rig->arena, reply);
    g_hash_table_insert(rig->heard, GSIZE_TO_POINTER(waiter), (void *)rig->waited);
}

static void to_log(UNUSED void *context, UNUSED enum log_level level, UNUSED uint64_t job_id,
                   UNUSED const char *text)
{
}

static struct core *load(const struct rig *rig, struct rig *listener)
{
    struct core *core = core_new(rig->site, (struct core_sink){to_agent, to_waiter, to_log,
                                                               listener, .load_zone = zone_load});
    core_set_time(core, rig->now_ms);
    memory_store_load(&rig->store, core);
    return core;
}

struct core *rig_twin(const struct rig *rig)
{
    return load(rig, NULL);
}

static GPtrArray *letters_of(const struct rig *rig, const struct fake_agent *agent)
{
    return agent == &rig->agent ? rig->letters : rig->second_letters;
}

static void hang_up(const struct rig *rig, struct fake_agent *agent)
{
    agent->peer = 0;
    g_ptr_array_set_size(letters_of(rig, agent), 0);
}

void rig_crash(struct rig *rig, const char *site_text)
{
    core_free(rig->core);
    hang_up(rig, &rig->agent);
    hang_up(rig, &rig->second);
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
    rig->heard = g_hash_table_new(NULL, NULL);
    memory_store_init(&rig->store);
    fake_agent_init(&rig->agent);
    fake_agent_init(&rig->second);
    g_hash_table_unref(rig->second.ran);
    rig->second.ran = g_hash_table_ref(rig->agent.ran);
    rig->second_letters = g_ptr_array_new_with_free_func(free);
    rig_crash(rig, RIG_SITE);
    rig_connect(rig);
    return rig;
}

void rig_free(struct rig *rig)
{
    roster_free(rig->roster);
    core_free(rig->core);
    site_free(rig->site);
    memory_store_free(&rig->store);
    fake_agent_free(&rig->agent);
    fake_agent_free(&rig->second);
    g_ptr_array_unref(rig->second_letters);
    g_ptr_array_unref(rig->letters);
    g_hash_table_destroy(rig->heard);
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

static void deliver_to(struct rig *rig, struct fake_agent *agent)
{
    GPtrArray *letters = letters_of(rig, agent);
    for (guint i = 0; i < letters->len; i++) {
        const ToAgent *letter = letters->pdata[i];
        if (letter->body_case == TO_AGENT__BODY_LAUNCH &&
            job_has_script_at(letter->launch->job, letter->launch->position))
            assert_true(memory_store_has_payload(&rig->store, letter->launch->job->payload_hashes));
        fake_agent_hear(agent, letter);
    }
    g_ptr_array_set_size(letters, 0);
}

void rig_deliver(struct rig *rig)
{
    deliver_to(rig, &rig->agent);
    deliver_to(rig, &rig->second);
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

void rig_connect_agent(struct rig *rig, struct fake_agent *agent)
{
    hang_up(rig, agent);
    fake_agent_connect(agent, rig->core, ++rig->last_peer);
    end_event(rig);
}

void rig_disconnect_agent(struct rig *rig, struct fake_agent *agent)
{
    if (agent->peer)
        core_agent_left(rig->core, agent->peer);
    hang_up(rig, agent);
    end_event(rig);
}

void rig_split(struct rig *rig)
{
    rig_disconnect(rig);
    rig->agent.node = "n1";
    rig->second.node = "n2";
    rig_connect(rig);
    rig_connect_agent(rig, &rig->second);
}

void rig_beat(struct rig *rig, int count)
{
    for (; count > 0; count--) {
        fake_agent_beat(&rig->agent, rig->core);
        fake_agent_beat(&rig->second, rig->core);
        peer_id *silent = NULL;
        for (size_t i = core_beat(rig->core, &rig->arena, &silent); i > 0; i--) {
            if (silent[i - 1] == rig->agent.peer)
                hang_up(rig, &rig->agent);
            if (silent[i - 1] == rig->second.peer)
                hang_up(rig, &rig->second);
        }
        end_event(rig);
    }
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

const char *rig_name(enum who who)
{
    static const char *const names[] = {"alice", "bob", "admin", "carol", "dave", "erin", "frank"};
    return names[who];
}

static enum roster_finding look_up(const char *name, bool is_group, uint32_t *id)
{
    for (*id = 0; *id <= (is_group ? 1 : FRANK); ++*id)
        if (strcmp(name, is_group ? (*id ? "odd" : "even") : rig_name(*id)) == 0)
            return ROSTER_FOUND;
    return ROSTER_NO_SUCH_NAME;
}

static void rig_appoint(struct rig *rig)
{
    roster_free(rig->roster);
    rig->roster = roster_new(rig->core);
    roster_resolve(rig->roster, look_up);
}

const Reply *rig_call(struct rig *rig, enum who who, Call call)
{
    call.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&call__descriptor);
    call.reason = call.sudo_user = "";
    Owner identity = OWNER__INIT;
    identity.uid = who;
    identity.gid = who % 2;
    identity.user_name = (char *)rig_name(who);
    rig_appoint(rig);
    struct caller caller = {++rig->last_peer, who == ADMIN, &identity, .roster = rig->roster,
                            .screenings = rig->screenings};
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
    ref->has_step = *rest == '.';
    ref->step = ref->has_step ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
    return ref;
}

JobList *rig_list(struct core *core, const char *job, struct arena *arena)
{
    JobFilter filter = JOB_FILTER__INIT;
    if (job)
        ARENA_PUSH(arena, filter.jobs, filter.n_jobs, rig_ref(job, arena));
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = &filter;
    asked.with_steps = true;
    JobList *all = wire_new(arena, &job_list__descriptor);
    struct listing *listing = NULL;
    struct err err;
    for (bool more = !listing_new(core, &asked, &listing, &err); more;) {
        const Reply *piece = listing_next(listing, core, arena);
        for (size_t i = 0; i < piece->job_list->n_jobs; i++)
            ARENA_PUSH(arena, all->jobs, all->n_jobs, wire_copy(arena, piece->job_list->jobs[i]));
        for (size_t i = 0; i < piece->job_list->n_steps; i++)
            ARENA_PUSH(arena, all->steps, all->n_steps,
                       wire_copy(arena, piece->job_list->steps[i]));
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

static struct fake_agent *agent_at(struct rig *rig, const Job *record, uint32_t position)
{
    assert_non_null(record->placement);
    bool is_seconds = g_strcmp0(record->placement->shares[position]->node, rig->second.node) == 0;
    return is_seconds ? &rig->second : &rig->agent;
}

struct fake_attempt *rig_attempt_at(struct rig *rig, const char *job, uint32_t position)
{
    const Job *record = rig_job(rig, job);
    struct fake_attempt *attempt =
        fake_agent_find(agent_at(rig, record, position), record->id, record->attempt, position);
    assert_non_null(attempt);
    return attempt;
}

static void end_share(struct rig *rig, const char *job, uint32_t position, EndCause cause,
                      uint32_t exit_status)
{
    fake_agent_end(agent_at(rig, rig_job(rig, job), position), rig->core,
                   rig_attempt_at(rig, job, position), cause, exit_status, rig->now_ms);
}

void rig_end_at(struct rig *rig, const char *job, uint32_t position, EndCause cause)
{
    end_share(rig, job, position, cause, 0);
    end_event(rig);
}

void rig_end(struct rig *rig, const char *job, EndCause cause, uint32_t exit_status)
{
    const Placement *placement = rig_job(rig, job)->placement;
    end_share(rig, job, 0, cause, exit_status);
    for (uint32_t position = 1; position < placement->n_shares; position++)
        if (!placement->shares[position]->ended)
            end_share(rig, job, position, END_CAUSE__STOPPED, 0);
    end_event(rig);
}

static void end_superseded(struct rig *rig, struct fake_agent *agent)
{
    for (guint i = 0; i < agent->attempts->len; i++) {
        struct fake_attempt *attempt = agent->attempts->pdata[i];
        if (attempt->orders.superseded && !attempt->ended)
            fake_agent_end(agent, rig->core, attempt, END_CAUSE__STOPPED, 0, rig->now_ms);
    }
}

void rig_end_superseded(struct rig *rig)
{
    end_superseded(rig, &rig->agent);
    end_superseded(rig, &rig->second);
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
