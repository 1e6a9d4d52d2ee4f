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
    g_clear_pointer(&branch->rivals, g_array_unref);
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
    association->excess = (struct excess){0};
    usage_book_stored(core, association, true);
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

static struct branch *new_branch(struct core *core, const Account *record)
{
    struct accounting *accounting = core->accounting;
    struct tree *tree = accounting->tree;
    const Account *above = registry_parent(accounting->registry, record);
    struct branch *parent = above ? tree_find(tree, above->name) : NULL;
    struct branch *branch = arena_alloc(&tree->arena, sizeof *branch);
    *branch = (struct branch){
        {parent, GREATER(record->share, 1)}, record, parent ? parent->depth + 1 : 0};
    if (record->budget) {
        branch->balance = arena_alloc(&tree->arena, sizeof *branch->balance);
        balance_open(branch->balance, record, usage_spending(accounting, record->name),
                     core->now_ms);
    }
    return branch;
}

static void add_branch(struct core *core, const Account *record, GHashTable *kept)
{
    struct tree *tree = core->accounting->tree;
    struct branch *branch = kept ? g_hash_table_lookup(kept, record->name) : NULL;
    if (!branch)
        branch = new_branch(core, record);
    branch->position = tree->branches->len;
    branch->groups = g_ptr_array_new();
    if (branch->balance)
        tree->turn_ms = sooner_ms(tree->turn_ms, branch->balance->turn_ms);
    g_ptr_array_add(tree->branches, branch);
    g_hash_table_insert(tree->by_name, record->name, branch);
    add_members(core->accounting, branch);
}

static void free_list(void *list)
{
    g_slist_free(list);
}

static void add_branches(struct core *core, GHashTable *kept)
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
        add_branch(core, account, kept);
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

static void attach_associations(struct core *core, bool is_new_tree)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, core->accounting->associations);
    for (void *item = NULL; g_hash_table_iter_next(&each, NULL, &item);)
        if (is_new_tree || !((struct association *)item)->stake.parent)
            attach(core, item);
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
    add_branches(core, NULL);
    g_autoptr(GPtrArray) qos = registry_list(accounting->registry, RECORD_QOS);
    tree->has_accounts =
        tree->has_accounts || tree->branches->len > 1 || core->site->require_account;
    tree->has_qos = tree->has_accounts || qos->len > 1 || !registry_is_built_in(qos->pdata[0]);
    attach_associations(core, true);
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
    core->accounting->tree->first_bytes = core->accounting->tree->arena.used;
}

void accounting_regrow(struct core *core, GHashTable *kept)
{
    struct tree *tree = core->accounting->tree;
    g_ptr_array_set_size(tree->branches, 0);
    g_hash_table_remove_all(tree->by_name);
    g_hash_table_remove_all(tree->homes);
    tree->turn_ms = 0;
    tree->ranked_count = 0;
    add_branches(core, kept);
    attach_associations(core, false);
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
