#include "controller/engine.h"

#include "controller/mailer.h"
#include "controller/reliance.h"
#include "core/statistics.h"

enum {
    PROBE_PERIOD_MS = 500,
    LARGE_STEP_MS = 60000, /* of the wall clock */
    ENOUGH_LETTERS = 32,
    SLOW_COMMIT_US_A_LETTER = 100,
    BUSY_LETTERS = 12,
    FEW_REPLIES = 2,
    LONGEST_GIVING_WAY_US = 12000,
};

enum health {
    HEALTHY,
    STRAINED, /* a commit failed: no new work, but cancels and ends are stored */
    STUCK,    /* and then another: nothing is tried until a probe succeeds */
};

/* What the store's thread has in hand. */
struct group {
    struct changes changes;
    struct outbox outbox;
    bool probing;
    int64_t took_us;
    struct err failure;
    struct err shortage; /* why a probe could not put space aside */
};

struct engine {
    struct engine_host *host;
    const struct site *site;
    struct engine_hooks hooks;
    struct store *store;
    const struct store_term *term; /* NULL under SQLite */
    struct err downfall;           /* with a term: the failure that ended its leading */
    struct core *core;
    struct log_gate *gate;
    struct timings *timings;
    int64_t clock_gap_ms; /* from the steady clock to the wall clock; 0 for a new core */

    struct outbox outbox; /* for the next group */
    struct outbox early;  /* replies that wait for no commit, but only for the next turn */
    struct group group;
    bool committing;
    int64_t commit_us[2]; /* the last, and the one before */
    size_t last_commit_letters;
    int64_t worked_us;

    enum health health;
    struct err alarm;
    bool probe_due;
    bool closing;
    struct err fatal;
};

static void ask_for_turn(struct engine *engine)
{
    engine->host->ask_for_turn(engine->host);
}

static int64_t steady_us(const struct engine *engine)
{
    return engine->host->steady_us(engine->host);
}

static void say(const struct engine *engine, enum log_level level, const char *text)
{
    engine->host->log(engine->host, level, 0, text);
}

/* After a step of the clock, or a load, a reply that seems old may be one that is still wanted. */
static void tell_time(struct engine *engine)
{
    int64_t now_ms = engine->host->wall_ms(engine->host);
    core_set_time(engine->core, now_ms);
    int64_t gap_ms = now_ms - steady_us(engine) / 1000;
    if (llabs(gap_ms - engine->clock_gap_ms) < LARGE_STEP_MS)
        return;
    engine->clock_gap_ms = gap_ms;
    core_prolong_answers(engine->core);
}

static bool has_new_caller(const struct engine *engine)
{
    return engine->hooks.has_new_caller && engine->hooks.has_new_caller(engine->hooks.context);
}

static bool may_put_off_work(const struct engine *engine)
{
    return engine->last_commit_letters >= BUSY_LETTERS &&
           steady_us(engine) - engine->worked_us < LONGEST_GIVING_WAY_US;
}

/* While many jobs come and go, a lone caller's reply goes ahead of the next of them. */
static bool gives_way(const struct engine *engine)
{
    size_t callers = engine->outbox.replies + engine->group.outbox.replies + has_new_caller(engine);
    return callers > 0 && callers <= FEW_REPLIES && may_put_off_work(engine);
}

/* Every caller waits for the commit in hand and the next, so those are kept small. On a slow disk
 * they may be larger, or few jobs could pass. */
static bool has_enough(const struct engine *engine)
{
    int64_t usual_us = LESSER(engine->commit_us[0], engine->commit_us[1]);
    return engine->committing &&
           engine->outbox.count >= ENOUGH_LETTERS + (size_t)(usual_us / SLOW_COMMIT_US_A_LETTER);
}

static void note_backlog(const struct engine *engine)
{
    if (engine->hooks.note_backlog)
        engine->hooks.note_backlog(engine->hooks.context,
                                   has_enough(engine) || (engine->committing && gives_way(engine)));
}

static void to_agent(void *context, peer_id agent, const ToAgent *message)
{
    struct engine *engine = context;
    if (message->body_case == TO_AGENT__BODY_WELCOME)
        message->welcome->grant_key = grant_key_public(engine->hooks.grant_key);
    outbox_add_order(&engine->outbox, agent, message);
    note_backlog(engine);
}

static void to_waiter(void *context, peer_id waiter, const Reply *reply)
{
    struct engine *engine = context;
    engine->hooks.answer_waiter(engine->hooks.context, waiter, reply);
}

static void to_mail(void *context, const struct mail *mail)
{
    struct engine *engine = context;
    mailer_wrap(outbox_add_frame(&engine->outbox, MAILER_PEER), engine->site, mail);
}

static void to_notice(void *context, const Notice *notice)
{
    struct engine *engine = context;
    mailer_wrap_notice(outbox_add_frame(&engine->outbox, MAILER_PEER), engine->site, notice);
}

static void to_log(void *context, enum log_level level, uint64_t job_id, const char *text)
{
    struct engine *engine = context;
    if (!engine->gate || log_gate_admits(engine->gate, "one user's requests"))
        engine->host->log(engine->host, level, job_id, text);
}

static enum err_code load_record(void *core, enum record_kind kind, struct bytes name,
                                 struct bytes body, struct err *err)
{
    return core_load_record(core, kind, name, body, err);
}

static enum err_code load_job(void *core, struct bytes job, struct err *err)
{
    return core_load_job(core, job, err);
}

static enum err_code load_step(void *core, const Step *step, struct err *err)
{
    return core_load_step(core, step, err);
}

enum err_code engine_load_core(struct store *store, struct core *core, struct err *err)
{
    struct totals totals = {0};
    TRY(store_load(store, &(struct store_loader){load_record, load_job, core, load_step}, &totals,
                   err));
    core_finish_loading(core, totals.next_job_id);
    return ERR_NONE;
}

static enum err_code load(struct engine *engine, struct err *err)
{
    core_free(engine->core);
    timings_reset(engine->timings);
    engine->clock_gap_ms = 0;
    engine->core = core_new(engine->site, (struct core_sink){to_agent, to_waiter, to_log, engine,
                                                             to_mail, .load_zone = zone_load,
                                                             .notice = to_notice, .is_live = true});
    core_set_alarm(engine_core(engine), &engine->alarm);
    TRY(engine_load_core(engine->store, engine->core, err));
    AUTO_FREE char *news =
        xasprintf("loaded %llu jobs", (unsigned long long)store_totals(engine->store).live_jobs);
    say(engine, LOG_LEVEL_INFO, news);
    return ERR_NONE;
}

static void set_health(struct engine *engine, enum health health, const struct err *cause)
{
    engine->alarm = (struct err){0};
    if (health != HEALTHY) {
        err_fill(&engine->alarm, cause->code == ERR_DISK_FULL ? ERR_DISK_FULL : ERR_TRY_LATER,
                 "%s until the store can be written: %s",
                 health == STUCK ? "nothing can be changed" : "no new work is taken",
                 cause->message);
        engine->host->probe_in(engine->host, PROBE_PERIOD_MS);
    }
    if (health != engine->health && health == HEALTHY)
        say(engine, LOG_LEVEL_INFO, "the store can be written again");
    else if (health != engine->health)
        say(engine, LOG_LEVEL_ERROR, engine->alarm.message);
    engine->health = health;
    core_set_alarm(engine->core, &engine->alarm);
}

static bool leads(const struct engine *engine)
{
    return !engine->downfall.code && store_term_lasts(engine->term);
}

/* It may be paused at any point, so each letter is checked. */
static void deliver(struct engine *engine, struct outbox *outbox)
{
    /* Delivering may add letters for the next group. */
    struct outbox sending = *outbox;
    *outbox = (struct outbox){0};
    for (size_t i = 0; i < sending.count && leads(engine); i++)
        engine->hooks.deliver(engine->hooks.context, &sending.letters[i]);
    outbox_free(&sending);
}

static enum err_code write_group(struct store *store, struct group *group)
{
    if (group->probing) {
        TRY(store_probe(store, &group->failure));
        return store_keep_space(store, &group->shortage);
    }
    if (group->changes.count > 0)
        TRY(store_commit(store, &group->changes, &group->failure));
    return outbox_fetch_payloads(&group->outbox, store, &group->failure);
}

void engine_write(struct engine *engine)
{
    int64_t began_us = steady_us(engine);
    write_group(engine->store, &engine->group);
    engine->group.took_us = steady_us(engine) - began_us;
}

static void start_over(struct engine *engine)
{
    engine->hooks.cut_all(engine->hooks.context);
    outbox_free(&engine->outbox);
    outbox_free(&engine->early);
    if (load(engine, engine->term ? &engine->downfall : &engine->fatal) && !engine->term)
        engine->host->give_up(engine->host);
}

static void follow_probe(struct engine *engine, const struct group *group)
{
    if (!group->failure.code) {
        set_health(engine, group->shortage.code ? STRAINED : HEALTHY, &group->shortage);
        return;
    }
    /* What happened beside the probe cannot be stored, and so must never be told. */
    bool may_have_changed = engine->health != STUCK;
    set_health(engine, STUCK, &group->failure);
    if (may_have_changed && !engine->closing)
        start_over(engine);
}

void engine_written(struct engine *engine)
{
    struct group *group = &engine->group;
    engine->last_commit_letters = group->outbox.count;
    if (group->probing) {
        follow_probe(engine, group);
    } else if (!group->failure.code) {
        if (group->changes.count > 0)
            timings_note_commit(engine->timings, group->changes.count, group->took_us);
        deliver(engine, &group->outbox);
    } else if (engine->term) {
        engine->downfall = group->failure;
    } else if (!engine->closing) {
        set_health(engine, engine->health == HEALTHY ? STRAINED : STUCK, &group->failure);
        start_over(engine);
    }
    changes_free(&group->changes);
    outbox_free(&group->outbox);
    engine->committing = false;
    engine->commit_us[1] = engine->commit_us[0];
    engine->commit_us[0] = group->took_us;
    ask_for_turn(engine);
}

static void send_group(struct engine *engine)
{
    if (!leads(engine))
        return;
    struct group *group = &engine->group;
    *group = (struct group){.probing = engine->probe_due};
    engine->probe_due = false;
    if (!group->probing) {
        /* While it is stuck, no event that changes anything reaches the core. */
        if (engine->health != STUCK)
            core_take_changes(engine->core, &group->changes);
        if (group->changes.count == 0 && !engine->outbox.lacks_payloads) {
            changes_free(&group->changes);
            deliver(engine, &engine->outbox);
            return;
        }
        group->outbox = engine->outbox;
        engine->outbox = (struct outbox){0};
    }
    engine->committing = true;
    engine->host->write(engine->host);
}

static bool work(struct engine *engine)
{
    uint64_t passes = statistics_passes(engine->core);
    int64_t began_us = steady_us(engine);
    bool more = core_work(engine->core);
    engine->worked_us = began_us;
    if (statistics_passes(engine->core) != passes)
        timings_note_cycle(engine->timings, steady_us(engine) - began_us);
    return more;
}

void engine_take_turn(struct engine *engine)
{
    deliver(engine, &engine->early);
    bool is_put_off = gives_way(engine) || (has_enough(engine) && may_put_off_work(engine));
    if (engine->health != STUCK && leads(engine) && !is_put_off) {
        tell_time(engine);
        if (work(engine))
            ask_for_turn(engine);
        engine->host->wake_at(engine->host, core_next_wake_ms(engine->core));
    }
    /* A commit that left just ahead of a call would only be one more for it to wait for. */
    if (!engine->committing && !(is_put_off && has_new_caller(engine)))
        send_group(engine);
    if (is_put_off && !engine->committing)
        ask_for_turn(engine);
    note_backlog(engine);
}

void engine_probe(struct engine *engine)
{
    engine->probe_due = true;
    ask_for_turn(engine);
}

static enum err_code start(struct engine *engine, struct err *err)
{
    TRY(load(engine, err));
    if (store_keep_space(engine->store, err))
        set_health(engine, STRAINED, err);
    return ERR_NONE;
}

enum err_code engine_new(struct engine_host *host, const struct site *site, struct store *store,
                         const struct store_term *term, struct engine_hooks hooks,
                         struct engine **engine, struct err *err)
{
    struct engine *made = xmalloc(sizeof *made);
    *made = (struct engine){
        .host = host,
        .site = site,
        .hooks = hooks,
        .store = store,
        .term = term,
        .timings = timings_new(),
    };
    host->engine = made;
    if (start(made, err)) {
        made->fatal = *err;
        return engine_close(made, err);
    }
    *engine = made;
    return ERR_NONE;
}

enum err_code engine_close(struct engine *engine, struct err *err)
{
    engine->closing = true;
    engine->host->finish_writing(engine->host);
    outbox_free(&engine->outbox);
    outbox_free(&engine->early);
    core_free(engine->core);
    store_close(engine->store);
    timings_free(engine->timings);
    engine->host->free(engine->host);
    *err = engine->fatal;
    free(engine);
    return err->code;
}

void engine_flush(struct engine *engine)
{
    engine->host->finish_writing(engine->host);
    if (engine->probe_due) {
        send_group(engine);
        engine->host->finish_writing(engine->host);
    }
    send_group(engine);
    engine->host->finish_writing(engine->host);
}

enum err_code engine_check_site(struct engine *engine, const struct site *site, struct err *err)
{
    engine_flush(engine);
    TRY(engine_check_writable(engine, err));
    return core_check_site(engine_core(engine), site, err);
}

void engine_change_site(struct engine *engine, const struct site *site)
{
    engine->site = site;
    start_over(engine);
}

struct core *engine_core(struct engine *engine)
{
    tell_time(engine);
    ask_for_turn(engine);
    return engine->core;
}

Reply *engine_answer(struct engine *engine, const struct caller *caller, const Call *call,
                     bool durable, const JobList *recalled, struct arena *arena)
{
    struct err err;
    if (durable && engine_check_writable(engine, &err) &&
        !core_has_answered(engine->core, caller, call))
        return core_refusal(arena, &err);
    return core_answer(engine_core(engine), caller, call, recalled, arena);
}

struct timings *engine_timings(const struct engine *engine)
{
    return engine->timings;
}

void engine_gate_log(struct engine *engine, struct log_gate *gate)
{
    engine->gate = gate;
}

static void post(struct engine *engine, struct outbox *outbox, peer_id peer, const Reply *reply)
{
    AUTO_ARENA struct arena arena = {0};
    if (reply)
        reply = engine->hooks.prepare(engine->hooks.context, peer, reply, &arena);
    outbox_add_reply(outbox, peer, reply);
    ask_for_turn(engine);
}

void engine_reply(struct engine *engine, peer_id peer, const Reply *reply)
{
    post(engine, &engine->outbox, peer, reply);
}

void engine_reply_to_call(struct engine *engine, peer_id peer, const Call *call, const Reply *reply)
{
    bool is_early = reply && reliance_is_narrow(call, reply) &&
                    !reliance_covers(call, &engine->group.changes) &&
                    !reliance_covers(call, core_changes_so_far(engine->core));
    post(engine, is_early ? &engine->early : &engine->outbox, peer, reply);
}

enum err_code engine_commit_aside(struct engine *engine, struct changes *changes, struct err *err)
{
    TRY(engine_check_leading(engine, err));
    changes->totals = store_totals(engine->store);
    if (store_commit(engine->store, changes, err))
        engine->downfall = *err;
    return engine_check_leading(engine, err);
}

enum err_code engine_check_leading(const struct engine *engine, struct err *err)
{
    if (leads(engine))
        return ERR_NONE;
    return err_set(err, ERR_TRY_LATER, "%s",
                   engine->downfall.code ? engine->downfall.message
                                         : "the lease was not renewed in time");
}

enum err_code engine_check_writable(const struct engine *engine, struct err *err)
{
    TRY(engine_check_leading(engine, err));
    if (engine->health != STUCK)
        return ERR_NONE;
    *err = engine->alarm;
    return err->code;
}
