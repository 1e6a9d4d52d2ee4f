/* gres.c - --gres and the GPU options, which all become amounts on each node. */
#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "dialect/slurm/translate.h"
#include "dialect/slurm/values.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

#define GPU "gpu"

static uint64_t saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* A count may end in k, m, g or t, which are powers of 1024. */
static bool parse_count(const char *text, uint64_t *count)
{
    static const char units[] = "kmgt";
    uint64_t number = 0;
    if (!number_scan(&text, &number))
        return false;
    const char *unit = strchr(units, tolower((unsigned char)*text));
    if (!unit || (*text && text[1]))
        return false;
    *count = *text ? saturating_product(number, UINT64_C(1) << 10 * (unit - units + 1)) : number;
    return true;
}

/* NAME[:TYPE][:COUNT] */
static enum err_code parse_gres(const char *text, struct arena *arena, Gres *gres, struct err *err)
{
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, text, ":");
    size_t words = parts.count;
    gres->count = 1;
    if (words > 1 && parse_count(parts.items[words - 1], &gres->count))
        words--;
    if (words < 1 || words > 2)
        return err_set(err, ERR_NO_SUCH_GRES, "'%.60s' is not of the form NAME[:TYPE][:COUNT]",
                       text);
    gres->name = arena_strdup(arena, parts.items[0]);
    gres->type = arena_strdup(arena, words == 2 ? parts.items[1] : "");
    return ERR_NONE;
}

/* Spreads an amount over the fewest nodes that the job may have. */
static uint64_t amount_per_node(const struct slurm_request *request, size_t option, uint64_t count)
{
    struct job_size size = job_requested_size(request->submit->request->resources);
    if (option == SLURM_OPT_GPUS_PER_TASK)
        count = saturating_product(count, size.tasks);
    else if (option != SLURM_OPT_GPUS)
        return count;
    return count / size.nodes + (count % size.nodes > 0);
}

static enum err_code add_gres(struct slurm_request *request, const struct slurm_setting *setting,
                              struct err *err)
{
    struct arena *arena = request->options->arena;
    Chunk *chunk = slurm_request_chunk(request);
    AUTO_STRLIST struct strlist entries = {0};
    strlist_split(&entries, setting->value, ",");
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        if (strcasecmp(entry, "none") == 0)
            continue;
        if (setting->option->field != SLURM_OPT_GRES)
            entry = arena_printf(arena, GPU ":%s", entry);
        Gres *gres = wire_new(arena, &gres__descriptor);
        TRY(parse_gres(entry, arena, gres, err));
        gres->count = amount_per_node(request, setting->option->field, gres->count);
        if (gres->count > 0)
            ARENA_PUSH(arena, chunk->gres, chunk->n_gres, gres);
    }
    return ERR_NONE;
}

static uint64_t gpus_per_node(const Chunk *chunk)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < chunk->n_gres; i++)
        if (strcmp(chunk->gres[i]->name, GPU) == 0)
            gpus += LESSER(chunk->gres[i]->count, (uint64_t)LIMIT_COUNT);
    return gpus;
}

static enum err_code scale_by_gpus(struct slurm_request *request,
                                   const struct slurm_setting *setting, struct err *err)
{
    Chunk *chunk = slurm_request_chunk(request);
    uint64_t gpus = gpus_per_node(chunk);
    if (gpus == 0)
        return err_set(err, ERR_NO_SUCH_GRES, "--%s is given, but the job asks for no GPU",
                       setting->option->name);
    if (setting->option->field == SLURM_OPT_MEM_PER_GPU) {
        uint64_t mib = 0;
        TRY(slurm_parse_memory(setting->value, &mib, err));
        chunk->memory_basis = mib ? MEMORY_BASIS__PER_NODE : MEMORY_BASIS__WHOLE_NODE;
        chunk->memory_mib = saturating_product(mib, gpus);
        return ERR_NONE;
    }
    uint32_t each = 0;
    TRY(slurm_translate_count(request, setting, &each, err));
    uint32_t *field = setting->option->field == SLURM_OPT_CPUS_PER_GPU ? &chunk->min_cpus_per_node
                                                                       : &chunk->tasks_per_node;
    *field = (uint32_t)LESSER(saturating_product(each, gpus), (uint64_t)UINT32_MAX);
    return ERR_NONE;
}

enum err_code slurm_translate_gres(struct slurm_request *request, struct err *err)
{
    static const struct slurm_translation translations[] = {
        {SLURM_OPT_GRES, add_gres},
        {SLURM_OPT_GPUS, add_gres},
        {SLURM_OPT_GPUS_PER_NODE, add_gres},
        {SLURM_OPT_GPUS_PER_SOCKET, add_gres},
        {SLURM_OPT_GPUS_PER_TASK, add_gres},
        {SLURM_OPT_CPUS_PER_GPU, scale_by_gpus},
        {SLURM_OPT_MEM_PER_GPU, scale_by_gpus},
        {SLURM_OPT_NTASKS_PER_GPU, scale_by_gpus},
    };
    return slurm_translate(request, translations, COUNT_OF(translations), err);
}
