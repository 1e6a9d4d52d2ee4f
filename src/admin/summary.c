#include "admin/summary.h"

#include <inttypes.h>

#include "base/say.h"
#include "base/size.h"

static size_t next_node(const struct bitmap *nodes, size_t from)
{
    return nodes ? bitmap_next(nodes, from) : from;
}

void summary_add_size(struct buf *out, const struct site *site, const struct bitmap *nodes)
{
    size_t count = 0;
    size_t borrowed = 0;
    uint64_t cpus = 0;
    uint64_t memory_mib = 0;
    size_t gpus = 0;
    for (size_t i = next_node(nodes, 0); i < site->node_count; i = next_node(nodes, i + 1)) {
        borrowed += site->nodes[i].pool != NULL;
        if (site->nodes[i].pool)
            continue;
        count++;
        cpus += site->nodes[i].cpus;
        memory_mib += site->nodes[i].memory_mib;
        gpus += site->nodes[i].hardware->n_gpus;
    }
    if (borrowed > 0)
        buf_printf(out, "up to %zu node%s from Slurm%s", borrowed, PLURAL(borrowed),
                   count ? ", and " : "");
    if (borrowed > 0 && count == 0)
        return;
    buf_printf(out, "%zu node%s, %" PRIu64 " CPU%s, ", count, PLURAL(count), cpus, PLURAL(cpus));
    size_format(out, memory_mib);
    buf_add_text(out, " of memory");
    if (gpus > 0)
        buf_printf(out, ", %zu GPU%s", gpus, PLURAL(gpus));
    if (!nodes && site->login_count > 0)
        buf_printf(out, "; %zu login node%s", site->login_count, PLURAL(site->login_count));
}
