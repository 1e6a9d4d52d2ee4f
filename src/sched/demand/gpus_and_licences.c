#include "sched/demand/gpus_and_licences.h"

#include <inttypes.h>
#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "model/chunks.h"
#include "model/job.h"

enum {
    MOST_TYPES_NAMED = 16
};

/* Puts the site's own string in place of the request's, which does not last. */
static enum err_code find_type(const struct site *site, const char **type, struct err *err)
{
    AUTO_STRLIST struct strlist known = {0};
    bool has_gpus = false;
    for (size_t n = 0; n < site->node_count; n++) {
        const Hardware *hardware = site->nodes[n].hardware;
        if (n > 0 && hardware == site->nodes[n - 1].hardware)
            continue;
        for (size_t i = 0; i < hardware->n_gpus; i++) {
            const char *declared = hardware->gpus[i]->type;
            has_gpus = true;
            if (!**type || strcasecmp(declared, *type) == 0) {
                *type = **type ? declared : "";
                return ERR_NONE;
            }
            if (*declared && known.count < MOST_TYPES_NAMED &&
                !strings_contain(known.items, known.count, declared))
                strlist_add(&known, declared);
        }
    }
    if (!has_gpus)
        return err_set(err, ERR_NO_SUCH_GRES, "no node has the resource '" GRES_GPU "'");
    AUTO_BUF struct buf types = {0};
    strings_join(&types, known.items, known.count, ", ");
    return err_set(err, ERR_NO_SUCH_GRES, "no node has a GPU of the type '%.100s'; %s%s", *type,
                   known.count ? "the types are " : "this site gives its GPUs no type",
                   buf_text(&types));
}

static enum err_code fit_total(struct demand *demand, const Chunk *chunk, struct err *err)
{
    int64_t lots = demand->gpus.lots;
    if (lots < demand->min_nodes && demand->gpus.kind_count == 1)
        return err_set(
            err, ERR_NO_SUCH_GRES,
            "it asks for %" PRId64 " GPU%s in all, but each of its %" PRId64
            " nodes needs one; ask for more GPUs or fewer nodes, or for GPUs on each node",
            lots, lots == 1 ? "" : "s", demand->min_nodes);
    if (lots < demand->min_nodes)
        return err_set(err, ERR_NO_SUCH_GRES,
                       "each of its nodes needs a GPU of every type that it lists, and its %" PRId64
                       " cannot be shared so among %" PRId64,
                       lots * demand->gpus.lot_size, demand->min_nodes);
    demand->max_nodes = LESSER(demand->max_nodes, lots);
    demand->wanted_nodes = LESSER(demand->wanted_nodes, lots);
    if (chunk->tasks_per_gpu) {
        demand->tasks_per_lot = demand->gpus.lot_size * chunk->tasks_per_gpu;
        demand->tasks = 0;
    }
    return ERR_NONE;
}

enum err_code demand_read_gpus(struct demand *demand, const struct site *site, const Chunk *chunk,
                               struct err *err)
{
    demand->gpus = gpus_need(chunk);
    demand->cpus_per_gpu = chunk->cpus_per_gpu;
    if (!demand->gpus.lot_size &&
        (chunk->cpus_per_gpu || demand->memory_basis == MEMORY_BASIS__PER_GPU))
        return err_set(err, ERR_NO_SUCH_GRES, "it asks for %s for each GPU, but for no GPU",
                       chunk->cpus_per_gpu ? "CPUs" : "memory");
    for (size_t i = 0; i < demand->gpus.kind_count; i++)
        TRY(find_type(site, &demand->gpus.kinds[i].type, err));
    return demand->gpus.lots ? fit_total(demand, chunk, err) : ERR_NONE;
}

static enum err_code find_licence(const struct site *site, const char *name, size_t *position,
                                  struct err *err)
{
    *position = site_find_licence(site, name);
    if (*position != SITE_NOT_FOUND)
        return ERR_NONE;
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < site->licence_count; i++)
        spelling_offer(&spelling, site->licences[i].name);
    if (!spelling.nearest)
        return err_set(err, ERR_NO_SUCH_LICENCE,
                       "there is no licence '%.100s'; this site counts none", name);
    return err_set(err, ERR_NO_SUCH_LICENCE,
                   "there is no licence '%.100s'; the nearest name is '%s'", name,
                   spelling.nearest);
}

enum err_code demand_read_licences(struct demand *demand, const struct site *site,
                                   const Resources *resources, struct err *err)
{
    if (resources->n_licences > LIMIT_LICENCES)
        return err_set(err, ERR_TOO_BIG, "a job may list at most %d licences", LIMIT_LICENCES);
    demand->licences = xcalloc(resources->n_licences, sizeof *demand->licences);
    for (size_t i = 0; i < resources->n_licences; i++) {
        const Licence *asked = resources->licences[i];
        size_t position = 0;
        TRY(find_licence(site, asked->name, &position, err));
        if (asked->count == 0)
            continue;
        struct demand_licence *licence = demand->licences;
        while (licence < demand->licences + demand->licence_count && licence->position != position)
            licence++;
        demand->licence_count += licence->count == 0;
        licence->position = position;
        licence->count += (int64_t)licence_total(asked, job_requested_size(resources).tasks);
        licence->for_each_task += asked->for_each_task ? asked->count : 0;
        if (licence->count > site->licences[position].count)
            return err_set(err, ERR_NO_SUCH_LICENCE,
                           "it needs %" PRId64 " of the licence %s, and the site has %u",
                           licence->count, asked->name, site->licences[position].count);
    }
    return ERR_NONE;
}
