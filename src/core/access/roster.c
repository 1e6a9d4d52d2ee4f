#include "core/access/roster.h"

#include "core/accounts/accounting.h"
#include "model/job.h"
#include "site/window.h"

/* No account can have these names. */
#define ADMINISTRATORS " administrators"
#define OPERATORS " operators"
#define CONDO " condo %s"
#define CONDO_MANAGERS " managers %s"
#define RESERVATION " reservation %s"

struct name {
    char *text;
    bool is_group;
    bool known;
    uint32_t id;
    const struct name *alias; /* of a known group: another with the same number, or NULL */
};

/* Who holds a role. Whoever holds the one above holds this too. */
struct post {
    GArray *holders; /* positions in `names` */
    const struct post *above;
};

/* `positions` and `posts` are shared by copies, and never changed. */
struct roster {
    GArray *names;            /* each user and group once */
    GHashTable *positions[2]; /* in `names`: of users, and of groups */
    GHashTable *posts;        /* by account */
    GHashTable *by_gid;       /* the known groups among `names` */
};

static struct name *name_at(const struct roster *roster, guint position)
{
    return &g_array_index(roster->names, struct name, position);
}

static bool find_name(const struct roster *roster, const char *text, bool is_group, guint *position)
{
    void *found = NULL;
    bool is_there = g_hash_table_lookup_extended(roster->positions[is_group], text, NULL, &found);
    *position = is_there ? GPOINTER_TO_UINT(found) : roster->names->len;
    return is_there;
}

static guint add_name(struct roster *roster, const char *text, bool is_group)
{
    guint position = 0;
    if (find_name(roster, text, is_group, &position))
        return position;
    g_array_append_vals(roster->names, &(struct name){xstrdup(text), is_group}, 1);
    g_hash_table_insert(roster->positions[is_group], xstrdup(text), GUINT_TO_POINTER(position));
    return position;
}

static void add_post(struct roster *roster, const char *name, const struct site_people *people,
                     const char *above)
{
    struct post *post = xmalloc(sizeof *post);
    *post = (struct post){g_array_new(false, false, sizeof(guint)),
                          g_hash_table_lookup(roster->posts, above)};
    for (size_t i = 0; i < people->user_count; i++)
        g_array_append_vals(post->holders, &(guint){add_name(roster, people->users[i], false)}, 1);
    for (size_t i = 0; i < people->group_count; i++)
        g_array_append_vals(post->holders, &(guint){add_name(roster, people->groups[i], true)}, 1);
    g_hash_table_insert(roster->posts, xstrdup(name), post);
}

static void free_post(void *post)
{
    g_array_unref(((struct post *)post)->holders);
    free(post);
}

static void add_groups(struct roster *roster, const struct site_people *people)
{
    for (size_t i = 0; i < people->group_count; i++)
        add_name(roster, people->groups[i], true);
}

static void add_accounts(struct roster *roster, const struct tree *tree)
{
    for (guint i = 0; i < tree->branches->len; i++) {
        const struct branch *branch = tree->branches->pdata[i];
        const Account *account = branch->record;
        struct site_people coordinators = {account->coordinators, account->n_coordinators,
                                           account->coordinator_groups,
                                           account->n_coordinator_groups};
        add_post(roster, account->name, &coordinators,
                 branch->stake.parent ? branch->stake.parent->record->name : "");
        for (guint g = 0; g < branch->groups->len; g++)
            add_name(roster, ((const Member *)branch->groups->pdata[g])->name, true);
    }
}

static void add_reservation(struct roster *roster, const Reservation *record, struct arena *arena)
{
    struct site_people guests = {0};
    for (size_t i = 0; i < record->n_groups; i++)
        ARENA_PUSH(arena, guests.groups, guests.group_count, record->groups[i]->name);
    add_post(roster, arena_printf(arena, RESERVATION, record->name), &guests, "");
}

static void add_condo(struct roster *roster, const struct site_condo *condo, struct arena *arena)
{
    bool has_managers = condo->managers.user_count + condo->managers.group_count > 0;
    add_post(roster, arena_printf(arena, CONDO, condo->name), &condo->owners, "");
    add_post(roster, arena_printf(arena, CONDO_MANAGERS, condo->name),
             has_managers ? &condo->managers : &condo->owners, "");
}

struct roster *roster_new(struct core *core)
{
    struct roster *roster = xmalloc(sizeof *roster);
    *roster = (struct roster){g_array_new(false, false, sizeof(struct name)),
                              {g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL),
                               g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL)},
                              g_hash_table_new_full(g_str_hash, g_str_equal, free, free_post),
                              g_hash_table_new(NULL, NULL)};
    if (!core)
        return roster;
    const struct site *site = core->site;
    add_post(roster, ADMINISTRATORS, &site->administrators, "");
    add_post(roster, OPERATORS, &site->operators, "");
    add_groups(roster, &site->submitters);
    for (size_t i = 0; i < site->partition_count; i++)
        add_groups(roster, &site->partitions[i].submitters);
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < site->condo_count; i++)
        add_condo(roster, &site->condos[i], &arena);
    for (size_t i = 0; i < site->window_count; i++)
        add_reservation(roster, site->windows[i].record, &arena);
    add_accounts(roster, accounting_tree(core));
    return roster;
}

/* Call it whenever numbers have changed. */
static void index_groups(struct roster *roster)
{
    g_hash_table_remove_all(roster->by_gid);
    for (guint i = 0; i < roster->names->len; i++) {
        struct name *name = name_at(roster, i);
        if (!name->is_group || !name->known)
            continue;
        name->alias = g_hash_table_lookup(roster->by_gid, GUINT_TO_POINTER(name->id));
        g_hash_table_insert(roster->by_gid, GUINT_TO_POINTER(name->id), name);
    }
}

bool roster_inherit(struct roster *roster, const struct roster *earlier)
{
    bool knows_all = true;
    for (guint i = 0; i < roster->names->len; i++) {
        struct name *name = name_at(roster, i);
        guint position = 0;
        if (find_name(earlier, name->text, name->is_group, &position)) {
            name->known = name_at(earlier, position)->known;
            name->id = name_at(earlier, position)->id;
        }
        knows_all = knows_all && name->known;
    }
    index_groups(roster);
    return knows_all;
}

struct roster *roster_copy(const struct roster *roster)
{
    struct roster *copy = xmalloc(sizeof *copy);
    *copy = (struct roster){
        g_array_copy(roster->names),
        {g_hash_table_ref(roster->positions[0]), g_hash_table_ref(roster->positions[1])},
        g_hash_table_ref(roster->posts),
        g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < copy->names->len; i++)
        name_at(copy, i)->text = xstrdup(name_at(roster, i)->text);
    index_groups(copy);
    return copy;
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    for (guint i = 0; i < roster->names->len; i++)
        free(name_at(roster, i)->text);
    g_array_unref(roster->names);
    g_hash_table_unref(roster->positions[0]);
    g_hash_table_unref(roster->positions[1]);
    g_hash_table_unref(roster->posts);
    g_hash_table_unref(roster->by_gid);
    free(roster);
}

void roster_swap(struct roster *a, struct roster *b)
{
    struct roster held = *a;
    *a = *b;
    *b = held;
}

bool roster_is_empty(const struct roster *roster)
{
    return roster->names->len == 0;
}

static void resolve(struct roster *roster, roster_lookup_fn *look_up, bool only_unknown)
{
    for (guint i = 0; i < roster->names->len; i++) {
        struct name *name = name_at(roster, i);
        if (only_unknown && name->known)
            continue;
        enum roster_finding finding = look_up(name->text, name->is_group, &name->id);
        if (finding != ROSTER_NO_ANSWER)
            name->known = finding == ROSTER_FOUND;
    }
    index_groups(roster);
}

void roster_resolve(struct roster *roster, roster_lookup_fn *look_up)
{
    resolve(roster, look_up, false);
}

void roster_resolve_unknown(struct roster *roster, roster_lookup_fn *look_up)
{
    resolve(roster, look_up, true);
}

static bool covers(const struct name *name, const Owner *person)
{
    if (!name->known)
        return false;
    return name->is_group ? owner_is_in_group(person, name->id) : person->uid == name->id;
}

static bool holds(const struct roster *roster, const Owner *person, const char *name)
{
    const struct post *post = g_hash_table_lookup(roster->posts, name);
    for (; post; post = post->above)
        for (guint i = 0; i < post->holders->len; i++)
            if (covers(name_at(roster, g_array_index(post->holders, guint, i)), person))
                return true;
    return false;
}

bool roster_is_in_group(const struct roster *roster, const Owner *person, const char *group)
{
    guint position = 0;
    return find_name(roster, group, true, &position) && covers(name_at(roster, position), person);
}

GPtrArray *roster_groups_of(const struct roster *roster, const Owner *person)
{
    GPtrArray *groups = g_ptr_array_new();
    for (size_t i = 0; i <= person->n_groups; i++) {
        uint32_t gid = i < person->n_groups ? person->groups[i] : person->gid;
        const struct name *name = g_hash_table_lookup(roster->by_gid, GUINT_TO_POINTER(gid));
        for (; name; name = name->alias)
            g_ptr_array_add(groups, name->text);
    }
    return groups;
}

bool roster_is_administrator(const struct roster *roster, const Owner *person)
{
    return holds(roster, person, ADMINISTRATORS);
}

bool roster_is_operator(const struct roster *roster, const Owner *person)
{
    return holds(roster, person, OPERATORS);
}

bool roster_is_coordinator(const struct roster *roster, const Owner *person, const char *account)
{
    return *account != ' ' && holds(roster, person, account);
}

bool roster_coordinates_any(const struct roster *roster, const Owner *person)
{
    GHashTableIter posts;
    g_hash_table_iter_init(&posts, roster->posts);
    for (void *name = NULL; g_hash_table_iter_next(&posts, &name, NULL);)
        if (roster_is_coordinator(roster, person, name))
            return true;
    return false;
}

bool roster_is_in_reservation(const struct roster *roster, const Owner *person, const char *name)
{
    AUTO_FREE char *post = xasprintf(RESERVATION, name);
    return holds(roster, person, post);
}

bool roster_is_condo_owner(const struct roster *roster, const Owner *person, const char *condo)
{
    AUTO_FREE char *post = xasprintf(CONDO, condo);
    return holds(roster, person, post);
}

bool roster_is_condo_manager(const struct roster *roster, const Owner *person, const char *condo)
{
    AUTO_FREE char *post = xasprintf(CONDO_MANAGERS, condo);
    return holds(roster, person, post);
}
