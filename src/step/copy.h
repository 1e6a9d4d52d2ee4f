/* copy.h - a task that stores its input as a file, which appears whole or not at all. */
#ifndef STEP_COPY_H
#define STEP_COPY_H

#include "base/err.h"
#include "model/tree.pb-c.h"

/* Whether the file may be written. Every node asks before any has its input, so nodes that share a
 * file system do not take each other's copy for a file that was there. */
MUST_USE enum err_code copy_check(const FileCopy *copy, struct err *err);

MUST_USE enum err_code copy_store(const FileCopy *copy, int input, struct err *err);

#endif
