/* associations.h - the table of associations, which finds them by account, by user or by both. */
#ifndef CORE_ACCOUNTS_ASSOCIATIONS_H
#define CORE_ACCOUNTS_ASSOCIATIONS_H

#include "core/accounts/accounting.h"

struct associations {
    GHashTable *all;        /* by their `stored` */
    GHashTable *by_account; /* an array of each one's */
    GHashTable *by_user;    /* likewise */
};

struct associations *associations_new(void);
void associations_free(struct associations *table);

/* One that has to be made is in no tree. */
struct association *associations_get(struct associations *table, const char *account,
                                     const char *user);

/* In no order, and perhaps empty. Both hold until an association of that name comes or goes. */
const GPtrArray *associations_in_account(const struct associations *table, const char *account);
const GPtrArray *associations_of_user(const struct associations *table, const char *user);

/* Frees all of the account's. */
void associations_drop_account(struct associations *table, const char *account);

/* Call it for each job that is booked to the association, so that the second can find it. That
 * fills an empty table with the jobs of a set of associations. */
void association_note_owner(struct association *association, uint32_t uid);
void associations_find_jobs(const struct core *core, GHashTable *set, struct job_table *jobs);

#endif
