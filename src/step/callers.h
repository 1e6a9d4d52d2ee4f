/* callers.h - those above this node in the tree: its parent, and at the root any guests. They dial,
 * and each connection says whose link it carries. */
#ifndef STEP_CALLERS_H
#define STEP_CALLERS_H

#include "tree/hop.h"

struct callers;

struct callers *callers_new(void);
void callers_free(struct callers *callers);

/* Takes over a connection. */
void callers_accept(struct callers *callers, int connection);
void callers_watch(struct callers *callers, struct loop *loop);

/* Only the parent can run out of room. A guest that lags misses output, and is told so. */
void callers_send(struct callers *callers, const Up *up);
void callers_warn(struct callers *callers, const char *format, ...) PRINTF_LIKE(2, 3);
bool callers_have_room(const struct callers *callers);

/* The next message from the parent, or input or a window size from a guest; NULL if none. */
Down *callers_next(struct callers *callers, bool wants_bulk, struct arena *arena);

/* Whether the parent wants nothing more. Whatever is sent to it then is dropped. */
bool callers_have_dismissed(const struct callers *callers);

/* By the steady clock, since when the parent has had no connection; 0 while it has one. */
int64_t callers_absent_since_ms(const struct callers *callers);

bool callers_include_guests(const struct callers *callers);

#endif
