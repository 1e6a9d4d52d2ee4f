#include "admin/commands.h"
#include "admin/say.h"
#include "admin/summary.h"
#include "base/duration.h"
#include "base/size.h"
#include "model/job.h"

static void describe_partition(const struct site *site, size_t position)
{
    const struct site_partition *partition = &site->partitions[position];
    AUTO_BUF struct buf text = {0};
    summary_add_size(&text, site, partition->nodes);
    if (partition->default_time_s) {
        buf_add_text(&text, "; default_time ");
        duration_format_full(&text, partition->default_time_s);
    }
    if (partition->max_time_s != TIME_UNLIMITED) {
        buf_add_text(&text, "; max_time ");
        duration_format_full(&text, partition->max_time_s);
    }
    if (partition->default_memory_per_cpu_mib) {
        buf_add_text(&text, "; default_memory_per_cpu ");
        size_format(&text, partition->default_memory_per_cpu_mib);
    }
    say("  partition %s%s: %s", partition->name,
        position == site->default_partition ? " (default)" : "", buf_text(&text));
}

enum err_code check_run(const struct arguments *arguments, struct err *err)
{
    struct site *site = NULL;
    TRY(site_load(arguments->site, &site, err));
    AUTO_BUF struct buf size = {0};
    summary_add_size(&size, site, NULL);
    say("Cluster %s is sound: %s", site->cluster, buf_text(&size));
    for (size_t i = 0; i < site->partition_count; i++)
        describe_partition(site, i);
    if (site->default_partition == SITE_NOT_FOUND)
        say("  No partition is the default, so each job must name one.");
    site_free(site);
    return fflush(stdout) == 0 ? ERR_NONE : err_sys(err, "cannot write to standard output");
}
