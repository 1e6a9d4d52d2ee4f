#include "agent/lodger.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/limits.h"
#include "model/wire.h"
#include "site/site.h"
#include "tls/tcp.h"

#define TMP_FOLDER "tmp"

static const struct timeval hold_time = {1, 0};

struct lodger {
    const struct daemon *daemon;
    struct arena arena;
    Lodging *lodging;
    int port;
    struct event *orphaned;
    GHashTable *held;
    lodger_ended_fn *ended;
    void *context;
};

struct held_end {
    struct lodger *lodger;
    Ended *ended; /* a clone */
    struct event *timer;
};

static void free_held(void *pointer)
{
    struct held_end *held = pointer;
    event_free(held->timer);
    free(held->ended);
    free(held);
}

static void on_orphaned(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    const struct lodger *lodger = context;
    log_warning("giving the allocation up, after %u s without a controller",
                lodger->lodging->patience_s);
    event_base_loopbreak(lodger->daemon->loop);
}

static enum err_code settle_in(struct lodger *lodger, struct err *err)
{
    AUTO_BUF struct buf bytes = {0};
    TRY(io_read_file(PATHS_LODGING, LIMIT_FRAME_BYTES, &bytes, err));
    Lodging *lodging =
        wire_unpack(&lodger->arena, &lodging__descriptor, buf_text(&bytes), bytes.len);
    if (!lodging || !lodging->hardware)
        return err_set(err, ERR_DAMAGED, "the file " PATHS_LODGING " is malformed");
    lodger->lodging = lodging;
    const char *only = lodging->on_loopback ? "127.0.0.1" : NULL;
    TRY(tcp_listen(only, 0, &lodger->port, err));
    lodging->address = arena_printf(&lodger->arena, TCP_ADDRESS_FORMAT, only ? only : lodging->host,
                                    tcp_port_of(lodger->port));
    lodger_set_connected(lodger, false);
    return io_make_folders(TMP_FOLDER, 0700, err);
}

enum err_code lodger_new(const struct daemon *daemon, lodger_ended_fn *ended, void *context,
                         struct lodger **lodger, struct err *err)
{
    *lodger = NULL;
    if (access(PATHS_LODGING, F_OK) < 0)
        return ERR_NONE;
    struct lodger *made = *lodger = xmalloc(sizeof *made);
    *made = (struct lodger){
        .daemon = daemon,
        .port = -1,
        .orphaned = evtimer_new(daemon->loop, on_orphaned, made),
        .held = g_hash_table_new_full(NULL, NULL, free_held, NULL),
        .ended = ended,
        .context = context,
    };
    return settle_in(made, err);
}

void lodger_free(struct lodger *lodger)
{
    if (!lodger)
        return;
    g_hash_table_destroy(lodger->held);
    event_free(lodger->orphaned);
    io_close(&lodger->port);
    arena_free(&lodger->arena);
    free(lodger);
}

int lodger_take_port(struct lodger *lodger)
{
    return lodger ? io_take(&lodger->port) : -1;
}

void lodger_fill_hello(const struct lodger *lodger, Hello *hello)
{
    hello->lodging = lodger ? lodger->lodging : NULL;
}

const Welcome *lodger_adapt(const struct lodger *lodger, const Welcome *welcome,
                            struct arena *arena)
{
    if (!lodger || welcome->n_nodes != 1 || !welcome->settings)
        return welcome;
    Welcome *adapted = wire_copy(arena, welcome);
    adapted->settings->in_allocation = true;
    adapted->nodes[0]->hardware = lodger->lodging->hardware;
    if (strcmp(adapted->settings->tmp_folder, SITE_DEFAULT_TMP_FOLDER) == 0)
        adapted->settings->tmp_folder =
            arena_printf(arena, "%s/" TMP_FOLDER, lodger->daemon->folder);
    return adapted;
}

void lodger_set_connected(struct lodger *lodger, bool is_connected)
{
    if (lodger && is_connected)
        evtimer_del(lodger->orphaned);
    else if (lodger && !evtimer_pending(lodger->orphaned, NULL))
        evtimer_add(lodger->orphaned, &(struct timeval){lodger->lodging->patience_s});
}

void lodger_dismiss(struct lodger *lodger)
{
    if (lodger)
        event_base_loopbreak(lodger->daemon->loop);
}

static void on_held_long_enough(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct held_end *held = context;
    held->lodger->ended(held->lodger->context, held->ended);
    g_hash_table_remove(held->lodger->held, held);
}

bool lodger_hold(struct lodger *lodger, const Ended *ended)
{
    const Outcome *outcome = ended->outcome;
    bool failed = ended->cause == END_CAUSE__EXITED
                      ? !outcome || outcome->exit_status || outcome->signal
                      : ended->cause != END_CAUSE__STOPPED && ended->cause != END_CAUSE__TIMED_OUT;
    if (!lodger || !failed)
        return false;
    struct held_end *held = xmalloc(sizeof *held);
    *held = (struct held_end){lodger, wire_clone(ended),
                              evtimer_new(lodger->daemon->loop, on_held_long_enough, held)};
    evtimer_add(held->timer, &hold_time);
    g_hash_table_add(lodger->held, held);
    return true;
}
