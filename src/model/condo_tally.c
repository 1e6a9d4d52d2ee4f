#include "model/condo_tally.h"

#include <string.h>

#include "model/preemption.h"
#include "model/tally.h"
#include "model/wire.h"

void condo_tally_clear(struct condo_tally *tally)
{
    free(tally->rows);
    tally->rows = NULL;
    tally->count = 0;
    arena_free(&tally->arena);
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp(((const struct condo_row *)a)->condo, ((const struct condo_row *)b)->condo);
}

static struct condo_sum *find(const struct condo_tally *tally, const char *condo)
{
    if (tally->count == 0)
        return NULL;
    const struct condo_row *row =
        bsearch(&(struct condo_row){condo}, tally->rows, tally->count, sizeof *row, compare_rows);
    return row ? row->periods : NULL;
}

const struct condo_sum *condo_tally_find(const struct condo_tally *tally, const char *condo)
{
    return find(tally, condo);
}

static struct condo_sum *sums_of(struct condo_tally *tally, const char *condo)
{
    struct condo_sum *periods = find(tally, condo);
    if (periods)
        return periods;
    periods = arena_alloc(&tally->arena, tally->period_count * sizeof *periods);
    tally->rows = xgrow(tally->rows, tally->count, sizeof *tally->rows);
    tally->rows[tally->count++] = (struct condo_row){arena_strdup(&tally->arena, condo), periods};
    qsort(tally->rows, tally->count, sizeof *tally->rows, compare_rows);
    return periods;
}

static void add_time(struct condo_time *time, size_t cpus, size_t gpus, double seconds)
{
    time->cpu_s += (double)cpus * seconds;
    time->gpu_s += (double)gpus * seconds;
}

static void add_waits(struct condo_waits *waits, struct condo_waits more)
{
    waits->starts += more.starts;
    waits->sum_s += more.sum_s;
    waits->longest_s = GREATER(waits->longest_s, more.longest_s);
}

/* For those who are in no condo, the site's own nodes are home. */
static bool is_at_home(const Share *share, const char *home)
{
    return *share->condo ? !share->as_guest : !*home;
}

static void add_share(struct condo_tally *tally, size_t period, const char *home,
                      const Share *share, double seconds)
{
    bool is_owners = is_at_home(share, home);
    struct condo_time *hosts = sums_of(tally, share->condo)[period].flows;
    add_time(&hosts[is_owners ? CONDO_USED : CONDO_LENT], share->cpus, share->n_gpus, seconds);
    if (is_owners)
        return;
    struct condo_time *own = sums_of(tally, home)[period].flows;
    add_time(&own[share->as_guest ? CONDO_BORROWED : CONDO_COMMON], share->cpus, share->n_gpus,
             seconds);
}

static void add_start(struct condo_tally *tally, size_t period, const Job *job)
{
    const Placement *placement = job->placement;
    bool is_all_at_home = true;
    for (size_t i = 0; i < placement->n_shares; i++)
        is_all_at_home &= is_at_home(placement->shares[i], placement->home_condo);
    double wait_s = (double)job_waited_ms(job) / 1000;
    struct condo_sum *sum = &sums_of(tally, placement->home_condo)[period];
    add_waits(is_all_at_home ? &sum->at_home : &sum->away, (struct condo_waits){1, wait_s, wait_s});
}

static void add_loss(struct condo_tally *tally, size_t period, const Job *job)
{
    struct job_size size = job_size(job);
    double lost_s = (double)job->preemption->lost_ms / 1000;
    struct condo_sum *host = &sums_of(tally, job->preemption->condo)[period];
    host->guests_evicted++;
    add_time(&host->flows[CONDO_GUESTS_LOST], size.cpus, size.gpus, lost_s);
    struct condo_sum *home = &sums_of(tally, job->placement->home_condo)[period];
    home->own_evicted++;
    add_time(&home->flows[CONDO_OWN_LOST], size.cpus, size.gpus, lost_s);
}

/* The record keeps only the last, so all of the attempt's time in suspension is put down to it. */
static const Preemption *last_suspension(const Job *job)
{
    const Preemption *both[] = {job->preemption, job->last_preemption};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        if (both[i] && both[i]->carried_out && !preemption_loses_work(both[i]) &&
            both[i]->due_ms >= job->start_ms)
            return both[i];
    return NULL;
}

static bool is_in(const int64_t *bounds_ms, int64_t instant_ms)
{
    return instant_ms >= bounds_ms[0] && instant_ms < bounds_ms[1];
}

static void add_to_period(struct condo_tally *tally, size_t period, const Job *job)
{
    const int64_t *bounds_ms = &tally->bounds_ms[period];
    double seconds = tally_seconds_between(job, bounds_ms[0], bounds_ms[1], tally->now_ms);
    for (size_t i = 0; seconds > 0 && i < job->placement->n_shares; i++)
        add_share(tally, period, job->placement->home_condo, job->placement->shares[i], seconds);
    if (is_in(bounds_ms, job->start_ms))
        add_start(tally, period, job);
    if (preemption_loses_work(job->preemption) && job->end_ms && is_in(bounds_ms, job->end_ms))
        add_loss(tally, period, job);
    const Preemption *suspension = last_suspension(job);
    if (!suspension || !is_in(bounds_ms, suspension->due_ms))
        return;
    int64_t present_ms = job->suspend_ms ? GREATER(tally->now_ms - job->suspend_ms, 0) : 0;
    sums_of(tally, suspension->condo)[period].guests_suspended_s +=
        (double)(job->suspended_for_ms + present_ms) / 1000;
}

/* The first that ends after the instant. */
static size_t first_period_after(const struct condo_tally *tally, int64_t instant_ms)
{
    size_t low = 0;
    for (size_t high = tally->period_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (instant_ms < tally->bounds_ms[middle + 1])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void condo_tally_add(struct condo_tally *tally, const Job *job)
{
    if (!job->placement || !job->start_ms)
        return;
    int64_t end_ms = job->end_ms ? job->end_ms : tally->now_ms;
    for (size_t i = first_period_after(tally, job->start_ms);
         i < tally->period_count && tally->bounds_ms[i] <= end_ms; i++)
        add_to_period(tally, i, job);
}

void condo_sum_add(struct condo_sum *sum, const struct condo_sum *more)
{
    for (size_t i = 0; i < CONDO_FLOWS; i++) {
        sum->flows[i].cpu_s += more->flows[i].cpu_s;
        sum->flows[i].gpu_s += more->flows[i].gpu_s;
    }
    add_waits(&sum->at_home, more->at_home);
    add_waits(&sum->away, more->away);
    sum->guests_evicted += more->guests_evicted;
    sum->own_evicted += more->own_evicted;
    sum->guests_suspended_s += more->guests_suspended_s;
}

enum {
    ROW_COUNTS = 4, /* after the period */
    ROW_AMOUNTS = 5 + 2 * CONDO_FLOWS,
};

struct members {
    uint64_t *counts[ROW_COUNTS];
    double *amounts[ROW_AMOUNTS];
};

static struct members members_of(struct condo_sum *sum)
{
    struct members members = {
        {&sum->at_home.starts, &sum->away.starts, &sum->guests_evicted, &sum->own_evicted},
        {&sum->at_home.sum_s, &sum->at_home.longest_s, &sum->away.sum_s, &sum->away.longest_s,
         &sum->guests_suspended_s}};
    double **next = &members.amounts[ROW_AMOUNTS - 2 * CONDO_FLOWS];
    for (size_t i = 0; i < CONDO_FLOWS; i++) {
        *next++ = &sum->flows[i].cpu_s;
        *next++ = &sum->flows[i].gpu_s;
    }
    return members;
}

SumsRow *condo_tally_row(const struct condo_tally *tally, size_t position, struct arena *arena)
{
    if (position >= tally->count * tally->period_count)
        return NULL;
    const struct condo_row *condo = &tally->rows[position / tally->period_count];
    size_t period = position % tally->period_count;
    struct members members = members_of(&condo->periods[period]);
    SumsRow *row = wire_new(arena, &sums_row__descriptor);
    ARENA_PUSH(arena, row->names, row->n_names, (char *)condo->condo);
    ARENA_PUSH(arena, row->counts, row->n_counts, period);
    for (size_t i = 0; i < ROW_COUNTS; i++)
        ARENA_PUSH(arena, row->counts, row->n_counts, *members.counts[i]);
    for (size_t i = 0; i < ROW_AMOUNTS; i++)
        ARENA_PUSH(arena, row->amounts, row->n_amounts, *members.amounts[i]);
    return row;
}

void condo_tally_take_row(struct condo_tally *tally, const SumsRow *row)
{
    if (!row->n_names || row->n_counts <= ROW_COUNTS || row->n_amounts < ROW_AMOUNTS ||
        row->counts[0] >= tally->period_count)
        return;
    struct members members = members_of(&sums_of(tally, row->names[0])[row->counts[0]]);
    for (size_t i = 0; i < ROW_COUNTS; i++)
        *members.counts[i] = row->counts[i + 1];
    for (size_t i = 0; i < ROW_AMOUNTS; i++)
        *members.amounts[i] = row->amounts[i];
}
