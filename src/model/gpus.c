#include "model/gpus.h"

#include <inttypes.h>
#include <string.h>

#include "model/wire.h"

gpu_set gpu_set_of(const uint32_t *positions, size_t count)
{
    gpu_set set = 0;
    for (size_t i = 0; i < count; i++)
        if (positions[i] < LIMIT_NODE_GPUS)
            set |= (gpu_set)1 << positions[i];
    return set;
}

gpu_set gpu_set_all(size_t count)
{
    return count >= LIMIT_NODE_GPUS ? ~(gpu_set)0 : ((gpu_set)1 << count) - 1;
}

size_t gpu_set_count(gpu_set set)
{
    return (size_t)__builtin_popcountll(set);
}

void gpu_set_list(gpu_set set, struct arena *arena, uint32_t **positions, size_t *count)
{
    for (; set; set &= set - 1)
        ARENA_PUSH(arena, *positions, *count, (uint32_t)__builtin_ctzll(set));
}

static int64_t count_on(const Chunk *chunk, GresBasis basis)
{
    int64_t count = 0;
    for (size_t i = 0; i < chunk->n_gres; i++)
        if (chunk->gres[i]->basis == basis)
            count += (int64_t)LESSER(chunk->gres[i]->count, LIMIT_COUNT);
    return count;
}

/* The lowest that is given. The others only say how many nodes or tasks there are. */
static GresBasis ruling_basis(const Chunk *chunk)
{
    GresBasis basis = GRES_BASIS__IN_ALL;
    for (size_t i = 0; i < chunk->n_gres; i++)
        basis = LESSER(basis, chunk->gres[i]->basis);
    return basis;
}

static bool names_type(const Chunk *chunk, GresBasis basis, const char *type)
{
    for (size_t i = 0; i < chunk->n_gres; i++)
        if (chunk->gres[i]->basis == basis && strcasecmp(chunk->gres[i]->type, type) == 0)
            return true;
    return false;
}

/* A type that only another basis names is meant for the ruling one too. */
static enum err_code share_type(Chunk *chunk, const Gres *typed, struct err *err)
{
    GresBasis basis = ruling_basis(chunk);
    if (!*typed->type || names_type(chunk, basis, typed->type))
        return ERR_NONE;
    if (!names_type(chunk, basis, ""))
        return err_set(err, ERR_NO_SUCH_GRES, "its GPU options disagree about the type '%.60s'",
                       typed->type);
    for (size_t i = 0; i < chunk->n_gres; i++)
        if (chunk->gres[i]->basis == basis && !*chunk->gres[i]->type)
            chunk->gres[i]->type = typed->type;
    return ERR_NONE;
}

static enum err_code check_entries(Chunk *chunk, struct err *err)
{
    if (chunk->n_gres > LIMIT_GPU_TYPES)
        return err_set(err, ERR_TOO_BIG, "it lists %zu kinds of GPU, and the limit is %d",
                       chunk->n_gres, LIMIT_GPU_TYPES);
    for (size_t i = 0; i < chunk->n_gres; i++) {
        const Gres *gres = chunk->gres[i];
        if (strcmp(gres->name, GRES_GPU) != 0)
            return err_set(err, ERR_NO_SUCH_GRES,
                           "no node has the resource '%.100s'; the only kind is '" GRES_GPU "'",
                           gres->name);
        if (gres->count < 1 || gres->count > LIMIT_COUNT ||
            (unsigned)gres->basis > GRES_BASIS__IN_ALL)
            return err_set(err, ERR_NO_SUCH_GRES, "a number of GPUs must be from 1 to %d",
                           LIMIT_COUNT);
    }
    for (size_t i = 0; i < chunk->n_gres; i++)
        TRY(share_type(chunk, chunk->gres[i], err));
    return ERR_NONE;
}

static enum err_code divide(int64_t whole, const char *wholes, int64_t part, const char *parts,
                            int64_t *quotient, struct err *err)
{
    *quotient = whole / part;
    if (whole % part == 0)
        return ERR_NONE;
    return err_set(err, ERR_NO_SUCH_GRES, "%" PRId64 " %s is not a multiple of %" PRId64 " %s",
                   whole, wholes, part, parts);
}

static enum err_code fix_count(uint32_t *field, int64_t count, const char *what, struct err *err)
{
    if (count > LIMIT_COUNT)
        return err_set(err, ERR_NO_SUCH_GRES, "its GPU options make more %s than the limit of %d",
                       what, LIMIT_COUNT);
    if (*field && *field != count)
        return err_set(err, ERR_NO_SUCH_GRES,
                       "its GPU options make %" PRId64 " %s, but it asks for %u", count, what,
                       *field);
    *field = (uint32_t)count;
    return ERR_NONE;
}

static enum err_code fix_nodes(Chunk *chunk, int64_t count, struct err *err)
{
    bool too_many = chunk->max_nodes && count > chunk->max_nodes;
    uint32_t nodes = count < chunk->min_nodes ? chunk->min_nodes : too_many ? chunk->max_nodes : 0;
    TRY(fix_count(&nodes, count, "nodes", err));
    chunk->min_nodes = chunk->max_nodes = nodes;
    return ERR_NONE;
}

static enum err_code settle_bases(Chunk *chunk, struct err *err)
{
    int64_t per_node = count_on(chunk, GRES_BASIS__ON_EACH_NODE);
    int64_t per_task = count_on(chunk, GRES_BASIS__FOR_EACH_TASK);
    int64_t total = count_on(chunk, GRES_BASIS__IN_ALL);
    int64_t count = 0;
    if (total && per_node) {
        TRY(divide(total, "GPUs in all", per_node, "on each node", &count, err));
        TRY(fix_nodes(chunk, count, err));
    }
    if (total && per_task) {
        TRY(divide(total, "GPUs in all", per_task, "for each task", &count, err));
        TRY(fix_count(&chunk->tasks, count, "tasks", err));
    }
    if (per_node && per_task) {
        int64_t tasks = GREATER(chunk->tasks_per_node, 1);
        if (tasks * per_task > per_node)
            return err_set(err, ERR_NO_SUCH_GRES,
                           "its tasks need %" PRId64 " GPUs on a node, but it asks for %" PRId64,
                           tasks * per_task, per_node);
        if (!chunk->tasks_per_node)
            TRY(fix_count(&chunk->tasks_per_node, per_node / per_task, "tasks on a node", err));
    }
    return ERR_NONE;
}

static enum err_code settle_tasks_per_gpu(Chunk *chunk, struct arena *arena, struct err *err)
{
    int64_t each = LESSER(chunk->tasks_per_gpu, LIMIT_COUNT);
    int64_t per_node = count_on(chunk, GRES_BASIS__ON_EACH_NODE);
    int64_t total = count_on(chunk, GRES_BASIS__IN_ALL);
    if (count_on(chunk, GRES_BASIS__FOR_EACH_TASK))
        return err_set(err, ERR_NO_SUCH_GRES,
                       "it gives both tasks for each GPU and GPUs for each task");
    if (per_node) {
        int64_t nodes = 0;
        TRY(fix_count(&chunk->tasks_per_node, per_node * each, "tasks on a node", err));
        TRY(divide(chunk->tasks, "tasks", per_node * each, "on each node", &nodes, err));
        return nodes ? fix_nodes(chunk, nodes, err) : ERR_NONE;
    }
    if (total)
        return fix_count(&chunk->tasks, total * each, "tasks", err);
    if (!chunk->tasks)
        return err_set(err, ERR_NO_SUCH_GRES,
                       "it gives tasks for each GPU, but neither a number of tasks nor of GPUs");
    TRY(divide(chunk->tasks, "tasks", each, "for each GPU", &total, err));
    Gres *gres = wire_new(arena, &gres__descriptor);
    gres->name = GRES_GPU;
    gres->count = (uint64_t)total;
    gres->basis = GRES_BASIS__IN_ALL;
    ARENA_PUSH(arena, chunk->gres, chunk->n_gres, gres);
    return ERR_NONE;
}

enum err_code gpus_settle(Chunk *chunk, struct arena *arena, struct err *err)
{
    TRY(check_entries(chunk, err));
    TRY(settle_bases(chunk, err));
    return chunk->tasks_per_gpu ? settle_tasks_per_gpu(chunk, arena, err) : ERR_NONE;
}

static void add_kind(struct gpu_need *need, const Gres *gres)
{
    size_t at = 0;
    while (at < need->kind_count && strcasecmp(need->kinds[at].type, gres->type) != 0)
        at++;
    if (at == LIMIT_GPU_TYPES)
        return;
    need->kind_count = GREATER(need->kind_count, at + 1);
    need->kinds[at].type = gres->type;
    need->kinds[at].count += (int64_t)LESSER(gres->count, LIMIT_COUNT);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

struct gpu_need gpus_need(const Chunk *chunk)
{
    struct gpu_need need = {.basis = chunk->n_gres ? ruling_basis(chunk) : 0};
    for (int any_type = 0; any_type <= 1; any_type++)
        for (size_t i = 0; i < chunk->n_gres; i++)
            if (chunk->gres[i]->basis == need.basis && chunk->gres[i]->count &&
                (*chunk->gres[i]->type == 0) == any_type)
                add_kind(&need, chunk->gres[i]);
    for (size_t i = 0; need.basis == GRES_BASIS__IN_ALL && i < need.kind_count; i++)
        need.lots = common_divisor(need.lots, need.kinds[i].count);
    for (size_t i = 0; i < need.kind_count; i++) {
        need.kinds[i].count /= GREATER(need.lots, 1);
        need.lot_size += need.kinds[i].count;
    }
    return need;
}

uint64_t gpus_memory_mib(const Chunk *chunk)
{
    return chunk->memory_basis == MEMORY_BASIS__PER_GPU ? chunk->memory_mib : 0;
}

int64_t gpus_lots_on_node(const struct gpu_need *need, int64_t tasks, size_t position,
                          size_t node_count)
{
    int64_t nodes = (int64_t)node_count;
    if (need->basis == GRES_BASIS__IN_ALL)
        return need->lots / nodes + ((int64_t)position < need->lots % nodes);
    return need->basis == GRES_BASIS__FOR_EACH_TASK ? tasks : need->lot_size > 0;
}

gpu_set gpus_of_type(const Hardware *node, const char *type)
{
    if (!*type)
        return gpu_set_all(node->n_gpus);
    gpu_set set = 0;
    for (size_t i = 0; i < LESSER(node->n_gpus, LIMIT_NODE_GPUS); i++)
        set |= (gpu_set)(strcasecmp(node->gpus[i]->type, type) == 0) << i;
    return set;
}

int64_t gpus_count_lots(const struct gpu_need *need, const Hardware *node, gpu_set free)
{
    free &= gpu_set_all(node->n_gpus);
    int64_t lots = need->lot_size ? (int64_t)gpu_set_count(free) / need->lot_size : 0;
    for (size_t i = 0; lots > 0 && i < need->kind_count; i++) {
        int64_t alike = (int64_t)gpu_set_count(free & gpus_of_type(node, need->kinds[i].type));
        lots = LESSER(lots, alike / need->kinds[i].count);
    }
    return lots;
}

gpu_set gpus_pick(const struct gpu_need *need, int64_t lots, const Hardware *node, gpu_set free)
{
    if (lots > gpus_count_lots(need, node, free))
        return 0;
    gpu_set picked = 0;
    for (size_t i = 0; i < need->kind_count; i++) {
        gpu_set alike = free & ~picked & gpus_of_type(node, need->kinds[i].type);
        for (int64_t left = lots * need->kinds[i].count; left > 0; left--, alike &= alike - 1)
            picked |= alike & -alike;
    }
    return picked;
}
