/* screening.h - the site's say over each request that is to wait, new or edited.
 *
 * The core runs no hook. A call that lacks a verdict changes nothing, and leaves its questions with
 * the caller; the driver gets them judged, and has the call answered again. A verdict holds only
 * for the very request that it was given on, so nothing that happens meanwhile can slip past it.
 */
#ifndef CORE_JOBS_SCREENING_H
#define CORE_JOBS_SCREENING_H

#include "core/core.h"

struct screening {
    Job proposed; /* with an owner and a request, and an id unless it is new */
    struct bytes key;

    /* The verdict, which the driver fills in. */
    JobRequest *amended; /* NULL to leave it as it is */
    char *notice;        /* may be NULL */
    enum err_code code;
    char *refusal; /* if there is a code */
};

/* Those of one call. A zeroed one is empty. All that they point to is in the arena. */
struct screenings {
    struct screening *items;
    size_t count;
    size_t judged; /* the first so many have their verdicts */
    struct arena arena;
};

/* Passes the job, with *request amended in the arena if the site wishes, or refuses it. Without a
 * verdict it is ERR_TRY_LATER. `id` is 0 for a new job. It does nothing if the site has no hook. */
MUST_USE enum err_code screening_pass(const struct site *site, const struct caller *caller,
                                      uint64_t id, const Owner *owner, JobRequest **request,
                                      struct arena *arena, struct err *err);

/* These accept NULL. */
bool screenings_are_awaited(const struct screenings *screenings);
bool screenings_have_refusal(const struct screenings *screenings);

/* Fills an empty repeated field with each different notice. */
void screenings_list_notices(const struct screenings *screenings, struct arena *arena,
                             char ***notices, size_t *count);

#endif
