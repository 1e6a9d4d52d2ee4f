#include "core/jobs/parts.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "core/jobs/name_list.h"
#include "model/chunks.h"
#include "model/components.h"
#include "model/job.h"
#include "model/wire.h"
#include "sched/demand/hosts.h"

enum err_code parts_check(const Resources *resources, struct err *err)
{
    if (resources->n_chunks > LIMIT_CHUNKS)
        return err_set(err, ERR_TOO_BIG, "the job has %zu unlike chunks, and the limit is %d",
                       resources->n_chunks, LIMIT_CHUNKS);
    if (resources->n_components >= LIMIT_COMPONENTS)
        return err_set(err, ERR_TOO_BIG, "a heterogeneous job may have at most %d components",
                       LIMIT_COMPONENTS);
    if (resources->n_components &&
        (!components_count(resources) || resources->total_memory_mib || *resources->group_by))
        return err_set(err, ERR_INVALID,
                       "a heterogeneous job has a chunk for each component, and neither a group "
                       "nor a total of memory");
    return ERR_NONE;
}

int64_t parts_longest_s(const struct site *site, const Resources *resources, int64_t longest_s)
{
    for (size_t i = 0; i < resources->n_components; i++) {
        size_t position = site_find_partition(site, resources->components[i]->partitions[0]);
        int64_t most_s = site->partitions[position].max_time_s;
        if (time_rank(most_s) < time_rank(longest_s))
            longest_s = most_s;
    }
    return longest_s;
}

static bool add_matches(const struct site *site, const char *pattern, struct name_list *names,
                        struct arena *arena)
{
    bool found = false;
    for (size_t p = 0; p < site->partition_count; p++) {
        if (fnmatch(pattern, site->partitions[p].name, 0) == 0) {
            name_list_add(names, site->partitions[p].name, arena);
            found = true;
        }
    }
    return found;
}

static enum err_code expand_partitions(const struct site *site, Resources *resources,
                                       struct arena *arena, struct err *err)
{
    bool has_pattern = resources->n_preferred_partitions > 0;
    for (size_t i = 0; i < resources->n_partitions; i++)
        has_pattern |= name_is_pattern(resources->partitions[i]);
    if (!has_pattern)
        return ERR_NONE;
    if (resources->n_partitions + resources->n_preferred_partitions > LIMIT_PARTITIONS_LISTED)
        return err_set(err, ERR_TOO_BIG, "a job may list at most %d partitions",
                       LIMIT_PARTITIONS_LISTED);
    struct name_list listed = {0};
    for (size_t i = 0; i < resources->n_partitions; i++) {
        const char *name = resources->partitions[i];
        if (!name_is_pattern(name))
            name_list_add(&listed, name, arena);
        else if (!add_matches(site, name, &listed, arena))
            return err_set(err, ERR_NO_SUCH_PARTITION, "no partition matches '%.100s'", name);
    }
    struct name_list ordered = {0};
    for (size_t p = 0; p < resources->n_preferred_partitions; p++)
        for (size_t i = 0; i < listed.count; i++)
            if (fnmatch(resources->preferred_partitions[p], listed.items[i], 0) == 0)
                name_list_add(&ordered, listed.items[i], arena);
    for (size_t i = 0; i < listed.count; i++)
        name_list_add(&ordered, listed.items[i], arena);
    resources->partitions = ordered.items;
    resources->n_partitions = ordered.count;
    return ERR_NONE;
}

void parts_list_preferred(const struct site *site, Resources *resources, struct arena *arena)
{
    struct name_list names = {0};
    for (size_t i = 0; i < LESSER(resources->n_preferred_partitions, LIMIT_PARTITIONS_LISTED); i++)
        add_matches(site, resources->preferred_partitions[i], &names, arena);
    resources->partitions = names.items;
    resources->n_partitions = names.count;
}

static enum err_code check_host_patterns(const Resources *resources, struct err *err)
{
    size_t count = 0;
    for (size_t c = 0; c < resources->n_chunks; c++) {
        const Chunk *chunk = resources->chunks[c];
        for (size_t i = 0; i < chunk->n_hosts; i++)
            count += name_is_pattern(chunk->hosts[i]);
        for (size_t i = 0; i < chunk->n_preferred_hosts; i++)
            count += name_is_pattern(chunk->preferred_hosts[i]);
    }
    if (count > LIMIT_HOST_PATTERNS)
        return err_set(err, ERR_TOO_BIG, "a job may have at most %d patterns of hosts",
                       LIMIT_HOST_PATTERNS);
    return ERR_NONE;
}

enum err_code parts_settle(const struct site *site, Resources *resources, struct arena *arena,
                           struct err *err)
{
    TRY(check_host_patterns(resources, err));
    if (resources->parallel && resources->n_chunks == 1)
        resources->chunks[0]->tasks = (uint32_t)parallel_least_slots(resources->parallel, 1);
    if (strcmp(resources->group_by, "host") == 0 || strcmp(resources->group_by, "vnode") == 0) {
        bool is_several = resources->n_chunks > 1 ||
                          (resources->n_chunks == 1 && resources->chunks[0]->copies > 1);
        if (is_several && resources->arrangement == ARRANGEMENT__ARRANGE_SCATTERED)
            return err_set(err, ERR_CANNOT_FIT, "its chunks cannot be scattered and on one host");
        resources->arrangement = ARRANGEMENT__ARRANGE_PACKED;
        resources->group_by = "";
    }
    return expand_partitions(site, resources, arena, err);
}

enum err_code parts_check_edit(const Resources *resources, JobField field, struct err *err)
{
    if (resources->n_chunks > 1)
        return err_set(err, ERR_UNSUPPORTED,
                       "the job has %zu unlike parts, and this does not say which to change",
                       resources->n_chunks);
    bool is_width = field == JOB_FIELD__MIN_NODES || field == JOB_FIELD__MAX_NODES ||
                    field == JOB_FIELD__TASKS ||
                    (field == JOB_FIELD__TASKS_PER_NODE && resources->parallel);
    if (is_width && (resources->parallel || resources->chunks[0]->copies))
        return err_set(err, ERR_UNSUPPORTED, "the job's nodes and tasks follow from its %s",
                       resources->parallel ? "slots" : "chunks");
    return ERR_NONE;
}

/* To cancel or signal the first is to do so to the script, and the job ends with that. */
enum err_code parts_check_action(const Job *record, const JobRef *ref, JobAction action,
                                 struct err *err)
{
    if (!ref || ref->has_step || !components_count(record->request->resources))
        return ERR_NONE;
    uint64_t position = ref->component ? ref->component - 1 : ref->id - record->id;
    bool ends = action == JOB_ACTION__CANCEL || action == JOB_ACTION__SIGNAL;
    if (position == 0 && (ends || !ref->component))
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "acting on component %" PRIu64 "+%" PRIu64
                   " alone is not supported: name the whole job, %" PRIu64 ", or a step",
                   record->id, position, record->id);
}

static int compare_with_seat(const void *node, const void *seat)
{
    return COMPARE(*(const size_t *)node, ((const struct seat *)seat)->node);
}

void parts_record(const struct seating *seating, struct arena *arena, Placement *placement)
{
    if (seating->environment)
        placement->environment = (char *)seating->environment->name;
    if (seating->piece_count == 0)
        return;
    Share **by_seat = placement->shares;
    uint32_t *positions = arena_alloc(arena, seating->count * sizeof *positions);
    placement->shares = NULL;
    placement->n_shares = 0;
    for (const struct piece *from = seating->pieces; from < seating->pieces + seating->piece_count;
         from++) {
        const struct seat *seat =
            bsearch(&from->node, seating->seats, seating->count, sizeof *seat, compare_with_seat);
        size_t at = (size_t)(seat - seating->seats);
        if (by_seat[at]) {
            positions[at] = (uint32_t)placement->n_shares;
            ARENA_PUSH(arena, placement->shares, placement->n_shares, by_seat[at]);
            by_seat[at] = NULL;
        }
        Piece *piece = wire_new(arena, &piece__descriptor);
        piece->chunk = (uint32_t)from->part;
        piece->share = positions[at];
        piece->copies = (uint32_t)from->copies;
        piece->tasks = (uint32_t)from->tasks;
        piece->cpus = (uint32_t)from->amount.cpus;
        piece->memory_mib = (uint64_t)from->amount.memory_mib;
        piece->gpus = from->amount.gpus;
        piece->partition = from->partition ? (char *)from->partition->name : "";
        ARENA_PUSH(arena, placement->pieces, placement->n_pieces, piece);
    }
}

void parts_complete(const Resources *resources, Placement *placement)
{
    if (resources->parallel && !name_is_pattern(resources->parallel->environment))
        placement->environment = resources->parallel->environment;
    for (size_t i = 0; i < placement->n_pieces; i++)
        if (!resources->chunks[placement->pieces[i]->chunk]->copies)
            placement->pieces[i]->copies = 1;
}

void parts_describe_environments(const struct site *site, ClusterInfo *cluster, struct arena *arena)
{
    for (size_t i = 0; i < site->environment_count; i++) {
        const struct site_environment *environment = &site->environments[i];
        EnvironmentInfo *info = wire_new(arena, &environment_info__descriptor);
        info->name = (char *)environment->name;
        info->rule = environment->rule;
        info->slots_per_node = environment->slots_per_node;
        BITMAP_FOR_EACH (node, environment->nodes) {
            ARENA_PUSH(arena, info->nodes, info->n_nodes, (uint32_t)node);
            info->slots += site->nodes[node].cpus;
        }
        ARENA_PUSH(arena, cluster->environments, cluster->n_environments, info);
    }
}
