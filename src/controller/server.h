/* server.h - the controller's socket and its connections. Each carries one call, or an agent. */
#ifndef CONTROLLER_SERVER_H
#define CONTROLLER_SERVER_H

#include <event2/listener.h>
#include <glib.h>

#include "controller/engine.h"
#include "net/channel.h"

struct server {
    struct event_base *loop;
    char *store_folder;
    char *socket_path;
    char host[256];
    struct engine *engine;
    struct grant_key *grant_key;
    struct directory *directory;
    struct workers *readers;

    struct evconnlistener *listener;
    struct event *listen_again;
    GHashTable *connections; /* by peer */
    GHashTable *loads;       /* the number of connections, by uid */
    size_t most_per_user;
    peer_id last_peer;
};

struct connection {
    peer_id peer;
    struct server *server;
    struct channel *channel; /* NULL once it is closed */
    Owner identity;
    struct caller caller;
    struct arena arena; /* the call, and all else that lasts as long as the connection */
    bool is_agent;

    Call *call;
    struct call_needs needs;
    struct listing *listing;
    struct recall *recall;
    const Reply *piece; /* the recall's latest */
    bool on_worker;     /* then it is freed when the worker is done, not when it is closed */
};

/* Loads the store in `folder`, and listens there. server_close must follow, even on failure. */
MUST_USE enum err_code server_open(struct server *server, struct event_base *loop,
                                   const struct site *site, const char *folder, struct err *err);
MUST_USE enum err_code server_close(struct server *server, struct err *err);

struct connection *server_find(const struct server *server, peer_id peer);
void connection_close(struct connection *connection);

#endif
