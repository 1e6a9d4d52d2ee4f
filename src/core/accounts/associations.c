#include "core/accounts/associations.h"

#include <string.h>

#include "core/jobs/terms.h"
#include "core/jobs/user_jobs.h"

static guint hash_names(const void *key)
{
    const Usage *usage = key;
    return g_str_hash(usage->account) * 31 + g_str_hash(usage->user);
}

static gboolean have_same_names(const void *left, const void *right)
{
    const Usage *a = left;
    const Usage *b = right;
    return strcmp(a->user, b->user) == 0 && strcmp(a->account, b->account) == 0;
}

static void free_association(void *item)
{
    struct association *association = item;
    free(association->stored.account);
    free(association->stored.user);
    free(association->stored.group);
    g_slist_free(association->uids);
    free(association);
}

static GHashTable *new_index(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, free, (GDestroyNotify)g_ptr_array_unref);
}

struct associations *associations_new(void)
{
    struct associations *table = xmalloc(sizeof *table);
    *table = (struct associations){
        g_hash_table_new_full(hash_names, have_same_names, NULL, free_association), new_index(),
        new_index()};
    return table;
}

void associations_free(struct associations *table)
{
    g_hash_table_destroy(table->by_account);
    g_hash_table_destroy(table->by_user);
    g_hash_table_destroy(table->all);
    free(table);
}

static void add_to_index(GHashTable *index, const char *name, struct association *association)
{
    GPtrArray *list = g_hash_table_lookup(index, name);
    if (!list)
        g_hash_table_insert(index, xstrdup(name), list = g_ptr_array_new());
    g_ptr_array_add(list, association);
}

struct association *associations_get(struct associations *table, const char *account,
                                     const char *user)
{
    Usage names = {.account = (char *)account, .user = (char *)user};
    struct association *association = g_hash_table_lookup(table->all, &names);
    if (association)
        return association;
    association = xcalloc(1, sizeof *association);
    usage__init(&association->stored);
    association->stored.account = xstrdup(account);
    association->stored.user = xstrdup(user);
    association->stored.group = xstrdup("");
    association->claimant.owner = association;
    g_hash_table_insert(table->all, &association->stored, association);
    add_to_index(table->by_account, account, association);
    add_to_index(table->by_user, user, association);
    return association;
}

static const GPtrArray *look_up(GHashTable *index, const char *name)
{
    static const GPtrArray none = {0};
    const GPtrArray *list = g_hash_table_lookup(index, name);
    return list ? list : &none;
}

const GPtrArray *associations_in_account(const struct associations *table, const char *account)
{
    return look_up(table->by_account, account);
}

const GPtrArray *associations_of_user(const struct associations *table, const char *user)
{
    return look_up(table->by_user, user);
}

void associations_drop_account(struct associations *table, const char *account)
{
    const GPtrArray *dropped = associations_in_account(table, account);
    for (guint i = 0; i < dropped->len; i++) {
        struct association *association = dropped->pdata[i];
        GPtrArray *of_user = g_hash_table_lookup(table->by_user, association->stored.user);
        g_ptr_array_remove_fast(of_user, association);
        if (of_user->len == 0)
            g_hash_table_remove(table->by_user, association->stored.user);
        g_hash_table_remove(table->all, &association->stored);
    }
    g_hash_table_remove(table->by_account, account);
}

void association_note_owner(struct association *association, uint32_t uid)
{
    if (!g_slist_find(association->uids, GUINT_TO_POINTER(uid)))
        association->uids = g_slist_prepend(association->uids, GUINT_TO_POINTER(uid));
}

static void add_jobs_of(const struct user_jobs *user, GHashTable *set, struct job_table *jobs)
{
    JOBS_FOR_EACH (job, &user->jobs)
        if (g_hash_table_contains(set, job->contract->association))
            job_table_add(jobs, job->record.id, job);
}

void associations_find_jobs(const struct core *core, GHashTable *set, struct job_table *jobs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (void *item = NULL; g_hash_table_iter_next(&each, &item, NULL);) {
        for (GSList *uid = ((struct association *)item)->uids; uid; uid = uid->next) {
            struct user_jobs *user = user_jobs_find(core, GPOINTER_TO_UINT(uid->data));
            if (user && g_hash_table_add(seen, user))
                add_jobs_of(user, set, jobs);
        }
    }
}
