/* instants.h - a point in time, in any of Slurm's spellings.
 *
 *     now  now+90  now+1hour  now-2days          (a bare number is seconds)
 *     today  tomorrow  MMDD[YY]  MM/DD[/YY]  MM.DD[.YY]  YYYY-MM-DD
 *     midnight  elevenses  noon  fika  teatime  HH:MM[:SS] [AM|PM]
 *
 * A day and a time of day may be joined by 'T', '-' or a blank. Both are in the local zone.
 * RFC 3339's spelling, as in 2030-01-31T16:00:00Z, is taken too.
 */
#ifndef DIALECT_SLURM_INSTANTS_H
#define DIALECT_SLURM_INSTANTS_H

#include <stdint.h>

#include "base/err.h"

/* Which one is meant by a time of day without a day, or by a day without a year. */
enum slurm_tense {
    SLURM_NEXT,
    SLURM_PAST,
};

/* Instants are milliseconds since 1970 UTC. The result is at least 1, since 0 means "none". */
MUST_USE enum err_code slurm_parse_instant(const char *text, int64_t now_ms, enum slurm_tense tense,
                                           int64_t *instant_ms, struct err *err);

/* The next such instant. *wall_s is the date and time as typed, counted as if in UTC, or 0 if it
 * was given from now. */
MUST_USE enum err_code slurm_parse_wall_time(const char *text, int64_t now_ms, int64_t *instant_ms,
                                             int64_t *wall_s, struct err *err);

/* A time in the past, or an age. With no text the instant is left as it is. */
MUST_USE enum err_code slurm_parse_time_or_age(const char *option, const char *text, int64_t now_ms,
                                               int64_t *instant_ms, struct err *err);

#endif
