#include "controller/failover.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/paths.h"
#include "controller/head.h"
#include "controller/heirlooms.h"
#include "controller/links.h"
#include "controller/site_file.h"
#include "controller/standby.h"
#include "controller/workers.h"
#include "net/timer.h"

enum {
    REVIEW_PERIOD_MS = 50,
    VISIT_PERIOD_MS = 500,
    FIRST_NEWS_PAUSE_MS = 2,
};

/* A trip to the database, on a thread, so that commands are answered meanwhile. */
struct visit {
    struct store_place place; /* with a term, it opens the store too */
    struct store *store;
    struct heirlooms heirlooms;
    struct err failure;
};

struct failover {
    struct server *server;
    char *holder;
    char *address;
    struct lease *lease;
    struct lease_view view;
    struct standby *standby; /* NULL while it leads */
    struct event *review;
    int64_t beat_due_ms;

    struct workers *visitor;
    struct visit visit;
    int64_t visit_due_ms;
    bool is_settled; /* it has the store's keys */
    bool has_led;

    struct err setback; /* why it last could not lead, or go on leading */
    char *last_said;
    bool closing;
    struct err fatal;
};

/* Such a failure would only come again. */
static bool is_lasting(enum err_code code)
{
    return code == ERR_DAMAGED || code == ERR_UNSUPPORTED || code == ERR_INVALID;
}

static void make_visit(void *task)
{
    struct visit *visit = &((struct failover *)task)->visit;
    if (visit->place.term && store_open(&visit->place, &visit->store, &visit->failure))
        return;
    UNUSED enum err_code kept = heirlooms_read(&visit->place, &visit->heirlooms, &visit->failure);
}

static void plan_visit(struct failover *failover, bool to_lead)
{
    failover->visit = (struct visit){failover->server->place};
    if (!to_lead)
        failover->visit.place.term = NULL;
}

static enum err_code settle(struct failover *failover, struct err *err)
{
    struct server *server = failover->server;
    const struct heirlooms *heirlooms = &failover->visit.heirlooms;
    const struct buf *site = &heirlooms->files[HEIRLOOM_SITE];
    if (site->len > 0) {
        TRY(heirlooms_inherit(server, heirlooms, site_file_is_new(server->site_file), err));
        TRY(site_file_inherit(server->site_file, site, err));
    }
    failover->is_settled = true;
    return server->is_head && !server->head ? head_new(server, &server->head, err) : ERR_NONE;
}

/* A standby has seen no commits, so this is all that keeps it from leading nodes into nothing. */
static enum err_code found_store(struct server *server, struct store *store, struct err *err)
{
    if (store_totals(store).next_job_id == 0 && access(PATHS_SITE_SEEN, F_OK) == 0)
        return err_set(err, ERR_DAMAGED,
                       "the PostgreSQL database is empty, but this cluster had a store. Restore "
                       "it, or remove %s/" PATHS_SITE_SEEN " to begin again without it",
                       server->folder);
    TRY(heirlooms_bequeath(server, store, err));
    return site_file_inherit(server->site_file, site_file_text(server->site_file), err);
}

static enum err_code lead(struct failover *failover, struct err *err)
{
    struct server *server = failover->server;
    struct visit *visit = &failover->visit;
    if (visit->heirlooms.files[HEIRLOOM_SITE].len == 0)
        TRY(found_store(server, visit->store, err));
    TRY(settle(failover, err));
    standby_free(g_steal_pointer(&failover->standby));
    server->epoch = server->place.term->epoch;
    TRY(server_lead(server, g_steal_pointer(&visit->store), err));
    log_info("leading, in epoch %" PRId64, server->epoch);
    failover->setback = (struct err){0};
    g_clear_pointer(&failover->last_said, free);

    /* A file that was changed long ago must not come into force by a failover. */
    if (!failover->has_led && !failover->view.saw_other)
        site_file_catch_up(server->site_file);
    failover->has_led = true;
    return ERR_NONE;
}

static void stand_by(struct failover *failover, const struct err *cause)
{
    failover->setback = *cause;
    if (failover->server->engine)
        log_warning("no longer leading: %s", cause->message);
    lease_resign(failover->lease);
    UNUSED enum err_code known = server_step_down(failover->server, &(struct err){0});
    if (!failover->standby)
        failover->standby = standby_new(failover->server);
}

static enum err_code use_visit(struct failover *failover, struct err *err)
{
    struct visit *visit = &failover->visit;
    *err = visit->failure;
    TRY(err->code);
    if (visit->place.term)
        return lead(failover, err);
    return visit->heirlooms.files[HEIRLOOM_SITE].len > 0 ? settle(failover, err) : ERR_NONE;
}

static void end_visit(void *task)
{
    struct failover *failover = task;
    struct err err;
    if (!failover->closing && use_visit(failover, &err)) {
        if (is_lasting(err.code)) {
            failover->fatal = err;
            event_base_loopbreak(failover->server->loop);
        } else if (failover->visit.place.term) {
            stand_by(failover, &err);
        } else {
            failover->setback = err;
        }
    }
    store_close(failover->visit.store);
    heirlooms_free(&failover->visit.heirlooms);
    failover->visit_due_ms = clock_steady_ms() + VISIT_PERIOD_MS;
}

static void review_leading(struct failover *failover)
{
    struct server *server = failover->server;
    struct err err;
    if (engine_check_leading(server->engine, &err)) {
        stand_by(failover, &err);
    } else if (server->head && clock_steady_ms() >= failover->beat_due_ms) {
        failover->beat_due_ms = clock_steady_ms() + LINK_BEAT_MS;
        links_beat(server->head);
    }
}

static void review_standing_by(struct failover *failover)
{
    struct server *server = failover->server;
    const struct lease_view *view = &failover->view;
    if (view->is_led_by_other)
        failover->setback = (struct err){0};
    const struct err *trouble = view->trouble.code ? &view->trouble : &failover->setback;
    AUTO_FREE char *why = trouble->code
                              ? xasprintf("%s cannot lead: %s", server->host, trouble->message)
                              : xasprintf("%s is a standby", server->host);
    if (g_strcmp0(why, failover->last_said) != 0 && (trouble->code || view->is_led_by_other)) {
        log_job(trouble->code ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, 0, "%s", why);
        free(failover->last_said);
        failover->last_said = xstrdup(why);
    }
    standby_follow(failover->standby, view, why);

    /* Nodes are turned away in words only when that tells them something. */
    if (server->head)
        head_turn_away(server->head, trouble->code ? why : NULL);
    bool wants_keys = !failover->is_settled && clock_steady_ms() >= failover->visit_due_ms;
    if (workers_unfinished(failover->visitor) == 0 && (view->is_held || wants_keys)) {
        plan_visit(failover, view->is_held);
        workers_run(failover->visitor, make_visit, end_visit, failover);
    }
}

static void on_review(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct failover *failover = context;
    lease_look(failover->lease, &failover->view);
    if (failover->server->engine)
        review_leading(failover);
    else
        review_standing_by(failover);
}

/* Before the lease is touched, so that a stranger to the store leaves no mark on it. A head that
 * has worked before may start while the database is away. */
static enum err_code make_first_visit(struct failover *failover, struct err *err)
{
    bool is_new = site_file_is_new(failover->server->site_file);
    plan_visit(failover, false);
    make_visit(failover);
    enum err_code code = use_visit(failover, err);
    if (code && !is_new && !is_lasting(code))
        code = settle(failover, err);
    heirlooms_free(&failover->visit.heirlooms);
    return code;
}

/* So that whoever starts it hears of a store that cannot be used. */
static enum err_code try_to_lead(struct failover *failover, struct err *err)
{
    while (lease_look(failover->lease, &failover->view), !failover->view.has_news)
        clock_sleep_ms(FIRST_NEWS_PAUSE_MS);
    if (failover->view.trouble.code && site_file_is_new(failover->server->site_file))
        failover->fatal = failover->view.trouble;
    else
        review_standing_by(failover);
    workers_finish(failover->visitor);
    *err = failover->fatal;
    return err->code;
}

enum err_code failover_new(struct server *server, struct failover **made, struct err *err)
{
    struct failover *failover = *made = xcalloc(1, sizeof *failover);
    failover->server = server;
    failover->visitor = workers_new(server->loop, 1);
    failover->review = event_new(server->loop, -1, EV_PERSIST, on_review, failover);
    server->heads = failover->view.heads;
    TRY(make_first_visit(failover, err));

    AUTO_AUTHORITY struct authority authority = {0};
    if (server->is_head)
        TRY(authority_load(&authority, PATHS_AUTHORITY, err));
    failover->address = xstrdup(server->is_head ? authority.address : "");
    failover->holder = xasprintf("%s %s %s", server->host, server->folder, failover->address);
    failover->lease = lease_new(&server->place, failover->holder, failover->address);
    server->place.term = lease_term(failover->lease);
    failover->standby = standby_new(server);
    timer_add_ms(failover->review, REVIEW_PERIOD_MS);
    return try_to_lead(failover, err);
}

enum err_code failover_close(struct failover *failover, struct err *err)
{
    if (!failover)
        return ERR_NONE;
    failover->closing = true;
    workers_free(failover->visitor);
    standby_free(failover->standby);
    lease_free(failover->lease);
    event_free(failover->review);
    free(failover->holder);
    free(failover->address);
    free(failover->last_said);
    enum err_code code = failover->fatal.code;
    if (code)
        *err = failover->fatal;
    free(failover);
    return code;
}
