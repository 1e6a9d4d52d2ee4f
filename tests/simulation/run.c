#include "run.h"

#include "core/jobs/jobs.h"
#include "faults.h"
#include "machine.h"
#include "model/job.h"
#include "promises.h"
#include "recount.h"
#include "sites.h"
#include "stores.h"
#include "twin.h"
#include "workload.h"

#define FINISHES "every runnable job finishes"

enum {
    DEEDS = 60,
    MENDING_PERIOD_S = 45,
    LONGEST_CALM_S = 4 * 3600,
    MOST_EVENTS = 500000,
};

/* What the checks last saw. They have nothing new to find until it changes. */
static struct {
    const struct head *leader;
    uint64_t job_changes;
    uint64_t commits;
} seen;

static void check(void)
{
    struct head *leader = heads_leader();
    if (world.event_count > MOST_EVENTS)
        broken(FINISHES, "something goes round in circles");
    if (!leader)
        return;
    struct core *core = head_peek(leader);
    if (leader != seen.leader)
        seen = (__typeof__(seen)){leader, UINT64_MAX, UINT64_MAX};
    if (core->job_changes != seen.job_changes)
        recount(core);
    seen.job_changes = core->job_changes;
    if (tallies[TALLY_COMMITS] != seen.commits && head_is_at_rest(leader)) {
        seen.commits = tallies[TALLY_COMMITS];
        twin_compare(leader);
    }
}

static void pass_ms(int64_t duration_ms)
{
    int64_t until_ms = world.now_ms + duration_ms;
    do {
        heads_look_after();
        check();
    } while (world_run_next_event(until_ms));
}

/* Deeds often come in bursts, so that a fault falls between a call and its answer. */
static void live_through_faults(void)
{
    const struct chance deeds[] = {
        {10, submit_anything}, {9, use_a_job}, {4, administer}, {roll(1, 10), faults_strike}};
    for (int i = 0; i < DEEDS; i++) {
        pass_ms(roll(0, ANY(int, 3, 15, 15, 3000, 10000, 40000)));
        draw(deeds, COUNT_OF(deeds));
    }
    pass_ms(10);
}

static const Job *find_unfinished(const struct core *core)
{
    const Job *found = NULL;
    JOBS_FOR_EACH (job, &core->jobs)
        if (!job_state_is_final(job->record.state) && (!found || !job->record.dependencies))
            found = job_record(job, &world.arena);
    return found;
}

/* NULL once all is done. */
static const char *find_leftover(void)
{
    if (!heads_leader() || !head_is_at_rest(heads_leader()))
        return "the controller is not at rest";
    const Job *job = find_unfinished(head_peek(heads_leader()));
    if (job)
        return TEXT("this has not ended: %s", spelt(job));
    if (commands_find_unanswered())
        return TEXT("this has no answer: %s", spelt(commands_find_unanswered()->call));
    for (size_t n = 0; n < heads_leader()->site->node_count; n++)
        if (machine_at((int)n)->spool->len > 0)
            return TEXT("n%zu still has an attempt", n);
    return NULL;
}

static void finish_in_calm(void)
{
    faults_stop();
    int64_t until_ms = world.now_ms + SECONDS(LONGEST_CALM_S);
    const char *leftover = "";
    for (int round = 0; leftover; round++) {
        pass_ms(SECONDS(MENDING_PERIOD_S));
        /* By the third round the last command of the faulty time has given up. */
        leftover = round < 2 ? "" : find_leftover();
        if (leftover && world.now_ms > until_ms)
            broken(FINISHES, "%s", leftover);
        if (leftover && heads_leader())
            mend_everything(round % 20 == 2);
    }
    promises_audit_finally(heads_leader());
}

void run_seed(uint32_t seed, bool is_traced, const char *folder, const struct grant_key *key)
{
    world_begin(seed, is_traced);
    trace(NULL, "seed %u", seed);
    seen.leader = NULL;
    stores_begin(folder, one_in(3));
    sites_begin();
    faults_begin();
    promises_begin();
    commands_begin();
    heads_begin(key);
    machines_begin();

    live_through_faults();
    finish_in_calm();

    machines_end();
    heads_end();
    promises_end();
    world_end();
}
