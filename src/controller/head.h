/* head.h - what the controller does only in a folder made by `drover init`: it gives up root,
 * keeps the certificate authority, and listens for nodes, which join there and then link to it.
 */
#ifndef CONTROLLER_HEAD_H
#define CONTROLLER_HEAD_H

#include "controller/server.h"
#include "tls/authority.h"
#include "tls/listener.h"

struct head {
    struct server *server;
    struct authority authority;
    EVP_PKEY *key; /* the controller's own, which is never stored */
    struct credentials *credentials;
    struct event *renewal;
    struct tls_listener *listener;
    char *absence;     /* what nodes are told while it listens and does not lead */
    GHashTable *links; /* by node */
    struct loads *loads;
    struct ration *reads; /* of compute nodes' links, and so are the writes */
    struct ration *writes;
    struct log_gate gate;
};

bool head_is_in(const char *folder);

/* Becomes the user that the authority belongs to, for good. */
MUST_USE enum err_code head_give_up_root(const char *folder, struct err *err);

/* head_free must follow, even on failure, and accepts NULL. */
MUST_USE enum err_code head_new(struct server *server, struct head **head, struct err *err);
void head_free(struct head *head);

MUST_USE enum err_code head_listen(struct head *head, struct err *err);

/* For a standby: tells `why` to the nodes that dial it; or if that is NULL, does not listen. */
void head_turn_away(struct head *head, const char *why);

/* The node that this machine has joined as, in the arena, or NULL. */
char *head_own_node(struct arena *arena);

/* The node that the caller is on, in the arena; NULL if that machine is no node. */
const char *head_node_of(const struct connection *connection, struct arena *arena);

/* Adds what the core cannot know to the reply to an AddToken. */
void head_fill_invitation(const struct head *head, Invitation *invitation, struct arena *arena);

/* Cuts the node's link at once, and tells the other nodes once its revocation is durable. */
void head_revoked(struct head *head, const char *node);

/* Sends a certificate for `key`, or the reason why there is none. */
void head_send_certificate(struct head *head, struct channel *channel,
                           const struct tls_holder *holder, EVP_PKEY *key);

/* While it holds them, compute nodes are not heard. */
void head_hold_nodes(struct head *head, bool holds);

#endif
