/* attendance.h - an Attend call, for a command's poll loop. It never blocks, and it calls again by
 * itself, for as long as it takes, when the controller or the agent restarts.
 */
#ifndef NET_ATTENDANCE_H
#define NET_ATTENDANCE_H

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

struct attendance;

/* The caller owns the result. */
MUST_USE enum err_code attendance_begin(const Attend *attend, struct attendance **attendance,
                                        struct err *err);

/* Hangs up, which cancels what was attended unless it was finished first. Accepts NULL. */
void attendance_end(struct attendance *attendance);

/* Readable when attendance_read has work to do. It stays the same, and is close-on-exec. */
int attendance_fd(const struct attendance *attendance);

/* Gives the latest news, in the arena, or NULL if there is none; news may repeat. After a failure,
 * or the news of the end, the descriptor is never readable again. */
MUST_USE enum err_code attendance_read(struct attendance *attendance, struct arena *arena,
                                       News **news, struct err *err);

#endif
