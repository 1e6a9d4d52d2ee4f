/* registry.h - the records of accounts, members, users and QOS: those that the site file declares,
 * and those that commands have made.
 *
 * A declared record hides a stored one of its name. The account root and the QOS normal are there
 * even if nobody has made them. A record that it gives lasts until the next registry_commit.
 */
#ifndef CORE_ACCOUNTS_REGISTRY_H
#define CORE_ACCOUNTS_REGISTRY_H

#include <glib.h>

#include "model/changes.h"
#include "site/site.h"

struct registry;

/* The site must outlive it. */
struct registry *registry_new(const struct site *site);
void registry_free(struct registry *registry);

MUST_USE enum err_code registry_load(struct registry *registry, enum record_kind kind,
                                     struct bytes body, struct err *err);

/* Puts under root each stored account whose way there the site file has broken, and lists them. */
void registry_mend(struct registry *registry, GPtrArray *moved);

size_t registry_stored_count(const struct registry *registry);

/* NULL if there is none. Accounts and QOS are found in any case. */
const Account *registry_account(const struct registry *registry, const char *name);
const Member *registry_member(const struct registry *registry, const char *account,
                              const char *name, bool is_group);
const User *registry_user(const struct registry *registry, const char *name);
const Qos *registry_qos(const struct registry *registry, const char *name);

/* Whether it is root or normal, as nobody has made it. */
bool registry_is_built_in(const void *record);

/* NULL for root. */
const Account *registry_parent(const struct registry *registry, const Account *account);

/* Both are in order of name. The caller owns the array. */
GPtrArray *registry_list(const struct registry *registry, enum record_kind kind);
GPtrArray *registry_members_of(const struct registry *registry, const char *account);

/* The QOS that a member may use, or, if `member` is NULL, the account itself. */
struct qos_choice {
    char **names;
    size_t count;
    const char *usual; /* it is allowed too */
};

struct qos_choice registry_qos_choice(const struct registry *registry, const Account *account,
                                      const Member *member);
bool qos_choice_has(const struct qos_choice *choice, const char *name);

/* Changes take effect at once, and must be followed by a commit or a rollback. What is put is
 * copied. */
void registry_put(struct registry *registry, enum record_kind kind, const void *record);
void registry_drop(struct registry *registry, enum record_kind kind, const void *record);
void registry_commit(struct registry *registry, struct changes *changes);
void registry_roll_back(struct registry *registry);

/* What the open changes bear on. The sets own their names. */
struct registry_reach {
    GHashTable *accounts; /* with those whose groups change */
    bool reshapes_tree;   /* an account comes, goes or moves */
    GHashTable *users;    /* with those whose own memberships change */
    GHashTable *qos;
    GPtrArray *limits;  /* that the commit will free */
    GPtrArray *members; /* that it will store, and that are not groups */
};

struct registry_reach registry_reach_of_changes(const struct registry *registry);
void registry_reach_free(struct registry_reach *reach);

#endif
