#include "core/permission.h"

#include <inttypes.h>

enum role {
    ANY_USER = 1 << 0,
    JOB_OWNER = 1 << 1,
    ADMINISTRATOR = 1 << 2,
};

static const struct {
    unsigned roles;
    const char *deed;
} rules[OPERATION_COUNT] = {
    [OPERATION_LOOK] = {ANY_USER, "look at the cluster"},
    [OPERATION_SUBMIT] = {ANY_USER, "submit jobs"},
    [OPERATION_READ_SCRIPT] = {JOB_OWNER | ADMINISTRATOR, "read its script"},
    [OPERATION_CHANGE_JOB] = {JOB_OWNER | ADMINISTRATOR, "change it"},
    [OPERATION_SUSPEND_JOB] = {ADMINISTRATOR, "suspend or resume a job"},
    [OPERATION_RAISE_PRIORITY] = {ADMINISTRATOR, "raise a job's priority"},
    [OPERATION_EXTEND_RUNNING_JOB] = {ADMINISTRATOR, "give a running job more time"},
    [OPERATION_LIFT_ADMINISTRATORS_HOLD] = {ADMINISTRATOR, "lift an administrator's hold"},
    [OPERATION_CHANGE_NODE] = {ADMINISTRATOR, "change a node"},
    [OPERATION_SPEAK_FOR_NODE] = {ADMINISTRATOR, "run a node's agent"},
};

enum err_code permission_check(const struct caller *caller, enum operation operation,
                               const Job *job, struct err *err)
{
    unsigned roles = ANY_USER;
    if (job && job->owner->uid == caller->identity->uid)
        roles |= JOB_OWNER;
    if (caller->is_administrator)
        roles |= ADMINISTRATOR;
    if (rules[operation].roles & roles)
        return ERR_NONE;
    if (!rules[operation].deed)
        return err_set(err, ERR_UNSUPPORTED,
                       "the controller does not know this request; it may be an older version");
    if (job && rules[operation].roles & JOB_OWNER)
        return err_set(err, ERR_DENIED,
                       "job %" PRIu64 " belongs to %s, and only they or an administrator may %s",
                       job->id, job->owner->user_name, rules[operation].deed);
    return err_set(err, ERR_DENIED, "only an administrator may %s", rules[operation].deed);
}
