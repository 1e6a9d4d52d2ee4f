/* client.h - a command's calls to its cluster. Blocking, and free of GLib and libevent.
 *
 * The cluster is the one at $DROVER_SOCKET, else the system's, else the user's own. A call
 * outlasts a restart of the controller: it is sent again with the same key, and so acts once.
 */
#ifndef NET_CLIENT_H
#define NET_CLIENT_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "base/options.h"
#include "model/call.pb-c.h"

/* Gives the call its key, and returns the reply, which lives in the arena and has the body that
 * the call asks for. The pieces of a job list are joined. A Failure comes back as the error. */
MUST_USE enum err_code client_call(Call *call, struct arena *arena, Reply **reply, struct err *err);

/* The same, for a `body` of the kind that `body_case` names; NULL is an Empty. `reply` may be NULL.
 */
MUST_USE enum err_code client_ask(Call__BodyCase body_case, void *body, struct arena *arena,
                                  Reply **reply, struct err *err);

/* For a call that may wait for ever, as CreateStep does. `go_on` is called after each second of
 * waiting; if it says no, the call is withdrawn with ERR_TRY_LATER. */
struct client_ticker {
    bool (*go_on)(void *context, int64_t waited_s);
    void *context;
};

MUST_USE enum err_code client_call_ticking(Call *call, const struct client_ticker *ticker,
                                           struct arena *arena, Reply **reply, struct err *err);

/* For a list of jobs that is too long to hold: each piece is lent to `take`, and none is kept. If
 * the call has to be sent again, the list starts over; `begin` comes before each start. */
struct client_taker {
    void (*begin)(void *context);
    void (*take)(void *context, const JobList *piece);
    void *context;
};

MUST_USE enum err_code client_call_in_pieces(Call *call, const struct client_taker *taker,
                                             struct err *err);

/* Each call carries $DROVER_REASON, for the audit log. This sets it. */
option_fn client_set_reason;
void client_forget_reason(void);

/* clang-format off */
#define CLIENT_REASON_OPTION {"reason", 0, "TEXT", client_set_reason, 0, "why, for the audit log"}
/* clang-format on */

/* Where calls go. It lives at least as long as the arena. */
const char *client_socket_path(struct arena *arena);

/* Each is one try, with little patience. `socket_path` may be NULL for the usual cluster. */
MUST_USE enum err_code client_call_once(const char *socket_path, Call *call, struct arena *arena,
                                        Reply **reply, struct err *err);
MUST_USE enum err_code client_ping(const char *socket_path, struct arena *arena, Health **health,
                                   struct err *err);

/* The local agent's socket of that cluster, for net/dial.h. */
const char *client_node_socket(struct arena *arena);

/* `nodes` is a host list, or NULL for all. The answer lives in the arena. */
MUST_USE enum err_code client_list_cluster(ListCluster__Extent extent, const char *nodes,
                                           struct arena *arena, ClusterInfo **cluster,
                                           struct err *err);

/* The same at its briefest, with the nodes left folded; see model/unfolding.h. */
struct node_reader;
MUST_USE enum err_code client_read_nodes(const char *nodes, struct arena *arena,
                                         struct node_reader *reader, struct err *err);

#endif
