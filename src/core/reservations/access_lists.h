/* access_lists.h - editing the lists of users, groups and accounts that a reservation is for. */
#ifndef CORE_RESERVATIONS_ACCESS_LISTS_H
#define CORE_RESERVATIONS_ACCESS_LISTS_H

#include "base/arena.h"
#include "base/err.h"
#include "model/reservation.pb-c.h"

/* For an edit of one of those lists. The record then points into the arena and the edit. */
MUST_USE enum err_code access_lists_edit(Reservation *record, const ReservationEdit *edit,
                                         struct arena *arena, struct err *err);

/* Refuses a reservation that is for nobody. */
MUST_USE enum err_code access_lists_check(const Reservation *record, struct err *err);

#endif
