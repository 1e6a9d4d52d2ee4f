#include "controller/engine.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "controller/outbox.h"
#include "controller/post.h"
#include "controller/workers.h"
#include "core/statistics.h"

enum {
    PROBE_PERIOD_MS = 500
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
    struct event_base *loop;
    const struct site *site;
    struct engine_hooks hooks;
    struct store *store;
    const struct store_term *term; /* NULL under SQLite */
    struct err downfall;           /* with a term: the failure that ended its leading */
    struct core *core;
    struct workers *store_thread;
    struct log_gate *gate;
    struct gauge *gauge;

    struct outbox outbox; /* for the next group */
    struct group group;
    bool committing;

    struct event *turn;
    bool in_turn;
    int timer_fd;
    struct event *timer;
    int64_t timer_ms;

    enum health health;
    struct err alarm;
    struct event *probe_timer;
    bool probe_due;
    bool closing;
    struct err fatal;
};

/* A turn that asks for another gets it only after the connections have had theirs. */
static void ask_for_turn(struct engine *engine)
{
    if (engine->in_turn)
        event_add(engine->turn, &(struct timeval){0});
    else
        event_active(engine->turn, 0, 0);
}

static void to_agent(void *context, peer_id agent, const ToAgent *message)
{
    struct engine *engine = context;
    if (message->body_case == TO_AGENT__BODY_WELCOME)
        message->welcome->grant_key = grant_key_public(engine->hooks.grant_key);
    outbox_add_order(&engine->outbox, agent, message);
}

static void to_waiter(void *context, peer_id waiter, const Reply *reply)
{
    struct engine *engine = context;
    engine->hooks.answer_waiter(engine->hooks.context, waiter, reply);
}

static void to_mail(void *context, const struct mail *mail)
{
    struct engine *engine = context;
    post_wrap(outbox_add_frame(&engine->outbox, POST_PEER), engine->site, mail);
}

static void to_notice(void *context, const Notice *notice)
{
    struct engine *engine = context;
    post_wrap_notice(outbox_add_frame(&engine->outbox, POST_PEER), engine->site, notice);
}

static void to_log(void *context, enum log_level level, uint64_t job_id, const char *text)
{
    struct engine *engine = context;
    if (!engine->gate || log_gate_admits(engine->gate, "one user's requests"))
        log_job(level, job_id, "%s", text);
}

static enum err_code load_record(void *core, enum record_kind kind, struct bytes name,
                                 struct bytes body, struct err *err)
{
    return core_load_record(core, kind, name, body, err);
}

static enum err_code load_job(void *core, const Job *job, struct err *err)
{
    return core_load_job(core, job, err);
}

static enum err_code load_step(void *core, const Step *step, struct err *err)
{
    return core_load_step(core, step, err);
}

static enum err_code load(struct engine *engine, struct err *err)
{
    core_free(engine->core);
    gauge_reset(engine->gauge);
    engine->core =
        core_new(engine->site, (struct core_sink){to_agent, to_waiter, to_log, engine, to_mail,
                                                  .load_zone = zone_load, .notice = to_notice});
    core_set_alarm(engine_core(engine), &engine->alarm);
    struct totals totals = {0};
    TRY(store_load(engine->store,
                   &(struct store_loader){load_record, load_job, engine->core, load_step}, &totals,
                   err));
    core_finish_loading(engine->core, totals.next_job_id);
    log_info("loaded %llu jobs", (unsigned long long)totals.live_jobs);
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
        event_add(engine->probe_timer, &(struct timeval){0, PROBE_PERIOD_MS * 1000L});
    }
    if (health != engine->health && health == HEALTHY)
        log_info("the store can be written again");
    else if (health != engine->health)
        log_error("%s", engine->alarm.message);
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
        engine->hooks.deliver(engine->hooks.context, sending.letters[i].peer,
                              &sending.letters[i].frame);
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

static void commit(void *task)
{
    struct engine *engine = task;
    int64_t began_us = clock_steady_us();
    write_group(engine->store, &engine->group);
    engine->group.took_us = clock_steady_us() - began_us;
}

static void start_over(struct engine *engine)
{
    engine->hooks.cut_all(engine->hooks.context);
    outbox_free(&engine->outbox);
    if (load(engine, engine->term ? &engine->downfall : &engine->fatal) && !engine->term)
        event_base_loopbreak(engine->loop);
}

static void committed(void *task)
{
    struct engine *engine = task;
    struct group *group = &engine->group;
    if (group->probing) {
        enum health health = group->shortage.code ? STRAINED : HEALTHY;
        set_health(engine, group->failure.code ? STUCK : health,
                   group->failure.code ? &group->failure : &group->shortage);
    } else if (!group->failure.code) {
        if (group->changes.count > 0)
            gauge_note_commit(engine->gauge, group->changes.count, group->took_us);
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
    workers_run(engine->store_thread, commit, committed, engine);
}

/* On the wall clock, so that a begin time is kept when the clock is stepped. A step rings it. */
static void set_timer(struct engine *engine, int64_t wake_ms)
{
    if (wake_ms == engine->timer_ms)
        return;
    engine->timer_ms = wake_ms;
    struct itimerspec when = {.it_value = {wake_ms / 1000, wake_ms % 1000 * 1000000}};
    timerfd_settime(engine->timer_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &when, NULL);
}

static bool work(struct engine *engine)
{
    uint64_t passes = statistics_passes(engine->core);
    int64_t began_us = clock_steady_us();
    bool more = core_work(engine->core);
    if (statistics_passes(engine->core) != passes)
        gauge_note_cycle(engine->gauge, clock_steady_us() - began_us);
    return more;
}

static void take_turn(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct engine *engine = context;
    engine->in_turn = true;
    if (engine->health != STUCK && leads(engine)) {
        core_set_time(engine->core, clock_wall_ms());
        if (work(engine))
            ask_for_turn(engine);
        set_timer(engine, core_next_wake_ms(engine->core));
    }
    if (!engine->committing)
        send_group(engine);
    engine->in_turn = false;
}

static void on_timer(evutil_socket_t fd, UNUSED short what, void *context)
{
    struct engine *engine = context;
    uint64_t expirations = 0;
    if (read(fd, &expirations, sizeof expirations) > 0 || errno == ECANCELED)
        engine->timer_ms = -1;
    ask_for_turn(engine);
}

static void on_probe_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct engine *engine = context;
    engine->probe_due = true;
    ask_for_turn(engine);
}

static enum err_code start(struct engine *engine, struct err *err)
{
    if (engine->timer_fd < 0)
        return err_sys(err, "cannot make a timer");
    event_add(engine->timer, NULL);
    TRY(load(engine, err));
    if (store_keep_space(engine->store, err))
        set_health(engine, STRAINED, err);
    return ERR_NONE;
}

enum err_code engine_new(struct event_base *loop, const struct site *site, struct store *store,
                         const struct store_term *term, struct engine_hooks hooks,
                         struct engine **engine, struct err *err)
{
    struct engine *made = xmalloc(sizeof *made);
    int timer_fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    *made = (struct engine){
        .loop = loop,
        .site = site,
        .hooks = hooks,
        .store = store,
        .term = term,
        .gauge = gauge_new(),
        .store_thread = workers_new(loop, 1),
        .turn = event_new(loop, -1, 0, take_turn, made),
        .timer_fd = timer_fd,
        .timer = event_new(loop, timer_fd, EV_READ | EV_PERSIST, on_timer, made),
        .probe_timer = evtimer_new(loop, on_probe_timer, made),
    };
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
    workers_free(engine->store_thread);
    outbox_free(&engine->outbox);
    core_free(engine->core);
    store_close(engine->store);
    gauge_free(engine->gauge);
    event_free(engine->turn);
    event_free(engine->timer);
    event_free(engine->probe_timer);
    close(engine->timer_fd);
    *err = engine->fatal;
    free(engine);
    return err->code;
}

void engine_flush(struct engine *engine)
{
    workers_finish(engine->store_thread);
    if (engine->probe_due) {
        send_group(engine);
        workers_finish(engine->store_thread);
    }
    send_group(engine);
    workers_finish(engine->store_thread);
}

void engine_change_site(struct engine *engine, const struct site *site)
{
    engine->site = site;
    start_over(engine);
}

struct core *engine_core(struct engine *engine)
{
    core_set_time(engine->core, clock_wall_ms());
    ask_for_turn(engine);
    return engine->core;
}

struct gauge *engine_gauge(const struct engine *engine)
{
    return engine->gauge;
}

void engine_gate_log(struct engine *engine, struct log_gate *gate)
{
    engine->gate = gate;
}

void engine_reply(struct engine *engine, peer_id peer, const Reply *reply)
{
    AUTO_ARENA struct arena arena = {0};
    if (reply)
        reply = engine->hooks.prepare(engine->hooks.context, peer, reply, &arena);
    outbox_add_reply(&engine->outbox, peer, reply);
    ask_for_turn(engine);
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
