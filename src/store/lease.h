/* lease.h - which of the controllers that share a PostgreSQL store leads.
 *
 * A thread of its own takes the lease when it has expired, by the database's clock, and renews it.
 * Each taking has a new epoch. The term that it gives ends, by this machine's steady clock, before
 * the lease can pass, and never resumes. No other is sought until its holder resigns.
 */
#ifndef STORE_LEASE_H
#define STORE_LEASE_H

#include "base/err.h"
#include "store/place.h"

enum {
    LEASE_LIFE_MS = 3000,
    LEASE_LONGEST_LIST = 2047,
};

struct lease;

struct lease_view {
    bool has_news; /* it has tried the database at least once */
    bool is_held;  /* here: lease_term is set, though it may have ended */
    bool is_led_by_other;
    bool saw_other;                     /* another has held it since this one was made */
    int64_t epoch;                      /* the latest that was seen */
    char heads[LEASE_LONGEST_LIST + 1]; /* the controllers' addresses, with spaces between */
    struct err trouble;                 /* why the last try failed, if it did */
};

/* `holder` is the same each time that this controller starts, and no other's. `address` is where
 * nodes reach it, or empty. All are borrowed. lease_free resigns, and accepts NULL. */
struct lease *lease_new(const struct store_place *place, const char *holder, const char *address);
void lease_free(struct lease *lease);

/* Never waits for the database. */
void lease_look(struct lease *lease, struct lease_view *view);

const struct store_term *lease_term(const struct lease *lease);

/* Ends the term. Nothing may still be using it. Any other controller gets the first chance. */
void lease_resign(struct lease *lease);

#endif
