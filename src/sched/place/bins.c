#include "sched/place/bins.h"

#include "sched/demand/constraint.h"

static bool is_welcome(const struct packing_task *task, size_t part, size_t node)
{
    const struct demand *own = task->demand->parts[part].demand;
    const struct constraint *constraint =
        task->prefers && own->preference ? own->preference : own->constraint;
    return !constraint->nodes || bitmap_has(constraint->nodes, node);
}

static bool has_default_memory(const struct demand *part)
{
    return part->memory_basis == MEMORY_BASIS__MEMORY_BASIS_DEFAULT;
}

struct bin bin_new(const struct packing_task *task, size_t node)
{
    const struct site_node *declared = &task->pool->site->nodes[node];
    struct amount whole = amount_of_node(declared);
    struct bin bin = {node, declared, task->pool->free[node]};
    bin.skimps = task->choice->thrifty && bin.room.memory_mib == whole.memory_mib;
    if (load_takes_whole_node(task->demand, task->choice->partition, declared) &&
        (bin.room.cpus < whole.cpus || whole.gpus & ~bin.room.gpus))
        bin.room = (struct amount){0};
    for (size_t i = 0; i < task->demand->part_count; i++)
        bin.welcome = (bin.welcome + is_welcome(task, i, node)) * UINT64_C(0x9e3779b97f4a7c15);
    return bin;
}

struct load bin_copy_load(const struct demand *part)
{
    return load_complete(part, (struct load){1, 0});
}

/* Without its GPUs. */
static struct amount usual_cost(const struct packing_task *task, const struct bin *bin,
                                const struct demand *part)
{
    struct amount cost = load_own_cost(part, task->choice->partition, bin->declared,
                                       bin_copy_load(part), amount_of_node(bin->declared).gpus);
    /* That is cut down to the node's memory, as only a default may be. */
    if (part->memory_basis == MEMORY_BASIS__PER_CPU)
        cost.memory_mib =
            LESSER(load_cpus(part, bin_copy_load(part)), INT32_MAX) * part->memory_mib;
    else if (part->memory_basis == MEMORY_BASIS__PER_GPU)
        cost.memory_mib = load_gpus(part, bin_copy_load(part)) * part->memory_mib;
    return cost;
}

static struct amount least_cost(const struct packing_task *task, const struct bin *bin,
                                const struct demand *part)
{
    struct amount cost = usual_cost(task, bin, part);
    if (bin->skimps && has_default_memory(part))
        cost.memory_mib = LESSER(cost.memory_mib, cost.cpus);
    return cost;
}

int64_t bin_capacity(const struct packing_task *task, const struct bin *bin, size_t part)
{
    const struct demand_part *own = &task->demand->parts[part];
    if (bin->room.cpus <= 0 || (own->apart && bin->has_lone_copy) ||
        !is_welcome(task, part, bin->node))
        return 0;
    struct amount cost = least_cost(task, bin, own->demand);
    int64_t copies = LESSER(own->apart ? 1 : own->copies, bin->room.cpus / cost.cpus);
    copies = LESSER(copies, bin->room.memory_mib / cost.memory_mib);
    if (cost.tmp_mib)
        copies = LESSER(copies, bin->room.tmp_mib / cost.tmp_mib);
    int64_t lots = bin_copy_load(own->demand).lots;
    if (lots)
        copies = LESSER(
            copies,
            gpus_count_lots(&own->demand->gpus, bin->declared->hardware, bin->room.gpus) / lots);
    return GREATER(copies, 0);
}

static struct amount cost_of_copies(const struct packing_task *task, const struct bin *bin,
                                    const struct demand *part, int64_t copies)
{
    struct amount one = least_cost(task, bin, part);
    int64_t lots = bin_copy_load(part).lots * copies;
    return (struct amount){
        one.cpus * copies, one.memory_mib * copies, one.tmp_mib * copies,
        lots ? gpus_pick(&part->gpus, lots, bin->declared->hardware, bin->room.gpus) : 0};
}

void bin_take(const struct packing_task *task, struct bin *bin, size_t part, int64_t copies)
{
    const struct demand_part *own = &task->demand->parts[part];
    bin->room = amount_less(bin->room, cost_of_copies(task, bin, own->demand, copies));
    bin->is_used = true;
    bin->has_lone_copy |= own->apart;
}

int bin_compare(const struct bin *a, const struct bin *b)
{
    if (a->room.cpus != b->room.cpus)
        return COMPARE(a->room.cpus, b->room.cpus);
    if (a->room.memory_mib != b->room.memory_mib)
        return COMPARE(a->room.memory_mib, b->room.memory_mib);
    if (a->room.gpus != b->room.gpus)
        return COMPARE(a->room.gpus, b->room.gpus);
    if (a->room.tmp_mib != b->room.tmp_mib)
        return COMPARE(a->room.tmp_mib, b->room.tmp_mib);
    return COMPARE(a->has_lone_copy, b->has_lone_copy);
}

bool bin_is_twin(const struct bin *a, const struct bin *b)
{
    return a->declared->hardware == b->declared->hardware && a->welcome == b->welcome &&
           a->is_used == b->is_used && a->skimps == b->skimps && bin_compare(a, b) == 0;
}

struct piece bin_piece(const struct packing_task *task, const struct bin *before,
                       struct bin *packed, size_t part, int64_t copies)
{
    const struct demand *own = task->demand->parts[part].demand;
    struct amount amount = cost_of_copies(task, before, own, copies);
    int64_t short_mib = usual_cost(task, before, own).memory_mib * copies - amount.memory_mib;
    int64_t more_mib = LESSER(short_mib, packed->room.memory_mib);
    amount.memory_mib += more_mib;
    packed->room.memory_mib -= more_mib;
    return (struct piece){part, before->node, copies, own->tasks_per_node * copies, amount};
}

/* As for a plain job, default memory goes with all the CPUs. */
void bins_round_up(const struct packing_task *task, struct seating *seating)
{
    for (struct seat *seat = seating->seats; seat < seating->seats + seating->count; seat++) {
        const struct site_node *node = &task->pool->site->nodes[seat->node];
        if (!load_takes_whole_node(task->demand, seating->partition, node))
            continue;
        struct amount whole =
            load_cost(task->demand, seating->partition, node, (struct load){1}, 0);
        seat->amount.cpus = whole.cpus;
        seat->amount.gpus = whole.gpus;
        if (has_default_memory(task->demand))
            seat->amount.memory_mib =
                GREATER(seat->amount.memory_mib,
                        LESSER(whole.memory_mib, task->pool->free[seat->node].memory_mib));
    }
}
