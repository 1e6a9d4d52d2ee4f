#include "twin.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/accounts/account_list.h"
#include "core/accounts/condos.h"
#include "core/answers.h"
#include "core/fleet/advisories.h"
#include "core/jobs/jobs.h"
#include "core/reservations/reservations.h"
#include "core/steps/steps.h"
#include "model/wire.h"
#include "promises.h"
#include "recount.h"

#define SAME "the store equals live state"

static void expect_same(const char *what, const void *live, const void *loaded)
{
    if (wire_compare(live, loaded) == 0)
        return;
    const char *texts[] = {spelt(live), spelt(loaded)};
    size_t same = 0;
    while (texts[0][same] && texts[0][same] == texts[1][same])
        same++;
    same -= LESSER(same, 60);
    broken(SAME, "%s (%.20s) has\n  ...%.200s\nbut, loaded,\n  ...%.200s", what, texts[0],
           texts[0] + same, texts[1] + same);
}

/* Which of an array's records are let past its throttle depends on the order that they came in. */
static Job settled(struct job *job, struct arena *arena)
{
    Job record = *job_record(job, arena);
    if (record.reason == REASON__ARRAY_THROTTLE)
        record.reason = REASON__NO_REASON;
    if (record.reason == REASON__RESERVATION_UNFIT) /* it tells the time that is left */
        record.explanation = "";
    return record;
}

static void compare_job(struct job *live, struct job *loaded)
{
    AUTO_ARENA struct arena arena = {0};
    if (!loaded)
        broken(SAME, "the store lacks {%s}", spelt(job_record(live, &arena)));
    Job records[] = {settled(live, &arena), settled(loaded, &arena)};
    expect_same("a job", &records[0], &records[1]);
    for (const struct step *step = step_next(live, 0); step;
         step = step_next(live, step->record->id + 1)) {
        const struct step *copy = step_find(loaded, step->record->id);
        expect_same("a step", step->record, copy ? copy->record : NULL);
    }
}

static void compare_accounts(struct core *live, struct core *loaded, struct arena *arena)
{
    ListAccounts everything = LIST_ACCOUNTS__INIT;
    everything.with_shares = everything.with_use = true;
    AccountList *a = account_list(live, &everything, arena);
    AccountList *b = account_list(loaded, &everything, arena);
    recount_limits(live, a);
    /* Time that seems to lie ahead is charged from when it is booked, which is at each load. */
    double tolerance = world.has_stepped_back ? INFINITY : 1e-3;
    for (size_t i = 0; world.has_stepped_back && i < LESSER(a->n_accounts, b->n_accounts); i++)
        a->accounts[i]->budget = b->accounts[i]->budget = NULL;
    /* Accounts' rows only: a user who has used nothing loses theirs at a load. */
    for (size_t i = 0, j = 0; i < a->n_shares; i++) {
        const FairShare *x = a->shares[i];
        if (*x->user)
            continue;
        while (j + 1 < b->n_shares && *b->shares[j]->user)
            j++;
        const FairShare *y = b->shares[LESSER(j, b->n_shares - 1)];
        j++;
        if (fabs(x->raw_usage - y->raw_usage) > tolerance || x->running_jobs != y->running_jobs ||
            x->queued_jobs != y->queued_jobs)
            expect_same("a share", x, y);
    }
    a->n_shares = b->n_shares = 0;
    expect_same("the list of accounts", a, b);
}

static void compare_the_rest(struct core *live, struct core *loaded, struct arena *arena)
{
    for (size_t n = 0; n < live->site->node_count; n++)
        expect_same("a node", live->nodes[n].status, loaded->nodes[n].status);
    ClusterInfo clusters[] = {CLUSTER_INFO__INIT, CLUSTER_INFO__INIT};
    for (size_t i = 0; i < 2; i++) {
        for (size_t n = 0; n < live->site->node_count; n++)
            ARENA_PUSH(arena, clusters[i].nodes, clusters[i].n_nodes,
                       wire_new(arena, &node_info__descriptor));
        reservations_describe(i ? loaded : live, &clusters[i], arena);
    }
    expect_same("the list of reservations", &clusters[0], &clusters[1]);
    expect_same("the list of condos", condos_describe(live, arena), condos_describe(loaded, arena));
    expect_same("the list of advisories", advisories_list(live, arena),
                advisories_list(loaded, arena));
    if (live->next_job_id != loaded->next_job_id || live->open_steps != loaded->open_steps ||
        live->jobs.count != loaded->jobs.count ||
        answers_count(live->answers) != answers_count(loaded->answers))
        broken(SAME, "the next id, or the number of jobs, steps or answers, differs");
}

static void say_nothing(UNUSED void *context, UNUSED peer_id agent, UNUSED const ToAgent *message)
{
}

void twin_compare(struct head *leader)
{
    TALLY(COMPARISONS_WITH_THE_STORE);
    struct core *live = head_peek(leader);
    struct core *loaded =
        core_new(leader->site, (struct core_sink){say_nothing, .load_zone = zone_load});
    core_set_time(loaded, live->now_ms);
    struct err err;
    if (engine_load_core(leader->store, loaded, &err))
        broken("the store loads", "%s", err.message);
    promises_check(leader, loaded);
    JOBS_FOR_EACH (job, &live->jobs)
        compare_job(job, job_find(loaded, job->record.id));
    AUTO_ARENA struct arena arena = {0};
    compare_accounts(live, loaded, &arena);
    compare_the_rest(live, loaded, &arena);
    core_free(loaded);
}
