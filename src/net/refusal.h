/* refusal.h - a Reply that holds a failure, for a caller who is turned away at the door. */
#ifndef NET_REFUSAL_H
#define NET_REFUSAL_H

#include "base/buf.h"
#include "base/err.h"

/* Appends it as one frame. */
void refusal_pack(struct buf *out, const struct err *err);

/* Sends it on a new connection, as far as that takes it, and closes `fd`. */
void refusal_turn_away(int fd, const struct err *err);

#endif
