#include "recount.h"

#include <inttypes.h>
#include <string.h>

#include "core/jobs/jobs.h"
#include "core/steps/steps.h"
#include "model/job.h"
#include "model/staging.h"
#include "people.h"
#include "sites.h"
#include "world.h"

#define NOT_OVER "nothing is over-allocated"

static void expect(const char *what, const char *whose, int64_t counter, int64_t sum)
{
    if (counter != sum)
        broken("every counter equals a recount", "%s of %s: %" PRId64 ", against %" PRId64, what,
               whose, counter, sum);
}

static bool holds(const Job *record)
{
    return job_state_is_active(record->state) && !record->request->errand &&
           !job_is_staging_out(record);
}

static void add_share(struct amount *used, const Job *record, const Share *share)
{
    used->cpus += record->suspend_ms ? 0 : share->cpus;
    used->memory_mib += (int64_t)share->memory_mib;
    used->tmp_mib += (int64_t)share->tmp_mib;
    for (size_t g = 0; g < share->n_gpus; g++) {
        if (used->gpus >> share->gpus[g] & 1)
            broken("each GPU has one owner", "GPU %u of %s is job %" PRIu64 "'s, and another's",
                   share->gpus[g], share->node, record->id);
        used->gpus |= UINT64_C(1) << share->gpus[g];
    }
}

static int64_t count_guest_cpus(const struct core *core, size_t node)
{
    int64_t cpus = 0;
    for (guint i = 0; i < core->nodes[node].jobs->len; i++) {
        const struct job *job = core->nodes[node].jobs->pdata[i];
        const struct seat *seat = job_holding(job) ? holding_seat_on(job_holding(job), node) : NULL;
        cpus += seat && seat->as_guest ? seat->amount.cpus : 0;
    }
    return cpus;
}

static void recount_nodes(const struct core *core)
{
    struct amount used[SITE_NODES] = {0};
    int64_t shares[SITE_NODES] = {0};
    int64_t licences = 0;
    JOBS_FOR_EACH (job, &core->jobs) {
        const Job *record = &job->record;
        for (size_t i = 0; job_state_is_active(record->state) && i < record->placement->n_shares;
             i++) {
            const Share *share = record->placement->shares[i];
            shares[share->node[1] - '0'] += !share->ended;
            if (!share->ended && holds(record))
                add_share(&used[share->node[1] - '0'], record, share);
        }
        if (holds(record) && record->request->resources->n_licences > 0)
            licences += record->request->resources->licences[0]->count;
    }
    for (size_t n = 0; n < core->site->node_count; n++) {
        const struct site_node *node = &core->site->nodes[n];
        struct amount free = core->pool->free[n];
        if (used[n].cpus > sites_most_cpus() ||
            used[n].tmp_mib > (int64_t)node->hardware->tmp_mib ||
            used[n].memory_mib > (int64_t)sites_most_memory_mib())
            broken(NOT_OVER, "jobs hold %" PRId64 " CPUs and %" PRId64 " MiB of %s", used[n].cpus,
                   used[n].memory_mib, node->name);
        expect("jobs", node->name, core->nodes[n].jobs->len, shares[n]);
        expect("CPUs", node->name, node->cpus - free.cpus, used[n].cpus);
        expect("guests' CPUs", node->name, core->nodes[n].guest_cpus, count_guest_cpus(core, n));
        expect("memory", node->name, (int64_t)node->memory_mib - free.memory_mib,
               used[n].memory_mib);
        expect("space", node->name, (int64_t)node->hardware->tmp_mib - free.tmp_mib,
               used[n].tmp_mib);
        expect("GPUs", node->name,
               (int64_t)((UINT64_C(1) << node->hardware->n_gpus) - 1 - free.gpus),
               (int64_t)used[n].gpus);
    }
    if (licences > sites_most_licences())
        broken(NOT_OVER, "jobs hold %" PRId64 " licences", licences);
    expect("licences", "the site", core->site->licences[0].count - core->pool->licences[0],
           licences);
}

static void recount_array(const struct array *array)
{
    int64_t unfinished = 0;
    int64_t active = 0;
    int64_t queued = 0;
    for (const GList *link = array->members.head; link; link = link->next) {
        const struct job *job = link->data;
        unfinished += !job_state_is_final(job->record.state);
        active += job_state_is_active(job->record.state);
        queued += queue_has(&job->entry);
    }
    expect("unfinished records", "an array", (int64_t)array->unfinished, unfinished);
    expect("active records", "an array", (int64_t)array->active, active);
    expect("queued records", "an array", (int64_t)array->queued, queued);
}

/* Steps that do not overlap must fit within their job together. */
static int64_t recount_steps(const struct job *job)
{
    uint64_t taken[SITE_NODES] = {0};
    int64_t count = 0;
    for (const struct step *step = step_next(job, 0); step;
         step = step_next(job, step->record->id + 1), count++) {
        for (size_t s = 0; !step->record->request->overlap && s < step->record->n_shares; s++) {
            const StepShare *share = step->record->shares[s];
            for (size_t c = 0; !share->ended && c < share->n_cpus; c++) {
                if (taken[share->position] >> share->cpus[c] & 1 ||
                    share->cpus[c] >= job->record.placement->shares[share->position]->cpus)
                    broken(NOT_OVER, "a CPU of {%s} is not its own", spelt(step->record));
                taken[share->position] |= UINT64_C(1) << share->cpus[c];
            }
        }
    }
    return count;
}

void recount(struct core *core)
{
    TALLY(RECOUNTS);
    recount_nodes(core);
    int64_t active = 0;
    int64_t resuming = 0;
    int64_t steps = 0;
    int64_t timers = 0;
    int64_t running = 0;
    int64_t waiting = 0;
    JOBS_FOR_EACH (job, &core->jobs) {
        active += job_state_is_active(job->record.state);
        resuming += job->record.resuming;
        running += job->record.state == JOB_STATE__RUNNING;
        if (job->record.state == JOB_STATE__PENDING)
            waiting += job->member ? (int64_t)indexset_count(&job->member->tasks) : 1;
        timers += job->wake_ms != 0;
        steps += recount_steps(job);
        if (job->member && job->member->array->members.head->data == job)
            recount_array(job->member->array);
    }
    expect("active jobs", "the core", (int64_t)core->active.count, active);
    expect("running jobs", "the core", (int64_t)core->running_jobs, running);
    expect("waiting tasks", "the core", (int64_t)core->waiting_tasks, waiting);
    expect("resuming jobs", "the core", core->resuming->len, resuming);
    expect("open steps", "the core", (int64_t)core->open_steps, steps);
    expect("timers", "the core", g_tree_nnodes(core->timers) + g_tree_nnodes(core->ended), timers);
}

static int64_t use_of(const struct job *job, LimitKind kind)
{
    const Job *record = &job->record;
    if (kind == LIMIT_KIND__LIMIT_QUEUED_JOBS && !job_state_is_final(record->state))
        return job->member ? (int64_t)indexset_count(&job->member->tasks) : 1;
    if (!holds(record))
        return 0;
    struct job_size size = job_size(record);
    const uint64_t uses[] = {1, 0, size.cpus, size.nodes, size.memory_mib, size.gpus};
    return (int64_t)uses[kind];
}

/* `user` is empty for the total. */
static void recount_limit(const struct core *core, const char *account, const Limit *limit,
                          const char *user)
{
    int64_t sum = 0;
    JOBS_FOR_EACH (job, &core->jobs)
        if (strcmp(job->record.request->account, account) == 0 && !job->record.request->errand &&
            (!*user || strcmp(job->record.owner->user_name, user) == 0))
            sum += use_of(job, limit->kind);
    int64_t listed = 0;
    for (size_t i = 0; i < limit->n_uses; i++)
        listed += strcmp(limit->uses[i]->who, user) == 0 ? limit->uses[i]->used : 0;
    if (listed != sum)
        expect(spelt(limit), account, listed, sum);
}

void recount_limits(const struct core *core, const AccountList *accounts)
{
    for (size_t a = 0; a < accounts->n_accounts; a++) {
        const Account *account = accounts->accounts[a];
        for (size_t l = 0; l < account->n_limits; l++) {
            const Limit *limit = account->limits[l];
            if (limit->kind > LIMIT_KIND__LIMIT_GPUS)
                continue;
            if (limit->scope == LIMIT_SCOPE__IN_TOTAL)
                recount_limit(core, account->name, limit, "");
            for (enum who who = ADMIN; limit->scope == LIMIT_SCOPE__FOR_EACH_USER && who <= DAVE;
                 who++)
                recount_limit(core, account->name, limit, name_of(who));
        }
    }
}
