#include "core/accounts/accounting.h"

#include <math.h>
#include <string.h>

#include "base/time_units.h"
#include "core/accounts/associations.h"
#include "core/accounts/usage.h"
#include "core/jobs/jobs.h"
#include "model/account.h"

struct accounting *accounting_new(const struct site *site)
{
    struct accounting *accounting = xcalloc(1, sizeof *accounting);
    accounting->registry = registry_new(site);
    accounting->life_s = (double)site->accounting->half_life_s / M_LN2;
    accounting->associations = associations_new();
    usage_init(accounting);
    return accounting;
}

/* The branch itself is in the tree's arena. */
static void clear_branch(struct branch *branch)
{
    g_clear_pointer(&branch->groups, g_ptr_array_unref);
    g_clear_pointer(&branch->children, g_tree_destroy);
    g_clear_pointer(&branch->rivals, g_array_unref);
}

static void free_tree(struct tree *tree)
{
    if (!tree)
        return;
    for (guint i = 0; i < tree->branches->len; i++)
        clear_branch(tree->branches->pdata[i]);
    g_ptr_array_unref(tree->branches);
    g_hash_table_destroy(tree->by_name);
    g_hash_table_destroy(tree->homes);
    g_hash_table_destroy(tree->group_homes);
    g_hash_table_destroy(tree->counts);
    arena_free(&tree->arena);
    free(tree);
}

void accounting_free(struct accounting *accounting)
{
    free_tree(accounting->tree);
    usage_free(accounting);
    associations_free(accounting->associations);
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
    association->excess = (struct excess){0};
    usage_book_stored(core, association, true);
}

struct association *accounting_associate(struct core *core, struct branch *branch, const char *user)
{
    struct association *association =
        associations_get(core->accounting->associations, branch->record->name, user);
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
        if (member->is_group)
            g_ptr_array_add(branch->groups, member);
        else
            associations_get(accounting->associations, member->account, member->name);
    }
}

static int compare_names(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b);
}

static struct branch *add_branch(struct core *core, const Account *record, struct branch *parent)
{
    struct accounting *accounting = core->accounting;
    struct tree *tree = accounting->tree;
    struct branch *branch = arena_alloc(&tree->arena, sizeof *branch);
    *branch = (struct branch){{parent, GREATER(record->share, 1)},
                              record,
                              parent ? parent->depth + 1 : 0,
                              .groups = g_ptr_array_new(),
                              .children = g_tree_new(compare_names)};
    if (record->budget) {
        branch->balance = arena_alloc(&tree->arena, sizeof *branch->balance);
        balance_open(branch->balance, record, usage_spending(accounting, record->name),
                     core->now_ms);
    }
    if (parent)
        g_tree_insert(parent->children, record->name, branch);
    g_hash_table_insert(tree->by_name, record->name, branch);
    add_members(accounting, branch);
    return branch;
}

/* Gives a branch to the account, and to each above it, that has none. */
static void grow(struct core *core, const Account *account)
{
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();
    struct branch *branch = NULL;
    for (; account && !(branch = tree_find(core->accounting->tree, account->name));
         account = registry_parent(core->accounting->registry, account))
        g_ptr_array_add(lacking, (void *)account);
    for (guint i = lacking->len; i > 0; i--)
        branch = add_branch(core, lacking->pdata[i - 1], branch);
}

static void list_branch(struct tree *tree, struct branch *branch)
{
    branch->position = tree->branches->len;
    g_ptr_array_add(tree->branches, branch);
    if (branch->balance)
        tree->turn_ms = sooner_ms(tree->turn_ms, branch->balance->turn_ms);
    for (guint i = 0; i < branch->groups->len; i++) {
        const Member *group = branch->groups->pdata[i];
        if (!g_hash_table_contains(tree->group_homes, group->name))
            g_hash_table_insert(tree->group_homes, group->name, branch);
    }
}

/* Puts the branches in order, and works out what follows from that. */
static void lay_out(struct tree *tree)
{
    g_ptr_array_set_size(tree->branches, 0);
    g_hash_table_remove_all(tree->group_homes);
    tree->turn_ms = 0;
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, tree_find(tree, ROOT_ACCOUNT));
    while (stack->len > 0) {
        struct branch *branch = g_ptr_array_steal_index(stack, stack->len - 1);
        list_branch(tree, branch);
        for (GTreeNode *child = g_tree_node_last(branch->children); child;
             child = g_tree_node_previous(child))
            g_ptr_array_add(stack, g_tree_node_value(child));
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

/* Attaches those of the user's associations that are not in the tree, and finds their home. */
static void attach_user(struct core *core, const char *user, bool is_new_tree)
{
    const GPtrArray *own = associations_of_user(core->accounting->associations, user);
    struct branch *home = NULL;
    for (guint i = 0; i < own->len; i++) {
        struct association *association = own->pdata[i];
        if (is_new_tree || !association->stake.parent)
            attach(core, association);
        struct branch *branch = association->stake.parent;
        if (branch && association->member && !association->member->is_group &&
            (!home || branch->position < home->position))
            home = branch;
    }
    if (home)
        g_hash_table_insert(core->accounting->tree->homes, xstrdup(user), home);
    else
        g_hash_table_remove(core->accounting->tree->homes, user);
}

static void build_tree(struct core *core)
{
    struct accounting *accounting = core->accounting;
    struct tree *tree = accounting->tree = xmalloc(sizeof *tree);
    *tree = (struct tree){
        .branches = g_ptr_array_new(),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .homes = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL),
        .group_homes = g_hash_table_new(g_str_hash, g_str_equal),
        .counts = g_hash_table_new_full(NULL, NULL, NULL, free_counters),
    };
    mend_registry(core);
    g_autoptr(GPtrArray) accounts = registry_list(accounting->registry, RECORD_ACCOUNT);
    for (guint i = 0; i < accounts->len; i++)
        grow(core, accounts->pdata[i]);
    lay_out(tree);
    g_autoptr(GPtrArray) qos = registry_list(accounting->registry, RECORD_QOS);
    tree->has_accounts =
        tree->has_accounts || tree->branches->len > 1 || core->site->require_account;
    tree->has_qos = tree->has_accounts || qos->len > 1 || !registry_is_built_in(qos->pdata[0]);
    GHashTableIter each;
    g_hash_table_iter_init(&each, accounting->associations->by_user);
    for (void *user = NULL; g_hash_table_iter_next(&each, &user, NULL);)
        attach_user(core, user, true);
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
    jobs_take_up(core, &core->jobs);
    core->accounting->tree->first_bytes = core->accounting->tree->arena.used;
}

void accounting_uproot(struct core *core, const char *account, GHashTable *uprooted)
{
    struct tree *tree = core->accounting->tree;
    const struct branch *top = tree_find(tree, account);
    if (!top)
        return;
    g_tree_remove(top->stake.parent->children, account);
    for (size_t i = top->position; i < tree->branches->len; i++) {
        struct branch *branch = tree->branches->pdata[i];
        if (branch != top && branch->depth <= top->depth)
            return;
        g_hash_table_add(uprooted, xstrdup(branch->record->name));
        g_hash_table_remove(tree->by_name, branch->record->name);
        clear_branch(branch);
    }
}

void accounting_regrow(struct core *core, GHashTable *accounts, GHashTable *users)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, accounts);
    for (void *name = NULL; g_hash_table_iter_next(&each, &name, NULL);)
        grow(core, registry_account(core->accounting->registry, name));
    if (g_hash_table_size(accounts) > 0)
        lay_out(core->accounting->tree);
    core->accounting->tree->ranked_count = 0;
    g_hash_table_iter_init(&each, users);
    for (void *name = NULL; g_hash_table_iter_next(&each, &name, NULL);)
        attach_user(core, name, false);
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
