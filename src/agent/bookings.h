/* bookings.h - which attempt has which of the host's CPUs. It does no I/O.
 *
 * A suspended attempt's CPUs are free for others, and it gets them back if they still are.
 */
#ifndef AGENT_BOOKINGS_H
#define AGENT_BOOKINGS_H

#include <hwloc.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/agent.pb-c.h"

struct bookings;

/* The topology must outlive the table. */
struct bookings *bookings_new(hwloc_topology_t topology);
void bookings_free(struct bookings *bookings);

/* `confinement` comes with its GPUs, and is given its CPUs, in the arena. */
MUST_USE enum err_code bookings_add(struct bookings *bookings, const Launch *launch,
                                    Confinement *confinement, struct arena *arena, struct err *err);

/* Follows the orders, and says whether that changed anything. If the attempt has ever been moved,
 * this fills `confinement` in the same way. */
bool bookings_obey(struct bookings *bookings, const Orders *orders, Confinement *confinement,
                   struct arena *arena);

void bookings_remove(struct bookings *bookings, const AttemptId *id);

/* The list points into the table. Restoring takes a copy. */
CpuBookings *bookings_list(const struct bookings *bookings, struct arena *arena);
void bookings_restore(struct bookings *bookings, const CpuBooking *booking);

#endif
