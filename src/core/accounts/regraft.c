#include "core/accounts/regraft.h"

#include "core/accounts/usage.h"
#include "core/jobs/jobs.h"
#include "core/jobs/terms.h"

enum {
    MOST_LITTER_BYTES = 32 << 20 /* of old contracts and branches, which only a new tree frees */
};

struct regraft {
    GHashTable *kept; /* branches, by name; NULL if the whole tree is down */
    struct job_table jobs;
};

/* With root alone, before or after, whether there are accounts at all may change. */
static bool needs_new_tree(const struct accounting *accounting, const struct registry_reach *reach,
                           GHashTable *gone)
{
    const struct tree *tree = accounting->tree;
    return g_hash_table_contains(reach->accounts, tree_root(tree)->record->name) ||
           tree->branches->len <= g_hash_table_size(gone) + 1 ||
           tree->arena.used > 2 * tree->first_bytes + MOST_LITTER_BYTES;
}

static GHashTable *find_kept(const struct tree *tree, const struct registry_reach *reach)
{
    GHashTable *kept = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < tree->branches->len; i++) {
        struct branch *branch = tree->branches->pdata[i];
        const struct branch *parent = branch->stake.parent;
        if (!g_hash_table_contains(reach->accounts, branch->record->name) &&
            (!parent || g_hash_table_contains(kept, parent->record->name)))
            g_hash_table_insert(kept, branch->record->name, branch);
    }
    return kept;
}

/* What they have used goes to their associations in other accounts. */
static void reach_bequeathers(const struct accounting *accounting, GHashTable *gone,
                              struct registry_reach *reach)
{
    GHashTableIter each;
    struct association *association = NULL;
    g_hash_table_iter_init(&each, accounting->associations);
    while (g_hash_table_iter_next(&each, NULL, (void **)&association))
        if (g_hash_table_contains(gone, association->stored.account))
            g_hash_table_add(reach->users, xstrdup(association->stored.user));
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

/* Root has the jobs whose account is gone or is only a label, and its place still matters to them.
 */
static bool is_reached(const struct association *association, const struct registry_reach *reach,
                       GHashTable *kept)
{
    const struct branch *branch = association->stake.parent;
    return !branch || !g_hash_table_contains(kept, branch->record->name) ||
           (!branch->stake.parent && reach->reshapes_tree) ||
           g_hash_table_contains(reach->users, association->stored.user) ||
           (g_hash_table_size(reach->qos) > 0 && has_reached_qos(association, reach->qos));
}

static void take_out(struct core *core, const struct registry_reach *reach, struct regraft *regraft)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    bool may_have_jobs = false;
    GHashTableIter each;
    struct association *association = NULL;
    g_hash_table_iter_init(&each, core->accounting->associations);
    while (g_hash_table_iter_next(&each, NULL, (void **)&association)) {
        if (!is_reached(association, reach, regraft->kept))
            continue;
        g_hash_table_add(reached, association);
        may_have_jobs = may_have_jobs || association->contracts;
    }
    if (may_have_jobs)
        JOBS_FOR_EACH (job, &core->jobs)
            if (g_hash_table_contains(reached, job->contract->association))
                job_table_add(&regraft->jobs, job->record.id, job);
    jobs_set_aside(core, &regraft->jobs);
    g_hash_table_iter_init(&each, reached);
    while (g_hash_table_iter_next(&each, (void **)&association, NULL)) {
        usage_book_stored(core, association, false);
        association->stake.parent = NULL;
    }
    for (guint i = 0; i < reach->limits->len; i++)
        g_hash_table_remove(core->accounting->tree->counts, reach->limits->pdata[i]);
}

struct regraft *regraft_begin(struct core *core, const struct usage_sequel *sequels,
                              size_t sequel_count)
{
    struct accounting *accounting = core->accounting;
    struct regraft *regraft = xcalloc(1, sizeof *regraft);
    struct registry_reach reach = registry_reach_of_changes(accounting->registry);
    g_autoptr(GHashTable) gone = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < sequel_count; i++) {
        g_hash_table_add(reach.accounts, xstrdup(sequels[i].account));
        if (sequels[i].heir)
            g_hash_table_add(gone, (char *)sequels[i].account);
    }
    if (needs_new_tree(accounting, &reach, gone)) {
        accounting_take_down(core);
    } else {
        regraft->kept = find_kept(accounting->tree, &reach);
        reach_bequeathers(accounting, gone, &reach);
        take_out(core, &reach, regraft);
    }
    registry_reach_free(&reach);
    return regraft;
}

void regraft_end(struct core *core, struct regraft *regraft)
{
    if (regraft->kept) {
        accounting_regrow(core, regraft->kept);
        jobs_take_up(core, &regraft->jobs);
        g_hash_table_destroy(regraft->kept);
    } else {
        accounting_put_up(core);
    }
    job_table_clear(&regraft->jobs);
    free(regraft);
}
