#include "model/tally.h"

#include <string.h>

#include "model/wire.h"

void tally_clear(struct tally *tally)
{
    free(tally->cells);
    tally->cells = NULL;
    tally->count = 0;
    arena_free(&tally->arena);
}

void tally_sum_add(struct tally_sum *sum, const struct tally_sum *more)
{
    for (size_t i = 0; i < TALLY_MEASURES; i++)
        sum->seconds[i] += more->seconds[i];
    sum->attempts += more->attempts;
}

static int compare_cells(const struct tally_cell *a, const struct tally_cell *b)
{
    int order = strcmp(a->account, b->account);
    if (!order)
        order = strcmp(a->user, b->user);
    return order ? order : COMPARE(a->cpus, b->cpus);
}

static struct tally_cell *find_or_add(struct tally *tally, struct tally_cell key)
{
    size_t at = 0;
    for (size_t end = tally->count; at < end;) {
        size_t middle = at + (end - at) / 2;
        int order = compare_cells(&tally->cells[middle], &key);
        if (order == 0)
            return &tally->cells[middle];
        if (order < 0)
            at = middle + 1;
        else
            end = middle;
    }
    key.account = arena_strdup(&tally->arena, key.account);
    key.user = arena_strdup(&tally->arena, key.user);
    tally->cells = xgrow(tally->cells, tally->count, sizeof key);
    memmove(&tally->cells[at + 1], &tally->cells[at], (tally->count++ - at) * sizeof key);
    tally->cells[at] = key;
    return &tally->cells[at];
}

static bool is_wanted(const struct tally *tally, const Job *job)
{
    for (size_t i = 0; i < tally->gid_count; i++)
        if (tally->gids[i] == job->owner->gid)
            return true;
    return tally->gid_count == 0;
}

double tally_seconds_between(const Job *job, int64_t since_ms, int64_t until_ms, int64_t now_ms)
{
    int64_t end_ms = job->end_ms ? job->end_ms : now_ms;
    if (job->suspend_ms)
        end_ms = job->suspend_ms;
    if (!job->start_ms || !job->placement || job->start_ms >= until_ms ||
        (end_ms <= since_ms && job->start_ms < since_ms))
        return -1;
    int64_t life_ms = end_ms - job->start_ms;
    if (life_ms <= job->suspended_for_ms)
        return 0;
    int64_t inside_ms = LESSER(end_ms, until_ms) - GREATER(job->start_ms, since_ms);
    return (double)inside_ms / 1000 * (1 - (double)job->suspended_for_ms / (double)life_ms);
}

void tally_add(struct tally *tally, const Job *job)
{
    if (!is_wanted(tally, job))
        return;
    struct job_size size = job_size(job);
    struct tally_cell *cell =
        find_or_add(tally, (struct tally_cell){job->request->account,
                                               tally->by_size ? "" : job->owner->user_name,
                                               tally->by_size ? size.cpus : 0});
    double seconds = tally_seconds_between(job, tally->since_ms, tally->until_ms, tally->now_ms);
    if (seconds < 0)
        return;
    const double held[TALLY_MEASURES] = {
        [TALLY_CPUS] = (double)size.cpus,
        [TALLY_MEMORY_MIB] = (double)size.memory_mib,
        [TALLY_NODES] = (double)size.nodes,
        [TALLY_GPUS] = (double)size.gpus,
        [TALLY_BILLING] = job->billing ? job->billing->rate : (double)size.cpus,
    };
    for (size_t i = 0; i < TALLY_MEASURES; i++)
        cell->sum.seconds[i] += held[i] * seconds;
    cell->sum.attempts++;
}

SumsRow *tally_row(struct tally *tally, size_t position, struct arena *arena)
{
    if (position >= tally->count)
        return NULL;
    struct tally_cell *cell = &tally->cells[position];
    SumsRow *row = wire_new(arena, &sums_row__descriptor);
    ARENA_PUSH(arena, row->names, row->n_names, (char *)cell->account);
    ARENA_PUSH(arena, row->names, row->n_names, (char *)cell->user);
    ARENA_PUSH(arena, row->counts, row->n_counts, cell->cpus);
    ARENA_PUSH(arena, row->counts, row->n_counts, cell->sum.attempts);
    row->amounts = cell->sum.seconds;
    row->n_amounts = TALLY_MEASURES;
    return row;
}

void tally_add_row(struct tally *tally, const SumsRow *row)
{
    if (row->n_names < 2 || row->n_counts < 2 || row->n_amounts < TALLY_MEASURES)
        return;
    struct tally_sum sum = {.attempts = row->counts[1]};
    memcpy(sum.seconds, row->amounts, sizeof sum.seconds);
    struct tally_cell key = {row->names[0], row->names[1], row->counts[0]};
    tally_sum_add(&find_or_add(tally, key)->sum, &sum);
}
