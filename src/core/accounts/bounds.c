#include "core/accounts/bounds.h"

#include <string.h>

#include "base/strlist.h"
#include "core/accounts/condos.h"
#include "core/jobs/jobs.h"
#include "core/jobs/terms.h"
#include "model/account.h"
#include "model/job.h"
#include "sched/place/compound.h"

/* The least that a job could come to in one partition. */
struct need {
    const struct site_partition *partition;
    struct extent extent;
    int64_t limit_s;
};

/* The extremes among a partition's nodes. */
struct extremes {
    int64_t most_cpus;
    int64_t least_memory_mib;
    int64_t least_memory_per_cpu_mib;
};

static const struct extremes *extremes_of(struct core *core, const struct site_partition *partition)
{
    struct tree *tree = accounting_tree(core);
    if (!tree->extremes)
        tree->extremes =
            arena_alloc(&tree->arena, core->site->partition_count * sizeof *tree->extremes);
    struct extremes *found = &tree->extremes[partition - core->site->partitions];
    if (found->most_cpus)
        return found;
    *found = (struct extremes){1, INT64_MAX, INT64_MAX};
    BITMAP_FOR_EACH (position, partition->nodes) {
        int64_t cpus = core->site->nodes[position].cpus;
        int64_t memory_mib = (int64_t)core->site->nodes[position].memory_mib;
        *found = (struct extremes){GREATER(found->most_cpus, cpus),
                                   LESSER(found->least_memory_mib, memory_mib),
                                   LESSER(found->least_memory_per_cpu_mib, memory_mib / cpus)};
    }
    return found;
}

static int64_t cpus_of(const struct site_node *node)
{
    return node->cpus;
}

static int64_t gpus_of(const struct site_node *node)
{
    return (int64_t)node->hardware->n_gpus;
}

/* The least that `count` whole nodes have, of those that suit the job and with all that it names.
 */
static int64_t least_in_whole_nodes(const struct site *site, const struct demand *demand,
                                    const struct demand_choice *choice, int64_t count,
                                    int64_t (*amount_of)(const struct site_node *))
{
    int64_t named = 0;
    int64_t least = INT64_MAX;
    FOR_EACH_UNLIKE_NODE (position, site, choice->nodes)
        least = LESSER(least, amount_of(&site->nodes[position]));
    BITMAP_FOR_EACH (position, demand->required) {
        if (bitmap_has(choice->nodes, position)) {
            named += amount_of(&site->nodes[position]);
            count--;
        }
    }
    return named + (least == INT64_MAX ? 0 : GREATER(count, 0) * least);
}

static int64_t divide_up(int64_t count, int64_t each)
{
    return (count + each - 1) / each;
}

/* With the nodes that its tasks need, and the GPUs that it asks for on each of them. */
static void spread_over_nodes(const struct demand *demand, int64_t most_cpus, int64_t *of)
{
    int64_t nodes = GREATER(of[MEASURE_NODES], divide_up(of[MEASURE_CPUS], most_cpus));
    if (demand->kind == DEMAND_PLAIN) {
        int64_t tasks_each = GREATER(most_cpus / GREATER(demand->cpus_per_task, 1), 1);
        nodes = GREATER(nodes, divide_up(demand->tasks, tasks_each));
        if (demand->gpus.basis == GRES_BASIS__ON_EACH_NODE)
            of[MEASURE_GPUS] = of[MEASURE_GPUS] / GREATER(of[MEASURE_NODES], 1) * nodes;
    }
    of[MEASURE_NODES] = nodes;
}

static struct extent least_extent(struct core *core, const struct demand *demand,
                                  const struct demand_choice *choice)
{
    const struct site_partition *partition = choice->partition;
    const struct extremes *nodes = extremes_of(core, partition);
    struct extent extent = extent_of_demand(demand);
    int64_t *of = extent.of;
    spread_over_nodes(demand, nodes->most_cpus, of);
    int64_t per_cpu_mib = nodes->least_memory_per_cpu_mib;
    if (partition->default_memory_per_cpu_mib)
        per_cpu_mib = LESSER(per_cpu_mib, (int64_t)partition->default_memory_per_cpu_mib);
    if (demand->exclusive || partition->whole_nodes) {
        int64_t cpus = least_in_whole_nodes(core->site, demand, choice, of[MEASURE_NODES], cpus_of);
        int64_t gpus = least_in_whole_nodes(core->site, demand, choice, of[MEASURE_NODES], gpus_of);
        of[MEASURE_CPUS] = GREATER(of[MEASURE_CPUS], cpus);
        of[MEASURE_GPUS] = GREATER(of[MEASURE_GPUS], gpus);
        if (demand->kind == DEMAND_PLAIN && demand->memory_basis == MEMORY_BASIS__PER_CPU &&
            !demand->whole_cores)
            of[MEASURE_MEMORY_MIB] =
                GREATER(of[MEASURE_MEMORY_MIB], cpus * LESSER(demand->memory_mib, per_cpu_mib));
    }
    if (demand->memory_basis == MEMORY_BASIS__MEMORY_BASIS_DEFAULT)
        of[MEASURE_MEMORY_MIB] = of[MEASURE_CPUS] * per_cpu_mib;
    else if (demand->memory_basis == MEMORY_BASIS__WHOLE_NODE)
        of[MEASURE_MEMORY_MIB] = of[MEASURE_NODES] * nodes->least_memory_mib;
    else if (demand->memory_basis == MEMORY_BASIS__PER_NODE)
        of[MEASURE_MEMORY_MIB] = of[MEASURE_NODES] * demand->memory_mib;
    return extent;
}

static void keep_lesser(struct extent *least, struct extent other)
{
    for (size_t m = 0; m < COUNT_OF(other.of); m++)
        least->of[m] = LESSER(least->of[m], other.of[m]);
}

static struct extent least_in_any_partition(struct core *core, const struct demand *demand)
{
    struct extent least = least_extent(core, demand, &demand->choices[0]);
    for (size_t i = 1; i < demand->choice_count; i++)
        keep_lesser(&least, least_extent(core, demand, &demand->choices[i]));
    return least;
}

/* A job of slots needs one of its parts, and one of components all, which may share nodes. */
static struct extent least_of_parts(struct core *core, const struct demand *demand)
{
    struct extent whole = least_in_any_partition(core, demand->parts[0].demand);
    for (size_t i = 1; i < demand->part_count; i++) {
        struct extent part = least_in_any_partition(core, demand->parts[i].demand);
        if (demand->kind == DEMAND_OF_SLOTS) {
            keep_lesser(&whole, part);
            continue;
        }
        whole.of[MEASURE_NODES] = GREATER(whole.of[MEASURE_NODES], part.of[MEASURE_NODES]);
        whole.of[MEASURE_CPUS] += part.of[MEASURE_CPUS];
        whole.of[MEASURE_MEMORY_MIB] += part.of[MEASURE_MEMORY_MIB];
        whole.of[MEASURE_GPUS] += part.of[MEASURE_GPUS];
    }
    return whole;
}

static struct need need_of(struct core *core, const struct demand *demand,
                           const struct demand_choice *choice)
{
    struct need need = {choice->partition, .limit_s = demand->time_limit_s};
    if (demand->kind != DEMAND_OF_COMPONENTS)
        need.extent = least_extent(core, demand, choice);
    if (demand->kind != DEMAND_OF_COMPONENTS && demand->kind != DEMAND_OF_SLOTS)
        return need;
    struct extent parts = least_of_parts(core, demand);
    for (size_t m = 0; m < COUNT_OF(parts.of); m++)
        need.extent.of[m] = GREATER(need.extent.of[m], parts.of[m]);
    return need;
}

static void add_rule(struct buf *out, const struct bound *bound)
{
    static const char *const wordings[ACCOUNT_SCOPES][2] = {{"allows", " at once"},
                                                            {"allows each user", " at once"},
                                                            {"allows each account", " at once"},
                                                            {"allows a job", ""},
                                                            {"takes only jobs with at least", ""}};
    const Limit *limit = bound->limit;
    buf_printf(out, "%s %s ", bound->holder, wordings[limit->scope][0]);
    limit_add_amount(out, limit->kind, limit->value);
    buf_add_text(out, wordings[limit->scope][1]);
}

/* `amount` is in the counter's unit. */
static enum err_code refuse(const struct bound *bound, const char *verb, int64_t amount,
                            int64_t limit_s, struct err *err)
{
    LimitKind kind = bound->limit->kind;
    AUTO_BUF struct buf text = {0};
    add_rule(&text, bound);
    if (kind >= LIMIT_KIND__LIMIT_CPU_MINUTES && limit_s == TIME_UNLIMITED) {
        buf_add_text(&text, ", so the job needs a time limit");
    } else {
        buf_printf(&text, ", and %s ", verb);
        limit_add_amount(&text, kind,
                         kind == LIMIT_KIND__LIMIT_CPU_MINUTES ? (amount + 59) / 60 : amount);
    }
    return err_set(err, ERR_OVER_LIMIT, "%s", text.data);
}

static enum err_code check_bound(const struct bound *bound, const struct need *need,
                                 struct err *err)
{
    const Limit *limit = bound->limit;
    if (limit->kind == LIMIT_KIND__LIMIT_QUEUED_JOBS ||
        (bound->partition && bound->partition != need->partition))
        return ERR_NONE;
    int64_t cost = counter_cost(bound->counter, &need->extent, need->limit_s);
    if (limit->kind == LIMIT_KIND__LIMIT_TIME_S)
        cost = need->limit_s == TIME_UNLIMITED ? INT64_MAX : need->limit_s;
    bool is_least = limit->scope == LIMIT_SCOPE__LEAST_FOR_A_JOB;
    if (is_least ? cost >= bound->counter->cap : cost <= bound->counter->cap)
        return ERR_NONE;
    return refuse(bound, "the job asks for", cost, need->limit_s, err);
}

static enum err_code refuse_budget(const struct branch *branch, int64_t left_s, int64_t cost_s,
                                   int64_t limit_s, struct err *err)
{
    const struct balance *balance = branch->balance;
    if (!balance->is_open && !balance->has_next)
        return err_set(err, ERR_OVER_LIMIT, "the budget of the account %s has ended",
                       branch->record->name);
    AUTO_BUF struct buf need = {0};
    if (limit_s == TIME_UNLIMITED)
        buf_add_text(&need, "so the job needs a time limit");
    else
        buf_printf(&need, "and the job could use %.2f", (double)cost_s / 3600);
    return err_set(err, ERR_OVER_LIMIT,
                   "the account %s has %.2f core-hours of its %.2f to spend, %s",
                   branch->record->name, (double)GREATER(left_s, 0) / 3600,
                   (double)balance->budget->cpu_s / 3600, need.data);
}

static bool has_hard_budget(const struct branch *branch)
{
    return branch->balance && branch->balance->budget->hard;
}

static enum err_code check_need(const struct contract *contract, const struct need *need,
                                Reason *reason, struct err *err)
{
    for (size_t i = 0; i < contract->bound_count; i++) {
        *reason = contract->bounds[i].counter->name.reason;
        TRY(check_bound(&contract->bounds[i], need, err));
    }
    *reason = REASON__ACCOUNT_BUDGET;
    const struct branch *branch = contract->association->stake.parent;
    for (; branch; branch = branch->stake.parent) {
        if (!has_hard_budget(branch))
            continue;
        const struct counter *counter = &branch->balance->counter;
        int64_t left_s = counter->cap - (branch->balance->has_next ? 0 : counter->spent);
        int64_t cost_s = counter_cost(counter, &need->extent, need->limit_s);
        if (cost_s > left_s)
            return refuse_budget(branch, left_s, cost_s, need->limit_s, err);
    }
    return ERR_NONE;
}

enum err_code bounds_get_shape(struct core *core, const Job *record, struct shape **shape,
                               Reason *reason, struct err *err)
{
    const JobRequest *request = record->request;
    const struct contract *contract = terms_contract(core, record);
    *reason = REASON__NO_LONGER_FITS;
    AUTO_ARENA struct arena arena = {0};
    Resources resources;
    TRY(condos_resolve(core, record, &arena, &resources, err));
    TRY(queue_get_shape(core->queue, &resources, request->time_limit_s, shape, err));
    if (contract->bound_count + contract->terms.charge_count == 0)
        return ERR_NONE;

    const struct demand *demand = shape_demand(*shape);
    AUTO_FREE char **open = xcalloc(demand->choice_count, sizeof *open);
    Resources narrowed = resources;
    narrowed.partitions = open;
    narrowed.n_partitions = 0;
    size_t closed = 0;
    for (size_t i = 0; i < demand->choice_count; i++) {
        struct need need = need_of(core, demand, &demand->choices[i]);
        struct err later;
        Reason later_reason = REASON__NO_REASON;
        if (check_need(contract, &need, closed ? &later_reason : reason, closed ? &later : err))
            closed++;
        else
            open[narrowed.n_partitions++] = (char *)need.partition->name;
    }
    if (closed == 0)
        return ERR_NONE;
    queue_release_shape(core->queue, g_steal_pointer(shape));
    if (narrowed.n_partitions == 0)
        return err->code;
    return queue_get_shape(core->queue, &narrowed, request->time_limit_s, shape, err);
}

int64_t bounds_longest_s(struct core *core, const Job *record)
{
    const struct contract *contract = terms_contract(core, record);
    const char *first = record->request->resources->partitions[0];
    int64_t longest_s = INT64_MAX;
    for (size_t i = 0; i < contract->bound_count; i++) {
        const struct bound *bound = &contract->bounds[i];
        if (bound->limit->kind == LIMIT_KIND__LIMIT_TIME_S &&
            (!bound->partition || strcmp(bound->partition->name, first) == 0))
            longest_s = LESSER(longest_s, bound->limit->value);
    }
    return longest_s == INT64_MAX ? TIME_UNLIMITED : longest_s;
}

/* A job counts in every partition that it names, even while it runs, since it may be requeued. */
static bool counts_as_queued(const struct bound *bound, const Job *record)
{
    const Resources *resources = record->request->resources;
    return bound->limit->kind == LIMIT_KIND__LIMIT_QUEUED_JOBS &&
           !job_state_is_final(record->state) &&
           (!bound->partition || strings_contain(resources->partitions, resources->n_partitions,
                                                 bound->partition->name));
}

void bounds_count_queued(const struct job *job, bool holding)
{
    for (size_t i = 0; i < job->contract->bound_count; i++) {
        const struct bound *bound = &job->contract->bounds[i];
        if (!counts_as_queued(bound, &job->record))
            continue;
        int64_t tasks = (int64_t)job_task_count(job);
        bound->counter->held += holding ? tasks : -tasks;
    }
}

static bool is_counted_in(const struct job *job, const struct counter *counter)
{
    for (size_t i = 0; job && i < job->contract->bound_count; i++)
        if (job->contract->bounds[i].counter == counter)
            return counts_as_queued(&job->contract->bounds[i], &job->record);
    return false;
}

enum err_code bounds_check_queued(struct core *core, const Job *record, size_t tasks,
                                  const struct job *old, struct err *err)
{
    const struct contract *contract = terms_contract(core, record);
    for (size_t i = 0; i < contract->bound_count; i++) {
        const struct bound *bound = &contract->bounds[i];
        int64_t total = bound->counter->held + (int64_t)tasks;
        if (counts_as_queued(bound, record) && total > bound->counter->cap &&
            !is_counted_in(old, bound->counter)) {
            refuse(bound, "this would make", total, 0, err);
            return err->code = ERR_TOO_MANY_JOBS;
        }
    }
    return ERR_NONE;
}

static enum err_code check_longer(const struct core *core, const struct bound *bound,
                                  const struct need *need, int64_t added, struct err *err)
{
    if (bound->limit->kind < LIMIT_KIND__LIMIT_CPU_MINUTES ||
        (bound->partition && bound->partition != need->partition))
        return ERR_NONE;
    if (bound->limit->scope == LIMIT_SCOPE__FOR_EACH_JOB)
        return check_bound(bound, need, err);
    int64_t total = counter_use(bound->counter, core->now_ms) + added;
    return total > bound->counter->cap ? refuse(bound, "this would make", total, need->limit_s, err)
                                       : ERR_NONE;
}

enum err_code bounds_check_extension(const struct core *core, const struct job *job,
                                     int64_t limit_s, struct err *err)
{
    const struct contract *contract = job->contract;
    size_t partition = site_find_partition(core->site, job->record.placement->partition);
    struct need need = {partition == SITE_NOT_FOUND ? NULL : &core->site->partitions[partition],
                        {{[MEASURE_CPUS] = (int64_t)job_size(&job->record).cpus}},
                        limit_s};
    const struct counter cpu_time = {.measure = MEASURE_CPUS, .basis = COUNTER_BUDGET};
    int64_t added = counter_cost(&cpu_time, &need.extent, limit_s) -
                    counter_cost(&cpu_time, &need.extent, job->record.request->time_limit_s);
    for (size_t i = 0; i < contract->bound_count; i++)
        TRY(check_longer(core, &contract->bounds[i], &need, added, err));
    const struct branch *branch = contract->association->stake.parent;
    for (; branch; branch = branch->stake.parent) {
        if (!has_hard_budget(branch))
            continue;
        const struct counter *counter = &branch->balance->counter;
        int64_t left_s = counter->cap - counter_use(counter, core->now_ms);
        if (added > left_s)
            return refuse_budget(branch, left_s, added, limit_s, err);
    }
    return ERR_NONE;
}
