#include "sched/claims/steering.h"

#include <math.h>

#include "base/alloc.h"
#include "sched/queue/charges.h"

#define HALF_LIFE_MS (3 * 24 * 3600e3)

/* Owners who have never been seen are taken to want this part of their CPUs in a half-life. */
#define UNSEEN_USE 0.25

struct risk {
    double of_eviction;
    const struct site_condo *condo;
};

static struct traffic *traffic_at(const struct queue *queue, size_t node)
{
    const struct site_condo *condo = queue->site->nodes[node].condo;
    return condo ? &queue->traffic[condo - queue->site->condos] : NULL;
}

static double started_cpus(const struct traffic *traffic, int64_t now_ms)
{
    return traffic->started_cpus * exp2((double)LESSER(traffic->at_ms - now_ms, 0) / HALF_LIFE_MS);
}

static bool is_guest_on(const struct site *site, const struct demand *demand, size_t node)
{
    return site->nodes[node].condo && !(demand->home && bitmap_has(demand->home, node));
}

void steering_note_start(struct queue *queue, const struct lane *lane, struct seating *seating)
{
    for (size_t i = 0; queue->traffic && i < seating->count; i++) {
        struct seat *seat = &seating->seats[i];
        struct traffic *traffic = traffic_at(queue, seat->node);
        seat->as_guest = is_guest_on(queue->site, shape_demand(lane->shape), seat->node);
        if (!traffic || seat->as_guest)
            continue;
        traffic->started_cpus = started_cpus(traffic, queue->now_ms) + (double)seat->amount.cpus;
        traffic->at_ms = queue->now_ms;
    }
}

void steering_note_seat(struct queue *queue, const struct seat *seat, bool holds)
{
    struct traffic *traffic = queue->traffic ? traffic_at(queue, seat->node) : NULL;
    if (traffic && seat->as_guest)
        eviction_risk_follow_time(queue, (size_t)(traffic - queue->traffic));
    if (traffic)
        *(seat->as_guest ? &traffic->guests_cpus : &traffic->owners_cpus) +=
            holds ? seat->amount.cpus : -seat->amount.cpus;
}

/* How fast the owners take CPUs, against the idle ones that they would take first. */
static double risk_of(const struct queue *queue, size_t condo, int64_t wanted_cpus)
{
    const struct traffic *traffic = &queue->traffic[condo];
    int64_t cpus = queue->site->condos[condo].cpus;
    int64_t idle = cpus - traffic->owners_cpus - traffic->guests_cpus - wanted_cpus;
    double pressure = started_cpus(traffic, queue->now_ms) + (double)traffic->owners_cpus +
                      UNSEEN_USE * (double)cpus;
    return pressure / ((double)GREATER(idle, 0) + UNSEEN_USE * (double)cpus);
}

static int compare_risks(const void *left, const void *right)
{
    const struct risk *a = left;
    const struct risk *b = right;
    return a->of_eviction != b->of_eviction ? COMPARE(a->of_eviction, b->of_eviction)
                                            : COMPARE(a->condo, b->condo);
}

static int highest_grade(const struct site *site, const struct seating *seating)
{
    int grade = 0;
    for (size_t i = 0; i < seating->count; i++)
        grade = GREATER(grade, site->nodes[seating->seats[i].node].grade);
    return grade;
}

/* A job is never steered to another partition, to fewer CPUs, or to nodes that others need more. */
static bool move_to(struct queue *queue, const struct lane *lane, const struct pool *pool,
                    const struct bitmap *nodes, struct seating *seating)
{
    struct seating *trial = &queue->trial;
    if (!charges_place(queue, lane, pool, nodes, trial) || trial->partition != seating->partition ||
        trial->count != seating->count ||
        extent_of_seating(trial).of[MEASURE_CPUS] < extent_of_seating(seating).of[MEASURE_CPUS] ||
        highest_grade(queue->site, trial) > highest_grade(queue->site, seating))
        return false;
    struct seating was = *seating;
    *seating = *trial;
    *trial = was;
    return true;
}

static bool has_guest_seat(const struct site *site, const struct demand *demand,
                           const struct seating *seating)
{
    for (size_t i = 0; i < seating->count; i++)
        if (is_guest_on(site, demand, seating->seats[i].node))
            return true;
    return false;
}

/* Safest first. */
static size_t list_risks(const struct queue *queue, const struct bitmap *nodes, int64_t cpus,
                         struct risk *risks)
{
    const struct site *site = queue->site;
    size_t count = 0;
    for (size_t i = 0; i < site->condo_count; i++)
        if (bitmap_overlaps(site->condos[i].nodes, nodes))
            risks[count++] = (struct risk){risk_of(queue, i, cpus), &site->condos[i]};
    qsort(risks, count, sizeof *risks, compare_risks);
    return count;
}

void steering_improve(struct queue *queue, const struct lane *lane, const struct pool *pool,
                      const struct bitmap *allowed, struct seating *seating)
{
    const struct site *site = queue->site;
    const struct demand *demand = shape_demand(lane->shape);
    if (!queue->traffic || demand->preference || site->evicts_in_node_order ||
        !has_guest_seat(site, demand, seating))
        return;
    AUTO_FREE struct bitmap *open = bitmap_copy(allowed);
    bitmap_keep(open, demand->reach);
    AUTO_FREE struct bitmap *foreign = bitmap_copy(site->condo_nodes);
    if (demand->home)
        bitmap_remove(foreign, demand->home);
    AUTO_FREE struct bitmap *nodes = bitmap_copy(open);
    bitmap_remove(nodes, foreign);
    if (move_to(queue, lane, pool, nodes, seating))
        return;

    /* If it must be a guest, it keeps off its owner's nodes, where it would not be safe either. */
    if (demand->home)
        bitmap_remove(open, demand->home);
    AUTO_FREE struct risk *risks = xcalloc(site->condo_count, sizeof *risks);
    size_t count = list_risks(queue, open, extent_of_seating(seating).of[MEASURE_CPUS], risks);
    for (size_t i = 0, next_try = 1; i < count; i++) {
        bitmap_add(nodes, risks[i].condo->nodes);
        if (i + 1 < LESSER(next_try, count))
            continue;
        next_try += 1 + next_try / 4;
        bitmap_keep(nodes, open);
        if (move_to(queue, lane, pool, nodes, seating))
            return;
    }
}
