/* door_knock.c - one question to a doorman, which this node's agent starts. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "model/wire.h"
#include "net/dial.h"
#include "net/timer.h"
#include "portal/door_parts.h"
#include "portal/strikes.h"

enum {
    AGENT_PATIENCE_MS = 30000, /* for one that is restarting, or has too many doormen */
    ANSWER_PATIENCE_MS = 100000,
    MOST_GUESSES = 16, /* at once: half of the doormen, so that valets can always start */
};

/* One that is cancelled goes on unheard, since its doorman does. */
struct door_knock {
    struct door *door;
    Knock *knock; /* a clone */
    bool is_guess;
    struct channel *channel;
    int fd;
    bool has_doorman;
    unsigned failures;
    int64_t began_ms;
    struct event *timer;
    struct err trouble;
    door_answer_fn *answered;
    door_valet_fn *started;
    void *context;
};

void door_free_knock(void *knock)
{
    struct door_knock *self = knock;
    self->door->guesses -= self->is_guess;
    channel_free(self->channel);
    event_free(self->timer);
    explicit_bzero(self->knock->secret, strlen(self->knock->secret));
    free(self->knock);
    free(self);
}

/* Without an answer, `trouble` says why. */
static void finish(struct door_knock *knock, const DoorAnswer *answer)
{
    struct door_knock last = *knock;
    if (knock->is_guess && (answer || last.trouble.code != ERR_DENIED))
        strikes_take_back(knock->door->strikes, knock->knock->user, knock->knock->address);
    int valet = answer && last.started ? fcntl(knock->fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (answer && last.started && valet < 0)
        err_fill_errno(&last.trouble, "cannot keep the connection to a valet");
    g_hash_table_remove(knock->door->knocks, knock);
    if (last.started)
        last.started(last.context, valet, valet < 0 ? &last.trouble : NULL);
    else if (last.answered)
        last.answered(last.context, answer, answer ? NULL : &last.trouble);
}

static void try_again(struct door_knock *knock, const char *cause)
{
    channel_free(g_steal_pointer(&knock->channel));
    bool is_late = clock_steady_ms() - knock->began_ms > AGENT_PATIENCE_MS;
    if (is_late)
        err_fill(&knock->trouble, ERR_UNREACHABLE, "this node's agent cannot help: %s", cause);
    timer_add_ms(knock->timer, is_late ? 0 : dial_pause_ms(++knock->failures));
}

static void fail(struct door_knock *knock, uint32_t code, const char *message)
{
    err_fill(&knock->trouble, code == ERR_DENIED ? ERR_DENIED : ERR_UNREACHABLE, "%s", message);
    finish(knock, NULL);
}

static void on_closed(void *context)
{
    struct door_knock *knock = context;
    if (knock->has_doorman)
        fail(knock, ERR_SYSTEM, "the doorman ended without an answer; see the agent's log");
    else
        try_again(knock, "it hung up");
}

static void hear_agent(struct door_knock *knock, const NodeReply *reply)
{
    if (!reply || reply->code == ERR_TRY_LATER) {
        try_again(knock, reply ? reply->message : "its reply is malformed");
    } else if (reply->code) {
        fail(knock, ERR_UNREACHABLE, reply->message);
    } else {
        knock->has_doorman = true;
        channel_send(knock->channel, knock->knock);
    }
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct door_knock *knock = context;
    AUTO_ARENA struct arena arena = {0};
    if (!knock->has_doorman) {
        hear_agent(knock, wire_unpack(&arena, &node_reply__descriptor, body, length));
        return;
    }
    const DoorAnswer *answer = wire_unpack(&arena, &door_answer__descriptor, body, length);
    if (!answer)
        fail(knock, ERR_SYSTEM, "the doorman's answer is malformed");
    else if (answer->code)
        fail(knock, answer->code, answer->message);
    else
        finish(knock, answer);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct door_knock *knock = context;
    if (knock->channel)
        err_fill(&knock->trouble, ERR_UNREACHABLE, "the doorman did not answer in time");
    if (knock->trouble.code || (!knock->answered && !knock->started)) {
        finish(knock, NULL);
        return;
    }
    NodeCall call = NODE_CALL__INIT;
    call.body_case = NODE_CALL__BODY_DOORMAN;
    call.doorman = true;
    knock->channel =
        door_dial(knock->door, knock->door->node_socket, &call, &handlers, knock, &knock->fd);
    if (knock->channel)
        timer_add_ms(knock->timer, ANSWER_PATIENCE_MS);
    else
        try_again(knock, strerror(errno));
}

static enum err_code count_guess(struct door_knock *knock, struct err *err)
{
    struct door *door = knock->door;
    if (door->guesses >= MOST_GUESSES)
        return err_set(err, ERR_TRY_LATER, "too many people are logging in; try again in a moment");
    int64_t wait_ms =
        strikes_add(door->strikes, knock->knock->user, knock->knock->address, clock_steady_ms());
    if (wait_ms > 0)
        return err_set(err, ERR_TRY_LATER, "too many failed log-ins; try again in %" PRId64 " s",
                       wait_ms / 1000 + 1);
    knock->is_guess = true;
    door->guesses++;
    return ERR_NONE;
}

struct door_knock *door_knock(struct door *door, const Knock *knock, door_answer_fn *answered,
                              void *context)
{
    struct door_knock *made = xmalloc(sizeof *made);
    *made = (struct door_knock){
        .door = door,
        .knock = wire_clone(knock),
        .began_ms = clock_steady_ms(),
        .timer = evtimer_new(door->loop, on_timer, made),
        .answered = answered,
        .context = context,
    };
    g_hash_table_add(door->knocks, made);
    if (knock->kind == KNOCK__KIND__PASSWORD || knock->kind == KNOCK__KIND__PROXY)
        count_guess(made, &made->trouble);
    event_active(made->timer, EV_TIMEOUT, 0);
    return made;
}

struct door_knock *door_start_valet(struct door *door, const struct door_caller *caller,
                                    door_valet_fn *started, void *context)
{
    Knock knock = KNOCK__INIT;
    knock.secret = (char *)caller->secret;
    struct door_knock *made = door_knock(door, &knock, NULL, context);
    made->started = started;
    return made;
}

void door_cancel(struct door_knock *knock)
{
    if (!knock)
        return;
    knock->answered = NULL;
    knock->started = NULL;
}
