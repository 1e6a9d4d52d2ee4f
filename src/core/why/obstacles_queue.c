/* obstacles_queue.c - the scheduler's causes, with the names and jobs that they stand for. */
#include "base/hostlist.h"
#include "core/accounts/accounting.h"
#include "core/accounts/condos.h"
#include "core/jobs/dispatch.h"
#include "core/jobs/jobs.h"
#include "core/jobs/review.h"
#include "core/jobs/terms.h"
#include "core/nodes/berths.h"
#include "core/nodes/fitness.h"
#include "core/reservations/reservations.h"
#include "core/why/obstacles.h"
#include "sched/queue/causes.h"

enum {
    MOST_OUTAGES_TOLD = 8
};

static int64_t known_ms(int64_t instant_ms)
{
    return instant_ms < FOREVER_MS ? instant_ms : 0;
}

static char *or_empty(const char *text)
{
    return (char *)(text ? text : "");
}

static void tell_counter(UNUSED const struct finding *finding, const struct cause *cause,
                         Obstacle *obstacle)
{
    static const Obstacle__Measure measures[MEASURE_COUNT] = {
        [MEASURE_JOBS] = OBSTACLE__MEASURE__JOBS,
        [MEASURE_CPUS] = OBSTACLE__MEASURE__CPUS,
        [MEASURE_NODES] = OBSTACLE__MEASURE__NODES,
        [MEASURE_MEMORY_MIB] = OBSTACLE__MEASURE__MEMORY_MIB,
        [MEASURE_GPUS] = OBSTACLE__MEASURE__GPUS,
    };
    const struct counter *counter = cause->counter;
    if (counter->basis == COUNTER_BUDGET)
        obstacle->kind = OBSTACLE__KIND__BUDGET;
    if (counter->basis == COUNTER_BUDGET && !obstacle->until_ms)
        obstacle->until_ms = counter->renews_ms;
    obstacle->measure = measures[counter->measure];
    obstacle->each_job = counter->each_job;
    obstacle->times_seconds = counter->basis != COUNTER_HELD;
    obstacle->user = or_empty(counter->name.user);
    obstacle->account = or_empty(counter->name.account);
    obstacle->qos = or_empty(counter->name.qos);
    obstacle->partition = or_empty(counter->name.partition);
}

static void tell_licence(const struct finding *finding, const struct cause *cause,
                         Obstacle *obstacle)
{
    obstacle->name = (char *)finding->core->site->licences[cause->licence].name;
}

static void tell_shortage(UNUSED const struct finding *finding, const struct cause *cause,
                          Obstacle *obstacle)
{
    static const Obstacle__Measure measures[] = {
        [SHORT_OF_CPUS] = OBSTACLE__MEASURE__CPUS,
        [SHORT_OF_MEMORY_MIB] = OBSTACLE__MEASURE__MEMORY_MIB,
        [SHORT_OF_GPUS] = OBSTACLE__MEASURE__GPUS,
        [SHORT_OF_TMP_MIB] = OBSTACLE__MEASURE__TMP_MIB,
        [SHORT_OF_NODES] = OBSTACLE__MEASURE__NODES,
    };
    obstacle->measure = measures[cause->resource];
}

static void tell_window(const struct finding *finding, const struct cause *cause,
                        Obstacle *obstacle)
{
    if (g_str_equal(cause->window.name, finding->job->record.request->resources->reservation))
        obstacle->kind = OBSTACLE__KIND__OWN_RESERVATION;
    if (cause->window.reason == REASON__NODES_RETIRING)
        obstacle->kind = OBSTACLE__KIND__RETIREMENT;
    obstacle->name = (char *)cause->window.name;
    obstacle->from_ms = cause->window.from_ms;
    obstacle->until_ms = known_ms(cause->window.until_ms);
    obstacle->maintenance = cause->window.reason == REASON__NODES_IN_MAINTENANCE;
    const struct window *window = reservations_find(finding->core, cause->window.name);
    obstacle->detail = window ? window->record->purpose : "";
}

static void tell_precedence(const struct finding *finding, const struct cause *cause,
                            Obstacle *obstacle)
{
    static const Obstacle__Precedence precedences[] = {
        [LEAD_BY_AGE] = OBSTACLE__PRECEDENCE__SUBMITTED_EARLIER,
        [LEAD_BY_TIER] = OBSTACLE__PRECEDENCE__HIGHER_TIER,
        [LEAD_BY_PRIORITY] = OBSTACLE__PRECEDENCE__HIGHER_PRIORITY,
        [LEAD_BY_WAIT] = OBSTACLE__PRECEDENCE__OVERDUE,
        [LEAD_BY_SHARE] = OBSTACLE__PRECEDENCE__FAIR_SHARE,
        [LEAD_BY_SIZE] = OBSTACLE__PRECEDENCE__PREDICTED_SMALLER,
    };
    obstacle->precedence = precedences[cause->lead];
    obstacle->from_ms = job_find(finding->core, cause->job)->entry.since_ms;
}

static void tell_share(const struct finding *finding, UNUSED const struct cause *cause,
                       Obstacle *obstacle)
{
    const struct association *association = finding->job->entry.terms->claimant->owner;
    obstacle->account = or_empty(association->excess.account);
    obstacle->user = association->excess.account ? "" : association->stored.user;
    obstacle->usage = association->excess.usage;
    obstacle->share = association->excess.share;
}

static const struct telling {
    Obstacle__Kind kind;
    void (*add_details)(const struct finding *finding, const struct cause *cause,
                        Obstacle *obstacle);
    bool only_in_line; /* it means nothing for a job that is not yet in the queue */
} tellings[] = {
    [CAUSE_NODES_UNAVAILABLE] = {OBSTACLE__KIND__NODES_UNAVAILABLE},
    [CAUSE_COUNTER] = {OBSTACLE__KIND__LIMIT, tell_counter},
    [CAUSE_LICENCE] = {OBSTACLE__KIND__LICENCE, tell_licence},
    [CAUSE_SHORTAGE] = {OBSTACLE__KIND__SHORTAGE, tell_shortage},
    [CAUSE_WINDOW] = {OBSTACLE__KIND__RESERVATION, tell_window},
    [CAUSE_ISLAND] = {OBSTACLE__KIND__ISLAND, NULL, true},
    [CAUSE_RESERVED] = {OBSTACLE__KIND__BACKFILL, NULL, true},
    [CAUSE_RESUMING] = {OBSTACLE__KIND__RESUMING, NULL, true},
    [CAUSE_EVICTING] = {OBSTACLE__KIND__EVICTING, NULL, true},
    [CAUSE_CLAIMED] = {OBSTACLE__KIND__CLAIMED, NULL, true},
    [CAUSE_WARY] = {OBSTACLE__KIND__WARY, NULL, true},
    [CAUSE_AHEAD] = {OBSTACLE__KIND__AHEAD, tell_precedence, true},
    [CAUSE_OWN_JOBS] = {OBSTACLE__KIND__OWN_JOBS, NULL, true},
    [CAUSE_OVER_SHARE] = {OBSTACLE__KIND__OVER_SHARE, tell_share, true},
};

/* The nodes of pools come first in a site. */
static bool reaches_pool(const struct finding *finding)
{
    const struct bitmap *reach = shape_demand(finding->job->entry.shape)->reach;
    return !bitmap_is_empty(reach) && finding->core->site->nodes[bitmap_next(reach, 0)].pool;
}

static void tell(const struct finding *finding, const struct cause *cause)
{
    const struct telling *telling = &tellings[cause->kind];
    Obstacle *obstacle = finding_add(finding, telling->kind);
    obstacle->of_pool = reaches_pool(finding);
    obstacle->needed = cause->needed;
    obstacle->used = cause->used;
    obstacle->free = cause->free;
    obstacle->total = cause->total;
    obstacle->until_ms = known_ms(cause->until_ms);
    obstacle->job = finding_describe(finding, job_find(finding->core, cause->job));
    if (telling->add_details)
        telling->add_details(finding, cause, obstacle);
}

/* "drained (new fans)". */
static char *describe_outage(const struct finding *finding, const struct node *node)
{
    char *awaited = berths_explain(finding->core, node, finding->arena);
    if (awaited && !node->status->drained && !node->status->down)
        return awaited;
    NodeStatus status = *node->status;
    fitness_describe(finding->core, node, &status, finding->arena);
    const char *state = node->agent ? "out of service" : "not responding";
    if (status.down || status.drained)
        state = status.down ? "down" : "drained";
    return *status.reason ? arena_printf(finding->arena, "%s (%s)", state, status.reason)
                          : (char *)state;
}

struct outage {
    char *detail;
    char **nodes;
    size_t count;
};

/* One obstacle for all the nodes that are out for one reason. */
static void tell_outages(const struct finding *finding)
{
    const struct core *core = finding->core;
    AUTO_FREE struct bitmap *out = bitmap_copy(shape_demand(finding->job->entry.shape)->reach);
    bitmap_remove(out, queue_usable_nodes(core->queue));
    struct outage outages[MOST_OUTAGES_TOLD] = {0};
    uint64_t untold = 0;
    BITMAP_FOR_EACH (node, out) {
        char *detail = describe_outage(finding, &core->nodes[node]);
        size_t at = 0;
        while (at < MOST_OUTAGES_TOLD && outages[at].detail &&
               !g_str_equal(outages[at].detail, detail))
            at++;
        if (at == MOST_OUTAGES_TOLD) {
            untold++;
            continue;
        }
        outages[at].detail = detail;
        ARENA_PUSH(finding->arena, outages[at].nodes, outages[at].count,
                   (char *)core->site->nodes[node].name);
    }
    for (size_t i = 0; i < MOST_OUTAGES_TOLD && outages[i].detail; i++) {
        Obstacle *obstacle = finding_add(finding, OBSTACLE__KIND__NODES_OUT);
        obstacle->name = hostlist_text(finding->arena, outages[i].nodes, outages[i].count);
        obstacle->of_pool = site_find_host(core->site, outages[i].nodes[0])->pool != NULL;
        obstacle->detail = outages[i].detail;
        obstacle->total = (int64_t)outages[i].count;
        obstacle->more = i + 1 == MOST_OUTAGES_TOLD ? untold : 0;
    }
}

/* Listings show such nodes as idle and in its partition. */
static void tell_closed_condos(const struct finding *finding)
{
    const struct core *core = finding->core;
    const struct site *site = core->site;
    const struct demand *demand = shape_demand(finding->job->entry.shape);
    const Job *record = &finding->job->record;
    for (size_t i = 0; site->condo_count > 0 && i < demand->choice_count; i++) {
        const struct site_partition *partition = demand->choices[i].partition;
        char **names = NULL;
        size_t count = 0;
        const char *example = NULL;
        BITMAP_FOR_EACH (node, partition->nodes) {
            const struct site_condo *condo = site->nodes[node].condo;
            if (!condo || partition->is_guest || bitmap_has(demand->reach, node) ||
                condo_has(core, condo, record->owner, record->request))
                continue;
            ARENA_PUSH(finding->arena, names, count, (char *)site->nodes[node].name);
            example = condo->name;
        }
        if (count == 0)
            continue;
        Obstacle *obstacle = finding_add(finding, OBSTACLE__KIND__OTHERS_CONDOS);
        obstacle->partition = (char *)partition->name;
        obstacle->name = (char *)example;
        obstacle->nodes = hostlist_text(finding->arena, names, count);
        obstacle->total = (int64_t)count;
    }
}

/* Of a job that is out of the queue: what it would meet there now. */
static struct causes foresee_causes(const struct finding *finding)
{
    struct core *core = finding->core;
    struct job *job = finding->job;
    struct queue_entry guest = {
        .shape = job->entry.shape,
        .terms = terms_of_job(core, &job->record),
        .id = job->record.id,
        .serial = job_serial(job),
        .task = job->member ? job->member->tasks.runs->first : 0,
        .priority = review_priority(job->record.request),
        .since_ms = core->now_ms,
    };
    queue_add(core->queue, &guest);
    struct causes causes = causes_find(core->queue, &guest);
    queue_remove(core->queue, &guest);
    return causes;
}

void finding_ask_scheduler(const struct finding *finding)
{
    struct core *core = finding->core;
    bool in_line = queue_has(&finding->job->entry);
    dispatch_refresh_order(core);
    struct causes causes =
        in_line ? causes_find(core->queue, &finding->job->entry) : foresee_causes(finding);
    bool lacks_room = false;
    for (const struct cause *cause = causes.items; cause < causes.items + causes.count; cause++) {
        if (in_line || !tellings[cause->kind].only_in_line)
            tell(finding, cause);
        lacks_room |= cause->kind == CAUSE_NODES_UNAVAILABLE || cause->kind == CAUSE_SHORTAGE;
    }
    if (lacks_room) {
        finding_tell_storage(finding);
        tell_outages(finding);
        tell_closed_condos(finding);
    }
    if (in_line) {
        finding->explanation->reserved_ms = known_ms(causes.reserved_ms);
        finding->explanation->overdue_ms = causes.overdue_ms;
    }
    free(causes.items);
}
