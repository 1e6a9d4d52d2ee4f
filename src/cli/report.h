/* report.h - a command's messages on standard error, with control characters made harmless. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <stddef.h>

#include "base/err.h"

/* "sbatch: error: ...", "sbatch: warning: ..." and "sbatch: ...". */
void report_error(const char *format, ...) PRINTF_LIKE(1, 2);
void report_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void report_note(const char *format, ...) PRINTF_LIKE(1, 2);

/* Reports it as an error, and returns EXIT_FAILURE. */
int report_failure(const struct err *err);

/* The same if `code` is a failure; else EXIT_SUCCESS. */
int report_status(enum err_code code, const struct err *err);

/* What the controller has to tell the user, as warnings. */
void report_notices(char *const *notices, size_t count);

#endif
