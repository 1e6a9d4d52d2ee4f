/* links.h - the nodes' connections (see link.proto). Each gives the server a connection for the
 * node's agent, which lasts as long as both the link and the core, and one for each call that it
 * relays.
 */
#ifndef CONTROLLER_LINKS_H
#define CONTROLLER_LINKS_H

#include "controller/head.h"

/* Takes over the session. It replaces any link that the node had. */
void links_add(struct head *head, struct tls_session *session);

/* Cuts the node's link, if it has one that would no longer be admitted. */
void links_review(struct head *head, const char *node);

void links_broadcast(struct head *head, const LinkDown *message);
void links_send_refusal(struct channel *channel, const char *why);

/* Tells every node that this controller still leads, and where the others are. */
void links_beat(struct head *head);

#endif
