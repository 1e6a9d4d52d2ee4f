#include "agent/shepherds.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "agent/spawner.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "model/attempt.h"
#include "model/shepherd.pb-c.h"
#include "model/wire.h"
#include "net/channel.h"
#include "net/frame.h"
#include "net/spool.h"
#include "net/unix.h"

static const struct timeval at_once = {0, 0};
static const struct timeval retry_pause = {1, 0};
/* Well short of when a shepherd would sync its record. */
static const struct timeval idle_patience = {0, 250000};

struct shepherds {
    struct event_base *loop;
    struct spawner *spawner;
    GHashTable *links;
    GQueue idle; /* links whose attempts are forgotten, the latest first */
    size_t running;
    shepherds_ended_fn *ended;
    shepherds_step_ended_fn *step_ended;
    void *context;
};

struct link {
    AttemptId id;
    struct shepherds *shepherds;
    struct channel *channel; /* NULL while there is no connection */
    struct event *search;    /* a timer, made when first needed */
    struct buf unsent;       /* frames that came while there was no connection */
    bool ended;
    bool stays;    /* its shepherd will take another launch */
    pid_t spawner; /* 0, with no owner, if an earlier agent started it */
    uint32_t owner;
    AttemptId previous;   /* whose files its shepherd takes over; of job 0 if there was none */
    GList idle_place;     /* its data is NULL unless it is idle */
    struct event *expiry; /* a timer, made when it is first idle */
};

static void on_frame(void *context, const void *body, size_t length);
static void on_closed(void *context);
static const struct channel_handlers handlers = {on_frame, on_closed};

static void assign(struct link *link, const AttemptId *id)
{
    link->previous = link->id;
    link->id = *id;
    link->ended = link->stays = false;
    g_hash_table_insert(link->shepherds->links, &link->id, link);
    link->shepherds->running++;
}

static struct link *add_link(struct shepherds *shepherds, const AttemptId *id)
{
    struct link *link = xmalloc(sizeof *link);
    *link = (struct link){.shepherds = shepherds};
    assign(link, id);
    return link;
}

static void free_link(void *pointer)
{
    struct link *link = pointer;
    channel_free(link->channel);
    if (link->search)
        event_free(link->search);
    if (link->expiry)
        event_free(link->expiry);
    buf_free(&link->unsent);
    free(link);
}

/* The files go first, or the shepherd would take the hang-up as its cue to sync the record. */
static void dismiss(struct link *link)
{
    if (link->previous.job_id)
        spool_remove(&link->previous);
    spool_remove(&link->id);
    free_link(link);
}

static struct link *end_idleness(struct link *link)
{
    g_queue_unlink(&link->shepherds->idle, &link->idle_place);
    link->idle_place.data = NULL;
    event_del(link->expiry);
    return link;
}

static void on_expiry(UNUSED evutil_socket_t unused, UNUSED short what, void *link)
{
    dismiss(end_idleness(link));
}

static void begin_idleness(struct link *link)
{
    link->idle_place.data = link;
    g_queue_push_head_link(&link->shepherds->idle, &link->idle_place);
    if (!link->expiry)
        link->expiry = evtimer_new(link->shepherds->loop, on_expiry, link);
    evtimer_add(link->expiry, &idle_patience);
}

static void finish(struct link *link, Ended *ended)
{
    if (link->ended)
        return;
    link->ended = true;
    link->shepherds->running--;
    ended->id = &link->id;
    link->shepherds->ended(link->shepherds->context, ended);
}

/* Only a refusal proves that the shepherd is gone. The spawner keeps a killed shepherd's socket
 * open until the job's processes are dead, so no end is reported before that. */
static void on_search(UNUSED evutil_socket_t unused, UNUSED short what, void *context)
{
    struct link *link = context;
    int fd = unix_connect(spool_path(&link->id, SPOOL_SOCKET).text);
    if (fd >= 0) {
        link->channel = channel_new(link->shepherds->loop, fd, &handlers, link);
        if (link->unsent.len > 0)
            channel_send_frames(link->channel, link->unsent.data, link->unsent.len);
        buf_free(&link->unsent);
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    bool gone = errno == ECONNREFUSED || errno == ENOENT;
    Ended *ended = gone ? spool_read_end(&link->id, clock_wall_ms(), &arena) : NULL;
    if (ended) {
        finish(link, ended);
        return;
    }
    log_job(LOG_LEVEL_WARNING, link->id.job_id, "cannot look for its shepherd: %s",
            strerror(errno));
    evtimer_add(link->search, &retry_pause);
}

static void search(struct link *link)
{
    if (!link->search)
        link->search = evtimer_new(link->shepherds->loop, on_search, link);
    evtimer_add(link->search, &at_once);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct link *link = context;
    AUTO_ARENA struct arena arena = {0};
    FromShepherd *message = wire_unpack(&arena, &from_shepherd__descriptor, body, length);
    /* One that cannot sync repeats its report, which may then be of the attempt before. */
    if (message && message->body_case == FROM_SHEPHERD__BODY_ENDED && message->ended->id &&
        attempt_id_equal(message->ended->id, &link->id)) {
        link->stays = message->stays;
        finish(link, message->ended);
    }
    if (message && message->body_case == FROM_SHEPHERD__BODY_STEP) {
        FromAgent report = FROM_AGENT__INIT;
        report.body_case = FROM_AGENT__BODY_STEP;
        report.step = message->step;
        report.step->id = &link->id;
        link->shepherds->step_ended(link->shepherds->context, &report);
    }
}

static void on_closed(void *context)
{
    struct link *link = context;
    channel_free(link->channel);
    link->channel = NULL;
    if (link->idle_place.data)
        dismiss(end_idleness(link));
    else if (!link->ended)
        search(link);
}

struct shepherds *shepherds_new(const struct daemon *daemon, shepherds_ended_fn *ended,
                                shepherds_step_ended_fn *step_ended, void *context)
{
    struct shepherds *shepherds = xmalloc(sizeof *shepherds);
    *shepherds = (struct shepherds){
        .loop = daemon->loop,
        .spawner = spawner_new(daemon),
        .links = g_hash_table_new_full(attempt_id_hash, attempt_id_equal, NULL, free_link),
        .ended = ended,
        .step_ended = step_ended,
        .context = context,
    };
    return shepherds;
}

void shepherds_free(struct shepherds *shepherds)
{
    while (shepherds->idle.head)
        dismiss(end_idleness(shepherds->idle.head->data));
    g_hash_table_destroy(shepherds->links);
    spawner_free(shepherds->spawner, shepherds->running == 0);
    free(shepherds);
}

enum err_code shepherds_prepare(struct shepherds *shepherds, struct err *err)
{
    return spawner_start(shepherds->spawner, err);
}

/* Only its own spawner would sweep up after it. */
static struct link *find_idle(const struct shepherds *shepherds, uint32_t owner)
{
    for (const GList *place = shepherds->idle.head; place; place = place->next) {
        struct link *link = place->data;
        if (link->owner == owner && link->spawner == spawner_pid(shepherds->spawner))
            return link;
    }
    return NULL;
}

static enum err_code start_new(struct shepherds *shepherds, const AttemptId *id,
                               const ToAgent *launch, struct err *err)
{
    struct spool_path path = spool_path(id, SPOOL_SOCKET);
    AUTO_CLOSE int listener = unix_listen(path.text, 0600);
    int fd = listener < 0 ? -1 : unix_connect(path.text);
    if (fd < 0)
        return err_sys(err, "cannot create %s", path.text);
    struct link *link = add_link(shepherds, id);
    link->channel = channel_new(shepherds->loop, fd, &handlers, link);
    link->spawner = spawner_pid(shepherds->spawner);
    link->owner = launch->launch->job->owner->uid;
    channel_send(link->channel, launch);
    spawner_request(shepherds->spawner, io_take(&listener));
    return ERR_NONE;
}

/* The socket has the attempt's name before its shepherd has the launch, which is first in its
 * queue. So whenever this agent dies, the next finds the attempt, and cannot get ahead of the
 * launch. */
enum err_code shepherds_start(struct shepherds *shepherds, const AttemptId *id,
                              const ToAgent *launch, struct err *err)
{
    TRY(spawner_start(shepherds->spawner, err));
    struct link *idle = find_idle(shepherds, launch->launch->job->owner->uid);
    if (!idle || !spool_pass_on(&idle->id, id, SPOOL_SOCKET))
        return start_new(shepherds, id, launch, err);
    assign(end_idleness(idle), id);
    channel_send(idle->channel, launch);
    return ERR_NONE;
}

void shepherds_adopt(struct shepherds *shepherds, const AttemptId *id)
{
    if (!g_hash_table_contains(shepherds->links, id))
        search(add_link(shepherds, id));
}

void shepherds_tell(struct shepherds *shepherds, const AttemptId *id, const ToAgent *message)
{
    struct link *link = g_hash_table_lookup(shepherds->links, id);
    if (link->channel)
        channel_send(link->channel, message);
    else
        frame_pack(&link->unsent, message);
}

bool shepherds_hand_over(struct shepherds *shepherds, const AttemptId *id, const ToAgent *message,
                         int connection)
{
    const struct link *link = g_hash_table_lookup(shepherds->links, id);
    return link && !link->ended && link->channel &&
           channel_send_passing(link->channel, message, connection);
}

void shepherds_list(const struct shepherds *shepherds, uint32_t uid, struct arena *arena,
                    NodeReply *reply)
{
    GHashTableIter links;
    g_hash_table_iter_init(&links, shepherds->links);
    for (gpointer value = NULL; g_hash_table_iter_next(&links, NULL, &value);) {
        struct link *link = value;
        if (!link->ended && (!link->spawner || link->owner == uid))
            ARENA_PUSH(arena, reply->attempts, reply->n_attempts, &link->id);
    }
}

void shepherds_erase(struct shepherds *shepherds, const AttemptId *id)
{
    struct link *link = g_hash_table_lookup(shepherds->links, id);
    if (!link) {
        spool_remove(id);
        return;
    }
    g_hash_table_steal(shepherds->links, id);
    if (link->stays && link->spawner && link->channel)
        begin_idleness(link);
    else
        dismiss(link);
}
