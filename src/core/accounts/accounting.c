#include "core/accounts/accounting.h"

#include <math.h>
#include <string.h>

#include "base/time_units.h"
#include "core/accounts/usage.h"
#include "core/jobs/jobs.h"
#include "core/jobs/review.h"
#include "core/jobs/terms.h"
#include "core/storage/quotas.h"
#include "model/account.h"

struct accounting *accounting_new(const struct site *site)
{
    struct accounting *accounting = xcalloc(1, sizeof *accounting);
    accounting->registry = registry_new(site);
    accounting->life_s = (double)site->accounting->half_life_s / M_LN2;
    usage_init(accounting);
    return accounting;
}

static void free_branch(void *item)
{
    struct branch *branch = item;
    g_ptr_array_unref(branch->groups);
    if (branch->rivals)
        g_array_unref(branch->rivals);
}

static void free_tree(struct tree *tree)
{
    if (!tree)
        return;
    g_ptr_array_unref(tree->branches);
    g_hash_table_destroy(tree->by_name);
    g_hash_table_destroy(tree->homes);
    g_hash_table_destroy(tree->counts);
    arena_free(&tree->arena);
    free(tree);
}

void accounting_free(struct accounting *accounting)
{
    free_tree(accounting->tree);
    usage_free(accounting);
    registry_free(accounting->registry);
    free(accounting);
}

enum err_code accounting_load(struct accounting *accounting, enum record_kind kind,
                              struct bytes body, struct err *err)
{
    free_tree(g_steal_pointer(&accounting->tree));
    return kind <= RECORD_QOS ? registry_load(accounting->registry, kind, body, err)
                              : usage_load(accounting, kind, body, err);
}

size_t accounting_record_count(const struct accounting *accounting)
{
    return registry_stored_count(accounting->registry) + accounting->stored_count;
}

struct branch *tree_root(const struct tree *tree)
{
    return tree->branches->pdata[0];
}

struct branch *tree_find(const struct tree *tree, const char *account)
{
    return g_hash_table_lookup(tree->by_name, account);
}

static void find_member(const struct accounting *accounting, struct association *association)
{
    const Usage *names = &association->stored;
    const Member *member =
        registry_member(accounting->registry, names->account, names->user, false);
    if (!member)
        member = registry_member(accounting->registry, names->account, names->group, true);
    association->member = member;
    association->stake.share = member && member->share ? member->share : 1;
}

void association_follow_group(struct core *core, struct association *association, const char *group)
{
    if (strcmp(association->stored.group, group) == 0)
        return;
    free(association->stored.group);
    association->stored.group = xstrdup(group);
    find_member(core->accounting, association);
}

static void attach(struct core *core, struct association *association)
{
    const struct accounting *accounting = core->accounting;
    association->stake = (struct stake){tree_find(accounting->tree, association->stored.account)};
    association->contracts = NULL;
    find_member(accounting, association);
    usage_restore(core, association);
}

struct association *accounting_associate(struct core *core, struct branch *branch, const char *user)
{
    struct association *association =
        usage_association(core->accounting, branch->record->name, user);
    if (!association->stake.parent)
        attach(core, association);
    return association;
}

bool association_is_opportunistic(const struct tree *tree, const struct association *association,
                                  int64_t now_ms)
{
    const struct branch *branch = association->stake.parent;
    if (tree->has_accounts && !branch->stake.parent && !association->member &&
        strcmp(association->stored.user, ROOT_ACCOUNT) != 0)
        return true;
    return branch_is_opportunistic(branch, now_ms);
}

bool branch_is_opportunistic(const struct branch *branch, int64_t now_ms)
{
    for (; branch; branch = branch->stake.parent)
        if (branch->record->opportunistic ||
            (branch->balance && balance_is_empty(branch->balance, now_ms)))
            return true;
    return false;
}

static void add_members(struct accounting *accounting, struct branch *branch)
{
    struct tree *tree = accounting->tree;
    g_autoptr(GPtrArray) members = registry_members_of(accounting->registry, branch->record->name);
    tree->has_accounts = tree->has_accounts || members->len > 0;
    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        if (member->is_group) {
            g_ptr_array_add(branch->groups, member);
            continue;
        }
        usage_association(accounting, member->account, member->name);
        if (!g_hash_table_contains(tree->homes, member->name))
            g_hash_table_insert(tree->homes, member->name, branch);
    }
}

static void add_branch(struct core *core, const Account *record)
{
    struct accounting *accounting = core->accounting;
    struct tree *tree = accounting->tree;
    const Account *above = registry_parent(accounting->registry, record);
    struct branch *parent = above ? tree_find(tree, above->name) : NULL;
    struct branch *branch = arena_alloc(&tree->arena, sizeof *branch);
    *branch = (struct branch){{parent, GREATER(record->share, 1)},
                              record,
                              parent ? parent->depth + 1 : 0,
                              tree->branches->len,
                              .groups = g_ptr_array_new()};
    if (record->budget) {
        branch->balance = arena_alloc(&tree->arena, sizeof *branch->balance);
        balance_open(branch->balance, record, usage_spending(accounting, record->name),
                     core->now_ms);
        tree->turn_ms = sooner_ms(tree->turn_ms, branch->balance->turn_ms);
    }
    g_ptr_array_add(tree->branches, branch);
    g_hash_table_insert(tree->by_name, record->name, branch);
    add_members(accounting, branch);
}

static void free_list(void *list)
{
    g_slist_free(list);
}

static void add_branches(struct core *core)
{
    const struct registry *registry = core->accounting->registry;
    g_autoptr(GPtrArray) accounts = registry_list(registry, RECORD_ACCOUNT);
    g_autoptr(GHashTable) children = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    for (guint i = 0; i < accounts->len; i++) {
        void *parent = (void *)registry_parent(registry, accounts->pdata[i]);
        GSList *last_first = g_hash_table_lookup(children, parent);
        g_hash_table_steal(children, parent);
        g_hash_table_insert(children, parent, g_slist_prepend(last_first, accounts->pdata[i]));
    }
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, (void *)registry_account(registry, ROOT_ACCOUNT));
    while (stack->len > 0) {
        const Account *account = g_ptr_array_steal_index(stack, stack->len - 1);
        add_branch(core, account);
        for (GSList *child = g_hash_table_lookup(children, account); child; child = child->next)
            g_ptr_array_add(stack, child->data);
    }
}

static void mend_registry(struct core *core)
{
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    registry_mend(core->accounting->registry, moved);
    for (guint i = 0; i < moved->len; i++)
        core_log(core, LOG_LEVEL_WARNING, 0,
                 "the account %s is now under root: the site file took away its place in the tree",
                 ((const Account *)moved->pdata[i])->name);
}

static void free_counters(void *counters)
{
    g_tree_destroy(counters);
}

static void build_tree(struct core *core)
{
    struct accounting *accounting = core->accounting;
    struct tree *tree = accounting->tree = xmalloc(sizeof *tree);
    *tree = (struct tree){
        .branches = g_ptr_array_new_with_free_func(free_branch),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .homes = g_hash_table_new(g_str_hash, g_str_equal),
        .counts = g_hash_table_new_full(NULL, NULL, NULL, free_counters),
    };
    mend_registry(core);
    add_branches(core);
    g_autoptr(GPtrArray) qos = registry_list(accounting->registry, RECORD_QOS);
    tree->has_accounts =
        tree->has_accounts || tree->branches->len > 1 || core->site->require_account;
    tree->has_qos = tree->has_accounts || qos->len > 1 || !registry_is_built_in(qos->pdata[0]);

    GHashTableIter each;
    void *association = NULL;
    g_hash_table_iter_init(&each, accounting->associations);
    while (g_hash_table_iter_next(&each, NULL, &association))
        attach(core, association);
}

struct tree *accounting_tree(struct core *core)
{
    if (!core->accounting->tree)
        build_tree(core);
    return core->accounting->tree;
}

void accounting_take_down(struct core *core)
{
    jobs_set_aside(core, &core->jobs);
    free_tree(g_steal_pointer(&core->accounting->tree));
}

void accounting_put_up(struct core *core)
{
    build_tree(core);
    quotas_follow_site(core);
    jobs_take_up(core, &core->jobs);
}

static void find_home(struct core *core, const char *user)
{
    struct tree *tree = core->accounting->tree;
    for (guint i = 0; i < tree->branches->len; i++) {
        struct branch *branch = tree->branches->pdata[i];
        const Member *member =
            registry_member(core->accounting->registry, branch->record->name, user, false);
        if (!member)
            continue;
        accounting_associate(core, branch, user);
        if (!g_hash_table_contains(tree->homes, user))
            g_hash_table_insert(tree->homes, member->name, branch);
    }
}

/* The caller owns the set. */
static GHashTable *find_associations(const struct accounting *accounting, GHashTable *users)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, accounting->associations);
    for (void *item = NULL; g_hash_table_iter_next(&each, NULL, &item);)
        if (g_hash_table_contains(users, ((struct association *)item)->stored.user))
            g_hash_table_add(found, item);
    return found;
}

static struct job_table find_jobs(const struct core *core, GHashTable *associations)
{
    struct job_table found = {0};
    if (g_hash_table_size(associations) > 0)
        JOBS_FOR_EACH (job, &core->jobs)
            if (g_hash_table_contains(associations, job->contract->association))
                job_table_add(&found, job->record.id, job);
    return found;
}

bool accounting_change_users(struct core *core)
{
    struct accounting *accounting = core->accounting;
    struct tree *tree = accounting->tree;
    g_autoptr(GHashTable) users = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_autoptr(GPtrArray) limits = g_ptr_array_new();
    /* With root alone, whether there are accounts at all turns on its members. */
    if (tree->branches->len == 1 ||
        !registry_changes_only_users(accounting->registry, users, limits))
        return false;
    g_autoptr(GHashTable) associations = find_associations(accounting, users);
    struct job_table jobs = find_jobs(core, associations);
    jobs_set_aside(core, &jobs);
    for (guint i = 0; i < limits->len; i++)
        g_hash_table_remove(tree->counts, limits->pdata[i]);
    g_autoptr(GList) names = g_hash_table_get_keys(users);
    for (GList *name = names; name; name = name->next)
        g_hash_table_remove(tree->homes, name->data);

    registry_commit(accounting->registry, &core->changes);
    g_autoptr(GList) changed = g_hash_table_get_keys(associations);
    for (GList *link = changed; link; link = link->next) {
        ((struct association *)link->data)->contracts = NULL;
        find_member(accounting, link->data);
    }
    for (GList *name = names; name; name = name->next)
        find_home(core, name->data);
    tree->ranked_count = 0;
    jobs_take_up(core, &jobs);
    job_table_clear(&jobs);
    return true;
}

int64_t accounting_next_due_ms(const struct accounting *accounting)
{
    return accounting->tree ? accounting->tree->turn_ms : 0;
}

void accounting_work(struct core *core, bool clock_went_back)
{
    int64_t due_ms = accounting_next_due_ms(core->accounting);
    if (!clock_went_back && (!due_ms || due_ms > core->now_ms))
        return;
    accounting_take_down(core);
    accounting_put_up(core);
}
