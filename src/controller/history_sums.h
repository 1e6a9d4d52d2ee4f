/* history_sums.h - adds attempts up as a SumsWish asks, on a worker thread. */
#ifndef CONTROLLER_HISTORY_SUMS_H
#define CONTROLLER_HISTORY_SUMS_H

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

struct history_sums;

/* It borrows the wish. The caller owns the result. history_sums_free accepts NULL. */
MUST_USE enum err_code history_sums_new(const SumsWish *wish, struct history_sums **sums,
                                        struct err *err);
void history_sums_free(struct history_sums *sums);

/* A gist will do. */
void history_sums_add(struct history_sums *sums, const Job *job);

/* After the last attempt: the next row, or NULL. It lives in the arena, and points into the sums.
 */
SumsRow *history_sums_next(struct history_sums *sums, struct arena *arena);

#endif
