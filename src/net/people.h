/* people.h - users and groups, between names and numbers. */
#ifndef NET_PEOPLE_H
#define NET_PEOPLE_H

#include <stdint.h>

#include "base/err.h"
#include "base/strlist.h"

/* A name, or a number. A number need not be known here: its jobs outlast an account. */
MUST_USE enum err_code people_parse_user(const char *text, uint32_t *uid, struct err *err);
MUST_USE enum err_code people_parse_group(const char *text, uint32_t *gid, struct err *err);

/* The name, or the number if there is none. Answers are kept for as long as the process lasts.
 * A job's record has its owner's names, so listings of jobs need not ask. */
const char *people_user_name(uint32_t uid);
const char *people_group_name(uint32_t gid);

/* Adds the names of all the user's groups; none if there is no such user. */
void people_groups_of(const char *user, struct strlist *groups);

#endif
