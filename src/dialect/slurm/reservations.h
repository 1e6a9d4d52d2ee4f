/* reservations.h - reservations as scontrol reads and shows them, and as sinfo lists them. */
#ifndef DIALECT_SLURM_RESERVATIONS_H
#define DIALECT_SLURM_RESERVATIONS_H

#include "base/arena.h"
#include "base/err.h"
#include "dialect/slurm/records.h"

/* Reads one "Key=value" into `change`, in the arena. Times are in the local zone, and users and
 * groups are left for the caller to look up. */
MUST_USE enum err_code slurm_parse_reservation_edit(const char *word, int64_t now_ms,
                                                    struct arena *arena, ChangeReservation *change,
                                                    struct err *err);

void slurm_add_reservation_record(struct buf *out, const Reservation *reservation,
                                  struct slurm_record_style style);

void slurm_add_reservation_table(struct buf *out, const ClusterInfo *cluster, bool header);

#endif
