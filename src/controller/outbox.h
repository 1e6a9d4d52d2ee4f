/* outbox.h - messages that wait, in order, for the commit that makes them true. */
#ifndef CONTROLLER_OUTBOX_H
#define CONTROLLER_OUTBOX_H

#include "core/core.h"
#include "store/store.h"

struct letter {
    peer_id peer;
    struct buf frame; /* may be empty, to tell the peer's owner that its turn has come */

    bool is_unhurried; /* it may wait a little for company */
    /* A clone of a message that still lacks its payload. */
    ToAgent *launch;
    Reply *script;
};

/* That of the last launch on several nodes, since a job's launches come together. */
struct folded_placement {
    uint64_t job_id;
    uint32_t attempt;
    int64_t start_ms;
    Placement *placement; /* a clone */
};

/* A zeroed one is empty. */
struct outbox {
    struct letter *letters;
    size_t count;
    size_t replies; /* of the letters, those that end a call */
    bool lacks_payloads;
    struct folded_placement folded;
};

void outbox_free(struct outbox *outbox);

/* `reply` may be NULL. */
void outbox_add_reply(struct outbox *outbox, peer_id peer, const Reply *reply);
void outbox_add_order(struct outbox *outbox, peer_id peer, const ToAgent *order);

/* An empty one, to be filled at once. */
struct buf *outbox_add_frame(struct outbox *outbox, peer_id peer);

/* On the store's thread. */
MUST_USE enum err_code outbox_fetch_payloads(struct outbox *outbox, struct store *store,
                                             struct err *err);

#endif
