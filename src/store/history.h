/* history.h - reading all the jobs that there have been, beside the store's own thread. */
#ifndef STORE_HISTORY_H
#define STORE_HISTORY_H

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"
#include "store/place.h"

/* The members after the query may be left zeroed. */
struct history_wish {
    const ListHistory *query;

    /* Sees the gist (see gist.h) of most attempts, and says whether the record is wanted. The other
     * attempts' records are given unasked. */
    bool (*sift)(void *context, const Job *gist);
    void *context;

    bool descending;
    uint64_t below_id;
};

struct history;

/* Finds the attempts that match the query's ids and times, but for many that the rest of its filter
 * rules out; the caller must still apply that. The caller owns the result, which borrows the place
 * and what the wish points to. history_close accepts NULL. */
MUST_USE enum err_code history_open(const struct store_place *place, struct history_wish wish,
                                    struct history **history, struct err *err);
void history_close(struct history *history);

/* Gives up its connection until it next needs one, since a database has only so many. */
void history_rest(struct history *history);

/* The next, by id and attempt, or NULL at the end. It lives in the arena. No transaction is open
 * between calls, so a slow reader holds up nothing. */
MUST_USE enum err_code history_next(struct history *history, struct arena *arena, Job **job,
                                    struct err *err);

/* The same, in a bounded time, so *job may be NULL before the end. */
MUST_USE enum err_code history_try_next(struct history *history, struct arena *arena, Job **job,
                                        struct err *err);
bool history_is_over(const struct history *history);

/* Likewise the next step, by id, of the job that was last given. */
MUST_USE enum err_code history_next_step(struct history *history, struct arena *arena, Step **step,
                                         struct err *err);

/* These two are for after the last job. If some that the query may be after have been archived,
 * this is the latest end of any archived job; else 0. */
int64_t history_archived_until_ms(const struct history *history);

/* False if some of what it found was archived before it was read. */
bool history_was_whole(const struct history *history);

#endif
