/* trends.h - what was held, and how long jobs waited, in each of some equal steps of time.
 *
 * Attempts may be added in any order. Its memory does not grow with their number.
 */
#ifndef MODEL_TRENDS_H
#define MODEL_TRENDS_H

#include "base/arena.h"
#include "base/err.h"
#include "model/live.pb-c.h"

enum {
    TRENDS_MOST_STEPS = 400
};

/* The result lives in the arena, and lacks the CPUs and GPUs that there are. */
MUST_USE enum err_code trends_new(const ReadTrends *asked, int64_t now_ms, struct arena *arena,
                                  Trends **trends, struct err *err);

/* Of a condo, only what a job has on its nodes counts. */
void trends_add(Trends *trends, const ReadTrends *asked, const Job *job);

#endif
