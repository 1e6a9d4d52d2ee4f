#include "core/jobs/terms.h"

#include <string.h>

#include "model/account.h"
#include "model/preemption.h"

/* Whose limits they are. Their reasons go by the names of an account's, or of a QOS's. */
struct holder {
    struct counter_name name;
    const struct site_partition *partition;
    const char *text;
    bool is_like_qos;
};

#define SIZES(family) \
    [LIMIT_KIND__LIMIT_CPUS] = REASON__##family##_CPUS, REASON__##family##_NODES, \
    REASON__##family##_MEMORY, REASON__##family##_GPUS

static const Reason reasons[2][ACCOUNT_SCOPES][ACCOUNT_LIMIT_KINDS] = {
    {
        {REASON__ACCOUNT_JOBS, SIZES(ACCOUNT), REASON__ACCOUNT_CPU_MINUTES},
        {REASON__ACCOUNT_USER_JOBS, SIZES(ACCOUNT), REASON__ACCOUNT_CPU_MINUTES},
        {REASON__ACCOUNT_JOBS, SIZES(ACCOUNT), REASON__ACCOUNT_CPU_MINUTES},
        {SIZES(ACCOUNT_JOB), REASON__ACCOUNT_JOB_CPU_MINUTES, REASON__ACCOUNT_JOB_TIME},
        {SIZES(QOS_LEAST)},
    },
    {
        {REASON__QOS_JOBS, SIZES(QOS), REASON__QOS_CPU_MINUTES},
        {REASON__QOS_USER_JOBS, SIZES(QOS_USER), REASON__QOS_CPU_MINUTES},
        {REASON__QOS_ACCOUNT_JOBS, SIZES(QOS_ACCOUNT), REASON__QOS_CPU_MINUTES},
        {SIZES(QOS_JOB), REASON__QOS_JOB_CPU_MINUTES, REASON__QOS_JOB_TIME},
        {SIZES(QOS_LEAST)},
    },
};

static const enum measure measures[ACCOUNT_LIMIT_KINDS] = {
    [LIMIT_KIND__LIMIT_CPUS] = MEASURE_CPUS,
    [LIMIT_KIND__LIMIT_NODES] = MEASURE_NODES,
    [LIMIT_KIND__LIMIT_MEMORY_MIB] = MEASURE_MEMORY_MIB,
    [LIMIT_KIND__LIMIT_GPUS] = MEASURE_GPUS,
    [LIMIT_KIND__LIMIT_CPU_MINUTES] = MEASURE_CPUS,
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static struct counter *counter_for(struct tree *tree, const struct association *association,
                                   const struct holder *holder, const Limit *limit)
{
    struct counter_name name = holder->name;
    name.reason = reasons[holder->is_like_qos][limit->scope][limit->kind];
    if (limit->scope == LIMIT_SCOPE__FOR_EACH_USER)
        name.user = association->stored.user;
    const char *who = name.user ? name.user : "";
    if (limit->scope == LIMIT_SCOPE__FOR_EACH_ACCOUNT) {
        name.account = association->stored.account;
        if (!name.user || !holder->name.account)
            who = name.account;
    }

    GTree *counters = g_hash_table_lookup(tree->counts, limit);
    if (!counters)
        g_hash_table_insert(tree->counts, (void *)limit, counters = g_tree_new(compare_names));
    struct counter *counter = g_tree_lookup(counters, who);
    if (counter)
        return counter;
    /* It may outlast the association. */
    name.user = name.user ? arena_strdup(&tree->arena, name.user) : NULL;
    name.account = name.account ? arena_strdup(&tree->arena, name.account) : NULL;
    bool is_minutes = limit->kind == LIMIT_KIND__LIMIT_CPU_MINUTES;
    counter = arena_alloc(&tree->arena, sizeof *counter);
    *counter = (struct counter){
        .name = name,
        .measure = measures[limit->kind],
        .basis = is_minutes ? COUNTER_TIME_LEFT : COUNTER_HELD,
        .cap = limit->value * (is_minutes ? 60 : 1),
        .each_job = limit->scope == LIMIT_SCOPE__FOR_EACH_JOB,
    };
    g_tree_insert(counters, arena_strdup(&tree->arena, who), counter);
    return counter;
}

static void add_charge(struct tree *tree, struct terms *terms, struct charge charge)
{
    ARENA_PUSH(&tree->arena, terms->charges, terms->charge_count, charge);
}

static void add_bounds(struct tree *tree, struct contract *contract, struct holder holder,
                       Limit *const *limits, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Limit *limit = limits[i];
        struct bound bound = {limit, holder.partition,
                              counter_for(tree, contract->association, &holder, limit),
                              holder.text};
        ARENA_PUSH(&tree->arena, contract->bounds, contract->bound_count, bound);
        if (limit->scope != LIMIT_SCOPE__LEAST_FOR_A_JOB &&
            limit->kind != LIMIT_KIND__LIMIT_QUEUED_JOBS && limit->kind != LIMIT_KIND__LIMIT_TIME_S)
            add_charge(tree, &contract->terms, (struct charge){bound.counter, bound.partition});
    }
}

static void add_personal_bounds(struct core *core, struct contract *contract)
{
    struct tree *tree = core->accounting->tree;
    const Usage *names = &contract->association->stored;
    const Member *member = contract->member;
    const User *user = registry_user(core->accounting->registry, names->user);
    if (member && member->n_limits)
        add_bounds(tree, contract,
                   (struct holder){{names->user, names->account},
                                   .text = arena_printf(&tree->arena, "%s's membership of %s",
                                                        names->user, names->account)},
                   member->limits, member->n_limits);
    if (user && user->n_limits)
        add_bounds(tree, contract,
                   (struct holder){
                       {names->user},
                       .text = arena_printf(&tree->arena, "the limit on the user %s", names->user)},
                   user->limits, user->n_limits);
}

static void add_account_bounds(struct tree *tree, struct contract *contract, struct branch *branch)
{
    const Account *account = branch->record;
    if (account->n_limits)
        add_bounds(tree, contract,
                   (struct holder){
                       {.account = account->name},
                       .text = branch->stake.parent
                                   ? arena_printf(&tree->arena, "the account %s", account->name)
                                   : "this cluster"},
                   account->limits, account->n_limits);
    if (branch->balance && account->budget->hard)
        add_charge(tree, &contract->terms, (struct charge){&branch->balance->counter});
}

static void add_shared_bounds(struct core *core, struct contract *contract)
{
    struct tree *tree = core->accounting->tree;
    const Qos *qos = contract->qos;
    if (qos && qos->n_limits)
        add_bounds(tree, contract,
                   (struct holder){{.qos = qos->name},
                                   NULL,
                                   arena_printf(&tree->arena, "the QOS %s", qos->name),
                                   true},
                   qos->limits, qos->n_limits);
    for (size_t i = 0; i < core->site->partition_count; i++) {
        const struct site_partition *partition = &core->site->partitions[i];
        if (partition->limits.count)
            add_bounds(
                tree, contract,
                (struct holder){{.partition = partition->name},
                                partition,
                                arena_printf(&tree->arena, "the partition %s", partition->name),
                                true},
                partition->limits.items, partition->limits.count);
    }
}

/* A new site file may close a circle with what commands have stored. The file then wins. */
static bool may_preempt(const struct core *core, const Qos *qos)
{
    if (qos->declared || qos->n_preempts == 0)
        return true;
    g_autoptr(GPtrArray) all = registry_list(core->accounting->registry, RECORD_QOS);
    struct err err;
    return !preemption_check_order((Qos *const *)all->pdata, all->len, &err);
}

static void add_preemption(const struct core *core, const Qos *qos, struct terms *terms)
{
    terms->qos = qos->name;
    terms->outranked = qos->preempts;
    terms->outranked_count = may_preempt(core, qos) ? qos->n_preempts : 0;
    terms->rule = (PreemptRule){PROTOBUF_C_MESSAGE_INIT(&preempt_rule__descriptor),
                                qos->preempt_mode, qos->min_run_s, qos->grace_s, qos->signal};
}

static struct contract *draw_up(struct core *core, struct association *association, const Qos *qos)
{
    struct tree *tree = core->accounting->tree;
    struct contract *contract = arena_alloc(&tree->arena, sizeof *contract);
    *contract = (struct contract){{&association->claimant, qos ? (int32_t)qos->priority : 0},
                                  association,
                                  association->member,
                                  qos,
                                  .next = association->contracts};
    association->contracts = contract;
    if (qos)
        add_preemption(core, qos, &contract->terms);
    add_personal_bounds(core, contract);
    for (struct branch *branch = association->stake.parent; branch; branch = branch->stake.parent)
        add_account_bounds(tree, contract, branch);
    add_shared_bounds(core, contract);
    return contract;
}

struct contract *terms_contract(struct core *core, const Job *record)
{
    const struct tree *tree = accounting_tree(core);
    const JobRequest *request = record->request;
    struct branch *branch =
        tree->has_accounts && *request->qos ? tree_find(tree, request->account) : NULL;
    struct association *association =
        accounting_associate(core, branch ? branch : tree_root(tree), record->owner->user_name);
    association_follow_group(core, association, request->member_group);
    const Qos *qos = NULL;
    if (tree->has_qos)
        qos = registry_qos(core->accounting->registry, *request->qos ? request->qos : NORMAL_QOS);
    for (struct contract *contract = association->contracts; contract; contract = contract->next)
        if (contract->qos == qos && contract->member == association->member)
            return contract;
    return draw_up(core, association, qos);
}

struct terms *terms_of_job(struct core *core, const Job *record)
{
    return &terms_contract(core, record)->terms;
}
