/* server.h - the controller's connections. Each carries one call, or an agent, and arrives on its
 * own socket (local_socket.h) or on a node's link (links.h).
 */
#ifndef CONTROLLER_SERVER_H
#define CONTROLLER_SERVER_H

#include <event2/event.h>
#include <glib.h>
#include <stdatomic.h>

#include "controller/engine.h"
#include "core/jobs/screening.h"
#include "net/loads.h"
#include "net/turns.h"

struct server {
    struct event_base *loop;
    struct site_file *site_file;
    const struct site *site; /* in force; a reload frees it, so keep no pointer into it */
    const char *folder;
    char *store_folder;
    char *database;
    struct store_place place;
    char *socket_path;
    char host[256];
    struct engine *engine;     /* NULL while it is a standby, and then there are no connections */
    struct failover *failover; /* NULL under SQLite, and so are the next two */
    int64_t epoch;
    const char *heads;
    struct grant_key *grant_key;
    struct directory *directory;
    struct roster_lookup *roster_lookup;
    struct denials *denials;
    struct workers *readers;
    struct workers *forecaster; /* its work uses the site */
    struct hook_queue *submit_hooks;
    struct hook_queue *mails;
    struct broker *broker;
    GHashTable *search_turns;
    struct call_queue *call_queue;
    struct log_gate gate; /* for agents that are refused on the socket */

    struct retention *retention;
    struct event *heartbeat;
    int socket_fd;
    struct acceptor *acceptor;
    struct loads *local_loads;
    bool serves_everyone;
    bool is_head;
    struct head *head;       /* NULL under `drover up` */
    GHashTable *connections; /* by peer */
    peer_id last_peer;
};

struct connection;

/* How a connection's frames travel. */
struct carriage {
    /* Its frame may be empty. True if there is room for more, in which case the connection is still
     * open. If not, serving_go_on is called when there is. */
    bool (*send)(struct connection *connection, const struct letter *letter);
    /* Frees the carrier. `why` may be NULL. */
    void (*close)(struct connection *connection, const char *why);
    /* Optional: closes the connection, and begins another for the next core on the same carrier. */
    void (*start_over)(struct connection *connection);
};

struct connection {
    peer_id peer;
    struct server *server;
    const struct carriage *carriage; /* NULL once it is closed */
    void *carrier;
    bool hung_up; /* the command itself has gone, and not just the way to it */
    Owner identity;
    struct caller caller;
    struct load load;
    struct arena arena; /* the call, and all else that lasts as long as the connection */
    bool is_agent;
    bool is_from_standby;

    Call *call;
    struct turn turn; /* in the call queue */
    bool was_served;
    bool awaits_delivery; /* a reply of its is in the engine */
    int64_t on_worker_since_us;
    struct call_needs needs;
    bool goes_nameless; /* the directory did not answer, and the call can do without */
    struct screenings screenings;
    int64_t screened_since_ms;
    struct listing *listing;
    struct recall *recall;
    struct feed *feed;
    GList search_link; /* see search_turns.h */
    bool may_search;
    bool awaits_search;    /* to be served again when it may */
    const Reply *piece;    /* the recall's latest */
    bool on_worker;        /* then it is freed when the worker is done, not when it is closed */
    atomic_bool abandoned; /* tells a worker that it is closed */
};

/* Loads the store in `folder`, and listens there. server_close must follow, even on failure. */
MUST_USE enum err_code server_open(struct server *server, struct event_base *loop,
                                   const char *folder, struct err *err);
MUST_USE enum err_code server_close(struct server *server, struct err *err);

/* Takes over the store, loads it and serves. server_step_down must follow, even on failure. */
MUST_USE enum err_code server_lead(struct server *server, struct store *store, struct err *err);

/* Cuts every connection, and closes the engine if there is one. */
MUST_USE enum err_code server_step_down(struct server *server, struct err *err);

/* Another descriptor for its listening socket. Callers wait there while nobody accepts. */
int server_share_socket(const struct server *server);

struct connection *server_find(const struct server *server, peer_id peer);

/* Root, or the controller's own user. */
bool server_is_owned_by(uint32_t uid);

/* Its caller is nobody until that is filled in. */
struct connection *connection_new(struct server *server, const struct carriage *carriage,
                                  void *carrier);

/* Either may close other connections too. The second tells the peer why, where that can be done. */
void connection_close(struct connection *connection);
void connection_drop(struct connection *connection, const char *why);

#endif
