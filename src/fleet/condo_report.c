#include "fleet/condo_report.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "model/condo_tally.h"
#include "net/client.h"

/* One condo in one period. */
struct row {
    const char *condo;
    const char *period;
    int64_t since_ms;
    int64_t until_ms;
    struct condo_time capacity; /* NAN if it is not known, which a sheet shows as nothing */
    struct condo_sum sum;
};

static void add_percent(struct sheet *sheet, double part, double whole)
{
    sheet_real(sheet, whole > 0 ? 100 * part / whole : NAN);
}

static void add_mean(struct sheet *sheet, const struct condo_waits *waits)
{
    if (waits->starts)
        sheet_seconds(sheet, llround(waits->sum_s / (double)waits->starts));
    else
        sheet_nothing(sheet);
}

static void add_longest(struct sheet *sheet, const struct condo_waits *waits)
{
    if (waits->starts)
        sheet_seconds(sheet, llround(waits->longest_s));
    else
        sheet_nothing(sheet);
}

#define FLOW(name) row->sum.flows[CONDO_##name]
#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_condo, sheet_text(sheet, row->condo))
CELL(add_period, sheet_text(sheet, row->period))
CELL(add_since, sheet_instant(sheet, row->since_ms))
CELL(add_until, sheet_instant(sheet, row->until_ms))
CELL(add_capacity_cpu_h, sheet_real(sheet, row->capacity.cpu_s / HOUR_S))
CELL(add_used_cpu_h, sheet_real(sheet, FLOW(USED).cpu_s / HOUR_S))
CELL(add_lent_cpu_h, sheet_real(sheet, FLOW(LENT).cpu_s / HOUR_S))
CELL(add_borrowed_cpu_h, sheet_real(sheet, FLOW(BORROWED).cpu_s / HOUR_S))
CELL(add_common_cpu_h, sheet_real(sheet, FLOW(COMMON).cpu_s / HOUR_S))
CELL(add_guests_lost_cpu_h, sheet_real(sheet, FLOW(GUESTS_LOST).cpu_s / HOUR_S))
CELL(add_own_lost_cpu_h, sheet_real(sheet, FLOW(OWN_LOST).cpu_s / HOUR_S))
CELL(add_used_cpu_percent, add_percent(sheet, FLOW(USED).cpu_s, row->capacity.cpu_s))
CELL(add_lent_cpu_percent, add_percent(sheet, FLOW(LENT).cpu_s, row->capacity.cpu_s))
CELL(add_capacity_gpu_h, sheet_real(sheet, row->capacity.gpu_s / HOUR_S))
CELL(add_used_gpu_h, sheet_real(sheet, FLOW(USED).gpu_s / HOUR_S))
CELL(add_lent_gpu_h, sheet_real(sheet, FLOW(LENT).gpu_s / HOUR_S))
CELL(add_borrowed_gpu_h, sheet_real(sheet, FLOW(BORROWED).gpu_s / HOUR_S))
CELL(add_common_gpu_h, sheet_real(sheet, FLOW(COMMON).gpu_s / HOUR_S))
CELL(add_guests_lost_gpu_h, sheet_real(sheet, FLOW(GUESTS_LOST).gpu_s / HOUR_S))
CELL(add_own_lost_gpu_h, sheet_real(sheet, FLOW(OWN_LOST).gpu_s / HOUR_S))
CELL(add_used_gpu_percent, add_percent(sheet, FLOW(USED).gpu_s, row->capacity.gpu_s))
CELL(add_lent_gpu_percent, add_percent(sheet, FLOW(LENT).gpu_s, row->capacity.gpu_s))
CELL(add_starts, sheet_count(sheet, (int64_t)row->sum.at_home.starts))
CELL(add_mean_wait_s, add_mean(sheet, &row->sum.at_home))
CELL(add_max_wait_s, add_longest(sheet, &row->sum.at_home))
CELL(add_away_starts, sheet_count(sheet, (int64_t)row->sum.away.starts))
CELL(add_away_mean_wait_s, add_mean(sheet, &row->sum.away))
CELL(add_away_max_wait_s, add_longest(sheet, &row->sum.away))
CELL(add_guests_evicted, sheet_count(sheet, (int64_t)row->sum.guests_evicted))
CELL(add_own_evicted, sheet_count(sheet, (int64_t)row->sum.own_evicted))
CELL(add_guests_suspended_s, sheet_seconds(sheet, llround(row->sum.guests_suspended_s)))

static const struct sheet_column columns[] = {
    {"condo", "CONDO", add_condo},
    {"period", "PERIOD", add_period},
    {"since", NULL, add_since},
    {"until", NULL, add_until},
    {"capacity_cpu_h", "CAPACITY", add_capacity_cpu_h},
    {"used_cpu_h", "USED", add_used_cpu_h},
    {"lent_cpu_h", "LENT", add_lent_cpu_h},
    {"borrowed_cpu_h", "BORROWED", add_borrowed_cpu_h},
    {"common_cpu_h", NULL, add_common_cpu_h},
    {"guests_lost_cpu_h", "GUESTS LOST", add_guests_lost_cpu_h},
    {"own_lost_cpu_h", "OWN LOST", add_own_lost_cpu_h},
    {"used_cpu_percent", "USED %", add_used_cpu_percent},
    {"lent_cpu_percent", "LENT %", add_lent_cpu_percent},
    {"capacity_gpu_h", "CAPACITY", add_capacity_gpu_h},
    {"used_gpu_h", "USED", add_used_gpu_h},
    {"lent_gpu_h", "LENT", add_lent_gpu_h},
    {"borrowed_gpu_h", "BORROWED", add_borrowed_gpu_h},
    {"common_gpu_h", NULL, add_common_gpu_h},
    {"guests_lost_gpu_h", "GUESTS LOST", add_guests_lost_gpu_h},
    {"own_lost_gpu_h", "OWN LOST", add_own_lost_gpu_h},
    {"used_gpu_percent", "USED %", add_used_gpu_percent},
    {"lent_gpu_percent", "LENT %", add_lent_gpu_percent},
    {"starts", "STARTS", add_starts},
    {"mean_wait_s", "MEAN WAIT", add_mean_wait_s},
    {"max_wait_s", "LONGEST", add_max_wait_s},
    {"away_starts", NULL, add_away_starts},
    {"away_mean_wait_s", "WAIT AWAY", add_away_mean_wait_s},
    {"away_max_wait_s", NULL, add_away_max_wait_s},
    {"guests_evicted", "EVICTED", add_guests_evicted},
    {"own_evicted", NULL, add_own_evicted},
    {"guests_suspended_s", NULL, add_guests_suspended_s},
};

/* The table has room for the hours of either CPUs or GPUs. */
static const struct sheet_column *choose_columns(bool of_gpus, struct arena *arena)
{
    struct sheet_column *chosen = arena_copy(arena, columns, sizeof columns);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (strstr(chosen[i].key, of_gpus ? "_cpu_" : "_gpu_"))
            chosen[i].title = NULL;
    return chosen;
}

struct report {
    const CondoList *condos;
    struct periods periods;
    struct condo_tally tally;
};

static void start_over(void *tally)
{
    condo_tally_clear(tally);
}

static void take_piece(void *tally, const JobList *piece)
{
    for (size_t i = 0; i < piece->n_sums; i++)
        condo_tally_take_row(tally, piece->sums[i]);
}

static enum err_code read_history(struct condo_tally *tally, struct err *err)
{
    CondoTallyWish wish = CONDO_TALLY_WISH__INIT;
    wish.bounds_ms = (int64_t *)tally->bounds_ms;
    wish.n_bounds_ms = tally->period_count + 1;
    wish.now_ms = tally->now_ms;
    SumsWish sums = SUMS_WISH__INIT;
    sums.condos = &wish;
    ListHistory list = LIST_HISTORY__INIT;
    list.sums = &sums;
    list.skips_waiting = true;
    list.since_ms = tally->bounds_ms[0];
    list.until_ms = tally->bounds_ms[tally->period_count];
    list.every_attempt = true;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_HISTORY;
    call.list_history = &list;
    return client_call_in_pieces(&call, &(struct client_taker){start_over, take_piece, tally}, err);
}

const CondoInfo *condo_find(const CondoList *condos, const char *name)
{
    for (size_t i = 0; i < condos->n_condos; i++)
        if (strcmp(condos->condos[i]->name, name) == 0)
            return condos->condos[i];
    return NULL;
}

static void add_rows(struct sheet *sheet, const struct report *report, const char *name)
{
    const CondoInfo *condo = condo_find(report->condos, name);
    const struct condo_sum *sums = condo_tally_find(&report->tally, name);
    for (size_t i = 0; i < report->periods.count; i++) {
        const int64_t *bounds_ms = &report->periods.bounds_ms[i];
        double length_s = (double)(bounds_ms[1] - bounds_ms[0]) / 1000;
        struct row row = {*name ? name : "(site)",
                          report->periods.names[i],
                          bounds_ms[0],
                          bounds_ms[1],
                          {NAN, NAN}};
        if (condo)
            row.capacity =
                (struct condo_time){(double)condo->cpus * length_s, (double)condo->gpus * length_s};
        if (sums)
            row.sum = sums[i];
        sheet_add_row(sheet, &row);
    }
}

/* Those that there are, then those that there were, and then everyone else. */
static void add_all(struct sheet *sheet, const struct report *report)
{
    for (size_t i = 0; i < report->condos->n_condos; i++)
        add_rows(sheet, report, report->condos->condos[i]->name);
    for (size_t i = 0; i < report->tally.count; i++) {
        const char *name = report->tally.rows[i].condo;
        if (*name && !condo_find(report->condos, name))
            add_rows(sheet, report, name);
    }
    if (sheet->cell_count > 0 && condo_tally_find(&report->tally, CONDO_TALLY_NONE))
        add_rows(sheet, report, CONDO_TALLY_NONE);
}

static enum err_code add_named(struct sheet *sheet, const struct report *report, const char *name,
                               struct err *err)
{
    if (!condo_find(report->condos, name) && !condo_tally_find(&report->tally, name))
        return err_set(err, ERR_INVALID,
                       "there is no condo '%.100s', now or in the jobs of that period", name);
    add_rows(sheet, report, name);
    return ERR_NONE;
}

static void report_free(struct report *report)
{
    condo_tally_clear(&report->tally);
}

enum err_code condo_report(const struct invocation *invocation, const CondoList *condos,
                           struct err *err)
{
    const struct condo_settings *settings = invocation->settings;
    __attribute__((cleanup(report_free))) struct report report = {condos};
    int64_t now_ms = clock_wall_ms();
    TRY(periods_read(&settings->when, now_ms, invocation->arena, &report.periods, err));
    report.tally = (struct condo_tally){report.periods.bounds_ms, report.periods.count, now_ms};
    TRY(read_history(&report.tally, err));

    AUTO_SHEET struct sheet sheet = {choose_columns(settings->gpus, invocation->arena),
                                     COUNT_OF(columns)};
    sheet.if_empty = "This cluster has no condos.";
    if (invocation->n_operands == 0)
        add_all(&sheet, &report);
    for (size_t i = 0; i < invocation->n_operands; i++)
        TRY(add_named(&sheet, &report, invocation->operands[i], err));
    command_print(invocation, &sheet);
    if (sheet.cell_count > 0 && settings->common.format == SHEET_TABLE)
        printf("\nAmounts are %s-hours.\n", settings->gpus ? "GPU" : "CPU");
    return ERR_NONE;
}
