/* denials.h - the audit log's entries for administrative calls that were denied.
 *
 * Anyone can cause them, so there are only so many an hour, for each user and in all.
 */
#ifndef CONTROLLER_DENIALS_H
#define CONTROLLER_DENIALS_H

#include "controller/server.h"

/* The caller owns the result. denials_free accepts NULL. */
struct denials *denials_new(void);
void denials_free(struct denials *denials);

/* Whether this failure of the connection's call is to have an entry. */
bool denials_want(const struct connection *connection, uint32_t code);

/* The entry is committed with the reply that follows it. */
void denials_record(const struct connection *connection, const char *why);

#endif
