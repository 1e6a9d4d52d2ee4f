/* renewal.h - keeps the portal's certificate from running out unnoticed.
 *
 * One from the cluster's authority is renewed, with a new key, once a third of its life has passed.
 * The portal has given up root, so a doorman asks for it. Of any other, the log warns.
 */
#ifndef PORTAL_RENEWAL_H
#define PORTAL_RENEWAL_H

#include "portal/portal.h"

/* For a portal that has TLS and its door. The caller frees the result before the door.
 * renewal_free accepts NULL. */
struct renewal *renewal_new(struct portal *portal);
void renewal_free(struct renewal *renewal);

#endif
