/* hop.h - a link, and the connection that carries it for now. */
#ifndef TREE_HOP_H
#define TREE_HOP_H

#include <stdint.h>

#include "base/arena.h"
#include "model/tree.pb-c.h"
#include "tree/link.h"
#include "tree/loop.h"

enum {
    HOP_PIECE_BYTES = 64 << 10 /* the usual size of a piece of input or output */
};

/* The dialler's first bytes on each connection: which link it carries. */
struct greeting {
    uint8_t is_guest;
    uint8_t token[15];
};

struct hop {
    struct link *link;
    int fd;       /* -1 while the link is broken */
    bool is_mute; /* writing has failed, but what the peer last said can still be read */
    bool is_damaged;
};

void hop_init(struct hop *hop);
void hop_free(struct hop *hop);

/* Takes over `fd`, in place of any earlier connection. Only the dialler has a greeting. */
void hop_connect(struct hop *hop, int fd, const struct greeting *greeting);

/* Writes what it can without waiting. True if that was everything. */
bool hop_flush(struct hop *hop);

/* Flushes, and has the loop read what comes. */
void hop_watch(struct hop *hop, struct loop *loop);

/* Each message goes in the lane that suits it. */
void hop_send_down(struct hop *hop, const Down *down);
void hop_send_up(struct hop *hop, const Up *up);

/* The next message, which lives in the arena, or NULL. */
void *hop_next(struct hop *hop, const ProtobufCMessageDescriptor *type, bool wants_bulk,
               struct arena *arena);

/* As in hop_send_down(hop, DOWN(SIGNAL, .signal = SIGINT)). */
#define DOWN(kind, ...) \
    (&(Down){PROTOBUF_C_MESSAGE_INIT(&down__descriptor), DOWN__BODY_##kind, __VA_ARGS__})
#define UP(kind, ...) \
    (&(Up){PROTOBUF_C_MESSAGE_INIT(&up__descriptor), UP__BODY_##kind, __VA_ARGS__})

#endif
