#include "model/time_tally.h"

bool time_tally_counts(const Job *job, int64_t started_since_ms, int64_t started_until_ms)
{
    return job_state_is_final(job->state) && job->placement && job->placement->n_shares > 0 &&
           job->start_ms >= started_since_ms &&
           (!started_until_ms || job->start_ms <= started_until_ms);
}

void time_tally_keys(const Job *job, const char *slots, const char *keys[TIME_KEYS])
{
    keys[TIME_KEY_HOST] = job->placement->shares[0]->node;
    keys[TIME_KEY_PARTITION] = job->placement->partition;
    keys[TIME_KEY_GROUP] = job->owner->group_name;
    keys[TIME_KEY_USER] = job->owner->user_name;
    keys[TIME_KEY_ACCOUNT] = job->request->account;
    keys[TIME_KEY_ENVIRONMENT] = job->placement->environment;
    keys[TIME_KEY_SLOTS] = slots;
    keys[TIME_KEY_WCKEY] = job->request->wckey;
}

void time_tally_add(const Job *job, double amounts[TIME_AMOUNTS])
{
    const Outcome *outcome = job->outcome;
    amounts[TIME_RUN] += (double)job_run_ms(job, job->end_ms) / 1e3;
    amounts[TIME_USER_CPU] +=
        (double)(job->steps_user_cpu_us + (outcome ? outcome->user_cpu_us : 0)) / 1e6;
    amounts[TIME_SYSTEM_CPU] +=
        (double)(job->steps_system_cpu_us + (outcome ? outcome->system_cpu_us : 0)) / 1e6;
}
