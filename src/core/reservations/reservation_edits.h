/* reservation_edits.h - creating, updating and deleting a reservation by command. */
#ifndef CORE_RESERVATIONS_RESERVATION_EDITS_H
#define CORE_RESERVATIONS_RESERVATION_EDITS_H

#include "core/state.h"

/* A failed call changes nothing. *name, which a new one may have been given, lives in the arena. */
MUST_USE enum err_code reservation_change(struct core *core, const struct caller *caller,
                                          const ChangeReservation *change, struct arena *arena,
                                          char **name, struct err *err);

#endif
