/* condo_list.c - the condos, and who is using them now. */
#include "base/hostlist.h"
#include "core/accounts/condos.h"
#include "core/jobs/jobs.h"
#include "model/wire.h"

static void count_node(const struct core *core, size_t node, CondoInfo *info)
{
    const GPtrArray *jobs = core->nodes[node].jobs;
    info->node_count++;
    info->gpus += core->site->nodes[node].hardware->n_gpus;
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        if (job->record.request->errand)
            continue;
        const struct seat *seat = holding_seat_on(job_holding(job), node);
        *(seat->as_guest ? &info->guests_cpus : &info->owners_cpus) += (uint64_t)seat->amount.cpus;
        *(seat->as_guest ? &info->guests_gpus : &info->owners_gpus) +=
            gpu_set_count(seat->amount.gpus);
    }
}

static CondoInfo *describe(const struct core *core, const struct site_condo *condo,
                           struct arena *arena)
{
    CondoInfo *info = wire_new(arena, &condo_info__descriptor);
    info->name = (char *)condo->name;
    info->rule = wire_copy(arena, &condo->rule);
    info->cpus = (uint64_t)condo->cpus;
    info->users = condo->owners.users;
    info->n_users = condo->owners.user_count;
    info->groups = condo->owners.groups;
    info->n_groups = condo->owners.group_count;
    info->manager_users = condo->managers.users;
    info->n_manager_users = condo->managers.user_count;
    info->manager_groups = condo->managers.groups;
    info->n_manager_groups = condo->managers.group_count;
    g_autoptr(GPtrArray) members = condo_members(core, condo);
    for (guint i = 0; i < members->len; i++)
        ARENA_PUSH(arena, info->members, info->n_members, wire_copy(arena, members->pdata[i]));

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    BITMAP_FOR_EACH (node, condo->nodes) {
        g_ptr_array_add(names, (char *)core->site->nodes[node].name);
        count_node(core, node, info);
    }
    info->nodes = hostlist_text(arena, (char **)names->pdata, names->len);
    return info;
}

CondoList *condos_describe(const struct core *core, struct arena *arena)
{
    CondoList *list = wire_new(arena, &condo_list__descriptor);
    for (size_t i = 0; i < core->site->condo_count; i++)
        ARENA_PUSH(arena, list->condos, list->n_condos,
                   describe(core, &core->site->condos[i], arena));
    return list;
}
