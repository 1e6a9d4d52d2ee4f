#include "controller/heartbeat.h"

#include "base/log.h"
#include "net/timer.h"

static void on_beat(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct server *server = context;
    heartbeat_start(server);

    /* Agents are turned away while nothing can be stored, so their silence means nothing. */
    struct err err;
    if (engine_check_writable(server->engine, &err))
        return;
    AUTO_ARENA struct arena arena = {0};
    peer_id *silent = NULL;
    size_t count = core_beat(engine_core(server->engine), &arena, &silent);
    for (size_t i = 0; i < count; i++) {
        struct connection *connection = server_find(server, silent[i]);
        if (connection)
            connection_close(connection);
    }
    if (count > 0)
        log_warning("hung up on %zu silent agents", count);
}

void heartbeat_start(struct server *server)
{
    if (!server->heartbeat)
        server->heartbeat = evtimer_new(server->loop, on_beat, server);
    int64_t period_ms = core_beat_period_ms(engine_core(server->engine));
    timer_add_ms(server->heartbeat, period_ms);
}

void heartbeat_stop(struct server *server)
{
    if (server->heartbeat)
        event_free(g_steal_pointer(&server->heartbeat));
}
