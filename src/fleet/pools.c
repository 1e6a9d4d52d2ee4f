/* pools.c - `drover pools`. */
#include <inttypes.h>

#include "base/hostlist.h"
#include "fleet/commands.h"
#include "model/wire.h"
#include "net/client.h"

static void add_hosts(struct sheet *sheet, char *const *names, size_t count)
{
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, names, count);
    sheet_text(sheet, count ? list.data : NULL);
}

static void add_allocation(struct sheet *sheet, const Allocation *allocation, struct arena *arena)
{
    static const char *const stages[] = {"asked", "waiting", "running", "leaving"};
    char **nodes = arena_alloc(arena, allocation->n_lodgers * sizeof *nodes);
    char **hosts = arena_alloc(arena, allocation->n_lodgers * sizeof *hosts);
    size_t arrived = 0;
    int64_t cpus = 0;
    for (size_t i = 0; i < allocation->n_lodgers; i++) {
        const Lodging *lodging = allocation->lodgers[i]->lodging;
        nodes[i] = allocation->lodgers[i]->node;
        if (lodging && lodging->hardware) {
            hosts[arrived++] = lodging->host;
            cpus += lodging->hardware->cpus;
        }
    }
    sheet_text(sheet, allocation->pool);
    sheet_text(sheet,
               (size_t)allocation->stage < COUNT_OF(stages) ? stages[allocation->stage] : NULL);
    sheet_tone(sheet, allocation->stage == ALLOCATION__STAGE__RUNNING ? SHEET_GOOD : SHEET_PLAIN);
    if (allocation->slurm_id)
        sheet_count(sheet, (int64_t)allocation->slurm_id);
    else
        sheet_nothing(sheet);
    add_hosts(sheet, nodes, allocation->n_lodgers);
    add_hosts(sheet, hosts, arrived);
    sheet_count(sheet, cpus);
    sheet_count(sheet, allocation->job_count);
    sheet_instant(sheet, allocation->closes_ms);
    sheet_text_if_any(sheet, allocation->message);
}

static void add_pool(struct sheet *sheet, const PoolInfo *pool, struct arena *arena)
{
    sheet_text(sheet, pool->name);
    sheet_text(sheet, *pool->trouble ? "refused" : "empty");
    sheet_tone(sheet, *pool->trouble ? SHEET_BAD : SHEET_FAINT);
    for (int i = 0; i < 5; i++)
        sheet_nothing(sheet);
    sheet_instant(sheet, pool->retry_ms);
    sheet_text(sheet, *pool->trouble ? pool->trouble
                                     : arena_printf(arena, "it asks for up to %u as jobs need them",
                                                    pool->max_allocations));
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    static const struct sheet_column columns[] = {
        {"pool", "POOL"},   {"state", "STATE"}, {"slurm_job", "SLURM JOB"},
        {"nodes", "NODES"}, {"hosts", "HOSTS"}, {"cpus", "CPUS"},
        {"jobs", "JOBS"},   {"until", "UNTIL"}, {"message", "MESSAGE"},
    };
    struct arena *arena = invocation->arena;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_POOLS, wire_new(arena, &empty__descriptor), arena, &reply, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "This cluster has no pools; see 'drover up --on slurm'.";
    for (size_t p = 0; p < reply->pool_list->n_pools; p++) {
        const PoolInfo *pool = reply->pool_list->pools[p];
        for (size_t i = 0; i < pool->n_allocations; i++)
            add_allocation(&sheet, pool->allocations[i], arena);
        if (pool->n_allocations == 0 || *pool->trouble)
            add_pool(&sheet, pool, arena);
    }
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static const struct option_spec options[] = {
    LISTING_OPTIONS,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {NULL, list, TABLE_OF(options),
     "Lists the allocations that the cluster has from Slurm, or waits for.", "", 0, 0},
};

const struct command pools_command = {"pools", sizeof(struct common_settings), verbs,
                                      COUNT_OF(verbs)};
