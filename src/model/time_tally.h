/* time_tally.h - attempts' run time and CPU time, as the controller sums them for a TimeTallyWish.
 *
 * A row's names are its keys, all of them, and empty where they were not asked for.
 */
#ifndef MODEL_TIME_TALLY_H
#define MODEL_TIME_TALLY_H

#include "model/job.h"

enum time_key {
    TIME_KEY_HOST, /* the first */
    TIME_KEY_PARTITION,
    TIME_KEY_GROUP,
    TIME_KEY_USER,
    TIME_KEY_ACCOUNT,
    TIME_KEY_ENVIRONMENT,
    TIME_KEY_SLOTS,
    TIME_KEY_WCKEY,
    TIME_KEYS,
};

/* A row's amounts, in seconds. */
enum time_amount {
    TIME_RUN,
    TIME_USER_CPU,
    TIME_SYSTEM_CPU,
    TIME_AMOUNTS,
};

/* Whether the attempt has run and ended, and started then. 0 is no end. */
bool time_tally_counts(const Job *job, int64_t started_since_ms, int64_t started_until_ms);

/* These are for one that counts. The keys point into the job. */
void time_tally_keys(const Job *job, const char *slots, const char *keys[TIME_KEYS]);
void time_tally_add(const Job *job, double amounts[TIME_AMOUNTS]);

#endif
