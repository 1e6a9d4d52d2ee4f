#include "emulator/tally.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "model/job.h"
#include "net/client.h"

struct seen_job {
    uint64_t id;
    uint32_t attempts; /* the latest to start, plus 1 */
    bool was_submitted;
    bool has_finished; /* that attempt */
    bool is_queued;
    bool is_stored;
    bool has_ended; /* by the store */
    bool is_misreported;
};

void tally_begin(struct tally *tally)
{
    *tally = (struct tally){.began_ms = clock_wall_ms(),
                            .jobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, free, NULL)};
}

void tally_free(struct tally *tally)
{
    g_hash_table_destroy(tally->jobs);
}

static struct seen_job *see(struct tally *tally, uint64_t id)
{
    struct seen_job *job = g_hash_table_lookup(tally->jobs, &id);
    if (job)
        return job;
    job = xcalloc(1, sizeof *job);
    job->id = id;
    g_hash_table_add(tally->jobs, job);
    return job;
}

void tally_note_submitted(struct tally *tally, uint64_t job_id)
{
    struct seen_job *job = see(tally, job_id);
    job->is_misreported |= job->was_submitted;
    job->was_submitted = true;
    tally->latest_job = job_id;
    tally->submitted++;
}

void tally_note_started(struct tally *tally, const AttemptId *id)
{
    struct seen_job *job = see(tally, id->job_id);
    tally->started++;
    tally->started_twice += id->attempt < job->attempts;
    job->attempts = GREATER(job->attempts, id->attempt + 1);
    job->has_finished = false;
}

void tally_note_finished(struct tally *tally, const AttemptId *id)
{
    struct seen_job *job = see(tally, id->job_id);
    job->has_finished = id->attempt + 1 == job->attempts;
    tally->finished++;
}

static void take_queued(void *context, const JobList *piece)
{
    const struct tally *tally = context;
    for (size_t i = 0; i < piece->n_jobs; i++) {
        struct seen_job *job = g_hash_table_lookup(tally->jobs, &piece->jobs[i]->id);
        if (job)
            job->is_queued = true;
    }
}

static bool agrees(const struct seen_job *job, const Job *stored)
{
    if (stored->attempt + 1 < job->attempts)
        return false;
    bool is_same_attempt = stored->attempt + 1 == job->attempts;
    if (stored->state == JOB_STATE__COMPLETED)
        return is_same_attempt;
    bool goes_on = stored->state == JOB_STATE__PENDING ||
                   (stored->state == JOB_STATE__RUNNING && stored->placement->n_shares == 1);
    return !(is_same_attempt && job->has_finished && goes_on);
}

static void take_stored(void *context, const JobList *piece)
{
    const struct tally *tally = context;
    for (size_t i = 0; i < piece->n_jobs; i++) {
        const Job *stored = piece->jobs[i];
        struct seen_job *job = g_hash_table_lookup(tally->jobs, &stored->id);
        if (!job)
            continue;
        job->is_stored = true;
        job->has_ended = job_state_is_final(stored->state);
        job->is_misreported |= !agrees(job, stored);
    }
}

static void start_over(UNUSED void *context)
{
}

enum err_code tally_verify(struct tally *tally, struct err *err)
{
    JobFilter every = JOB_FILTER__INIT;
    ListJobs queue = LIST_JOBS__INIT;
    queue.filter = &every;
    queue.brief = true;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_JOBS;
    call.list_jobs = &queue;
    TRY(client_call_in_pieces(&call, &(struct client_taker){start_over, take_queued, tally}, err));

    ListHistory history = LIST_HISTORY__INIT;
    history.filter = &every;
    history.since_ms = tally->began_ms;
    call.body_case = CALL__BODY_LIST_HISTORY;
    call.list_history = &history;
    TRY(client_call_in_pieces(&call, &(struct client_taker){start_over, take_stored, tally}, err));

    tally->lost = tally->misreported = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tally->jobs);
    for (void *item = NULL; g_hash_table_iter_next(&each, &item, NULL);) {
        const struct seen_job *job = item;
        tally->lost += !job->is_stored || (!job->has_ended && !job->is_queued);
        tally->misreported += job->is_misreported;
    }
    return ERR_NONE;
}

void tally_print(const struct tally *tally)
{
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {
        {"connected", tally->connected},
        {"hang_ups", tally->hang_ups},
        {"wanted", tally->wanted},
        {"submitted", tally->submitted},
        {"refused", tally->refused},
        {"started", tally->started},
        {"finished", tally->finished},
        {"stopped", tally->stopped},
        {"started_twice", tally->started_twice},
        {"lost", tally->lost},
        {"misreported", tally->misreported},
        {"latest_job", tally->latest_job},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        printf("%s\"%s\": %" PRIu64, i ? ", " : "{", counts[i].name, counts[i].count);
    puts("}");
    fflush(stdout);
}
