#include "core/accounts/account_list.h"

#include <math.h>
#include <string.h>

#include "core/accounts/associations.h"
#include "core/accounts/fair_tree.h"
#include "core/jobs/terms.h"
#include "model/job.h"
#include "model/wire.h"

/* What the unfinished jobs of an association or a subtree come to. */
struct workload {
    uint64_t running;
    uint64_t queued;
    double seconds_left[MEASURE_COUNT];
};

struct survey {
    struct core *core;
    struct tree *tree;
    const ListAccounts *asked;
    struct arena *arena;
    AccountList *list;
    GHashTable *workloads; /* by stake */
};

static const struct workload *workload_of(const struct survey *survey, const struct stake *stake)
{
    static const struct workload none = {0};
    const struct workload *workload = g_hash_table_lookup(survey->workloads, stake);
    return workload ? workload : &none;
}

static struct workload *open_workload(const struct survey *survey, const struct stake *stake)
{
    struct workload *workload = g_hash_table_lookup(survey->workloads, stake);
    if (!workload) {
        workload = arena_alloc(survey->arena, sizeof *workload);
        g_hash_table_insert(survey->workloads, (void *)stake, workload);
    }
    return workload;
}

static void add_workload(struct workload *sum, const struct workload *more)
{
    sum->running += more->running;
    sum->queued += more->queued;
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        sum->seconds_left[i] += more->seconds_left[i];
}

static void count_active(const struct survey *survey, const struct job *job)
{
    const Job *record = &job->record;
    struct job_size size = job_size(record);
    int64_t limit_s = counted_time_from(0, record->request->time_limit_s).limit_s;
    double left_s = (double)GREATER(limit_s - job_run_ms(record, survey->core->now_ms) / 1000, 0);
    struct workload own = {1,
                           0,
                           {[MEASURE_CPUS] = left_s * (double)size.cpus,
                            [MEASURE_NODES] = left_s * (double)size.nodes,
                            [MEASURE_MEMORY_MIB] = left_s * (double)size.memory_mib,
                            [MEASURE_GPUS] = left_s * (double)size.gpus}};
    add_workload(open_workload(survey, &job->contract->association->stake), &own);
}

/* The jobs that wait are counted already, so their number costs nothing. */
static void count_jobs(const struct survey *survey)
{
    JOBS_FOR_EACH (job, &survey->core->active)
        count_active(survey, job);
    GHashTableIter each;
    g_hash_table_iter_init(&each, survey->core->accounting->associations->all);
    for (void *item = NULL; g_hash_table_iter_next(&each, NULL, &item);) {
        const struct association *association = item;
        if (association->unfinished == 0)
            continue;
        struct workload *own = open_workload(survey, &association->stake);
        own->queued = association->unfinished;
        for (const struct branch *at = association->stake.parent; at; at = at->stake.parent)
            add_workload(open_workload(survey, &at->stake), own);
    }
}

static void add_uses(const struct survey *survey, const Limit *limit, Limit *view)
{
    GTree *counters = g_hash_table_lookup(survey->tree->counts, limit);
    GTreeNode *node = counters ? g_tree_node_first(counters) : NULL;
    for (; node; node = g_tree_node_next(node)) {
        const struct counter *counter = g_tree_node_value(node);
        int64_t used = counter_use(counter, survey->core->now_ms);
        if (used == 0)
            continue;
        LimitUse *use = wire_new(survey->arena, &limit_use__descriptor);
        use->who = g_tree_node_key(node);
        use->used = counter->basis == COUNTER_HELD ? used : (used + 59) / 60;
        ARENA_PUSH(survey->arena, view->uses, view->n_uses, use);
    }
}

/* With their use, if that was asked for. */
static Limit **view_limits(const struct survey *survey, Limit **limits, size_t count)
{
    if (!survey->asked->with_use || count == 0)
        return limits;
    Limit **views = arena_alloc(survey->arena, count * sizeof(Limit *));
    for (size_t i = 0; i < count; i++) {
        views[i] = arena_copy(survey->arena, limits[i], sizeof(Limit));
        add_uses(survey, limits[i], views[i]);
    }
    return views;
}

static void add_account(const struct survey *survey, const struct branch *branch)
{
    Account *account = arena_copy(survey->arena, branch->record, sizeof *account);
    account->limits = view_limits(survey, account->limits, account->n_limits);
    if (branch->balance) {
        account->budget = arena_copy(survey->arena, account->budget, sizeof *account->budget);
        account->budget->period_start_ms = branch->balance->start_ms;
        account->budget->period_end_ms = branch->balance->end_ms;
        account->budget->spent_cpu_s = balance_spent_cpu_s(branch->balance, survey->core->now_ms);
        account->budget->promised_cpu_s =
            (int64_t)workload_of(survey, &branch->stake)->seconds_left[MEASURE_CPUS];
    }
    ARENA_PUSH(survey->arena, survey->list->accounts, survey->list->n_accounts, account);

    g_autoptr(GPtrArray) members =
        registry_members_of(survey->core->accounting->registry, account->name);
    for (guint i = 0; i < members->len; i++) {
        const Member *record = members->pdata[i];
        if (survey->asked->without_named_members && !record->is_group)
            continue;
        Member *member = arena_copy(survey->arena, record, sizeof *member);
        member->limits = view_limits(survey, member->limits, member->n_limits);
        ARENA_PUSH(survey->arena, survey->list->members, survey->list->n_members, member);
    }
}

static int compare_users(const void *a, const void *b)
{
    return strcmp((*(User *const *)a)->name, (*(User *const *)b)->name);
}

static void add_users(const struct survey *survey)
{
    const struct registry *registry = survey->core->accounting->registry;
    AccountList *list = survey->list;
    g_autoptr(GPtrArray) records = registry_list(registry, RECORD_USER);
    for (guint i = 0; i < records->len; i++) {
        User *user = arena_copy(survey->arena, records->pdata[i], sizeof *user);
        user->limits = view_limits(survey, user->limits, user->n_limits);
        ARENA_PUSH(survey->arena, list->users, list->n_users, user);
    }
    g_autoptr(GList) names = g_hash_table_get_keys(survey->tree->homes);
    for (GList *name = names; name; name = name->next) {
        if (registry_user(registry, name->data))
            continue;
        User *user = wire_new(survey->arena, &user__descriptor);
        user->name = name->data;
        ARENA_PUSH(survey->arena, list->users, list->n_users, user);
    }
    for (size_t i = 0; i < list->n_users; i++) {
        const struct branch *home = g_hash_table_lookup(survey->tree->homes, list->users[i]->name);
        if (home && !tree_find(survey->tree, list->users[i]->default_account))
            list->users[i]->default_account = home->record->name;
    }
    if (list->n_users > 1)
        qsort(list->users, list->n_users, sizeof(User *), compare_users);
}

static void add_qos(const struct survey *survey)
{
    g_autoptr(GPtrArray) records = registry_list(survey->core->accounting->registry, RECORD_QOS);
    for (guint i = 0; survey->tree->has_qos && i < records->len; i++) {
        Qos *qos = arena_copy(survey->arena, records->pdata[i], sizeof *qos);
        qos->limits = view_limits(survey, qos->limits, qos->n_limits);
        ARENA_PUSH(survey->arena, survey->list->qos, survey->list->n_qos, qos);
    }
}

static void add_partition(const struct survey *survey, const struct site_partition *partition)
{
    PartitionLimits *view = wire_new(survey->arena, &partition_limits__descriptor);
    view->name = (char *)partition->name;
    view->limits = view_limits(survey, partition->limits.items, partition->limits.count);
    view->n_limits = partition->limits.count;
    ARENA_PUSH(survey->arena, survey->list->partitions, survey->list->n_partitions, view);
}

static double usage_of(const struct survey *survey, const struct stake *stake)
{
    return meter_read(&stake->meter, survey->core->now_ms, survey->core->accounting->life_s);
}

static double part_of(double amount, double whole)
{
    return whole > 0 ? fmin(amount / whole, 1) : 0;
}

static FairShare *add_row(const struct survey *survey, const struct stake *stake,
                          const struct branch *branch, double level_shares)
{
    const struct workload *workload = workload_of(survey, stake);
    FairShare *row = wire_new(survey->arena, &fair_share__descriptor);
    row->account = branch->record->name;
    row->depth = stake->parent ? stake->parent->depth + 1 : 0;
    row->raw_shares = (uint32_t)stake->share;
    row->norm_shares = part_of(stake->share, level_shares);
    row->raw_usage = usage_of(survey, stake);
    row->norm_usage = part_of(row->raw_usage, usage_of(survey, &tree_root(survey->tree)->stake));
    row->effective_usage =
        stake->parent ? part_of(row->raw_usage, usage_of(survey, &stake->parent->stake)) : 1;
    row->level_fs = row->effective_usage > 0 ? row->norm_shares / row->effective_usage : INFINITY;
    row->running_jobs = workload->running;
    row->queued_jobs = workload->queued;
    row->cpu_run_minutes = (int64_t)(workload->seconds_left[MEASURE_CPUS] / 60);
    row->memory_mib_run_minutes = (int64_t)(workload->seconds_left[MEASURE_MEMORY_MIB] / 60);
    row->node_run_minutes = (int64_t)(workload->seconds_left[MEASURE_NODES] / 60);
    row->gpu_run_minutes = (int64_t)(workload->seconds_left[MEASURE_GPUS] / 60);
    ARENA_PUSH(survey->arena, survey->list->shares, survey->list->n_shares, row);
    return row;
}

static int compare_by_user(const void *left, const void *right)
{
    const struct association *a = *(struct association *const *)left;
    const struct association *b = *(struct association *const *)right;
    return strcmp(a->stored.user, b->stored.user);
}

static bool holds_share(const struct survey *survey, const struct association *association)
{
    return association->stake.parent &&
           ((association->member && !association->member->is_group) ||
            association->unfinished > 0 || usage_of(survey, &association->stake) >= METER_NOISE);
}

/* In the order of their rows. */
static GPtrArray *find_shareholders(const struct survey *survey)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint b = 0; b < survey->tree->branches->len; b++) {
        const struct branch *branch = survey->tree->branches->pdata[b];
        const GPtrArray *own =
            associations_in_account(survey->core->accounting->associations, branch->record->name);
        guint first = found->len;
        for (guint i = 0; i < own->len; i++)
            if (holds_share(survey, own->pdata[i]))
                g_ptr_array_add(found, own->pdata[i]);
        if (found->len > first)
            qsort(found->pdata + first, found->len - first, sizeof(void *), compare_by_user);
    }
    return found;
}

static void add_user_row(const struct survey *survey, const struct association *association,
                         double level_shares, size_t user_count)
{
    const char *wanted = survey->asked->shares_of_user;
    if (*wanted && strcmp(wanted, association->stored.user) != 0)
        return;
    FairShare *row = add_row(survey, &association->stake, association->stake.parent, level_shares);
    row->user = association->stored.user;
    row->fair_share = 1 - association->standing.rank / (double)user_count;
    row->opportunistic =
        association_is_opportunistic(survey->tree, association, survey->core->now_ms);
    row->over_share = association->claimant.waiting && association->claimant.standing.over;
}

static void add_shares(const struct survey *survey)
{
    const GPtrArray *branches = survey->tree->branches;
    g_autoptr(GPtrArray) found = find_shareholders(survey);
    struct association **users = (struct association **)found->pdata;
    fair_tree_rank(survey->core, users, found->len, 0);

    AUTO_FREE double *shares_below = xcalloc(branches->len, sizeof *shares_below);
    for (guint i = 0; i < found->len; i++)
        shares_below[users[i]->stake.parent->position] += users[i]->stake.share;
    for (guint i = 1; i < branches->len; i++) {
        const struct branch *branch = branches->pdata[i];
        shares_below[branch->stake.parent->position] += branch->stake.share;
    }
    const char *wanted = survey->asked->shares_of_account;
    for (guint i = 0, next = 0; i < branches->len; i++) {
        const struct branch *branch = branches->pdata[i];
        const struct stake *stake = &branch->stake;
        guint first = next;
        while (next < found->len && users[next]->stake.parent == branch)
            next++;
        if (*wanted && strcasecmp(wanted, branch->record->name) != 0)
            continue;
        add_row(survey, stake, branch, i ? shares_below[stake->parent->position] : stake->share)
            ->opportunistic = branch_is_opportunistic(branch, survey->core->now_ms);
        for (guint u = first; u < next; u++)
            add_user_row(survey, users[u], shares_below[i], found->len);
    }
}

AccountList *account_list(struct core *core, const ListAccounts *asked, struct arena *arena)
{
    const AccountList *settings = core->site->accounting;
    AccountList *list = wire_new(arena, &account_list__descriptor);
    g_autoptr(GHashTable) workloads = g_hash_table_new(NULL, NULL);
    struct survey survey = {core, accounting_tree(core), asked, arena, list, workloads};
    list->cluster = arena_strdup(arena, core->site->cluster);
    list->configured = survey.tree->has_accounts;
    list->half_life_s = settings->half_life_s;
    list->cpu_weight = settings->cpu_weight;
    list->memory_gib_weight = settings->memory_gib_weight;
    list->gpu_weight = settings->gpu_weight;
    list->charge_largest = settings->charge_largest;
    if (asked->with_shares || asked->with_use)
        count_jobs(&survey);
    for (guint i = 0; !asked->without_accounts && i < survey.tree->branches->len; i++)
        add_account(&survey, survey.tree->branches->pdata[i]);
    if (!asked->without_users)
        add_users(&survey);
    add_qos(&survey);
    for (size_t i = 0; i < core->site->partition_count; i++)
        if (core->site->partitions[i].limits.count)
            add_partition(&survey, &core->site->partitions[i]);
    if (asked->with_shares)
        add_shares(&survey);
    return list;
}
