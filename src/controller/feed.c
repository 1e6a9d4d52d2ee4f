#include "controller/feed.h"

#include "controller/site_file.h"
#include "core/listing/change_feed.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/job_id.h"
#include "model/job.h"
#include "model/limits.h"
#include "net/timer.h"

enum {
    GATHERING_MS = 200
};

struct feed {
    const struct connection *connection;
    struct change_feed_reader *reader;
    struct event *timer;
    int quiet_ms;
    char *site_digest;
};

static char *take_text(struct buf *text, struct arena *arena)
{
    char *taken = arena_strdup(arena, buf_text(text));
    buf_truncate(text, 0);
    return taken;
}

static void label(const Job *job, JobChange *change, struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    slurm_format_job_id(&text, job);
    change->job = take_text(&text, arena);
    slurm_format_partitions(&text, job);
    change->partition = take_text(&text, arena);
    placement_format_nodes(&text, job->placement);
    change->nodes = take_text(&text, arena);
}

static void send_bulletin(struct feed *feed)
{
    AUTO_ARENA struct arena arena = {0};
    Reply reply = REPLY__INIT;
    reply.more = true;
    reply.body_case = REPLY__BODY_BULLETIN;
    reply.bulletin = change_feed_read(feed->reader, label, &arena);
    if (reply.bulletin->missed)
        reply.bulletin->site_digest = feed->site_digest;
    feed->quiet_ms = 0;
    engine_reply(feed->connection->server->engine, feed->connection->peer, &reply);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct feed *feed = context;
    feed->quiet_ms += GATHERING_MS;
    if (change_feed_has_news(feed->reader) || feed->quiet_ms >= BULLETIN_QUIET_S * 1000)
        send_bulletin(feed);
    else
        feed_go_on(feed);
}

enum err_code feed_begin(struct connection *connection, struct err *err)
{
    const struct server *server = connection->server;
    struct change_feed_reader *reader = NULL;
    TRY(change_feed_subscribe(engine_core(server->engine), connection->identity.uid, &reader, err));
    const struct buf *site = site_file_text(server->site_file);
    struct feed *feed = connection->feed = xmalloc(sizeof *feed);
    *feed = (struct feed){connection, reader, evtimer_new(server->loop, on_timer, feed),
                          .site_digest = xasprintf("%08x", g_str_hash(buf_text(site)))};
    send_bulletin(feed);
    return ERR_NONE;
}

void feed_go_on(struct feed *feed)
{
    timer_add_ms(feed->timer, GATHERING_MS);
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    event_free(feed->timer);
    change_feed_leave(feed->reader);
    free(feed->site_digest);
    free(feed);
}
