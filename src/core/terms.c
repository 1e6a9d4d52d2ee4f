#include "core/terms.h"

struct user_terms {
    struct terms terms;
    struct claimant claimant;
};

struct terms *terms_of_job(struct core *core, const Job *record)
{
    if (!core->terms)
        core->terms = g_hash_table_new_full(NULL, NULL, NULL, free);
    void *uid = GUINT_TO_POINTER(record->owner->uid);
    struct user_terms *user = g_hash_table_lookup(core->terms, uid);
    if (!user) {
        user = xcalloc(1, sizeof *user);
        user->terms.claimant = &user->claimant;
        g_hash_table_insert(core->terms, uid, user);
    }
    return &user->terms;
}

void terms_refresh_standings(UNUSED struct core *core)
{
}

void terms_free(struct core *core)
{
    if (core->terms)
        g_hash_table_destroy(core->terms);
}
