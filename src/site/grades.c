/* How precious each node is, so that jobs can leave the best for those that need them, and which
 * neighbours are alike, so that they can be judged together. */
#include <string.h>

#include "base/compare.h"
#include "site/sections.h"

static uint64_t memory_per_cpu(const struct site_node *node)
{
    return GREATER(node->memory_mib / node->cpus, 1);
}

static uint64_t usual_memory_per_cpu(const struct site *site)
{
    AUTO_FREE uint64_t *sizes = xcalloc(site->node_count, sizeof *sizes);
    size_t count = 0;
    for (size_t n = 0; n < site->node_count; n++)
        if (site->nodes[n].hardware->n_gpus == 0)
            sizes[count++] = memory_per_cpu(&site->nodes[n]);
    qsort(sizes, count, sizeof *sizes, compare_uint64);
    return count ? sizes[(count - 1) / 2] : 1;
}

/* Grades come in pairs, since a job that may use a node for whole-node jobs had best do so. Memory
 * counts in doublings, so that nodes that differ only a little are filled alike. */
static int grade_of(const struct site_node *node, uint64_t usual_mib)
{
    int grade = node->hardware->n_gpus ? SITE_GPU_GRADE : 0;
    for (uint64_t step = usual_mib * 3;
         grade + 2 < SITE_GPU_GRADE && memory_per_cpu(node) * 2 >= step; step *= 2)
        grade += 2;
    return grade + !node->whole_node_jobs_only;
}

static bool have_same_gpus(const Hardware *a, const Hardware *b)
{
    bool same = a->n_gpus == b->n_gpus;
    for (size_t i = 0; same && i < a->n_gpus; i++)
        same = strcmp(a->gpus[i]->type, b->gpus[i]->type) == 0;
    return same;
}

static bool are_alike(const struct site_node *a, const struct site_node *b)
{
    return a->cpus == b->cpus && a->sockets == b->sockets &&
           a->threads_per_core == b->threads_per_core && a->memory_mib == b->memory_mib &&
           a->whole_node_jobs_only == b->whole_node_jobs_only &&
           a->hardware->tmp_mib == b->hardware->tmp_mib && have_same_gpus(a->hardware, b->hardware);
}

void section_grade_nodes(struct site *site)
{
    uint64_t usual_mib = usual_memory_per_cpu(site);
    for (size_t n = site->node_count; n-- > 0;) {
        struct site_node *node = &site->nodes[n];
        node->grade = grade_of(node, usual_mib);
        node->alike_until =
            n + 1 < site->node_count && are_alike(node, node + 1) ? node[1].alike_until : n + 1;
    }
}
