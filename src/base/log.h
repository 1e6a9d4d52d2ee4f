/* log.h - a daemon's log: one line an event, on standard error. Safe from any thread.
 *
 *     2027-01-02T09:30:00.123Z info job=12 started on n1
 */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/err.h"

enum log_level {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG,
};

/* By name: error, warning, info (the default) or debug. */
MUST_USE enum err_code log_set_level(const char *name, struct err *err);

/* A job_id of 0 means that the line is about no one job. */
void log_job(enum log_level level, uint64_t job_id, const char *format, ...) PRINTF_LIKE(3, 4);

/* Between these two, the calling thread's lines are kept, and then share one write. A warning or
 * an error ends that at once. A crash loses the lines that are kept. */
void log_gather(void);
void log_flush(void);

/* Bounds the lines that one source of events can cause. A zeroed one is open. It has one thread. */
struct log_gate {
    int64_t since_ms;
    unsigned lines;
};

/* Whether there may be another line. As the gate shuts, it logs that lines about `subject` are
 * being left out. */
bool log_gate_admits(struct log_gate *gate, const char *subject);

#define log_error(...) log_job(LOG_LEVEL_ERROR, 0, __VA_ARGS__)
#define log_warning(...) log_job(LOG_LEVEL_WARNING, 0, __VA_ARGS__)
#define log_info(...) log_job(LOG_LEVEL_INFO, 0, __VA_ARGS__)
#define log_debug(...) log_job(LOG_LEVEL_DEBUG, 0, __VA_ARGS__)

#endif
