/* values.h - times, sizes, lists and job ids as PBS writes them. */
#ifndef DIALECT_PBS_VALUES_H
#define DIALECT_PBS_VALUES_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* [[[D:]H:]M:]S[.MS], so a bare number is seconds. */
MUST_USE enum err_code pbs_parse_duration(const char *text, int64_t *seconds, struct err *err);

/* "26:00:00": hours do not turn into days. */
void pbs_format_duration(struct buf *out, int64_t seconds);

/* "4gb", "4G" or "512mw", rounded up to whole MiB. A bare number is bytes. */
MUST_USE enum err_code pbs_parse_size(const char *text, uint64_t *mib, struct err *err);
void pbs_format_size(struct buf *out, uint64_t mib);

/* [[[[CC]YY]MM]DD]hhmm[.SS] in local time. What is left out makes it the next such instant. */
MUST_USE enum err_code pbs_parse_instant(const char *text, int64_t now_ms, int64_t *instant_ms,
                                         struct err *err);

MUST_USE enum err_code pbs_parse_flag(const char *text, bool *flag, struct err *err);
MUST_USE enum err_code pbs_parse_count(const char *text, uint32_t least, uint32_t *count,
                                       struct err *err);

/* Cuts the next item off *list, which it writes into; NULL after the last. A separator within
 * quotes belongs to the item. */
char *pbs_next_item(char **list, char separator);

/* Cuts "name=value" in two, and gives the value without its quotes; NULL if there is no '='. */
char *pbs_cut_value(char *item);

/* "12", "12.server", "12[].server" or "12[3]". The result lives in the arena, and *server is
 * empty if none is named. */
MUST_USE enum err_code pbs_parse_id(const char *text, struct arena *arena, JobRef **job,
                                    const char **server, struct err *err);

/* `tasks` is NULL for a single job, and empty for a whole array. */
void pbs_format_id(struct buf *out, uint64_t number, const char *tasks, const char *server);

#endif
