#include "emulator/login.h"

#include "base/log.h"
#include "model/wire.h"
#include "net/frame.h"
#include "tls/seeker.h"

enum {
    MOST_UNANSWERED = 2048, /* several bursts, so that one user does not hold up the rest */
    PAUSE_US = 500000,
};

struct submission {
    uint64_t position;
    struct arena arena;
    RelayedCall call; /* its stream is 0 while it waits for the id of the job that it follows */
    struct submission *follower;
};

struct login {
    struct event_base *loop;
    struct credentials *credentials;
    struct workload *workload;
    struct tally *tally;
    struct event *retry;
    struct seeker *seeker;
    struct channel *channel;
    GHashTable *unanswered; /* by position */
    uint64_t first_position;
    GArray *job_ids; /* from that position on; 0 for a job that has none */
    struct log_gate gate;
};

static void free_submission(void *item)
{
    arena_free(&((struct submission *)item)->arena);
    free(item);
}

static void relay(UNUSED void *position, void *item, void *context)
{
    struct submission *submission = item;
    const struct login *login = context;
    LinkUp message = LINK_UP__INIT;
    message.body_case = LINK_UP__BODY_CALL;
    message.call = &submission->call;
    if (login->channel && submission->call.stream)
        channel_send(login->channel, &message);
}

static void submit(struct login *login, struct submission *submission, uint64_t after)
{
    struct err err;
    if (workload_call(login->workload, submission->position, after, &submission->arena,
                      &submission->call, &err))
        g_error("%s", err.message);
    submission->call.stream = submission->position + 1;
    relay(NULL, submission, login);
}

static void begin_next(struct login *login)
{
    size_t index = login->job_ids->len;
    g_array_set_size(login->job_ids, index + 1);
    struct submission *submission = xcalloc(1, sizeof *submission);
    submission->position = login->first_position + index;
    g_hash_table_add(login->unanswered, submission);

    uint32_t distance = workload_job(login->workload, submission->position)->distance;
    if (distance == 0 || distance > index) {
        submit(login, submission, 0);
        return;
    }
    struct submission *leader =
        g_hash_table_lookup(login->unanswered, &(uint64_t){submission->position - distance});
    if (leader)
        leader->follower = submission;
    else
        submit(login, submission, g_array_index(login->job_ids, uint64_t, index - distance));
}

void login_submit(struct login *login, uint64_t count)
{
    login->tally->wanted += count;
    while (login->job_ids->len < login->tally->wanted &&
           g_hash_table_size(login->unanswered) < MOST_UNANSWERED)
        begin_next(login);
}

static uint64_t job_id_in(struct login *login, ProtobufCBinaryData frame)
{
    AUTO_ARENA struct arena arena = {0};
    const Reply *reply = wire_unpack(&arena, &reply__descriptor, frame.data + FRAME_HEADER_BYTES,
                                     frame.len - FRAME_HEADER_BYTES);
    if (reply && reply->body_case == REPLY__BODY_SUBMITTED) {
        tally_note_submitted(login->tally, reply->submitted->job_id);
        return reply->submitted->job_id;
    }
    login->tally->refused++;
    if (reply && reply->body_case == REPLY__BODY_FAILURE &&
        log_gate_admits(&login->gate, "refused jobs"))
        log_error("a job was refused: %s", reply->failure->message);
    return 0;
}

static void hear_reply(struct login *login, const RelayedReply *reply)
{
    struct submission *submission =
        g_hash_table_lookup(login->unanswered, &(uint64_t){reply->stream - 1});
    if (!submission)
        return;
    if (reply->frames.len < FRAME_HEADER_BYTES) {
        relay(NULL, submission, login);
        return;
    }
    LinkUp message = LINK_UP__INIT;
    message.body_case = LINK_UP__BODY_HUNG_UP;
    message.hung_up = reply->stream;
    channel_send(login->channel, &message);

    uint64_t job_id = job_id_in(login, reply->frames);
    g_array_index(login->job_ids, uint64_t, submission->position - login->first_position) = job_id;
    if (submission->follower)
        submit(login, submission->follower, job_id);
    g_hash_table_remove(login->unanswered, submission);
    login_submit(login, 0);
}

static void on_frame(void *login, const void *body, size_t length)
{
    AUTO_ARENA struct arena arena = {0};
    const LinkDown *message = wire_unpack(&arena, &link_down__descriptor, body, length);
    if (message && message->body_case == LINK_DOWN__BODY_REPLY)
        hear_reply(login, message->reply);
}

static void on_closed(void *context)
{
    struct login *login = context;
    channel_free(g_steal_pointer(&login->channel));
    event_add(login->retry, &(struct timeval){0, PAUSE_US});
}

static void on_found(void *context, struct channel *channel, UNUSED struct tls_session *session,
                     UNUSED const Greeting *greeting)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct login *login = context;
    login->seeker = NULL;
    login->channel = channel;
    channel_hand_over(channel, &handlers, login);
    g_hash_table_foreach(login->unanswered, relay, login);
}

static void on_missed(void *context, UNUSED const char *why)
{
    ((struct login *)context)->seeker = NULL;
    on_closed(context);
}

static void on_retry(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    static const struct seeker_handlers handlers = {on_found, on_missed};
    struct login *login = context;
    login->seeker = seeker_new(login->loop, login->credentials,
                               credentials_controllers(login->credentials), 0, &handlers, login);
}

struct login *login_new(struct event_base *loop, struct credentials *credentials,
                        struct workload *workload, uint64_t position, struct tally *tally)
{
    struct login *login = xmalloc(sizeof *login);
    *login = (struct login){
        .loop = loop,
        .credentials = credentials,
        .workload = workload,
        .tally = tally,
        .retry = evtimer_new(loop, on_retry, login),
        .unanswered = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_submission, NULL),
        .first_position = position,
        .job_ids = g_array_new(false, true, sizeof(uint64_t)),
    };
    event_add(login->retry, &(struct timeval){0});
    return login;
}

void login_free(struct login *login)
{
    seeker_cancel(login->seeker);
    channel_free(login->channel);
    event_free(login->retry);
    g_hash_table_destroy(login->unanswered);
    g_array_unref(login->job_ids);
    free(login);
}
