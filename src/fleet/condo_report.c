#include "fleet/condo_report.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "model/condo_tally.h"
#include "net/client.h"

/* The table shows the hours of either CPUs or GPUs. */
/* clang-format off */
#define HOURS_OF(unit, TITLE) \
    {"capacity_" unit "_h", TITLE("CAPACITY")}, {"used_" unit "_h", TITLE("USED")}, \
    {"lent_" unit "_h", TITLE("LENT")}, {"borrowed_" unit "_h", TITLE("BORROWED")}, \
    {"common_" unit "_h"}, {"guests_lost_" unit "_h", TITLE("GUESTS LOST")}, \
    {"own_lost_" unit "_h", TITLE("OWN LOST")}, {"used_" unit "_percent", TITLE("USED %")}, \
    {"lent_" unit "_percent", TITLE("LENT %")}
#define COLUMNS(CPU_TITLE, GPU_TITLE) \
    {"condo", "CONDO"}, {"period", "PERIOD"}, {"since"}, {"until"}, \
    HOURS_OF("cpu", CPU_TITLE), HOURS_OF("gpu", GPU_TITLE), \
    {"starts", "STARTS"}, {"mean_wait_s", "MEAN WAIT"}, {"max_wait_s", "LONGEST"}, \
    {"away_starts"}, {"away_mean_wait_s", "WAIT AWAY"}, {"away_max_wait_s"}, \
    {"guests_evicted", "EVICTED"}, {"own_evicted"}, {"guests_suspended_s"}
/* clang-format on */
#define SHOWN(title) title
#define HIDDEN(title) NULL

static const struct sheet_column cpu_columns[] = {COLUMNS(SHOWN, HIDDEN)};
static const struct sheet_column gpu_columns[] = {COLUMNS(HIDDEN, SHOWN)};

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

/* A capacity that is not known is NAN, which a sheet shows as nothing. */
static void add_hours(struct sheet *sheet, const struct condo_sum *sum, double capacity_s,
                      bool of_gpus)
{
    double seconds[CONDO_FLOWS];
    sheet_real(sheet, capacity_s / HOUR_S);
    for (size_t i = 0; i < CONDO_FLOWS; i++) {
        seconds[i] = of_gpus ? sum->flows[i].gpu_s : sum->flows[i].cpu_s;
        sheet_real(sheet, seconds[i] / HOUR_S);
    }
    sheet_real(sheet, capacity_s > 0 ? 100 * seconds[CONDO_USED] / capacity_s : NAN);
    sheet_real(sheet, capacity_s > 0 ? 100 * seconds[CONDO_LENT] / capacity_s : NAN);
}

static void add_waits(struct sheet *sheet, const struct condo_waits *waits)
{
    sheet_count(sheet, (int64_t)waits->starts);
    if (waits->starts == 0) {
        sheet_nothing(sheet);
        sheet_nothing(sheet);
        return;
    }
    sheet_seconds(sheet, llround(waits->sum_s / (double)waits->starts));
    sheet_seconds(sheet, llround(waits->longest_s));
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
        struct condo_sum sum = sums ? sums[i] : (struct condo_sum){0};
        sheet_text(sheet, *name ? name : "(site)");
        sheet_text(sheet, report->periods.names[i]);
        sheet_instant(sheet, bounds_ms[0]);
        sheet_instant(sheet, bounds_ms[1]);
        add_hours(sheet, &sum, condo ? (double)condo->cpus * length_s : NAN, false);
        add_hours(sheet, &sum, condo ? (double)condo->gpus * length_s : NAN, true);
        add_waits(sheet, &sum.at_home);
        add_waits(sheet, &sum.away);
        sheet_count(sheet, (int64_t)sum.guests_evicted);
        sheet_count(sheet, (int64_t)sum.own_evicted);
        sheet_seconds(sheet, llround(sum.guests_suspended_s));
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

    AUTO_SHEET struct sheet sheet = SHEET_OF(cpu_columns);
    if (settings->gpus)
        sheet.columns = gpu_columns;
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
