#include "sim/sharing.h"

#include <math.h>
#include <string.h>

#include "base/time_units.h"

const struct way_spec way_specs[WAYS] = {
    [WAY_SHARED] = {"shared", "Shared"},
    [WAY_NODE_ORDER] = {"node_order", "In node order"},
    [WAY_UNSHARED] = {"unshared", "Not shared"},
};

const struct figure_spec condo_figure_specs[CONDO_FIGURES] = {
    [CONDO_FIGURE_USED] = {"used_cpu_h", "CPU-hours of owners at home", "Used", UNIT_COUNT},
    [CONDO_FIGURE_LENT] = {"lent_cpu_h", "CPU-hours lent", "Lent", UNIT_COUNT},
    [CONDO_FIGURE_BORROWED] = {"borrowed_cpu_h", "CPU-hours borrowed by owners", "Borrowed",
                               UNIT_COUNT},
    [CONDO_FIGURE_HOME_WAIT] = {"home_mean_wait_s", "Mean wait of owners at home", "Mean wait",
                                UNIT_SECONDS},
    [CONDO_FIGURE_EVICTED] = {"evictions", "Guests evicted", "Evicted", UNIT_COUNT, true},
    [CONDO_FIGURE_LOST] = {"lost_cpu_h", "CPU-hours that guests lost", "Guests lost", UNIT_COUNT},
    [CONDO_FIGURE_SUSPENDED] = {"suspended_s", "Time that guests were suspended", "Suspended",
                                UNIT_SECONDS},
};

static struct condo_sum sum_of(const struct replay *replay, size_t condo)
{
    const struct condo_sum *sum =
        condo_tally_find(&replay->tally, replay->machine->site->condos[condo].name);
    return sum ? *sum : (struct condo_sum){0};
}

static void take_values(double *values, struct condo_sum sum)
{
    values[CONDO_FIGURE_USED] = sum.flows[CONDO_USED].cpu_s / HOUR_S;
    values[CONDO_FIGURE_LENT] = sum.flows[CONDO_LENT].cpu_s / HOUR_S;
    values[CONDO_FIGURE_BORROWED] = sum.flows[CONDO_BORROWED].cpu_s / HOUR_S;
    values[CONDO_FIGURE_HOME_WAIT] = sum.at_home.sum_s / fmax((double)sum.at_home.starts, 1);
    values[CONDO_FIGURE_EVICTED] = (double)sum.guests_evicted;
    values[CONDO_FIGURE_LOST] = sum.flows[CONDO_GUESTS_LOST].cpu_s / HOUR_S;
    values[CONDO_FIGURE_SUSPENDED] = sum.guests_suspended_s;
}

static void take_way(struct way_figures *way, const struct figures *figures)
{
    struct condo_sum total = {0};
    for (size_t i = 0; i < figures->replay->machine->site->condo_count; i++) {
        struct condo_sum sum = sum_of(figures->replay, i);
        condo_sum_add(&total, &sum);
    }
    take_values(way->of_condos, total);
    memcpy(way->whole, figures->whole.values, sizeof way->whole);
}

static enum err_code try_way(struct way_figures *way, const struct trace *trace,
                             const struct machine *machine, struct err *err)
{
    struct replay replay;
    enum err_code code = replay_run(&replay, trace, machine, err);
    struct figures figures;
    figures_work_out(&figures, &replay);
    take_way(way, &figures);
    figures_free(&figures);
    replay_free(&replay);
    return code;
}

static enum err_code try_in_node_order(struct way_figures *way, const struct trace *trace,
                                       struct machine *machine, struct err *err)
{
    machine->site->evicts_in_node_order = true;
    enum err_code code = try_way(way, trace, machine, err);
    machine->site->evicts_in_node_order = false;
    return code;
}

static enum err_code try_unshared(struct way_figures *way, const struct trace *trace,
                                  struct machine *machine, struct err *err)
{
    struct site *site = machine->site;
    AUTO_FREE struct bitmap *for_guests = bitmap_new(site->partition_count);
    for (size_t i = 0; i < site->partition_count; i++) {
        bitmap_set(for_guests, i, site->partitions[i].is_guest);
        site->partitions[i].is_guest = false;
    }
    enum err_code code = try_way(way, trace, machine, err);
    BITMAP_FOR_EACH (i, for_guests)
        site->partitions[i].is_guest = true;
    return code;
}

enum err_code sharing_work_out(struct sharing *sharing, const struct figures *shared,
                               struct machine *machine, struct err *err)
{
    *sharing = (struct sharing){.condo_count = machine->site->condo_count};
    if (sharing->condo_count == 0)
        return ERR_NONE;
    sharing->by_condo = xcalloc(sharing->condo_count, sizeof *sharing->by_condo);
    for (size_t i = 0; i < sharing->condo_count; i++)
        take_values(sharing->by_condo[i], sum_of(shared->replay, i));
    take_way(&sharing->ways[WAY_SHARED], shared);
    TRY(try_in_node_order(&sharing->ways[WAY_NODE_ORDER], shared->replay->trace, machine, err));
    return try_unshared(&sharing->ways[WAY_UNSHARED], shared->replay->trace, machine, err);
}

void sharing_free(struct sharing *sharing)
{
    free(sharing->by_condo);
    *sharing = (struct sharing){0};
}
