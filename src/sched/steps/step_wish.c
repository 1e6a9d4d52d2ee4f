#include "sched/steps/step_wish.h"

#include <glib.h>

#include "base/hostlist.h"
#include "model/job.h"
#include "model/wire.h"

static void spell_out(StepRequest *request, struct arena *arena)
{
    if (!request->chunk)
        request->chunk = wire_new(arena, &chunk__descriptor);
    if (request->launcher) {
        const Chunk *asked = request->chunk;
        Chunk *plain = wire_new(arena, &chunk__descriptor);
        plain->min_nodes = asked->min_nodes;
        plain->max_nodes = asked->max_nodes;
        plain->tasks = asked->tasks;
        plain->tasks_per_node = asked->tasks_per_node;
        request->chunk = plain;
        request->overlap = true;
        request->overcommit = true;
        request->exact = false;
    }
    if (request->chunk->cpus_per_task || request->chunk->cpus_per_gpu)
        request->exact = true;
}

static enum err_code not_held(const Placement *placement, const char *node, struct err *err)
{
    AUTO_BUF struct buf held = {0};
    placement_format_nodes(&held, placement);
    return err_set(err, ERR_CANNOT_FIT, "node %s is not among the job's, which are %s", node,
                   buf_text(&held));
}

/* Appends the position of each name. Those that the job does not hold are refused or left out. */
static enum err_code find_positions(const Placement *placement, const char *host_list, bool strict,
                                    GArray *positions, struct err *err)
{
    if (!*host_list)
        return ERR_NONE;
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(host_list, &names, err));
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < placement->n_shares; i++)
        g_hash_table_insert(by_name, placement->shares[i]->node, &placement->shares[i]);
    for (size_t i = 0; i < names.count; i++) {
        Share **found = g_hash_table_lookup(by_name, names.items[i]);
        if (!found && strict)
            return not_held(placement, names.items[i], err);
        if (found)
            g_array_append_vals(positions, &(uint32_t){(uint32_t)(found - placement->shares)}, 1);
    }
    return ERR_NONE;
}

static enum err_code mark_nodes(struct step_wish *wish, const GArray *required, struct err *err)
{
    g_autoptr(GArray) excluded = g_array_new(false, false, sizeof(uint32_t));
    TRY(find_positions(wish->placement, wish->request->excluded_nodes, false, excluded, err));
    for (size_t i = 0; i < LESSER(wish->request->first_node, wish->placement->n_shares); i++)
        wish->welcome[i] = STEP_NODE_BARRED;
    for (guint i = 0; i < excluded->len; i++)
        wish->welcome[g_array_index(excluded, uint32_t, i)] = STEP_NODE_BARRED;
    for (guint i = 0; i < required->len; i++) {
        uint32_t position = g_array_index(required, uint32_t, i);
        if (wish->welcome[position] == STEP_NODE_BARRED)
            return err_set(err, ERR_CANNOT_FIT, "node %s is both required and excluded",
                           wish->placement->shares[position]->node);
        wish->welcome[position] = STEP_NODE_REQUIRED;
    }
    return ERR_NONE;
}

static uint32_t count_nodes(const struct step_wish *wish, enum step_welcome welcome)
{
    uint32_t count = 0;
    for (size_t i = 0; i < wish->placement->n_shares; i++)
        count += wish->welcome[i] == welcome;
    return count;
}

static void choose_among_required(struct step_wish *wish)
{
    for (size_t i = 0; i < wish->placement->n_shares; i++)
        wish->welcome[i] =
            wish->welcome[i] == STEP_NODE_REQUIRED ? STEP_NODE_ALLOWED : STEP_NODE_BARRED;
}

static enum err_code follow_list(struct step_wish *wish, const GArray *required,
                                 struct arena *arena, struct err *err)
{
    uint32_t tasks = wish->request->chunk->tasks ? wish->request->chunk->tasks : required->len;
    if (tasks == 0 || tasks > required->len)
        return err_set(err, ERR_INVALID,
                       "an arbitrary distribution needs a node's name for each task, and has %u",
                       required->len);
    wish->node_of_task = arena_copy(arena, required->data, tasks * sizeof(uint32_t));
    wish->tasks_on = arena_alloc(arena, wish->placement->n_shares * sizeof(uint32_t));
    for (uint32_t task = 0; task < tasks; task++)
        wish->tasks_on[wish->node_of_task[task]]++;
    for (size_t i = 0; i < wish->placement->n_shares; i++)
        wish->welcome[i] = wish->tasks_on[i] ? STEP_NODE_REQUIRED : STEP_NODE_BARRED;
    wish->min_nodes = wish->wanted_nodes = wish->max_nodes = count_nodes(wish, STEP_NODE_REQUIRED);
    return ERR_NONE;
}

static enum err_code count_nodes_wanted(struct step_wish *wish, struct err *err)
{
    const Chunk *chunk = wish->request->chunk;
    uint32_t required = count_nodes(wish, STEP_NODE_REQUIRED);
    uint32_t usable = required + count_nodes(wish, STEP_NODE_ALLOWED);
    uint32_t useful = chunk->tasks ? LESSER(chunk->tasks, usable) : usable;
    uint32_t asked = chunk->tasks ? LESSER(chunk->min_nodes, chunk->tasks) : chunk->min_nodes;
    if (GREATER(asked, 1) > usable)
        return err_set(err, ERR_STEP_NODES, "the step needs %u of the job's nodes, and %s %u",
                       GREATER(asked, 1),
                       usable < wish->placement->n_shares ? "may use only" : "the job has", usable);
    if (wish->gpus.lots && useful > wish->gpus.lots && asked <= wish->gpus.lots)
        useful = (uint32_t)wish->gpus.lots;
    uint32_t most = GREATER(chunk->min_nodes, chunk->max_nodes);
    wish->wanted_nodes = wish->max_nodes = most ? LESSER(most, useful) : useful;
    wish->min_nodes = asked ? asked : chunk->tasks ? 1 : wish->max_nodes;
    if (required > wish->max_nodes)
        choose_among_required(wish);
    return ERR_NONE;
}

static void count_tasks(struct step_wish *wish, struct arena *arena)
{
    const Chunk *chunk = wish->request->chunk;
    wish->tasks = chunk->tasks;
    if (!chunk->tasks) {
        wish->tasks_on = arena_alloc(arena, wish->placement->n_shares * sizeof(uint32_t));
        for (size_t i = 0; i < wish->placement->n_shares; i++)
            wish->tasks_on[i] = chunk->tasks_per_node
                                    ? chunk->tasks_per_node
                                    : GREATER(wish->placement->shares[i]->tasks, 1);
        return;
    }
    /* As in Slurm, the number of tasks wins over a number for each node that is too small. */
    if ((uint64_t)chunk->tasks_per_node * wish->max_nodes < chunk->tasks)
        return;
    wish->most_per_node = chunk->tasks_per_node;
    if (!chunk->min_nodes)
        wish->wanted_nodes = (chunk->tasks - 1) / chunk->tasks_per_node + 1;
}

static enum err_code read_gpus(struct step_wish *wish, const Chunk *of_job, struct arena *arena,
                               struct err *err)
{
    Chunk *chunk = wish->request->chunk;
    TRY(gpus_settle(chunk, arena, err));
    bool open = !chunk->n_gres && !chunk->no_gres && !wish->request->launcher;
    Gres **inherited = NULL;
    size_t count = 0;
    for (size_t i = 0; open && i < of_job->n_gres; i++)
        if (of_job->gres[i]->basis == GRES_BASIS__FOR_EACH_TASK)
            ARENA_PUSH(arena, inherited, count, of_job->gres[i]);
    wish->inherits_gpus = count > 0;
    if (wish->inherits_gpus) {
        chunk->gres = inherited;
        chunk->n_gres = count;
    }
    wish->names_gpus = chunk->n_gres || chunk->no_gres;
    wish->gpus = gpus_need(chunk);
    return ERR_NONE;
}

static void read_amounts(struct step_wish *wish, const Chunk *of_job)
{
    const Chunk *chunk = wish->request->chunk;
    uint32_t inherited =
        wish->request->launcher || chunk->cpus_per_gpu ? 1 : GREATER(of_job->cpus_per_task, 1);
    wish->job_has_one_thread_per_core = of_job->one_thread_per_core;
    wish->cpus_per_task = chunk->cpus_per_task ? chunk->cpus_per_task : inherited;
    if (chunk->memory_basis == MEMORY_BASIS__PER_NODE)
        wish->memory_per_node_mib = chunk->memory_mib;
    if (chunk->memory_basis == MEMORY_BASIS__PER_CPU)
        wish->memory_per_cpu_mib = chunk->memory_mib;
    if (chunk->memory_basis == MEMORY_BASIS__PER_GPU && wish->gpus.lot_size)
        wish->memory_per_gpu_mib = chunk->memory_mib;
}

/* A step over unlike chunks takes only what the tasks of all of them have. */
static Chunk chunk_to_inherit(const Resources *resources)
{
    Chunk common = *resources->chunks[0];
    for (size_t i = 1; i < resources->n_chunks; i++) {
        common.cpus_per_task = LESSER(common.cpus_per_task, resources->chunks[i]->cpus_per_task);
        common.n_gres = 0;
    }
    return common;
}

enum err_code step_wish_make(const struct site *site, const Job *job, const StepRequest *request,
                             struct arena *arena, struct step_wish *wish, struct err *err)
{
    *wish = (struct step_wish){
        .site = site,
        .placement = job->placement,
        .request = wire_copy(arena, request),
        .welcome = arena_alloc(arena, job->placement->n_shares * sizeof *wish->welcome),
        .most_per_node = UINT32_MAX,
    };
    spell_out(wish->request, arena);
    if ((unsigned)request->distribution > DISTRIBUTION__ARBITRARY)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this distribution");
    if (request->distribution == DISTRIBUTION__PLANE && !request->plane_size)
        return err_set(err, ERR_INVALID, "a plane distribution needs the size of its blocks");
    Chunk of_job = chunk_to_inherit(job->request->resources);
    TRY(read_gpus(wish, &of_job, arena, err));
    read_amounts(wish, &of_job);

    g_autoptr(GArray) required = g_array_new(false, false, sizeof(uint32_t));
    TRY(find_positions(job->placement, request->required_nodes, true, required, err));
    TRY(mark_nodes(wish, required, err));
    if (request->distribution == DISTRIBUTION__ARBITRARY)
        return follow_list(wish, required, arena, err);
    TRY(count_nodes_wanted(wish, err));
    count_tasks(wish, arena);
    return ERR_NONE;
}

void step_wish_disinherit(struct step_wish *wish)
{
    Chunk *chunk = wish->request->chunk;
    wish->cpus_per_task = GREATER(chunk->cpus_per_task, 1);
    if (!wish->inherits_gpus)
        return;
    chunk->n_gres = 0;
    wish->gpus = gpus_need(chunk);
    wish->names_gpus = wish->inherits_gpus = false;
    wish->memory_per_gpu_mib = 0;
}
