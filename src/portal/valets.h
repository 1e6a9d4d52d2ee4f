/* valets.h - each user's valet and its workers, and the queue of those who want one.
 *
 * All bounds are for one user, so that a user who is busy or hung costs the others nothing.
 */
#ifndef PORTAL_VALETS_H
#define PORTAL_VALETS_H

#include <glib.h>

#include "net/channel.h"
#include "portal/door.h"
#include "portal/portal.h"

struct valets;

struct worker {
    struct channel *channel; /* whoever is lent the worker gives it handlers */
    int fd;                  /* the channel's */
    /* The rest is the pool's. */
    struct valet *valet;
    unsigned generation;
    bool is_stream;
    int64_t idle_since_ms;
};

/* The claimant fills in the first four, and keeps it in place until it is met or withdrawn. */
struct claim {
    const struct door_caller *caller;
    size_t bytes; /* that it holds while it waits */
    /* Has either a worker or an error. It may be called from inside valets_claim. */
    void (*met)(void *context, struct worker *worker, const struct err *err);
    void *context;
    struct valet *valet;
    GList link;
};

struct valets *valets_new(struct portal *portal);

/* After every claim is withdrawn and every worker given back. Accepts NULL. */
void valets_free(struct valets *valets);

/* ERR_TRY_LATER if the user has too much waiting. */
MUST_USE enum err_code valets_claim(struct valets *valets, struct claim *claim, struct err *err);

/* Does nothing unless it is waiting. */
void valets_withdraw(struct claim *claim);

/* Counts it among its user's streams, and no longer as busy. False if they have too many. */
bool worker_become_stream(struct worker *worker);

/* Stops reading frames, and gives its socket, or -1. It is counted until it is dismissed. */
int worker_take_socket(struct worker *worker);

/* One of these ends the loan: the first if it is fit for another request. */
void worker_give_back(struct worker *worker);
void worker_dismiss(struct worker *worker);

#endif
