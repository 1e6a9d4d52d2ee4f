#include "dialect/pbs/queue_columns.h"

#include "base/number.h"
#include "dialect/pbs/values.h"

size_t pbs_count_running(const struct pbs_state_counts *counts)
{
    return counts->of['R'] + counts->of['S'] + counts->of['B'];
}

size_t pbs_count_waiting(const struct pbs_state_counts *counts)
{
    return counts->of['Q'] + counts->of['H'] + counts->of['W'];
}

void pbs_add_counts_header(struct buf *out, bool of_server)
{
    buf_printf(out, "%-16s   Max   Tot %s  Que   Run   Hld   Wat   Trn   Ext %s\n",
               of_server ? "Server" : "Queue", of_server ? "" : "Ena Str ",
               of_server ? "Status" : "Type");
    buf_printf(out, "---------------- ----- ----- %s----- ----- ----- ----- ----- ----- %s\n",
               of_server ? "" : "--- --- ", of_server ? "-----------" : "----");
}

void pbs_add_counts(struct buf *out, const struct pbs_view *view, const PartitionInfo *queue,
                    const struct pbs_state_counts *counts)
{
    const size_t *of = counts->of;
    buf_printf(out, "%-16s %5d %5zu %s%5zu %5zu %5zu %5zu %5d %5zu %s\n",
               queue ? queue->name : view->server, 0, counts->unfinished + of['C'],
               queue ? "yes yes " : "", of['Q'], pbs_count_running(counts), of['H'], of['W'], 0,
               of['E'], queue ? "Exec" : "Active");
}

void pbs_add_limits_header(struct buf *out, const struct pbs_view *view)
{
    buf_printf(out,
               "\nserver: %s\n\n"
               "Queue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
               "---------------- ------ -------- -------- ---- ----- ----- ----  -----\n",
               view->server);
}

void pbs_add_limits(struct buf *out, const PartitionInfo *queue,
                    const struct pbs_state_counts *counts)
{
    AUTO_BUF struct buf time = {0};
    AUTO_BUF struct buf nodes = {0};
    if (queue->max_time_s > 0)
        pbs_format_duration(&time, queue->max_time_s);
    if (queue->max_nodes)
        number_format(&nodes, queue->max_nodes, 0);
    buf_printf(out, "%-16s %6s %8s %8s %4s %5zu %5zu %4s   E R\n", queue->name, "--", "--",
               time.len ? time.data : "--", nodes.len ? nodes.data : "--",
               pbs_count_running(counts), pbs_count_waiting(counts), "--");
}

void pbs_add_limits_total(struct buf *out, size_t running, size_t waiting)
{
    buf_printf(out, "%46s ----- -----\n%46s %5zu %5zu\n", "", "", running, waiting);
}
