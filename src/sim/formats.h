/* formats.h - the readers of the kinds of log. Each adds jobs and skipped records to a trace. */
#ifndef SIM_FORMATS_H
#define SIM_FORMATS_H

#include <stdbool.h>

#include "sim/lines.h"
#include "sim/trace.h"

/* `first` is the line that was last taken from `lines`. */

bool swf_begins_with(const char *first);
MUST_USE enum err_code swf_read(struct trace *trace, struct lines *lines, char *first,
                                struct err *err);

#endif
