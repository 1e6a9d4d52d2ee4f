/* copy.h - a task that stores its input as a file, which appears whole or not at all. */
#ifndef STEP_COPY_H
#define STEP_COPY_H

#include "base/err.h"
#include "model/tree.pb-c.h"

MUST_USE enum err_code copy_store(const FileCopy *copy, int input, struct err *err);

#endif
