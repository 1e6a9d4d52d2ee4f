#include "controller/call_queue.h"

#include "base/clock.h"

enum {
    MOST_IN_A_SITTING = 24,
    SHORTEST_SITTING_US = 200,
    LONGEST_SITTING_US = 2000,
};

struct call_queue {
    struct turns *turns;
    call_queue_serve_fn *serve;
    struct event *sitting;
    bool sits_soon;
    bool has_new_call;
    int64_t asked_us; /* for that sitting */
};

/* By a timer, even with no delay, so that the loop looks at its sockets first. */
static void sit_in(struct call_queue *queue, int64_t delay_us)
{
    if (queue->sits_soon)
        return;
    queue->sits_soon = delay_us == 0;
    queue->asked_us = clock_steady_us() + delay_us;
    event_add(queue->sitting, &(struct timeval){0, delay_us});
}

void call_queue_note_delivery(struct call_queue *queue, struct connection *connection)
{
    connection->awaits_delivery = false;
    if (connection->turn.working && turn_end_work(&connection->turn, clock_steady_us()))
        sit_in(queue, 0);
}

void call_queue_remove(struct call_queue *queue, struct connection *connection)
{
    turn_leave(&connection->turn);
    call_queue_note_delivery(queue, connection);
}

void call_queue_note_worker(struct call_queue *queue, const struct connection *connection)
{
    turns_note_work(queue->turns, connection->identity.uid, connection->on_worker_since_us,
                    clock_steady_us());
}

static void give_turn(struct call_queue *queue, struct connection *connection, int64_t now_us)
{
    const struct server *server = connection->server;
    peer_id peer = connection->peer;
    turn_begin_work(&connection->turn, queue->turns, connection->identity.uid, now_us);
    queue->serve(connection);
    connection = server_find(server, peer);
    if (connection && !connection->awaits_delivery)
        call_queue_note_delivery(queue, connection);
}

static void on_sitting(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct call_queue *queue = context;
    /* A new call is not left for the next sitting because a listing's piece was ahead of it. */
    int fewest = 1 + queue->has_new_call;
    queue->sits_soon = queue->has_new_call = false;
    int64_t now_us = clock_steady_us();
    /* As long as it was kept waiting, so that callers have half of a loop that is busy. */
    int64_t until_us =
        now_us + CLAMP(now_us - queue->asked_us, SHORTEST_SITTING_US, LONGEST_SITTING_US);
    for (int count = 0; count < fewest || (count < MOST_IN_A_SITTING && now_us < until_us);
         count++) {
        int64_t again_us = 0;
        struct connection *connection = turns_take(queue->turns, now_us, &again_us);
        if (!connection) {
            if (again_us)
                sit_in(queue, again_us - now_us);
            return;
        }
        give_turn(queue, connection, now_us);
        now_us = clock_steady_us();
    }
    sit_in(queue, 0);
}

struct call_queue *call_queue_new(struct event_base *loop, call_queue_serve_fn *serve)
{
    struct call_queue *queue = xmalloc(sizeof *queue);
    *queue = (struct call_queue){turns_new(), serve, evtimer_new(loop, on_sitting, queue)};
    return queue;
}

void call_queue_free(struct call_queue *queue)
{
    event_free(queue->sitting);
    turns_free(queue->turns);
    free(queue);
}

void call_queue_add_call(struct call_queue *queue, struct connection *connection)
{
    turns_note_call(queue->turns, connection->identity.uid, clock_steady_us());
    turn_join(&connection->turn, queue->turns, connection->identity.uid, connection);
    if (!queue->sits_soon)
        queue->asked_us = clock_steady_us();
    queue->sits_soon = queue->has_new_call = true;
    event_active(queue->sitting, 0, 0);
}

bool call_queue_has_new_call(const struct call_queue *queue)
{
    return queue->has_new_call;
}

void call_queue_add_sequel(struct call_queue *queue, struct connection *connection)
{
    turn_join(&connection->turn, queue->turns, connection->identity.uid, connection);
    sit_in(queue, 0);
}
