/* link.h - one end of a conversation that outlives its connections. It does no I/O.
 *
 * Each message arrives exactly once. It is kept until the peer acknowledges it, and sent again on
 * the next connection; the peer knows it by its place in the stream.
 *
 * Bulk messages need credit, which the peer gives as it takes them. An end therefore always has
 * room to read its connection, and an urgent message is never stuck behind bulk that is not wanted
 * yet. That is the only case in which one message overtakes another.
 */
#ifndef TREE_LINK_H
#define TREE_LINK_H

#include <stdbool.h>
#include <stddef.h>

enum {
    LINK_WINDOW_BYTES = 1 << 20,
    LINK_LARGEST_MESSAGE = 256 << 20,
};

enum link_lane {
    LINK_URGENT,
    LINK_BULK,
};

enum link_status {
    LINK_MESSAGE,
    LINK_NOTHING,
    LINK_DAMAGED, /* the peer makes no sense, and the link is of no more use */
};

struct link_bytes {
    const void *data;
    size_t length;
};

struct link;

/* link_free accepts NULL. */
struct link *link_new(void);
void link_free(struct link *link);

/* Packs the message. It is always taken: a sender of bulk holds back while there is no room. */
void link_send(struct link *link, enum link_lane lane, const void *message);
bool link_has_room(const struct link *link);

/* Whether the peer is known to have all that was sent. It says so at once for an urgent message. */
bool link_is_settled(const struct link *link);

/* The next message, which is valid until the link is next read or asked for another. */
enum link_status link_next(struct link *link, bool wants_bulk, struct link_bytes *message);

/* Begins a new connection, whose first bytes will be `greeting`. */
void link_restart(struct link *link, struct link_bytes greeting);

/* What to write next, which may be nothing, and how much of that was written. */
struct link_bytes link_output(struct link *link);
void link_wrote(struct link *link, size_t length);

/* Room to read into, and how much of that was left unfilled. */
void *link_input(struct link *link, size_t room);
void link_unfilled(struct link *link, size_t length);

#endif
