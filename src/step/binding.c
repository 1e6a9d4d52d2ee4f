#include "step/binding.h"

#include <glob.h>
#include <string.h>

#include "base/alloc.h"
#include "base/indexset.h"
#include "base/io.h"

enum {
    LONGEST_LIST_BYTES = 64 << 10
};

/* Reads a list such as "0-3,8" from below the topology's folder. Empty if there is none. */
static void read_list(const struct binding_facts *facts, const char *kind, size_t number,
                      const char *name, struct indexset *list)
{
    AUTO_FREE char *path = xasprintf("%s/%s/%s%zu/%s", facts->topology, kind, kind, number, name);
    AUTO_BUF struct buf text = {0};
    struct err unreported;
    if (io_read_file(path, LONGEST_LIST_BYTES, &text, &unreported) != ERR_NONE)
        return;
    buf_truncate(&text, strcspn(buf_text(&text), "\n"));
    if (indexset_parse(list, buf_text(&text), &unreported) != ERR_NONE)
        indexset_free(list);
}

static void add_own(const struct binding_facts *facts, const struct indexset *list,
                    struct bitmap *chosen)
{
    for (size_t i = 0; i < facts->cpu_count; i++)
        if (indexset_contains(list, facts->cpus[i]))
            bitmap_set(chosen, facts->cpus[i], true);
}

static void add_neighbours(const struct binding_facts *facts, uint32_t cpu, const char *name,
                           struct bitmap *chosen)
{
    AUTO_INDEXSET struct indexset list = {0};
    read_list(facts, "cpu", cpu, name, &list);
    add_own(facts, &list, chosen);
}

static void add_socket_of(const struct binding_facts *facts, uint32_t cpu, struct bitmap *chosen)
{
    add_neighbours(facts, cpu, "topology/core_siblings_list", chosen);
}

/* Without NUMA, a socket stands for a domain. */
static void add_domain_of(const struct binding_facts *facts, uint32_t cpu, struct bitmap *chosen)
{
    AUTO_FREE char *pattern = xasprintf("%s/cpu/cpu%u/node[0-9]*", facts->topology, cpu);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0) {
        AUTO_FREE char *name = xasprintf("%s/cpulist", strrchr(found.gl_pathv[0], '/') + 1);
        add_neighbours(facts, cpu, name, chosen);
    } else {
        add_socket_of(facts, cpu, chosen);
    }
    globfree(&found);
}

static void add_around(const struct binding_facts *facts, CpuBindingKind kind, uint32_t cpu,
                       struct bitmap *chosen)
{
    if (bitmap_has(chosen, cpu))
        return;
    bitmap_set(chosen, cpu, true);
    if (kind == CPU_BINDING_KIND__BIND_CORES)
        add_neighbours(facts, cpu, "topology/thread_siblings_list", chosen);
    else if (kind == CPU_BINDING_KIND__BIND_SOCKETS)
        add_socket_of(facts, cpu, chosen);
    else if (kind == CPU_BINDING_KIND__BIND_DOMAINS)
        add_domain_of(facts, cpu, chosen);
}

static void deal(const struct binding_facts *facts, CpuBindingKind kind, size_t first, size_t count,
                 struct bitmap *chosen)
{
    for (size_t i = 0; i < count && i < facts->cpu_count; i++)
        add_around(facts, kind, facts->cpus[(first + i) % facts->cpu_count], chosen);
}

/* The step's domains are dealt in turn. */
static void deal_domain(const struct binding_facts *facts, size_t local, struct bitmap *chosen)
{
    AUTO_FREE struct bitmap *seen = bitmap_new(BINDING_MOST_CPUS);
    AUTO_FREE uint32_t *firsts = xcalloc(facts->cpu_count, sizeof *firsts);
    size_t count = 0;
    for (size_t i = 0; i < facts->cpu_count; i++) {
        if (!bitmap_has(seen, facts->cpus[i]))
            firsts[count++] = facts->cpus[i];
        add_around(facts, CPU_BINDING_KIND__BIND_DOMAINS, facts->cpus[i], seen);
    }
    add_around(facts, CPU_BINDING_KIND__BIND_DOMAINS, firsts[local % GREATER(count, 1)], chosen);
}

static enum err_code choose_listed(const struct binding_facts *facts, const CpuBinding *binding,
                                   size_t local, struct bitmap *chosen, struct err *err)
{
    const NumberSet *set = binding->n_sets ? binding->sets[local % binding->n_sets] : NULL;
    for (size_t i = 0; set && i < set->n_members; i++) {
        AUTO_INDEXSET struct indexset list = {0};
        if (binding->kind == CPU_BINDING_KIND__BIND_LISTED_DOMAINS)
            read_list(facts, "node", set->members[i], "cpulist", &list);
        else if (set->members[i] < BINDING_MOST_CPUS)
            indexset_append(&list, set->members[i]);
        add_own(facts, &list, chosen);
    }
    if (!bitmap_is_empty(chosen))
        return ERR_NONE;
    deal(facts, CPU_BINDING_KIND__BIND_NONE, 0, facts->cpu_count, chosen);
    AUTO_BUF struct buf mask = {0};
    binding_format_mask(&mask, chosen);
    return err_set(err, ERR_INVALID,
                   "CPU binding outside of job step allocation: the step's CPUs here are %s",
                   mask.data);
}

enum err_code binding_choose_cpus(const struct binding_facts *facts, const CpuBinding *binding,
                                  size_t local, struct bitmap *chosen, struct err *err)
{
    CpuBindingKind kind = binding ? binding->kind : CPU_BINDING_KIND__BIND_DEFAULT;
    size_t each = facts->cpus_per_task;
    if (kind == CPU_BINDING_KIND__BIND_DEFAULT && facts->tasks * each == facts->cpu_count)
        kind = CPU_BINDING_KIND__BIND_THREADS;
    switch (kind) {
    case CPU_BINDING_KIND__BIND_LISTED_CPUS:
    case CPU_BINDING_KIND__BIND_LISTED_DOMAINS:
        return choose_listed(facts, binding, local, chosen, err);
    case CPU_BINDING_KIND__BIND_RANK_DOMAIN:
        deal_domain(facts, local, chosen);
        break;
    case CPU_BINDING_KIND__BIND_RANK:
    case CPU_BINDING_KIND__BIND_THREADS:
        deal(facts, kind, local * each, each, chosen);
        break;
    case CPU_BINDING_KIND__BIND_CORES:
    case CPU_BINDING_KIND__BIND_SOCKETS:
    case CPU_BINDING_KIND__BIND_DOMAINS:
        /* Spread out, so that tasks share a core or a socket only if they must. */
        deal(facts, kind, GREATER(local * each, local * facts->cpu_count / facts->tasks), each,
             chosen);
        break;
    default:
        deal(facts, kind, 0, facts->cpu_count, chosen);
    }
    return ERR_NONE;
}

static void list_domains(const struct binding_facts *facts, struct bitmap *domains)
{
    AUTO_FREE char *pattern = xasprintf("%s/node/node[0-9]*", facts->topology);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        size_t domain = strtoul(strrchr(found.gl_pathv[i], '/') + strlen("/node"), NULL, 10);
        if (domain < BINDING_MOST_CPUS)
            bitmap_set(domains, domain, true);
    }
    globfree(&found);
}

static bool has_own_cpu(const struct binding_facts *facts, size_t domain)
{
    AUTO_INDEXSET struct indexset list = {0};
    AUTO_FREE struct bitmap *own = bitmap_new(BINDING_MOST_CPUS);
    read_list(facts, "node", domain, "cpulist", &list);
    add_own(facts, &list, own);
    return !bitmap_is_empty(own);
}

void binding_choose_memory(const struct binding_facts *facts, const MemoryBinding *binding,
                           size_t local, struct bitmap *chosen)
{
    AUTO_FREE struct bitmap *domains = bitmap_new(BINDING_MOST_CPUS);
    list_domains(facts, domains);
    size_t count = bitmap_count(domains);
    size_t position = 0;
    BITMAP_FOR_EACH (domain, domains) {
        if (binding->kind == MEMORY_BINDING_KIND__MEMORY_LOCAL)
            bitmap_set(chosen, domain, has_own_cpu(facts, domain));
        else if (binding->kind == MEMORY_BINDING_KIND__MEMORY_BY_RANK)
            bitmap_set(chosen, domain, position++ == local % GREATER(count, 1));
    }
    const NumberSet *set = count && binding->n_sets ? binding->sets[local % binding->n_sets] : NULL;
    for (size_t i = 0; set && i < set->n_members; i++)
        bitmap_set(chosen, LESSER(set->members[i], BINDING_MOST_CPUS - 1), true);
}

/* Counts round and round. */
static gpu_set nth_gpu(gpu_set gpus, size_t nth)
{
    for (nth %= gpu_set_count(gpus); nth > 0; nth--)
        gpus &= gpus - 1;
    return gpus & -gpus;
}

static gpu_set closest_gpus(const struct gpu_facts *facts)
{
    gpu_set closest = 0;
    for (size_t i = 0; i < LESSER(facts->node_gpu_count, LIMIT_NODE_GPUS); i++) {
        const Gpu *gpu = facts->node_gpus[i];
        for (size_t near = 0; near < gpu->n_near_cpus; near++)
            if (gpu->near_cpus[near] < BINDING_MOST_CPUS &&
                bitmap_has(facts->task_cpus, gpu->near_cpus[near]))
                closest |= facts->held & ((gpu_set)1 << i);
    }
    return closest ? closest : facts->held;
}

enum err_code binding_choose_gpus(const struct gpu_facts *facts, const GpuBinding *binding,
                                  size_t local, gpu_set *chosen, struct err *err)
{
    GpuBindingKind kind = binding && facts->held ? binding->kind : GPU_BINDING_KIND__GPUS_SHARED;
    size_t held = gpu_set_count(facts->held);
    *chosen = 0;
    if (kind == GPU_BINDING_KIND__GPUS_PER_TASK) {
        for (size_t i = 0; i < LESSER(binding->count, held); i++)
            *chosen |= nth_gpu(facts->held, local * binding->count + i);
    } else if (kind == GPU_BINDING_KIND__GPUS_SINGLE) {
        *chosen = nth_gpu(facts->held, local / GREATER(binding->count, 1));
    } else if (kind == GPU_BINDING_KIND__GPUS_LISTED && binding->n_sets) {
        const NumberSet *set = binding->sets[local % binding->n_sets];
        for (size_t i = 0; i < set->n_members; i++) {
            if (set->members[i] >= held)
                return err_set(err, ERR_INVALID, "cannot bind to GPU %u: the step has %zu here",
                               set->members[i], held);
            *chosen |= nth_gpu(facts->held, set->members[i]);
        }
    } else {
        *chosen = kind == GPU_BINDING_KIND__GPUS_CLOSEST ? closest_gpus(facts) : facts->held;
    }
    return ERR_NONE;
}

void binding_format_mask(struct buf *out, const struct bitmap *cpus)
{
    size_t highest = 0;
    BITMAP_FOR_EACH (cpu, cpus)
        highest = cpu;
    buf_add_text(out, "0x");
    for (size_t digit = highest / 4 + 1; digit-- > 0;) {
        unsigned value = 0;
        for (unsigned bit = 0; bit < 4; bit++)
            value |= (unsigned)bitmap_has(cpus, 4 * digit + bit) << bit;
        buf_printf(out, "%x", value);
    }
}
