#include "portal/valets.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "net/haste.h"
#include "net/unix.h"

enum {
    MOST_WAITING = 1024,
    MOST_WAITING_BYTES = 32 << 20,
    IDLE_WORKER_MS = 30 * 1000,
    IDLE_VALET_MS = 5 * 60 * 1000,
    VALET_LIFE_MS = 15 * 60 * 1000, /* after which a change of groups or profile takes effect */
    SWEEP_PERIOD_S = 10,
};

struct valets {
    struct portal *portal;
    GHashTable *by_uid;
    struct event *sweeping;
};

struct valet {
    struct valets *valets;
    int fd; /* -1 while there is no process */
    struct door_knock *knock;
    char *pass_id; /* with which it knocked */
    unsigned generation;
    int64_t started_ms;
    int64_t used_ms;
    GQueue idle; /* the latest first */
    size_t busy;
    size_t streams;
    GQueue waiting;
    size_t waiting_bytes;
    struct event *dispatching;
};

static void worker_free(void *context)
{
    struct worker *worker = context;
    channel_free(worker->channel);
    free(worker);
}

/* The process stays until its last worker is done. */
static void retire(struct valet *valet)
{
    if (valet->fd >= 0)
        haste_close(&valet->fd);
    valet->generation++;
    g_queue_clear_full(&valet->idle, worker_free);
}

static void valet_free(void *context)
{
    struct valet *valet = context;
    retire(valet);
    door_cancel(valet->knock);
    event_free(valet->dispatching);
    free(valet->pass_id);
    free(valet);
}

void valets_withdraw(struct claim *claim)
{
    struct valet *valet = g_steal_pointer(&claim->valet);
    if (!valet)
        return;
    g_queue_unlink(&valet->waiting, &claim->link);
    valet->waiting_bytes -= claim->bytes;
}

static void meet_first(struct valet *valet, struct worker *worker, const struct err *err)
{
    struct claim *claim = g_queue_peek_head(&valet->waiting);
    valets_withdraw(claim);
    valet->busy += worker != NULL;
    valet->used_ms = clock_steady_ms();
    claim->met(claim->context, worker, err);
}

static void on_idle_gone(void *context)
{
    struct worker *worker = context;
    g_queue_remove(&worker->valet->idle, worker);
    worker_free(worker);
}

static void on_idle_frame(void *worker, UNUSED const void *body, UNUSED size_t length)
{
    on_idle_gone(worker);
}

static const struct channel_handlers idle_handlers = {on_idle_frame, on_idle_gone, NULL,
                                                      on_idle_gone};

/* ERR_UNREACHABLE if the valet has died, or has stopped reading. */
static enum err_code hire(struct valet *valet, struct worker **worker, struct err *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return err_sys(err, "cannot make a socket for the request");
    AUTO_CLOSE int own = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    if (!unix_send_descriptor(valet->fd, theirs))
        return err_set(err, ERR_UNREACHABLE, "the process that serves you ended as it started");
    *worker = xmalloc(sizeof **worker);
    **worker = (struct worker){.fd = own, .valet = valet, .generation = valet->generation};
    (*worker)->channel =
        channel_new_to_user(valet->valets->portal->loop, io_take(&own), &idle_handlers, *worker);
    return ERR_NONE;
}

/* Fails, with the first claim still waiting, if that must be met by a new valet. */
static enum err_code meet_with_worker(struct valet *valet, struct err *err)
{
    struct worker *worker = g_queue_pop_head(&valet->idle);
    if (!worker && hire(valet, &worker, err) == ERR_UNREACHABLE) {
        retire(valet);
        return ERR_UNREACHABLE;
    }
    meet_first(valet, worker, worker ? NULL : err);
    return ERR_NONE;
}

static bool can_meet(const struct valet *valet)
{
    return valet->waiting.head && valet->busy < valet->valets->portal->settings->workers_per_user;
}

/* A pass that is refused may have just ended, which says nothing of the user's others. */
static bool shares_failure(const struct valet *valet, const struct err *why)
{
    const struct claim *first = valet->waiting.head ? valet->waiting.head->data : NULL;
    return first &&
           (why->code != ERR_DENIED || g_str_equal(first->caller->pass->id, valet->pass_id));
}

static void on_started(void *context, int fd, const struct err *why)
{
    struct valet *valet = context;
    valet->knock = NULL;
    valet->fd = fd;
    valet->started_ms = clock_steady_ms();
    struct err err;
    if (fd >= 0 && can_meet(valet) && meet_with_worker(valet, &err))
        why = &err;
    while (valet->fd < 0 && shares_failure(valet, why))
        meet_first(valet, NULL, why);
    event_active(valet->dispatching, 0, 0);
}

static void dispatch(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct valet *valet = context;
    struct err err;
    while (valet->fd >= 0 && can_meet(valet) && !meet_with_worker(valet, &err))
        continue;
    const struct claim *first = g_queue_peek_head(&valet->waiting);
    if (!first || valet->fd >= 0 || valet->knock)
        return;
    free(valet->pass_id);
    valet->pass_id = xstrdup(first->caller->pass->id);
    valet->knock = door_start_valet(valet->valets->portal->door, first->caller, on_started, valet);
}

static struct valet *valet_of(struct valets *valets, uint32_t uid)
{
    struct valet *valet = g_hash_table_lookup(valets->by_uid, GUINT_TO_POINTER(uid));
    if (valet)
        return valet;
    valet = xmalloc(sizeof *valet);
    *valet = (struct valet){.valets = valets, .fd = -1};
    valet->dispatching = evtimer_new(valets->portal->loop, dispatch, valet);
    g_hash_table_insert(valets->by_uid, GUINT_TO_POINTER(uid), valet);
    return valet;
}

enum err_code valets_claim(struct valets *valets, struct claim *claim, struct err *err)
{
    struct valet *valet = valet_of(valets, claim->caller->pass->uid);
    if (valet->waiting.length >= MOST_WAITING ||
        valet->waiting_bytes + claim->bytes > MOST_WAITING_BYTES)
        return err_set(err, ERR_TRY_LATER,
                       "%zu of your requests are being served and %u are waiting, with %zu MiB; "
                       "let some finish first",
                       valet->busy, valet->waiting.length, valet->waiting_bytes >> 20);
    claim->valet = valet;
    claim->link = (GList){.data = claim};
    g_queue_push_tail_link(&valet->waiting, &claim->link);
    valet->waiting_bytes += claim->bytes;
    dispatch(-1, 0, valet);
    return ERR_NONE;
}

static void stop_counting(struct worker *worker)
{
    struct valet *valet = worker->valet;
    if (worker->is_stream)
        valet->streams--;
    else
        valet->busy--;
    worker->is_stream = false;
    valet->used_ms = clock_steady_ms();
    if (valet->waiting.head)
        event_active(valet->dispatching, 0, 0);
}

bool worker_become_stream(struct worker *worker)
{
    if (worker->valet->streams >= worker->valet->valets->portal->settings->streams_per_user)
        return false;
    stop_counting(worker);
    worker->is_stream = true;
    worker->valet->streams++;
    return true;
}

int worker_take_socket(struct worker *worker)
{
    channel_send_frames(worker->channel, "", 1); /* which api_switch waits for */
    int fd = fcntl(worker->fd, F_DUPFD_CLOEXEC, 0);
    channel_free(g_steal_pointer(&worker->channel));
    return fd;
}

void worker_dismiss(struct worker *worker)
{
    stop_counting(worker);
    worker_free(worker);
}

void worker_give_back(struct worker *worker)
{
    struct valet *valet = worker->valet;
    if (worker->generation != valet->generation || channel_queued_bytes(worker->channel) > 0 ||
        valet->idle.length >= valet->valets->portal->settings->workers_per_user) {
        worker_dismiss(worker);
        return;
    }
    stop_counting(worker);
    worker->idle_since_ms = valet->used_ms;
    channel_hand_over(worker->channel, &idle_handlers, worker);
    channel_pause(worker->channel, false);
    g_queue_push_head(&valet->idle, worker);
}

static gboolean sweep_valet(UNUSED void *uid, void *context, UNUSED void *unused)
{
    struct valet *valet = context;
    int64_t now_ms = clock_steady_ms();
    for (const struct worker *oldest = NULL; (oldest = g_queue_peek_tail(&valet->idle)) &&
                                             now_ms - oldest->idle_since_ms > IDLE_WORKER_MS;)
        worker_free(g_queue_pop_tail(&valet->idle));
    if (valet->fd >= 0 && now_ms - valet->started_ms > VALET_LIFE_MS)
        retire(valet);
    return !valet->busy && !valet->streams && !valet->waiting.head &&
           now_ms - valet->used_ms > IDLE_VALET_MS;
}

static void sweep(UNUSED evutil_socket_t fd, UNUSED short what, void *valets)
{
    g_hash_table_foreach_remove(((struct valets *)valets)->by_uid, sweep_valet, NULL);
}

struct valets *valets_new(struct portal *portal)
{
    struct valets *valets = xmalloc(sizeof *valets);
    *valets = (struct valets){portal, g_hash_table_new_full(NULL, NULL, NULL, valet_free),
                              event_new(portal->loop, -1, EV_PERSIST, sweep, valets)};
    event_add(valets->sweeping, &(struct timeval){SWEEP_PERIOD_S, 0});
    return valets;
}

void valets_free(struct valets *valets)
{
    if (!valets)
        return;
    g_hash_table_destroy(valets->by_uid);
    event_free(valets->sweeping);
    free(valets);
}
