/* check.c - `drover check`: what a site file declares, in a few lines. */
#include "admin/commands.h"
#include "admin/summary.h"
#include "base/duration.h"
#include "base/say.h"
#include "base/size.h"
#include "model/job.h"
#include "model/preemption.h"
#include "site/window.h"

static void describe_rule(struct buf *text, const PreemptRule *rule)
{
    buf_printf(text, "; a condo: preempt %s, min_run ", preempt_mode_name(rule->mode));
    duration_format_full(text, rule->min_run_s);
    buf_add_text(text, ", grace ");
    duration_format_full(text, rule->grace_s);
}

static void describe_partition(const struct site *site, size_t position)
{
    const struct site_partition *partition = &site->partitions[position];
    AUTO_BUF struct buf text = {0};
    summary_add_size(&text, site, partition->nodes);
    if (partition->default_time_s) {
        buf_add_text(&text, "; default_time ");
        duration_format_full(&text, partition->default_time_s);
    }
    if (partition->min_time_s) {
        buf_add_text(&text, "; min_time ");
        duration_format_full(&text, partition->min_time_s);
    }
    if (partition->max_time_s != TIME_UNLIMITED) {
        buf_add_text(&text, "; max_time ");
        duration_format_full(&text, partition->max_time_s);
    }
    if (partition->default_memory_per_cpu_mib) {
        buf_add_text(&text, "; default_memory_per_cpu ");
        size_format(&text, partition->default_memory_per_cpu_mib);
    }
    if (partition->min_nodes)
        buf_printf(&text, "; min_nodes %u", partition->min_nodes);
    if (partition->max_nodes)
        buf_printf(&text, "; max_nodes %u", partition->max_nodes);
    if (partition->priority != 1)
        buf_printf(&text, "; priority %u", partition->priority);
    if (partition->whole_nodes)
        buf_add_text(&text, "; whole_nodes");
    if (partition->is_guest)
        buf_add_text(&text, "; guest");
    if (partition->condo)
        describe_rule(&text, &partition->condo->rule);
    else if (!partition->is_guest && site->condo_count > 0 &&
             bitmap_overlaps(partition->nodes, site->condo_nodes))
        buf_add_text(&text, "; its nodes in condos take only their owners' jobs, as it lacks "
                            "'guest: true'");
    say("  partition %s%s: %s", partition->name, partition->is_default ? " (default)" : "",
        buf_text(&text));
}

static void describe_switches(const struct site *site)
{
    size_t islands = 0;
    size_t fabrics = 0;
    size_t loose = 0;
    for (size_t i = 0; i < site->switch_count; i++) {
        islands += site->switches[i].level == 0;
        fabrics += site->switches[i].parent == SITE_NOT_FOUND;
    }
    for (size_t n = 0; n < site->node_count; n++)
        loose += site->nodes[n].island == SITE_NOT_FOUND;
    AUTO_BUF struct buf wait = {0};
    duration_format_full(&wait, site->island_wait_s);
    say("  islands: %zu; fabrics, which no job spans: %zu; island_wait %s", islands, fabrics,
        wait.data);
    if (loose)
        say("  nodes on no switch, which run only one-node jobs: %zu", loose);
}

static void describe_reservation(const struct window *window)
{
    struct span first = {0};
    window_span_at(window, 0, &first);
    say("  reservation %s%s: %s, %sfrom %s until %s", window->record->name,
        window_has_flag(window, RESERVATION_FLAG__MAINT) ? " (maintenance)" : "",
        window->record->nodes, calendar_period_s(window->record) ? "repeating, first " : "",
        zone_show(window->zone, first.from_ms).text, zone_show(window->zone, first.until_ms).text);
}

enum err_code check_run(const struct arguments *arguments, struct err *err)
{
    struct site *site = NULL;
    TRY(site_load(*arguments->operands, &site, err));
    AUTO_BUF struct buf size = {0};
    summary_add_size(&size, site, NULL);
    say("Cluster %s is sound: %s", site->cluster, buf_text(&size));
    for (size_t i = 0; i < site->partition_count; i++)
        describe_partition(site, i);
    if (site->switch_count)
        describe_switches(site);
    if (site->default_partition == SITE_NOT_FOUND)
        say("  No partition is the default, so each job must name one.");
    for (size_t i = 0; i < site->window_count; i++)
        describe_reservation(&site->windows[i]);
    site_free(site);
    return fflush(stdout) == 0 ? ERR_NONE : err_sys(err, "cannot write to standard output");
}
