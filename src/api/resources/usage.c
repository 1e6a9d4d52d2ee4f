/* usage.c - what jobs held in a period, added up as sreport does. */
#include <glib.h>
#include <string.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/job_choice.h"
#include "api/resources/listing.h"
#include "api/tables.h"
#include "base/clock.h"
#include "base/time_units.h"
#include "cli/calls.h"

#define USUAL_PERIOD_MS (30 * DAY_MS)

static int compare_names(const void *left, const void *right)
{
    const struct tally_cell *a = left;
    const struct tally_cell *b = right;
    int order = strcmp(a->account, b->account);
    order = order ? order : strcmp(a->user, b->user);
    return order ? order : COMPARE(a->cpus, b->cpus);
}

static int compare_use(const void *left, const void *right)
{
    int order = COMPARE(((const struct tally_cell *)right)->sum.seconds[TALLY_CPUS],
                        ((const struct tally_cell *)left)->sum.seconds[TALLY_CPUS]);
    return order ? order : compare_names(left, right);
}

/* Joins the cells that differ only in what is not asked for, and puts the largest first. */
static void fold(struct tally *tally, const char *by)
{
    bool is_both = !by || strcmp(by, "both") == 0;
    for (size_t i = 0; !is_both && i < tally->count; i++) {
        if (strcmp(by, "account") != 0)
            tally->cells[i].account = "";
        if (strcmp(by, "user") != 0)
            tally->cells[i].user = "";
    }
    if (tally->count == 0)
        return;
    qsort(tally->cells, tally->count, sizeof *tally->cells, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < tally->count; i++) {
        if (compare_names(&tally->cells[kept - 1], &tally->cells[i]) == 0)
            tally_sum_add(&tally->cells[kept - 1].sum, &tally->cells[i].sum);
        else
            tally->cells[kept++] = tally->cells[i];
    }
    tally->count = kept;
    qsort(tally->cells, tally->count, sizeof *tally->cells, compare_use);
}

static json_t *describe(const void *cells, size_t index)
{
    const struct tally_cell *cell = (const struct tally_cell *)cells + index;
    json_t *row = json_object();
    const double *seconds = cell->sum.seconds;
    put_text_if_any(row, "account", cell->account);
    put_text_if_any(row, "user", cell->user);
    put_count_if_any(row, "size_cpus", (int64_t)cell->cpus);
    put_count(row, "attempts", (int64_t)cell->sum.attempts);
    put(row, "cpu_h", json_real(seconds[TALLY_CPUS] / HOUR_S));
    put(row, "gpu_h", json_real(seconds[TALLY_GPUS] / HOUR_S));
    put(row, "node_h", json_real(seconds[TALLY_NODES] / HOUR_S));
    put(row, "memory_gib_h", json_real(seconds[TALLY_MEMORY_MIB] / 1024 / HOUR_S));
    put(row, "billing_h", json_real(seconds[TALLY_BILLING] / HOUR_S));
    return row;
}

static struct listing_rows copy_used(const struct tally *tally, struct arena *arena)
{
    struct tally_cell *cells = NULL;
    size_t count = 0;
    for (size_t i = 0; i < tally->count; i++) {
        struct tally_cell cell = tally->cells[i];
        if (cell.sum.attempts == 0)
            continue;
        cell.account = arena_strdup(arena, cell.account);
        cell.user = arena_strdup(arena, cell.user);
        ARENA_PUSH(arena, cells, count, cell);
    }
    return (struct listing_rows){cells, count, describe};
}

static enum err_code list_usage(const struct api_request *request, struct listing *listing,
                                struct err *err)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    TRY(job_choice_read(request, &selection, err));
    const char *by = api_text(request, "by");
    int64_t now_ms = clock_wall_ms();
    AUTO_TALLY struct tally tally = {now_ms - USUAL_PERIOD_MS, now_ms, now_ms,
                                     g_strcmp0(by, "size") == 0};
    TRY(argument_past(request, "since", &tally.since_ms, err));
    TRY(argument_past(request, "until", &tally.until_ms, err));
    if (tally.since_ms >= tally.until_ms)
        return err_set(err, ERR_INVALID, "since must come before until");
    TRY(call_tally_history(&selection.filter, &tally, err));
    fold(&tally, by);
    listing->rows = copy_used(&tally, &listing->arena);
    listing->extras = json_object();
    put_instant(listing->extras, "since", tally.since_ms);
    put_instant(listing->extras, "until", tally.until_ms);
    return ERR_NONE;
}

const struct api_handler api_usage_handlers[] = {
    {"get_usage", LISTING(list_usage)},
    {0},
};
