#include "controller/retention.h"

#include "base/clock.h"
#include "base/paths.h"
#include "controller/workers.h"
#include "store/expiry.h"

enum {
    PASSES_IN_A_RETENTION = 10,
    LONGEST_PAUSE_S = 3600,
    RETRY_S = 60,
};

struct retention {
    struct server *server;
    struct workers *writer;
    struct event *timer;
    atomic_bool given_up;

    struct expiry *pass; /* NULL between passes */
    struct err failure;
    struct connection *waiter; /* stands in line for the commit of a batch */
};

/* 0 if everything is kept. */
static int64_t pause_s(const struct site_retention *kept)
{
    const int64_t times_s[] = {kept->jobs_s, kept->audit_s, kept->notices_s};
    int64_t pause = 0;
    for (size_t i = 0; i < COUNT_OF(times_s); i++) {
        int64_t own = CLAMP(times_s[i] / PASSES_IN_A_RETENTION, 1, LONGEST_PAUSE_S);
        if (times_s[i] && (!pause || own < pause))
            pause = own;
    }
    return pause;
}

static void end_pass(struct retention *retention, bool failed)
{
    expiry_free(g_steal_pointer(&retention->pass));
    int64_t pause = pause_s(&retention->server->site->retention);
    if (pause)
        event_add(retention->timer, &(struct timeval){failed ? RETRY_S : pause});
}

static void go_on(struct retention *retention);

static bool on_committed(struct connection *waiter, UNUSED const struct letter *letter)
{
    struct retention *retention = waiter->carrier;
    retention->waiter = NULL;
    connection_close(waiter);
    go_on(retention);
    return false;
}

/* The batch may or may not be stored, so the next pass starts from what it finds. */
static void on_cut(struct connection *waiter, UNUSED const char *why)
{
    struct retention *retention = waiter->carrier;
    if (g_steal_pointer(&retention->waiter))
        end_pass(retention, true);
}

static void write_file(void *task)
{
    struct retention *retention = task;
    retention->failure = (struct err){0};
    UNUSED enum err_code kept = expiry_archive(retention->pass, &retention->failure);
}

static void on_written(void *task)
{
    struct retention *retention = task;
    if (atomic_load(&retention->given_up))
        return;
    if (expiry_has_deletions(retention->pass)) {
        go_on(retention);
        return;
    }
    if (retention->failure.code)
        log_error("old history stays in the store, since it cannot be archived: %s",
                  retention->failure.message);
    end_pass(retention, retention->failure.code);
}

static void go_on(struct retention *retention)
{
    static const struct carriage carriage = {on_committed, on_cut};
    struct server *server = retention->server;
    if (engine_check_writable(server->engine, &retention->failure)) {
        end_pass(retention, true);
    } else if (expiry_has_deletions(retention->pass)) {
        expiry_take_deletions(retention->pass, core_next_changes(engine_core(server->engine)));
        retention->waiter = connection_new(server, &carriage, retention);
        engine_reply(server->engine, retention->waiter->peer, NULL);
    } else {
        workers_run(retention->writer, write_file, on_written, retention);
    }
}

static int64_t cutoff_ms(int64_t kept_s)
{
    return kept_s ? GREATER(clock_wall_ms() - kept_s * 1000, 0) : 0;
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct retention *retention = context;
    struct server *server = retention->server;
    const struct site_retention *kept = &server->site->retention;
    AUTO_FREE char *usual = xasprintf("%s/" PATHS_ARCHIVES, server->folder);
    struct expiry_terms terms = {cutoff_ms(kept->jobs_s), cutoff_ms(kept->audit_s),
                                 cutoff_ms(kept->notices_s)};
    retention->pass = expiry_new(&server->place, kept->folder ? kept->folder : usual, terms,
                                 &retention->given_up);
    go_on(retention);
}

/* Even where all is kept there is one pass, to finish an array that was half deleted. */
void retention_start(struct server *server)
{
    retention_stop(server);
    struct retention *retention = server->retention = xcalloc(1, sizeof *retention);
    retention->server = server;
    retention->writer = workers_new(server->loop, 1);
    retention->timer = evtimer_new(server->loop, on_timer, retention);
    event_add(retention->timer, &(struct timeval){0});
}

void retention_stop(struct server *server)
{
    struct retention *retention = g_steal_pointer(&server->retention);
    if (!retention)
        return;
    atomic_store(&retention->given_up, true);
    workers_free(retention->writer);
    if (retention->waiter)
        connection_close(g_steal_pointer(&retention->waiter));
    expiry_free(retention->pass);
    event_free(retention->timer);
    free(retention);
}
