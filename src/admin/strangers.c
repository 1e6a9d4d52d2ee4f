#include "admin/strangers.h"

#include <glib.h>
#include <grp.h>
#include <pwd.h>

#include "base/say.h"

/* A directory service may take milliseconds for each name. */
enum {
    MOST_LOOKUPS = 400,
    MOST_WARNINGS = 10,
};

struct search {
    GHashTable *users; /* the names that have been met */
    GHashTable *groups;
    size_t lookups_left;
    size_t warnings_left;
};

static void meet(struct search *search, bool are_groups, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_new = g_hash_table_add(are_groups ? search->groups : search->users, names[i]);
        if (!is_new || search->lookups_left == 0 || search->warnings_left == 0)
            continue;
        search->lookups_left--;
        if (are_groups ? getgrnam(names[i]) != NULL : getpwnam(names[i]) != NULL)
            continue;
        search->warnings_left--;
        say_warning("the site file names the %s '%s', which this machine does not know",
                    are_groups ? "group" : "user", names[i]);
    }
}

static void meet_people(struct search *search, const struct site_people *people)
{
    meet(search, false, people->users, people->user_count);
    meet(search, true, people->groups, people->group_count);
}

static void meet_all(struct search *search, const struct site *site)
{
    meet_people(search, &site->administrators);
    meet_people(search, &site->operators);
    meet_people(search, &site->submitters);
    for (size_t i = 0; i < site->partition_count; i++)
        meet_people(search, &site->partitions[i].submitters);
    for (size_t i = 0; i < site->condo_count; i++) {
        meet_people(search, &site->condos[i].owners);
        meet_people(search, &site->condos[i].managers);
    }
    const AccountList *list = site->accounting;
    for (size_t i = 0; i < list->n_accounts; i++) {
        const Account *account = list->accounts[i];
        meet(search, false, account->coordinators, account->n_coordinators);
        meet(search, true, account->coordinator_groups, account->n_coordinator_groups);
    }
    for (size_t i = 0; i < list->n_members; i++)
        meet(search, list->members[i]->is_group, &list->members[i]->name, 1);
}

void strangers_warn(const struct site *site, const struct site *earlier)
{
    g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    if (earlier)
        meet_all(&(struct search){users, groups, 0, 0}, earlier);
    meet_all(&(struct search){users, groups, MOST_LOOKUPS, MOST_WARNINGS}, site);
}
