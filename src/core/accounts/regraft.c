#include "core/accounts/regraft.h"

#include "core/accounts/associations.h"
#include "core/accounts/usage.h"
#include "core/jobs/jobs.h"
#include "core/jobs/terms.h"
#include "model/account.h"

enum {
    MOST_LITTER_BYTES = 32 << 20 /* of old contracts and branches, which only a new tree frees */
};

struct regraft {
    bool is_whole;               /* the whole tree is down */
    struct registry_reach reach; /* widened to every account and user that was taken out */
    struct job_table jobs;
};

/* With root alone, before or after, whether there are accounts at all may change. */
static bool needs_new_tree(const struct accounting *accounting, const struct registry_reach *reach,
                           size_t gone)
{
    const struct tree *tree = accounting->tree;
    return g_hash_table_contains(reach->accounts, tree_root(tree)->record->name) ||
           tree->branches->len <= gone + 1 ||
           tree->arena.used > 2 * tree->first_bytes + MOST_LITTER_BYTES;
}

/* What they have used goes to their associations in other accounts. */
static void reach_bequeathers(const struct associations *table, const char *account,
                              struct registry_reach *reach)
{
    const GPtrArray *own = associations_in_account(table, account);
    for (guint i = 0; i < own->len; i++)
        g_hash_table_add(reach->users,
                         xstrdup(((const struct association *)own->pdata[i])->stored.user));
}

static void uproot(struct core *core, struct registry_reach *reach)
{
    g_autoptr(GHashTable) tops = reach->accounts;
    reach->accounts = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tops);
    for (void *name = NULL; g_hash_table_iter_next(&each, &name, NULL);) {
        g_hash_table_add(reach->accounts, xstrdup(name));
        accounting_uproot(core, name, reach->accounts);
    }
}

/* One whose QOS was gone may have it back, and one whose preemption closed a circle may not now. */
static bool has_reached_qos(const struct association *association, GHashTable *names)
{
    for (const struct contract *contract = association->contracts; contract;
         contract = contract->next)
        if (!contract->qos || g_hash_table_contains(names, contract->qos->name) ||
            contract->terms.outranked_count != contract->qos->n_preempts)
            return true;
    return false;
}

static void add_all(GHashTable *set, const GPtrArray *associations)
{
    for (guint i = 0; i < associations->len; i++)
        g_hash_table_add(set, associations->pdata[i]);
}

/* The caller owns the set. */
static GHashTable *find_reached(const struct associations *table,
                                const struct registry_reach *reach)
{
    GHashTable *reached = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *item = NULL;
    for (g_hash_table_iter_init(&each, reach->accounts);
         g_hash_table_iter_next(&each, &item, NULL);)
        add_all(reached, associations_in_account(table, item));
    for (g_hash_table_iter_init(&each, reach->users); g_hash_table_iter_next(&each, &item, NULL);)
        add_all(reached, associations_of_user(table, item));
    /* Root has the jobs whose account is gone or is only a label, and its place still matters to
     * them. */
    if (reach->reshapes_tree)
        add_all(reached, associations_in_account(table, ROOT_ACCOUNT));
    if (g_hash_table_size(reach->qos) == 0)
        return reached;
    for (g_hash_table_iter_init(&each, table->all); g_hash_table_iter_next(&each, NULL, &item);)
        if (has_reached_qos(item, reach->qos))
            g_hash_table_add(reached, item);
    return reached;
}

static void take_out(struct core *core, struct regraft *regraft)
{
    struct registry_reach *reach = &regraft->reach;
    uproot(core, reach);
    g_autoptr(GHashTable) reached = find_reached(core->accounting->associations, reach);
    associations_find_jobs(core, reached, &regraft->jobs);
    jobs_set_aside(core, &regraft->jobs);
    GHashTableIter each;
    g_hash_table_iter_init(&each, reached);
    for (void *item = NULL; g_hash_table_iter_next(&each, &item, NULL);) {
        struct association *association = item;
        usage_book_stored(core, association, false);
        association->stake.parent = NULL;
        g_hash_table_add(reach->users, xstrdup(association->stored.user));
    }
    for (guint i = 0; i < reach->limits->len; i++)
        g_hash_table_remove(core->accounting->tree->counts, reach->limits->pdata[i]);
}

struct regraft *regraft_begin(struct core *core, const struct usage_sequel *sequels,
                              size_t sequel_count)
{
    struct accounting *accounting = core->accounting;
    struct regraft *regraft = xcalloc(1, sizeof *regraft);
    regraft->reach = registry_reach_of_changes(accounting->registry);
    size_t gone = 0;
    for (size_t i = 0; i < sequel_count; i++) {
        g_hash_table_add(regraft->reach.accounts, xstrdup(sequels[i].account));
        gone += sequels[i].heir != NULL;
        if (sequels[i].heir)
            reach_bequeathers(accounting->associations, sequels[i].account, &regraft->reach);
    }
    regraft->is_whole = needs_new_tree(accounting, &regraft->reach, gone);
    if (regraft->is_whole)
        accounting_take_down(core);
    else
        take_out(core, regraft);
    return regraft;
}

static void put_back(struct core *core, const struct regraft *regraft)
{
    const struct registry_reach *reach = &regraft->reach;
    for (guint i = 0; i < reach->members->len; i++) {
        const Member *member = reach->members->pdata[i];
        associations_get(core->accounting->associations, member->account, member->name);
    }
    accounting_regrow(core, reach->accounts, reach->users);
    jobs_take_up(core, &regraft->jobs);
}

void regraft_end(struct core *core, struct regraft *regraft)
{
    if (regraft->is_whole)
        accounting_put_up(core);
    else
        put_back(core, regraft);
    registry_reach_free(&regraft->reach);
    job_table_clear(&regraft->jobs);
    free(regraft);
}
