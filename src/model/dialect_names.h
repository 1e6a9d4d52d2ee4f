/* dialect_names.h - the names by which a site or a user picks the dialect of qsub and qstat. */
#ifndef MODEL_DIALECT_NAMES_H
#define MODEL_DIALECT_NAMES_H

#include "base/err.h"
#include "model/dialect.pb-c.h"

/* "torque", "pbspro" or "sge", or another usual name of one of them, in any case. */
MUST_USE enum err_code dialect_parse_name(const char *name, Dialect *dialect, struct err *err);

#endif
