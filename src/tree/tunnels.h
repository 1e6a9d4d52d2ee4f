/* tunnels.h - connections that are carried along a step's tree, between sockets on its nodes and
 * sockets of its command. Each has a window of its own, so one that stalls holds up nothing else.
 */
#ifndef TREE_TUNNELS_H
#define TREE_TUNNELS_H

#include "base/buf.h"
#include "model/tree.pb-c.h"
#include "tree/loop.h"

enum {
    TUNNELS_MOST = 512
};

/* Set the first three in a zeroed one. */
struct tunnels {
    void (*send)(void *context, const Tunnelled *piece);
    /* May be NULL. Changes the first bytes that are to be written; false if it needs more. */
    bool (*amend_opening)(void *context, struct buf *opening);
    void *context;
    struct tunnel *first;
    size_t count;
};

void tunnels_free(struct tunnels *tunnels);

/* Takes over a non-blocking socket. If it is -1, or there are too many, the far end is closed. */
void tunnels_add(struct tunnels *tunnels, uint32_t node, uint32_t number, int socket);

/* A piece for a connection that has gone is dropped. */
void tunnels_take(struct tunnels *tunnels, const Tunnelled *piece);

/* Moves what it can without waiting. Call it before the link is watched, which sends it. */
void tunnels_watch(struct tunnels *tunnels, struct loop *loop);

#endif
