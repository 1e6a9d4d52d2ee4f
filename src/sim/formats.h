/* formats.h - the readers of the kinds of log. Each adds jobs and skipped records to a trace. */
#ifndef SIM_FORMATS_H
#define SIM_FORMATS_H

#include <stdbool.h>

#include "joblog/lines.h"
#include "sim/trace.h"

/* `first` is the line that was last taken from `lines`. */

bool swf_begins_with(const char *first);
MUST_USE enum err_code swf_read(struct trace *trace, struct lines *lines, char *first,
                                struct err *err);

bool sacct_begins_with(const char *first);
MUST_USE enum err_code sacct_read(struct trace *trace, struct lines *lines, const char *first,
                                  struct err *err);

/* Whether it is a folder, or a store's database. */
bool own_history_is_at(const char *path);
MUST_USE enum err_code own_history_read(struct trace *trace, const char *path, struct err *err);

/* Causes that more than one format has. */
#define SKIP_UNFINISHED "not finished"
#define SKIP_NEVER_STARTED "ended without starting"

#endif
