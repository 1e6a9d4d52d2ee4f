#include "core/jobs/holdings.h"

#include "core/accounts/condos.h"
#include "core/jobs/eviction.h"
#include "core/jobs/jobs.h"
#include "core/jobs/terms.h"
#include "core/listing/change_feed.h"
#include "core/nodes/nodes.h"
#include "core/reservations/reserved_jobs.h"
#include "model/chunks.h"
#include "model/job.h"
#include "model/staging.h"

static int64_t guest_cpus_of(const struct seat *seat)
{
    return seat->as_guest ? seat->amount.cpus : 0;
}

static void leave_seat(struct core *core, struct job *job, const struct seat *seat)
{
    core->nodes[seat->node].guest_cpus -= guest_cpus_of(seat);
    node_remove_job(core, &core->nodes[seat->node], job);
}

static void add_seats(struct core *core, struct job *job, struct seating *seating)
{
    const Placement *placement = job->record.placement;
    size_t partition = site_find_partition(core->site, placement->partition);
    if (partition != SITE_NOT_FOUND)
        seating->partition = &core->site->partitions[partition];
    seating->seats = xcalloc(placement->n_shares, sizeof *seating->seats);
    for (size_t i = 0; i < placement->n_shares; i++) {
        const Share *share = placement->shares[i];
        size_t node = site_find_node(core->site, share->node);
        if (node == SITE_NOT_FOUND || share->ended)
            continue;
        const struct site_condo *condo = core->site->nodes[node].condo;
        bool as_guest = condo && !condo_has(core, condo, job->record.owner, job->record.request);
        struct seat *seat = &seating->seats[seating->count++];
        *seat = (struct seat){node, share->tasks, job_held(job, share), as_guest};
        core->nodes[node].guest_cpus += guest_cpus_of(seat);
        g_ptr_array_add(core->nodes[node].jobs, job);
        change_feed_note(core, CHANGE_FEED_NODE, node);
    }
}

static size_t list_licences(const struct site *site, const Resources *resources, uint64_t tasks,
                            struct demand_licence *licences)
{
    size_t count = 0;
    for (size_t i = 0; i < resources->n_licences; i++) {
        size_t position = site_find_licence(site, resources->licences[i]->name);
        if (position != SITE_NOT_FOUND)
            licences[count++] = (struct demand_licence){
                position, (int64_t)licence_total(resources->licences[i], tasks)};
    }
    return count;
}

/* Nobody knows when a suspended job will go on, and one that is stopping may end at any moment. */
static int64_t end_of(const struct core *core, const Job *record)
{
    if (record->state == JOB_STATE__COMPLETING)
        return core->now_ms;
    int64_t ousting_ms = record->request->time_limit_s == TIME_UNLIMITED
                             ? reserved_job_ousting_ms(core, record)
                             : FOREVER_MS;
    if (ousting_ms < FOREVER_MS)
        return ousting_ms;
    if (record->suspend_ms || record->request->time_limit_s == TIME_UNLIMITED)
        return holding_end_ms(record->start_ms, TIME_UNLIMITED);
    return job_expected_end_ms(record, core->now_ms);
}

/* A suspended job's time does not run down, or it would take that room back when it resumed. */
static struct counted_time counted_time_of(const Job *record)
{
    struct counted_time time = counted_time_from(record->start_ms + record->suspended_for_ms,
                                                 record->request->time_limit_s);
    if (!record->suspend_ms)
        return time;
    return (struct counted_time){time.limit_s, GREATER(time.end_s - record->suspend_ms / 1000, 0),
                                 true};
}

void holdings_take(struct core *core, struct job *job)
{
    const Job *record = &job->record;
    if (record->request->errand || job_is_staging_out(record))
        return;
    const Resources *resources = record->request->resources;
    struct job_size size = job_size(record);
    AUTO_FREE struct demand_licence *licences =
        resources->n_licences ? xcalloc(resources->n_licences, sizeof *licences) : NULL;
    struct holding holding = {
        .id = record->id,
        .terms = &job->contract->terms,
        .window = *resources->reservation ? resources->reservation : NULL,
        .licences = licences,
        .licence_count = licences ? list_licences(core->site, resources, size.tasks, licences) : 0,
        .end_ms = end_of(core, record),
        .extent = {{
            [MEASURE_JOBS] = 1,
            [MEASURE_CPUS] = (int64_t)size.cpus,
            [MEASURE_NODES] = (int64_t)size.nodes,
            [MEASURE_MEMORY_MIB] = (int64_t)size.memory_mib,
            [MEASURE_GPUS] = (int64_t)size.gpus,
        }},
        .time = counted_time_of(record),
        .tenure = eviction_tenure(core, job),
    };
    add_seats(core, job, &holding.seating);
    job->run->holding = queue_hold(core->queue, &holding);
    seating_free(&holding.seating);
}

void holdings_give_back(struct core *core, struct job *job)
{
    if (!job_holding(job))
        return;
    const struct seating *seating = &job->run->holding->seating;
    for (size_t i = 0; i < seating->count; i++)
        leave_seat(core, job, &seating->seats[i]);
    queue_let_go(core->queue, g_steal_pointer(&job->run->holding));
}

bool holdings_give_back_share(struct core *core, struct job *job, uint32_t position)
{
    struct node *node = job_node(core, job, position);
    if (job->record.state != JOB_STATE__COMPLETING || !node ||
        job->run->holding->seating.count < 2 || job->run->holding->end_ms > core->now_ms)
        return false;
    leave_seat(core, job, holding_seat_on(job->run->holding, (size_t)(node - core->nodes)));
    queue_let_go_of_node(core->queue, job->run->holding, (size_t)(node - core->nodes));
    return true;
}

void holdings_learn(struct core *core, const Job *record)
{
    if (!job_state_is_final(record->state) || !record->start_ms || record->request->errand ||
        record->state == JOB_STATE__NODE_FAIL || record->state == JOB_STATE__PREEMPTED)
        return;
    queue_learn(core->queue, terms_of_job(core, record)->claimant, record->request->time_limit_s,
                job_run_ms(record, core->now_ms) / 1000);
}
