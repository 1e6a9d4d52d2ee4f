/* outlook.h - the forecasts that one call needs, worked out away from the event loop.
 *
 * Such a call is answered twice. The first time, outlook_has_run is false: its answer only asks
 * questions of caller->outlook, and whatever it replies is dropped. The driver then calls
 * outlook_run on any thread, and has the call answered again, when it may read the results; the
 * jobs may have changed meanwhile. If a driver gives no outlook, core_answer does all this itself.
 * An answer may ask further what-ifs, and then it all goes round again.
 */
#ifndef CORE_WHY_OUTLOOK_H
#define CORE_WHY_OUTLOOK_H

#include "base/arena.h"
#include "sched/forecast/snapshot.h"

struct core;
struct outlook;

/* The caller owns the result. It may outlive the core, but not the site. outlook_free accepts
 * NULL. */
struct outlook *outlook_new(void);
void outlook_free(struct outlook *outlook);

/* The questions. What-ifs are numbered from 0, in the order asked; the shape may be released
 * straight afterwards. */
void outlook_ask(struct outlook *outlook, struct core *core);
void outlook_ask_what_if(struct outlook *outlook, struct core *core,
                         const struct prospect *prospect);

/* A what-if for a search, which is not followed past `until_ms`. Those of one outlook are all of
 * one instant, and share a fraction of a second's work. It gives its number. */
size_t outlook_ask_bounded(struct outlook *outlook, struct core *core,
                           const struct prospect *prospect, int64_t until_ms);
bool outlook_has_work_left(const struct outlook *outlook);

/* What an answer keeps from one round to the next. At first it is zeroed. */
struct outlook_notes {
    void *data;
    struct arena arena;
};

struct outlook_notes *outlook_notes(struct outlook *outlook);

/* Makes it as new if its questions were about another site, which may be gone, and says so. */
bool outlook_follow_site(struct outlook *outlook, const struct site *site);

/* Whether something has been asked, and outlook_run must be called. */
bool outlook_is_due(const struct outlook *outlook);
void outlook_run(struct outlook *outlook);
bool outlook_has_run(const struct outlook *outlook);

/* The results, which live as long as the outlook. Each is NULL if it was not asked for, or if no
 * start is foreseen. A start may be a little in the past. */
const struct estimate *outlook_estimate(const struct outlook *outlook, uint64_t job_id);
const struct estimate *outlook_what_if(const struct outlook *outlook, size_t number);

/* As forecast_horizon_ms: a what-if with no start could not have one before this. */
int64_t outlook_what_if_horizon_ms(const struct outlook *outlook, size_t number);

/* Lets go of the forecast that the core keeps for the next asker, if it no longer serves. */
void outlook_drop_stale(struct core *core, bool whatever_its_age);

#endif
