/* values.h - times, sizes and ranges, as Grid Engine spells them. */
#ifndef DIALECT_SGE_VALUES_H
#define DIALECT_SGE_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/job.pb-c.h"

#define SGE_INFINITE_BYTES UINT64_MAX

/* y, yes, n or no. */
MUST_USE enum err_code sge_parse_answer(const char *text, bool *yes, struct err *err);

/* Seconds, or H:M:S with any field left empty. INFINITY is TIME_UNLIMITED. */
MUST_USE enum err_code sge_parse_time(const char *text, int64_t *seconds, struct err *err);

/* Bytes, or with k, m, g or t in thousands, or with K, M, G or T in 1024s. Other dialects' 4GB, 4gb
 * and 4GiB count in 1024s. */
MUST_USE enum err_code sge_parse_memory(const char *text, uint64_t *bytes, struct err *err);

/* [[CC]YY]MMDDhhmm[.SS], in the local zone, and by default in the year of `now_ms`. */
MUST_USE enum err_code sge_parse_date(const char *text, int64_t now_ms, int64_t *instant_ms,
                                      struct err *err);

/* An array's tasks. Of "1-10:4" the last is 10, though no task has that number. */
struct sge_range {
    uint32_t first;
    uint32_t last;
    uint32_t step;
    char *tasks; /* as base/indexset.h has them */
};

MUST_USE enum err_code sge_parse_range(const char *text, struct arena *arena,
                                       struct sge_range *range, struct err *err);

/* "NAME SLOTS", where SLOTS is a list of n, n-m, -m and n-. */
MUST_USE enum err_code sge_parse_parallel(const char *text, struct arena *arena,
                                          Parallel **parallel, struct err *err);
void sge_format_slots(struct buf *out, const Parallel *parallel);

/* Letters of "beasn", to MailEvents. */
MUST_USE enum err_code sge_parse_mail(const char *text, uint32_t *events, struct err *err);

MUST_USE enum err_code sge_check_name(const char *name, struct err *err);

#endif
