#include "core/roster.h"

#include <glib.h>

#include "base/alloc.h"
#include "site/window.h"

/* No account can have these names. */
#define ADMINISTRATORS " administrators"
#define OPERATORS " operators"
#define RESERVATION " reservation %s"

struct name {
    char *text;
    bool is_group;
    bool known;
    uint32_t id;
};

struct roster {
    GArray *names;     /* each user and group once */
    GHashTable *posts; /* positions in `names`, by account; shared by copies, and never changed */
};

static void appoint(struct roster *roster, GHashTable *positions, GArray *holders, const char *text,
                    bool is_group)
{
    char *key = g_strdup_printf("%d%s", is_group, text);
    void *found = NULL;
    guint position = g_hash_table_lookup_extended(positions, key, NULL, &found)
                         ? GPOINTER_TO_UINT(found)
                         : roster->names->len;
    if (position == roster->names->len)
        g_array_append_vals(roster->names, &(struct name){xstrdup(text), is_group}, 1);
    g_hash_table_insert(positions, key, GUINT_TO_POINTER(position));
    g_array_append_val(holders, position);
}

static void add_post(struct roster *roster, GHashTable *positions, const char *post,
                     const struct site_people *people)
{
    GArray *holders = g_array_new(false, false, sizeof(guint));
    for (size_t i = 0; i < people->user_count; i++)
        appoint(roster, positions, holders, people->users[i], false);
    for (size_t i = 0; i < people->group_count; i++)
        appoint(roster, positions, holders, people->groups[i], true);
    g_hash_table_insert(roster->posts, xstrdup(post), holders);
}

static void add_reservation(struct roster *roster, GHashTable *positions, const Reservation *record)
{
    AUTO_FREE char *post = xasprintf(RESERVATION, record->name);
    GArray *holders = g_array_new(false, false, sizeof(guint));
    for (size_t i = 0; i < record->n_groups; i++)
        appoint(roster, positions, holders, record->groups[i]->name, true);
    g_hash_table_insert(roster->posts, g_steal_pointer(&post), holders);
}

static void free_holders(void *holders)
{
    g_array_unref(holders);
}

struct roster *roster_new(const struct site *site)
{
    struct roster *roster = xmalloc(sizeof *roster);
    *roster = (struct roster){g_array_new(false, false, sizeof(struct name)),
                              g_hash_table_new_full(g_str_hash, g_str_equal, free, free_holders)};
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_post(roster, positions, ADMINISTRATORS, &site->administrators);
    add_post(roster, positions, OPERATORS, &site->operators);
    for (size_t i = 0; i < site->window_count; i++)
        add_reservation(roster, positions, site->windows[i].record);
    for (size_t i = 0; i < site->account_count; i++)
        add_post(roster, positions, site->accounts[i].name, &site->accounts[i].coordinators);
    return roster;
}

static struct name *name_at(const struct roster *roster, guint position)
{
    return &g_array_index(roster->names, struct name, position);
}

struct roster *roster_copy(const struct roster *roster)
{
    struct roster *copy = xmalloc(sizeof *copy);
    *copy = (struct roster){g_array_copy(roster->names), g_hash_table_ref(roster->posts)};
    for (guint i = 0; i < copy->names->len; i++)
        name_at(copy, i)->text = xstrdup(name_at(roster, i)->text);
    return copy;
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    for (guint i = 0; i < roster->names->len; i++)
        free(name_at(roster, i)->text);
    g_array_unref(roster->names);
    g_hash_table_unref(roster->posts);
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

void roster_resolve(struct roster *roster, roster_lookup_fn *look_up)
{
    for (guint i = 0; i < roster->names->len; i++) {
        struct name *name = name_at(roster, i);
        enum roster_finding finding = look_up(name->text, name->is_group, &name->id);
        if (finding != ROSTER_NO_ANSWER)
            name->known = finding == ROSTER_FOUND;
    }
}

static bool covers(const struct name *name, const Owner *person)
{
    if (!name->is_group)
        return person->uid == name->id;
    for (size_t i = 0; i < person->n_groups; i++)
        if (person->groups[i] == name->id)
            return true;
    return person->gid == name->id;
}

static bool holds(const struct roster *roster, const Owner *person, const char *post)
{
    const GArray *holders = g_hash_table_lookup(roster->posts, post);
    for (guint i = 0; holders && i < holders->len; i++) {
        const struct name *name = name_at(roster, g_array_index(holders, guint, i));
        if (name->known && covers(name, person))
            return true;
    }
    return false;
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

bool roster_is_in_reservation(const struct roster *roster, const Owner *person, const char *name)
{
    AUTO_FREE char *post = xasprintf(RESERVATION, name);
    return holds(roster, person, post);
}
