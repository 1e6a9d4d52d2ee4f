/* booking.h - a reservation among those who have rights on the same nodes, worked out as if the
 * jobs that they can displace were not there. Private to src/sched.
 */
#ifndef SCHED_CLAIMS_BOOKING_H
#define SCHED_CLAIMS_BOOKING_H

#include "sched/claims/victims.h"

/* For a job that cannot claim room now. `claims` are the holdings that earlier claims will be.
 * False if no time was found. */
bool booking_make(const struct claim_attempt *attempt, const struct queue_entry *entry,
                  const GPtrArray *claims);

/* Takes what a new claim has out of what is spare. */
void booking_note(struct zones *zones, const struct holding *claim);

/* Makes what is spare on the nodes fit for the ordinary pass, in which guests count too. */
void booking_count_guests(struct zones *zones, const struct bitmap *nodes);

#endif
