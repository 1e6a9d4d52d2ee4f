/* pools.c - `drover pools`. */
#include "base/hostlist.h"
#include "fleet/cells.h"
#include "fleet/commands.h"
#include "net/client.h"

/* An allocation, or a pool that has none or is refused more. */
struct row {
    const char *pool;
    const char *state;
    enum sheet_tone tone;
    int64_t until_ms;
    const char *message;
    const Allocation *allocation; /* NULL for a pool, which has none of the rest */
    const char *nodes;
    const char *hosts;
    int64_t cpus;
};

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_pool, sheet_text(sheet, row->pool))
CELL(add_state, cell_toned(sheet, row->state, row->tone))
CELL(add_slurm_job, row->allocation && row->allocation->slurm_id
                        ? sheet_count(sheet, (int64_t)row->allocation->slurm_id)
                        : sheet_nothing(sheet))
CELL(add_nodes, sheet_text(sheet, row->nodes))
CELL(add_hosts, sheet_text(sheet, row->hosts))
CELL(add_cpus, row->allocation ? sheet_count(sheet, row->cpus) : sheet_nothing(sheet))
CELL(add_jobs,
     row->allocation ? sheet_count(sheet, row->allocation->job_count) : sheet_nothing(sheet))
CELL(add_until, sheet_instant(sheet, row->until_ms))
CELL(add_message, sheet_text_if_any(sheet, row->message))

static const struct sheet_column columns[] = {
    {"pool", "POOL", add_pool},
    {"state", "STATE", add_state},
    {"slurm_job", "SLURM JOB", add_slurm_job},
    {"nodes", "NODES", add_nodes},
    {"hosts", "HOSTS", add_hosts},
    {"cpus", "CPUS", add_cpus},
    {"jobs", "JOBS", add_jobs},
    {"until", "UNTIL", add_until},
    {"message", "MESSAGE", add_message},
};

static struct row row_of_allocation(const Allocation *allocation, struct arena *arena)
{
    static const char *const stages[] = {"asked", "waiting", "running", "leaving"};
    struct row row = {
        .pool = allocation->pool,
        .state = (size_t)allocation->stage < COUNT_OF(stages) ? stages[allocation->stage] : NULL,
        .tone = allocation->stage == ALLOCATION__STAGE__RUNNING ? SHEET_GOOD : SHEET_PLAIN,
        .until_ms = allocation->closes_ms,
        .message = allocation->message,
        .allocation = allocation,
    };
    char **nodes = arena_alloc(arena, allocation->n_lodgers * sizeof *nodes);
    char **hosts = arena_alloc(arena, allocation->n_lodgers * sizeof *hosts);
    size_t arrived = 0;
    for (size_t i = 0; i < allocation->n_lodgers; i++) {
        const Lodging *lodging = allocation->lodgers[i]->lodging;
        nodes[i] = allocation->lodgers[i]->node;
        if (lodging && lodging->hardware) {
            hosts[arrived++] = lodging->host;
            row.cpus += lodging->hardware->cpus;
        }
    }
    row.nodes = allocation->n_lodgers ? hostlist_text(arena, nodes, allocation->n_lodgers) : NULL;
    row.hosts = arrived ? hostlist_text(arena, hosts, arrived) : NULL;
    return row;
}

static struct row row_of_pool(const PoolInfo *pool, struct arena *arena)
{
    if (*pool->trouble)
        return (struct row){pool->name, "refused", SHEET_BAD, pool->retry_ms, pool->trouble};
    return (struct row){
        pool->name, "empty", SHEET_FAINT, pool->retry_ms,
        arena_printf(arena, "it asks for up to %u as jobs need them", pool->max_allocations)};
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    struct arena *arena = invocation->arena;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_POOLS, NULL, arena, &reply, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "This cluster has no pools; see 'drover up --on slurm'.";
    for (size_t p = 0; p < reply->pool_list->n_pools; p++) {
        const PoolInfo *pool = reply->pool_list->pools[p];
        for (size_t i = 0; i < pool->n_allocations; i++) {
            struct row row = row_of_allocation(pool->allocations[i], arena);
            sheet_add_row(&sheet, &row);
        }
        if (pool->n_allocations == 0 || *pool->trouble) {
            struct row row = row_of_pool(pool, arena);
            sheet_add_row(&sheet, &row);
        }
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
