/* permission.h - who may do what. One table, in which whatever is not listed is denied. */
#ifndef CORE_PERMISSION_H
#define CORE_PERMISSION_H

#include "core/core.h"

enum operation {
    OPERATION_UNKNOWN,
    OPERATION_LOOK,
    OPERATION_SUBMIT,
    OPERATION_READ_SCRIPT,
    OPERATION_CHANGE_JOB,
    OPERATION_SUSPEND_JOB,
    OPERATION_RAISE_PRIORITY,
    OPERATION_EXTEND_RUNNING_JOB,
    OPERATION_LIFT_ADMINISTRATORS_HOLD,
    OPERATION_CHANGE_NODE,
    OPERATION_SPEAK_FOR_NODE,
    OPERATION_COUNT,
};

/* `job` is the one that it is done to, if any. */
MUST_USE enum err_code permission_check(const struct caller *caller, enum operation operation,
                                        const Job *job, struct err *err);

#endif
