#include "head.h"

#include <string.h>

#include "desk.h"
#include "disk.h"
#include "promises.h"
#include "sites.h"
#include "stores.h"

static struct {
    const struct grant_key *key;
    GPtrArray *all;
    struct head *leader;
    struct head *deposed; /* the latest */
    struct timer start;
    bool power_cut_is_due;
} heads;

static void start(void *unused);

static int64_t wall_ms(UNUSED struct engine_host *host)
{
    return head_wall_ms();
}

static int64_t steady_us(UNUSED struct engine_host *host)
{
    return world.now_ms * 1000;
}

static void log_line(struct engine_host *host, UNUSED enum log_level level, uint64_t job_id,
                     const char *text)
{
    trace(NULL, "head%d: job %u: %s", ((struct head *)host)->number, (unsigned)job_id, text);
}

static void take_turn(void *subject)
{
    struct head *head = subject;
    head->wants_turn = false;
    head->is_in_turn = true;
    engine_take_turn(head->host.engine);
    head->is_in_turn = false;
}

static void ask_for_turn(struct engine_host *host)
{
    struct head *head = (struct head *)host;
    if (head->wants_turn || head->is_peeked_at)
        return;
    head->wants_turn = true;
    timer_set(&head->turn, roll(0, 1), take_turn, head);
}

static void wake(void *subject)
{
    struct head *head = subject;
    head->wake_ms = -1;
    ask_for_turn(&head->host);
}

static void wake_at(struct engine_host *host, int64_t wake_ms)
{
    struct head *head = (struct head *)host;
    if (wake_ms != head->wake_ms)
        timer_set(&head->wake, wake_ms ? GREATER(wake_ms - head_wall_ms(), 1) : -1, wake, head);
    head->wake_ms = wake_ms;
}

static void probe(void *host)
{
    engine_probe(((struct engine_host *)host)->engine);
}

/* Less often than it asks, which saves time. */
static void probe_in(struct engine_host *host, int64_t delay_ms)
{
    timer_set(&((struct head *)host)->probe, delay_ms * roll(1, 10), probe, host);
}

static void go_on_writing(void *subject)
{
    struct head *head = subject;
    if (!head->has_written) {
        head->has_written = true;
        engine_write(head->host.engine);
        timer_set(&head->write, roll(0, 3), go_on_writing, head);
        return;
    }
    timer_stop(&head->write);
    head->is_writing = false;
    engine_written(head->host.engine);
}

static void start_writing(struct engine_host *host)
{
    struct head *head = (struct head *)host;
    head->is_writing = true;
    head->has_written = false;
    bool is_slow = !world.is_calm && one_in(10);
    timer_set(&head->write, roll(1, is_slow ? 4000 : 10), go_on_writing, head);
}

static void finish_writing(struct engine_host *host)
{
    while (((struct head *)host)->is_writing)
        go_on_writing(host);
}

static void give_up(struct engine_host *host)
{
    struct err err;
    if (!disk_writer_is_dead() && engine_close(host->engine, &err))
        broken("the store loads", "%s", err.message);
}

static void free_host(struct engine_host *host)
{
    struct head *head = (struct head *)host;
    struct timer *timers[] = {&head->turn, &head->wake, &head->probe, &head->write, &head->beat};
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        timer_stop(timers[i]);
    host->engine = NULL;
}

static void beat(void *subject)
{
    struct head *head = subject;
    timer_set(&head->beat, core_beat_period_ms(head_peek(head)), beat, head);
    desk_beat(head);
}

struct core *head_peek(struct head *head)
{
    head->is_peeked_at = true;
    struct core *core = engine_core(head->host.engine);
    head->is_peeked_at = false;
    return core;
}

bool head_is_at_rest(struct head *head)
{
    struct err err;
    return !head->wants_turn && !head->is_writing &&
           !engine_check_writable(head->host.engine, &err);
}

/* A write that has not begun never does. */
static void stop(struct head *head, int64_t most_silence_ms)
{
    if (!head->host.engine)
        return;
    trace(NULL, "head%d: stops", head->number);
    desk_abandon(head, most_silence_ms);
    head->has_written = true;
    struct err err;
    UNUSED enum err_code code = engine_close(head->host.engine, &err);
    roster_free(head->roster);
    site_free(head->site);
    g_ptr_array_unref(head->conversations);
}

static void replace_leader(void)
{
    heads.leader = NULL;
    timer_set(&heads.start, one_in(10) ? roll(0, 90000) : roll(0, 4000), start, NULL);
}

static enum err_code open_engine(struct head *head, struct err *err)
{
    TRY(store_open(&head->place, &head->store, err));
    return engine_new(&head->host, head->site, head->store, head->place.term,
                      desk_hooks(head, heads.key), &head->host.engine, err);
}

static void cut_power(UNUSED void *unused)
{
    if (!world.is_calm)
        heads_crash(true);
}

static void start(UNUSED void *unused)
{
    struct head *head = arena_alloc(&world.arena, sizeof *head);
    *head = (struct head){{NULL, wall_ms, steady_us, log_line, ask_for_turn, wake_at, probe_in,
                           start_writing, finish_writing, give_up, free_host},
                          (int)heads.all->len,
                          sites_parse(),
                          {.until_ms = INT64_MAX},
                          stores_place(),
                          .is_roster_stale = true};
    head->place.term = stores_are_shared() ? &head->term : NULL;
    struct err err;
    if (open_engine(head, &err)) {
        trace(NULL, "head%d: cannot start", head->number);
        if (err.code == ERR_DAMAGED || world.is_calm)
            broken("the store loads", "%s", err.message);
        site_free(head->site);
        replace_leader();
        return;
    }
    head->conversations = g_ptr_array_new();
    g_ptr_array_add(heads.all, head);
    heads.leader = head;
    timer_set(&head->beat, core_beat_period_ms(head_peek(head)), beat, head);
    promises_audit(head);
    if (heads.power_cut_is_due)
        after(roll(0, 2000), cut_power, NULL);
    heads.power_cut_is_due = false;
}

void heads_begin(const struct grant_key *key)
{
    heads = (__typeof__(heads)){key, g_ptr_array_new()};
    start(NULL);
}

void heads_end(void)
{
    for (guint i = 0; i < heads.all->len; i++)
        stop(heads.all->pdata[i], 0);
    g_ptr_array_unref(heads.all);
}

struct head *heads_leader(void)
{
    return heads.leader;
}

struct head *heads_reached(bool by_agent)
{
    struct head *old = heads.deposed;
    /* That no agent joins one whose term is over by its own clock is the engine's to see to. Its
     * clock standing still is more than that can cover. */
    bool may_reach = old && old->host.engine && !(by_agent && store_term_lasts(&old->term));
    return may_reach && (!heads.leader || one_in(3)) ? old : heads.leader;
}

static void step_down(void *head)
{
    stop(head, 0);
}

static void depose(void)
{
    TALLY(FAILOVERS);
    heads.deposed = heads.leader;
    trace(NULL, "head%d: is deposed", heads.deposed->number);
    after(roll(0, 90000), step_down, heads.deposed);
    replace_leader();
}

void heads_fail_over(void)
{
    if (!heads.leader)
        return;
    if (one_in(2))
        heads.leader->term.until_ms = 0;
    depose();
}

void heads_crash(bool with_power_cut)
{
    if (!heads.leader)
        return;
    TALLY(CONTROLLER_CRASHES);
    trace(NULL, "head%d: crashes%s", heads.leader->number, with_power_cut ? ", with no power" : "");
    if (!stores_are_shared())
        disk_kill_writer_after(0);
    stop(heads.leader, with_power_cut ? SECONDS(20) : 5);
    if (with_power_cut && !stores_are_shared())
        TALLY(POWER_CUTS);
    disk_restart(with_power_cut && !stores_are_shared());
    replace_leader();
}

void heads_crash_while_writing(void)
{
    if (heads.leader && stores_are_shared())
        stores_lose_next_answer();
    else if (heads.leader)
        disk_kill_writer_after(roll(1, 24));
}

void heads_crash_twice(void)
{
    heads_crash_while_writing();
    heads.power_cut_is_due = true;
}

void heads_look_after(void)
{
    struct err err;
    if (heads.leader && disk_writer_is_dead()) {
        TALLY(CRASHES_WITHIN_A_COMMIT);
        heads_crash(one_in(2));
    } else if (heads.leader && engine_check_leading(heads.leader->host.engine, &err)) {
        depose();
    }
}

void heads_step_clock(int64_t by_ms)
{
    trace(NULL, "the controllers' clock steps by %lld ms", (long long)by_ms);
    world.step_ms += by_ms;
    world.has_stepped_back |= by_ms < 0;
    for (guint i = 0; i < heads.all->len; i++)
        if (((struct head *)heads.all->pdata[i])->host.engine)
            wake(heads.all->pdata[i]);
}

void heads_reload(void)
{
    struct head *head = heads.leader;
    if (!head)
        return;
    struct engine *engine = head->host.engine;
    sites_draft();
    struct site *site = sites_parse();
    struct err err = {0};
    if (engine_check_site(engine, site, &err) || disk_writer_is_dead()) {
        TALLY(SITE_RELOADS_REFUSED);
        trace(NULL, "head%d: refuses the site: %s", head->number, err.message);
        sites_drop_draft();
        site_free(site);
        return;
    }
    TALLY(SITE_RELOADS);
    engine_change_site(engine, site);
    site_free(head->site);
    head->site = site;
    timer_set(&head->beat, core_beat_period_ms(head_peek(head)), beat, head);
}
