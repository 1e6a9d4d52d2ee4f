/* terms.h - the terms on which the scheduler takes each job: its claimant, tier and limits. */
#ifndef CORE_JOBS_TERMS_H
#define CORE_JOBS_TERMS_H

#include "core/accounts/accounting.h"

/* A limit, as it binds the jobs of one contract. */
struct bound {
    const Limit *limit;
    const struct site_partition *partition; /* NULL if it binds in all */
    struct counter
        *counter;       /* with the scheduler's units, but it is given only those it can keep */
    const char *holder; /* for messages, as in "the account physics" */
};

/* What the jobs of one association, membership and QOS have in common. It lasts until a
 * change to the registry reaches the association. */
struct contract {
    struct terms terms;
    struct association *association;
    const Member *member; /* NULL if the user is not one */
    const Qos *qos;       /* NULL if there is none of the job's name */
    struct bound *bounds;
    size_t bound_count;
    struct contract *next; /* of the association */
};

/* For a record that has an owner and a request, waiting, running or ended. They are the core's,
 * and are asked for afresh each time that the job is queued or booked. A job whose account is gone,
 * or that came before there were any, is root's. */
struct contract *terms_contract(struct core *core, const Job *record);
struct terms *terms_of_job(struct core *core, const Job *record);

#endif
