/* qstat_summary.c - a line for each queue, as `qstat -g c` shows it. */
#include <inttypes.h>
#include <string.h>

#include "cli/sge/qstat.h"
#include "cli/xml.h"

enum {
    RULE_WIDTH = 80
};

/* In slots. */
struct sums {
    int64_t used;
    int64_t available;
    int64_t total;
    int64_t closed; /* for a while */
    int64_t broken; /* until someone sees to it */
};

static void add_node(struct sums *sums, const NodeInfo *node)
{
    const char *states = sge_node_states(node);
    sums->used += node->used_cpus;
    sums->total += node->cpus;
    if (strpbrk(states, "du"))
        sums->broken += node->cpus;
    else if (*states)
        sums->closed += node->cpus;
    else
        sums->available += GREATER((int64_t)node->cpus - node->used_cpus, 0);
}

static void add_queue(struct buf *out, const char *name, struct sums sums, bool as_xml)
{
    double load = (double)sums.used / (double)GREATER(sums.total, 1);
    if (!as_xml) {
        sge_add_line(
            out,
            "%-30s %7.2f %6" PRId64 " %6d %6" PRId64 " %6" PRId64 " %6" PRId64 " %6" PRId64 " ",
            name, load, sums.used, 0, sums.available, sums.total, sums.closed, sums.broken);
        return;
    }
    AUTO_FREE char *load_text = xasprintf("%.5f", load);
    struct xml xml = {out, .margin = 1};
    xml_open(&xml, "cluster_queue_summary", "");
    xml_text(&xml, "name", name);
    xml_text(&xml, "load", load_text);
    xml_number(&xml, "used", sums.used);
    xml_number(&xml, "resv", 0);
    xml_number(&xml, "available", sums.available);
    xml_number(&xml, "total", sums.total);
    xml_number(&xml, "temp_disabled", sums.closed);
    xml_number(&xml, "manual_intervention", sums.broken);
    xml_close(&xml);
}

void qstat_summarise(struct buf *out, const struct qstat *qstat)
{
    if (qstat->xml) {
        buf_add_text(out, QSTAT_XML_HEAD "<job_info>\n");
    } else {
        buf_add_text(out, "CLUSTER QUEUE                   CQLOAD   USED    RES  AVAIL  TOTAL "
                          "aoACDS  cdsuE  \n");
        sge_add_rule(out, '-', RULE_WIDTH);
    }
    struct sums sums = {0};
    for (size_t i = 0; i < qstat->instances.count; i++) {
        const struct sge_instance *instance = &qstat->instances.items[i];
        add_node(&sums, instance->node);
        if (i + 1 == qstat->instances.count || instance[1].queue != instance->queue) {
            add_queue(out, instance->queue->name, sums, qstat->xml);
            sums = (struct sums){0};
        }
    }
    buf_add_text(out, qstat->xml ? "</job_info>\n" : "");
}
