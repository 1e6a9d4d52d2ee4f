#include "controller/desk.h"

#include "base/clock.h"

enum {
    MOST_IN_A_SITTING = 24,
    SHORTEST_SITTING_US = 200,
    LONGEST_SITTING_US = 2000,
};

struct desk {
    struct turns *turns;
    desk_fn *serve;
    struct event *sitting;
    bool sits_soon;
    int64_t asked_us; /* for that sitting */
};

/* By a timer, even with no delay, so that the loop looks at its sockets first. */
static void sit_in(struct desk *desk, int64_t delay_us)
{
    if (desk->sits_soon)
        return;
    desk->sits_soon = delay_us == 0;
    desk->asked_us = clock_steady_us() + delay_us;
    event_add(desk->sitting, &(struct timeval){0, delay_us});
}

void desk_note_delivery(struct desk *desk, struct connection *connection)
{
    connection->awaits_delivery = false;
    if (connection->turn.working && turn_end_work(&connection->turn, clock_steady_us()))
        sit_in(desk, 0);
}

void desk_remove(struct desk *desk, struct connection *connection)
{
    turn_leave(&connection->turn);
    desk_note_delivery(desk, connection);
}

void desk_note_worker(struct desk *desk, const struct connection *connection)
{
    turns_note_work(desk->turns, connection->identity.uid, connection->on_worker_since_us,
                    clock_steady_us());
}

static void give_turn(struct desk *desk, struct connection *connection, int64_t now_us)
{
    const struct server *server = connection->server;
    peer_id peer = connection->peer;
    turn_begin_work(&connection->turn, desk->turns, connection->identity.uid, now_us);
    desk->serve(connection);
    connection = server_find(server, peer);
    if (connection && !connection->awaits_delivery)
        desk_note_delivery(desk, connection);
}

static void on_sitting(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct desk *desk = context;
    desk->sits_soon = false;
    int64_t now_us = clock_steady_us();
    /* As long as it was kept waiting, so that callers have half of a loop that is busy. */
    int64_t until_us =
        now_us + CLAMP(now_us - desk->asked_us, SHORTEST_SITTING_US, LONGEST_SITTING_US);
    for (int count = 0; count < MOST_IN_A_SITTING && now_us < until_us; count++) {
        int64_t again_us = 0;
        struct connection *connection = turns_take(desk->turns, now_us, &again_us);
        if (!connection) {
            if (again_us)
                sit_in(desk, again_us - now_us);
            return;
        }
        give_turn(desk, connection, now_us);
        now_us = clock_steady_us();
    }
    sit_in(desk, 0);
}

struct desk *desk_new(struct event_base *loop, desk_fn *serve)
{
    struct desk *desk = xmalloc(sizeof *desk);
    *desk = (struct desk){turns_new(), serve, evtimer_new(loop, on_sitting, desk)};
    return desk;
}

void desk_free(struct desk *desk)
{
    event_free(desk->sitting);
    turns_free(desk->turns);
    free(desk);
}

void desk_add_call(struct desk *desk, struct connection *connection)
{
    turns_note_call(desk->turns, connection->identity.uid, clock_steady_us());
    turn_join(&connection->turn, desk->turns, connection->identity.uid, connection);
    if (!desk->sits_soon)
        desk->asked_us = clock_steady_us();
    desk->sits_soon = true;
    event_active(desk->sitting, 0, 0);
}

void desk_add_sequel(struct desk *desk, struct connection *connection)
{
    turn_join(&connection->turn, desk->turns, connection->identity.uid, connection);
    sit_in(desk, 0);
}
