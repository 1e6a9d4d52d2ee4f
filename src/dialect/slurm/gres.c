#include "dialect/slurm/gres.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/indexset.h"
#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "model/chunks.h"
#include "model/job.h"
#include "model/wire.h"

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
    if (__builtin_mul_overflow(number, *text ? UINT64_C(1) << 10 * (unit - units + 1) : 1, count))
        *count = UINT64_MAX;
    return true;
}

/* NAME[:TYPE][:COUNT] */
static enum err_code parse_entry(const char *text, struct arena *arena, Gres *gres, struct err *err)
{
    if (text_starts_with(text, "gres:") || text_starts_with(text, "gres/"))
        text += strlen("gres:");
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, text, ":=");
    size_t words = parts.count;
    gres->count = 1;
    if (words > 1 && parse_count(parts.items[words - 1], &gres->count))
        words--;
    if (words < 1 || words > 2)
        return err_set(err, ERR_NO_SUCH_GRES, "'%.60s' is not of the form NAME[:TYPE][:COUNT]",
                       text);
    bool is_gpu = strcasecmp(parts.items[0], GRES_GPU) == 0;
    gres->name = is_gpu ? GRES_GPU : arena_strdup(arena, parts.items[0]);
    gres->type = arena_strdup(arena, words == 2 ? parts.items[1] : "");
    return ERR_NONE;
}

enum err_code slurm_parse_gres(const char *text, GresBasis basis, bool generic, struct arena *arena,
                               Gres ***list, size_t *count, struct err *err)
{
    AUTO_STRLIST struct strlist entries = {0};
    strlist_split(&entries, text, ", ");
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        if (strcasecmp(entry, "none") == 0)
            continue;
        Gres *gres = wire_new(arena, &gres__descriptor);
        gres->basis = basis;
        gres->generic = generic;
        TRY(parse_entry(generic ? entry : arena_printf(arena, GRES_GPU ":%s", entry), arena, gres,
                        err));
        if (gres->count > 0)
            ARENA_PUSH(arena, *list, *count, gres);
    }
    return ERR_NONE;
}

enum err_code slurm_parse_licences(const char *text, struct arena *arena, Licence ***list,
                                   size_t *count, struct err *err)
{
    AUTO_STRLIST struct strlist entries = {0};
    strlist_split(&entries, text, ",; ");
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        size_t length = strcspn(entry, ":*=");
        int64_t amount = 1;
        if (entry[length] && number_parse(entry + length + 1, 0, LIMIT_COUNT, &amount, err))
            return err_set(err, ERR_NO_SUCH_LICENCE, "'%.60s' is not of the form NAME[:COUNT]",
                           entry);
        Licence *licence = wire_new(arena, &licence__descriptor);
        licence->name = arena_strndup(arena, entry, length);
        licence->count = (uint32_t)amount;
        if (amount > 0)
            ARENA_PUSH(arena, *list, *count, licence);
    }
    return ERR_NONE;
}

static bool format_entries(struct buf *out, const Chunk *chunk, GresBasis basis, bool as_option)
{
    size_t start = out->len;
    for (size_t i = 0; i < chunk->n_gres; i++) {
        const Gres *gres = chunk->gres[i];
        if (gres->basis != basis || (as_option && gres->generic))
            continue;
        buf_printf(out, "%s%s%s%s%" PRIu64, out->len > start ? "," : "",
                   as_option ? "" : "gres:" GRES_GPU ":", gres->type, *gres->type ? ":" : "",
                   gres->count);
    }
    return out->len > start;
}

bool slurm_format_gres(struct buf *out, const Chunk *chunk, GresBasis basis)
{
    return format_entries(out, chunk, basis, false);
}

bool slurm_format_gpus_option(struct buf *out, const Chunk *chunk, GresBasis basis)
{
    return format_entries(out, chunk, basis, true);
}

bool slurm_format_per_gpu(struct buf *out, uint64_t amount)
{
    if (amount)
        buf_printf(out, "gres:" GRES_GPU ":%" PRIu64, amount);
    return amount;
}

bool slurm_format_licences(struct buf *out, const Resources *resources)
{
    for (size_t i = 0; i < resources->n_licences; i++)
        buf_printf(out, "%s%s:%" PRIu64, i ? "," : "", resources->licences[i]->name,
                   licence_total(resources->licences[i], job_requested_size(resources).tasks));
    return resources->n_licences;
}

/* Some GPUs of a node. With no `positions` they are all of them, in order. */
struct typed_gpus {
    char *const *types;
    const uint32_t *positions;
    size_t count;
};

/* The positions of those like the one at `first`; 0 if an earlier one is of its type. */
static gpu_set alike(struct typed_gpus gpus, size_t first)
{
    if (strings_contain(gpus.types, first, gpus.types[first]))
        return 0;
    gpu_set set = 0;
    for (size_t i = first; i < gpus.count; i++) {
        uint32_t position = gpus.positions ? gpus.positions[i] : (uint32_t)i;
        if (strcmp(gpus.types[i], gpus.types[first]) == 0)
            set |= gpu_set_of(&position, 1);
    }
    return set;
}

static void add_indexes(struct buf *out, gpu_set set)
{
    buf_add_text(out, set ? "(IDX:" : "(IDX:N/A");
    for (gpu_set left = set; left;) {
        gpu_set run = left & ~(left + (left & -left));
        int first = __builtin_ctzll(run);
        buf_printf(out, "%s%d", left == set ? "" : ",", first);
        if (gpu_set_count(run) > 1)
            buf_printf(out, "-%zu", (size_t)first + gpu_set_count(run) - 1);
        left &= ~run;
    }
    buf_add_char(out, ')');
}

static bool format_by_type(struct buf *out, struct typed_gpus gpus, gpu_set shown, bool indexed)
{
    for (size_t i = 0; i < gpus.count; i++) {
        gpu_set set = alike(gpus, i);
        if (!set)
            continue;
        buf_printf(out, "%s" GRES_GPU ":%s%s%zu", i ? "," : "", gpus.types[i],
                   *gpus.types[i] ? ":" : "", gpu_set_count(set & shown));
        if (indexed)
            add_indexes(out, set & shown);
    }
    return gpus.count;
}

static struct typed_gpus gpus_of_node(const NodeInfo *node)
{
    return (struct typed_gpus){node->gpu_types, NULL, node->n_gpu_types};
}

bool slurm_format_node_gres(struct buf *out, const NodeInfo *node)
{
    return format_by_type(out, gpus_of_node(node), ~(gpu_set)0, false);
}

bool slurm_format_used_gres(struct buf *out, const NodeInfo *node)
{
    return format_by_type(out, gpus_of_node(node), node->used_gpus, true);
}

bool slurm_format_share_gres(struct buf *out, const Share *share)
{
    struct typed_gpus gpus = {share->gpu_types, share->gpus,
                              LESSER(share->n_gpus, share->n_gpu_types)};
    return format_by_type(out, gpus, ~(gpu_set)0, true);
}

static void add_tres(struct buf *out, const char *type, uint64_t count)
{
    if (*type && count)
        buf_printf(out, ",gres/" GRES_GPU ":%s=%" PRIu64, type, count);
}

static uint64_t count_placed(const Placement *placement, const char *type)
{
    uint64_t count = 0;
    for (size_t s = 0; s < placement->n_shares; s++)
        for (size_t i = 0; i < placement->shares[s]->n_gpu_types; i++)
            count += strcmp(placement->shares[s]->gpu_types[i], type) == 0;
    return count;
}

static uint64_t count_requested(const Resources *resources, const char *type)
{
    uint64_t count = 0;
    for (size_t c = 0; c < resources->n_chunks; c++) {
        Chunk chunk = resources_chunk(resources, c);
        struct gpu_need need = gpus_need(&chunk);
        uint64_t gpus = job_chunk_size(&chunk).gpus * GREATER(chunk.copies, 1);
        for (size_t i = 0; i < need.kind_count; i++)
            if (strcmp(need.kinds[i].type, type) == 0)
                count += gpus / (uint64_t)need.lot_size * (uint64_t)need.kinds[i].count;
    }
    return count;
}

static void note_type(struct strlist *types, const char *type)
{
    if (!strings_contain(types->items, types->count, type))
        strlist_add(types, type);
}

void slurm_add_typed_tres(struct buf *out, const Resources *resources, const Placement *placement)
{
    AUTO_STRLIST struct strlist types = {0};
    for (size_t s = 0; placement && s < placement->n_shares; s++)
        for (size_t i = 0; i < placement->shares[s]->n_gpu_types; i++)
            note_type(&types, placement->shares[s]->gpu_types[i]);
    for (size_t c = 0; !placement && c < resources->n_chunks; c++) {
        struct gpu_need need = gpus_need(resources->chunks[c]);
        for (size_t i = 0; i < need.kind_count; i++)
            note_type(&types, need.kinds[i].type);
    }
    for (size_t i = 0; i < types.count; i++)
        add_tres(out, types.items[i],
                 placement ? count_placed(placement, types.items[i])
                           : count_requested(resources, types.items[i]));
}

void slurm_add_node_gpu_tres(struct buf *out, const NodeInfo *node, gpu_set set)
{
    set &= gpu_set_all(node->n_gpu_types);
    if (set)
        buf_printf(out, ",gres/" GRES_GPU "=%zu", gpu_set_count(set));
    for (size_t i = 0; i < node->n_gpu_types; i++)
        add_tres(out, node->gpu_types[i], gpu_set_count(alike(gpus_of_node(node), i) & set));
}
