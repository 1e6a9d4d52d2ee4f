/* roster.h - the people who have a role, and the groups that admit people, by number.
 *
 * The core looks up no user, so its driver does, through roster_resolve. A roster does not refer
 * to the core once it is made.
 */
#ifndef CORE_ACCESS_ROSTER_H
#define CORE_ACCESS_ROSTER_H

#include <glib.h>

#include "core/core.h"

struct roster;

enum roster_finding {
    ROSTER_FOUND,
    ROSTER_NO_SUCH_NAME,
    ROSTER_NO_ANSWER,
};

typedef enum roster_finding roster_lookup_fn(const char *name, bool is_group, uint32_t *id);

/* Of the site and the accounts as they are now; empty if `core` is NULL. Nobody has a role in it
 * until it is resolved. roster_free accepts NULL. */
struct roster *roster_new(struct core *core);
struct roster *roster_copy(const struct roster *roster);
void roster_free(struct roster *roster);

/* Exchanges their contents. */
void roster_swap(struct roster *a, struct roster *b);

bool roster_is_empty(const struct roster *roster);

/* Takes the numbers that an earlier one knew. True if that leaves none unknown. */
bool roster_inherit(struct roster *roster, const struct roster *earlier);

/* Looks up each name once. One that gets no answer keeps the number that it had. */
void roster_resolve(struct roster *roster, roster_lookup_fn *look_up);
void roster_resolve_unknown(struct roster *roster, roster_lookup_fn *look_up);

bool roster_is_administrator(const struct roster *roster, const Owner *person);
bool roster_is_operator(const struct roster *roster, const Owner *person);
bool roster_is_coordinator(const struct roster *roster, const Owner *person, const char *account);
bool roster_coordinates_any(const struct roster *roster, const Owner *person);

/* One of those that the site file names; a member whom they added is not. */
bool roster_is_condo_owner(const struct roster *roster, const Owner *person, const char *condo);
bool roster_is_condo_manager(const struct roster *roster, const Owner *person, const char *condo);

/* Whether they are in one of the groups of a reservation that the site file declares. */
bool roster_is_in_reservation(const struct roster *roster, const Owner *person, const char *name);

/* For a group that the site or an account names. */
bool roster_is_in_group(const struct roster *roster, const Owner *person, const char *group);

/* The names of all such groups that they are in. The caller frees the array, and not the names. */
GPtrArray *roster_groups_of(const struct roster *roster, const Owner *person);

#endif
