#include "agent/shepherds.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/attempts.h"
#include "agent/spawner.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "model/wire.h"
#include "net/channel.h"
#include "net/frame.h"
#include "net/spool.h"
#include "net/unix.h"

static const struct timeval at_once = {0, 0};
static const struct timeval retry_pause = {1, 0};

struct shepherds {
    struct event_base *loop;
    struct spawner *spawner;
    GHashTable *links;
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
    bool owner_is_known;
    uint32_t owner;
};

static void on_frame(void *context, const void *body, size_t length);
static void on_closed(void *context);
static const struct channel_handlers handlers = {on_frame, on_closed};

static struct link *add_link(struct shepherds *shepherds, const AttemptId *id)
{
    struct link *link = xmalloc(sizeof *link);
    *link = (struct link){.id = *id, .shepherds = shepherds};
    g_hash_table_insert(shepherds->links, &link->id, link);
    shepherds->running++;
    return link;
}

static void free_link(void *pointer)
{
    struct link *link = pointer;
    channel_free(link->channel);
    if (link->search)
        event_free(link->search);
    buf_free(&link->unsent);
    free(link);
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
    FromAgent *message = wire_unpack(&arena, &from_agent__descriptor, body, length);
    if (message && message->body_case == FROM_AGENT__BODY_ENDED)
        finish(link, message->ended);
    if (message && message->body_case == FROM_AGENT__BODY_STEP) {
        message->step->id = &link->id;
        link->shepherds->step_ended(link->shepherds->context, message);
    }
}

static void on_closed(void *context)
{
    struct link *link = context;
    channel_free(link->channel);
    link->channel = NULL;
    if (!link->ended)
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
    g_hash_table_destroy(shepherds->links);
    spawner_free(shepherds->spawner, shepherds->running == 0);
    free(shepherds);
}

enum err_code shepherds_prepare(struct shepherds *shepherds, struct err *err)
{
    return spawner_start(shepherds->spawner, err);
}

/* The socket is in the spool before its shepherd exists, and the launch is first in its queue. So
 * whenever this agent dies, the next finds the attempt, and cannot get ahead of the launch. */
enum err_code shepherds_start(struct shepherds *shepherds, const AttemptId *id,
                              const ToAgent *launch, struct err *err)
{
    TRY(spawner_start(shepherds->spawner, err));
    struct spool_path path = spool_path(id, SPOOL_SOCKET);
    AUTO_CLOSE int listener = unix_listen(path.text, 0600);
    int fd = listener < 0 ? -1 : unix_connect(path.text);
    if (fd < 0)
        return err_sys(err, "cannot create %s", path.text);
    struct link *link = add_link(shepherds, id);
    link->channel = channel_new(shepherds->loop, fd, &handlers, link);
    const Owner *owner = launch->launch->job->owner;
    link->owner_is_known = owner != NULL;
    link->owner = owner ? owner->uid : 0;
    channel_send(link->channel, launch);
    spawner_request(shepherds->spawner, io_take(&listener));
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
        if (!link->ended && (!link->owner_is_known || link->owner == uid))
            ARENA_PUSH(arena, reply->attempts, reply->n_attempts, &link->id);
    }
}

void shepherds_erase(struct shepherds *shepherds, const AttemptId *id)
{
    /* In this order, or the shepherd would take the hang-up as its cue to sync the record. */
    spool_remove(id);
    g_hash_table_remove(shepherds->links, id);
}
