#include "core/accounts/registry.h"

#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "model/account.h"
#include "model/wire.h"

enum {
    SHELVES = RECORD_QOS - RECORD_ACCOUNT + 1
};

struct slot {
    char *key;
    const void *built_in;
    const void *declared;
    void *stored;    /* a clone */
    void *committed; /* what `stored` was, while it is `touched` */
    bool touched;
    enum record_kind kind;
};

struct registry {
    GTree *shelves[SHELVES]; /* slots, by key */
    size_t stored_count;
    GPtrArray *touched;
    GPtrArray *superseded; /* clones, which callers may still point to */
};

static const Account root = {PROTOBUF_C_MESSAGE_INIT(&account__descriptor),
                             .name = ROOT_ACCOUNT,
                             .parent = "",
                             .description = "",
                             .organization = "",
                             .default_qos = ""};
static const Qos normal = {PROTOBUF_C_MESSAGE_INIT(&qos__descriptor), .name = NORMAL_QOS,
                           .description = ""};

static GTree *shelf(const struct registry *registry, enum record_kind kind)
{
    return registry->shelves[kind - RECORD_ACCOUNT];
}

/* No name holds a tab. */
static char *member_key(const char *account, const char *name, bool is_group)
{
    return g_strjoin("\t", account, name, is_group ? "g" : "u", NULL);
}

static char *key_of(enum record_kind kind, const void *record)
{
    const Member *member = record;
    if (kind == RECORD_MEMBER)
        return member_key(member->account, member->name, member->is_group);
    if (kind == RECORD_ACCOUNT)
        return g_strdup(((const Account *)record)->name);
    return g_strdup(kind == RECORD_USER ? ((const User *)record)->name
                                        : ((const Qos *)record)->name);
}

static struct slot *slot_for(struct registry *registry, enum record_kind kind, const void *record)
{
    g_autofree char *key = key_of(kind, record);
    struct slot *slot = g_tree_lookup(shelf(registry, kind), key);
    if (!slot) {
        slot = xmalloc(sizeof *slot);
        *slot = (struct slot){g_steal_pointer(&key), .kind = kind};
        g_tree_insert(shelf(registry, kind), slot->key, slot);
    }
    return slot;
}

static const void *in_force(const struct slot *slot)
{
    if (!slot)
        return NULL;
    if (slot->declared)
        return slot->declared;
    return slot->stored ? slot->stored : slot->built_in;
}

static int compare_exactly(const void *a, const void *b, UNUSED void *context)
{
    return strcmp(a, b);
}

static int compare_folded(const void *a, const void *b, UNUSED void *context)
{
    return g_ascii_strcasecmp(a, b);
}

static void free_slot(void *item)
{
    struct slot *slot = item;
    free(slot->stored);
    g_free(slot->key);
    free(slot);
}

static void declare(struct registry *registry, enum record_kind kind, void *records, size_t count)
{
    for (void **record = records; count > 0; record++, count--)
        slot_for(registry, kind, *record)->declared = *record;
}

struct registry *registry_new(const struct site *site)
{
    struct registry *registry = xcalloc(1, sizeof *registry);
    for (enum record_kind kind = RECORD_ACCOUNT; kind <= RECORD_QOS; kind++)
        registry->shelves[kind - RECORD_ACCOUNT] = g_tree_new_full(
            kind == RECORD_ACCOUNT || kind == RECORD_QOS ? compare_folded : compare_exactly, NULL,
            NULL, free_slot);
    registry->touched = g_ptr_array_new();
    registry->superseded = g_ptr_array_new_with_free_func(free);
    slot_for(registry, RECORD_ACCOUNT, &root)->built_in = &root;
    slot_for(registry, RECORD_QOS, &normal)->built_in = &normal;
    const AccountList *file = site->accounting;
    declare(registry, RECORD_ACCOUNT, file->accounts, file->n_accounts);
    declare(registry, RECORD_MEMBER, file->members, file->n_members);
    declare(registry, RECORD_USER, file->users, file->n_users);
    declare(registry, RECORD_QOS, file->qos, file->n_qos);
    return registry;
}

void registry_free(struct registry *registry)
{
    for (size_t i = 0; i < SHELVES; i++)
        g_tree_destroy(registry->shelves[i]);
    g_ptr_array_unref(registry->touched);
    g_ptr_array_unref(registry->superseded);
    free(registry);
}

enum err_code registry_load(struct registry *registry, enum record_kind kind, struct bytes body,
                            struct err *err)
{
    static const ProtobufCMessageDescriptor *const types[SHELVES] = {
        &account__descriptor, &member__descriptor, &user__descriptor, &qos__descriptor};
    const ProtobufCMessageDescriptor *type = types[kind - RECORD_ACCOUNT];
    AUTO_ARENA struct arena arena = {0};
    const void *record = wire_unpack(&arena, type, body.data, body.length);
    struct slot *slot = record ? slot_for(registry, kind, record) : NULL;
    if (!slot || slot->stored)
        return err_set(err, ERR_DAMAGED, "a record of the kind %s is malformed", type->name);
    slot->stored = wire_clone(record);
    registry->stored_count++;
    return ERR_NONE;
}

size_t registry_stored_count(const struct registry *registry)
{
    return registry->stored_count;
}

static const void *find(const struct registry *registry, enum record_kind kind, const char *key)
{
    return in_force(g_tree_lookup(shelf(registry, kind), key));
}

const Account *registry_account(const struct registry *registry, const char *name)
{
    return find(registry, RECORD_ACCOUNT, name);
}

const Member *registry_member(const struct registry *registry, const char *account,
                              const char *name, bool is_group)
{
    g_autofree char *key = member_key(account, name, is_group);
    return find(registry, RECORD_MEMBER, key);
}

const User *registry_user(const struct registry *registry, const char *name)
{
    return find(registry, RECORD_USER, name);
}

const Qos *registry_qos(const struct registry *registry, const char *name)
{
    return find(registry, RECORD_QOS, name);
}

bool registry_is_built_in(const void *record)
{
    return record == &root || record == &normal;
}

const Account *registry_parent(const struct registry *registry, const Account *account)
{
    if (strcmp(account->name, ROOT_ACCOUNT) == 0)
        return NULL;
    const Account *parent = registry_account(registry, account->parent);
    return parent ? parent : registry_account(registry, ROOT_ACCOUNT);
}

/* More than ACCOUNT_MOST_DEPTH if it has no way to root within that. */
static size_t depth_of(const struct registry *registry, const Account *account)
{
    size_t depth = 0;
    while (depth <= ACCOUNT_MOST_DEPTH && (account = registry_parent(registry, account)))
        depth++;
    return depth;
}

void registry_mend(struct registry *registry, GPtrArray *moved)
{
    GTreeNode *node = g_tree_node_first(shelf(registry, RECORD_ACCOUNT));
    for (; node; node = g_tree_node_next(node)) {
        const struct slot *slot = g_tree_node_value(node);
        Account *account = slot->declared ? NULL : slot->stored;
        if (!account || !*account->parent ||
            (registry_account(registry, account->parent) &&
             depth_of(registry, account) <= ACCOUNT_MOST_DEPTH))
            continue;
        account->parent = "";
        g_ptr_array_add(moved, account);
    }
}

static GPtrArray *list_from(GTree *slots, const char *prefix)
{
    GPtrArray *records = g_ptr_array_new();
    GTreeNode *node = g_tree_lower_bound(slots, prefix);
    for (; node && text_starts_with(g_tree_node_key(node), prefix); node = g_tree_node_next(node))
        if (in_force(g_tree_node_value(node)))
            g_ptr_array_add(records, (void *)in_force(g_tree_node_value(node)));
    return records;
}

GPtrArray *registry_list(const struct registry *registry, enum record_kind kind)
{
    return list_from(shelf(registry, kind), "");
}

GPtrArray *registry_members_of(const struct registry *registry, const char *account)
{
    g_autofree char *prefix = g_strconcat(account, "\t", NULL);
    return list_from(shelf(registry, RECORD_MEMBER), prefix);
}

bool qos_choice_has(const struct qos_choice *choice, const char *name)
{
    return strcmp(choice->usual, name) == 0 || strings_contain(choice->names, choice->count, name);
}

/* An inherited default gives way to a list that leaves it out. */
static struct qos_choice refine(struct qos_choice choice, char **names, size_t count,
                                const char *usual)
{
    if (count > 0)
        choice = (struct qos_choice){
            names, count, strings_contain(names, count, choice.usual) ? choice.usual : names[0]};
    if (*usual)
        choice.usual = usual;
    return choice;
}

struct qos_choice registry_qos_choice(const struct registry *registry, const Account *account,
                                      const Member *member)
{
    const Account *line[ACCOUNT_MOST_DEPTH + 1];
    size_t count = 0;
    for (; account && count < COUNT_OF(line); account = registry_parent(registry, account))
        line[count++] = account;
    struct qos_choice choice = {.usual = NORMAL_QOS};
    while (count-- > 0)
        choice = refine(choice, line[count]->qos, line[count]->n_qos, line[count]->default_qos);
    return member ? refine(choice, member->qos, member->n_qos, member->default_qos) : choice;
}

static void replace(struct registry *registry, struct slot *slot, void *clone)
{
    if (!slot->touched) {
        slot->touched = true;
        slot->committed = slot->stored;
        g_ptr_array_add(registry->touched, slot);
    } else if (slot->stored) {
        g_ptr_array_add(registry->superseded, slot->stored);
    }
    registry->stored_count += (size_t)(clone != NULL) - (size_t)(slot->stored != NULL);
    slot->stored = clone;
}

void registry_put(struct registry *registry, enum record_kind kind, const void *record)
{
    replace(registry, slot_for(registry, kind, record), wire_clone(record));
}

void registry_drop(struct registry *registry, enum record_kind kind, const void *record)
{
    replace(registry, slot_for(registry, kind, record), NULL);
}

static void close_changes(struct registry *registry)
{
    for (guint i = 0; i < registry->touched->len; i++) {
        struct slot *slot = registry->touched->pdata[i];
        slot->touched = false;
        if (!in_force(slot))
            g_tree_remove(shelf(registry, slot->kind), slot->key);
    }
    g_ptr_array_set_size(registry->touched, 0);
    g_ptr_array_set_size(registry->superseded, 0);
}

static GHashTable *new_name_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
}

static void reach_record(struct registry_reach *reach, GHashTable *names, const char *name,
                         Limit *const *limits, size_t limit_count)
{
    g_hash_table_add(names, xstrdup(name));
    for (size_t i = 0; i < limit_count; i++)
        g_ptr_array_add(reach->limits, limits[i]);
}

static void reach_slot(struct registry_reach *reach, const struct slot *slot)
{
    const void *record = slot->committed ? slot->committed : slot->stored;
    const Account *account = record;
    const Member *member = record;
    const User *user = record;
    const Qos *qos = record;
    if (!record)
        return;
    if (slot->kind == RECORD_ACCOUNT) {
        reach_record(reach, reach->accounts, account->name, account->limits, account->n_limits);
        const Account *now = slot->stored;
        reach->reshapes_tree = reach->reshapes_tree || !slot->committed || !now ||
                               strcmp(account->parent, now->parent) != 0;
    } else if (slot->kind == RECORD_MEMBER) {
        reach_record(reach, member->is_group ? reach->accounts : reach->users,
                     member->is_group ? member->account : member->name, member->limits,
                     member->n_limits);
        if (slot->stored && !member->is_group)
            g_ptr_array_add(reach->members, slot->stored);
    } else if (slot->kind == RECORD_USER) {
        reach_record(reach, reach->users, user->name, user->limits, user->n_limits);
    } else {
        reach_record(reach, reach->qos, qos->name, qos->limits, qos->n_limits);
    }
}

struct registry_reach registry_reach_of_changes(const struct registry *registry)
{
    struct registry_reach reach = {new_name_set(),    false,
                                   new_name_set(),    new_name_set(),
                                   g_ptr_array_new(), g_ptr_array_new()};
    for (guint i = 0; i < registry->touched->len; i++)
        reach_slot(&reach, registry->touched->pdata[i]);
    return reach;
}

void registry_reach_free(struct registry_reach *reach)
{
    g_hash_table_destroy(reach->accounts);
    g_hash_table_destroy(reach->users);
    g_hash_table_destroy(reach->qos);
    g_ptr_array_unref(reach->limits);
    g_ptr_array_unref(reach->members);
}

void registry_commit(struct registry *registry, struct changes *changes)
{
    for (guint i = 0; i < registry->touched->len; i++) {
        const struct slot *slot = registry->touched->pdata[i];
        struct bytes name = {slot->key, strlen(slot->key)};
        if (slot->stored)
            changes_put_message(changes, slot->kind, name, slot->stored);
        else if (slot->committed)
            changes_drop_record(changes, slot->kind, name);
        free(slot->committed);
    }
    close_changes(registry);
}

void registry_roll_back(struct registry *registry)
{
    for (guint i = 0; i < registry->touched->len; i++) {
        struct slot *slot = registry->touched->pdata[i];
        replace(registry, slot, slot->committed);
    }
    close_changes(registry);
}
