/* permission.h - who may do what. One table, in which whatever is not listed is denied. */
#ifndef CORE_ACCESS_PERMISSION_H
#define CORE_ACCESS_PERMISSION_H

#include "core/core.h"

enum operation {
    OPERATION_UNKNOWN,
    OPERATION_LOOK,
    OPERATION_SUBMIT,
    OPERATION_READ_SCRIPT,
    OPERATION_CONTROL_JOB, /* hold, release, cancel or requeue */
    OPERATION_CHANGE_JOB,
    OPERATION_REDIRECT_JOB, /* to other files, which are opened with its owner's rights */
    OPERATION_START_STEP,
    OPERATION_JOIN_STEP,
    OPERATION_MEASURE_JOB,
    OPERATION_DRIVE_JOB,
    OPERATION_SUSPEND_JOB,
    OPERATION_RAISE_PRIORITY,
    OPERATION_EXTEND_RUNNING_JOB,
    OPERATION_LIFT_ADMINISTRATORS_HOLD,
    OPERATION_DRAIN_NODE,
    OPERATION_CHANGE_NODE,
    OPERATION_RESERVE,
    OPERATION_REBOOT_NODE,
    OPERATION_READ_ADVISORIES,
    OPERATION_CHANGE_ADVISORY,
    OPERATION_CHANGE_TRUST,
    OPERATION_RELOAD_SITE,
    OPERATION_EXAMINE, /* every node, for `drover doctor` */
    OPERATION_MANAGE_STORAGE,
    OPERATION_IMPORT_HISTORY,
    OPERATION_ANNOUNCE_DEED,
    OPERATION_RESET_STATISTICS,
    OPERATION_SEND_NOTICES,
    OPERATION_READ_AUDIT, /* and notices to others */
    OPERATION_KEEP_INVENTORY,
    OPERATION_SPEAK_FOR_NODE,
    OPERATION_CHOOSE_OWN_ACCOUNT,
    OPERATION_MANAGE_ACCOUNT, /* its members, and the accounts below it */
    OPERATION_CHANGE_ALLOCATION,
    OPERATION_MANAGE_CONDO, /* its members */
    OPERATION_HOLD_PASSES,  /* the portal's sessions and tokens */
    OPERATION_MANAGE_PASSES,
    OPERATION_COUNT,
};

/* A caller has a set of these, which depends on the job or node in question. */
enum role {
    ROLE_USER = 1 << 0,
    ROLE_JOB_OWNER = 1 << 1,
    ROLE_COORDINATOR = 1 << 2, /* of the account, or one above it */
    ROLE_CONDO_OWNER = 1 << 3, /* who manages the node's condo, or that whose member's job it is */
    ROLE_OPERATOR = 1 << 4,
    ROLE_ADMINISTRATOR = 1 << 5,
    ROLE_NODE_ROOT = 1 << 6, /* root on a compute node */
    ROLE_AGENT = 1 << 7,
};

/* The table itself: the roles that may do it. */
unsigned permission_roles_for(enum operation operation);

/* `job` is the one that it is done to, if any. */
bool permission_allows(const struct caller *caller, enum operation operation, const Job *job);
MUST_USE enum err_code permission_check(const struct caller *caller, enum operation operation,
                                        const Job *job, struct err *err);

bool permission_allows_in_account(const struct caller *caller, enum operation operation,
                                  const char *account);

bool permission_manages_condo(const struct caller *caller, const char *condo);
bool permission_allows_in_condo(const struct caller *caller, enum operation operation,
                                const char *condo);

/* These also keep a node's root and its agent to that node. */
MUST_USE enum err_code permission_check_node_action(const struct caller *caller,
                                                    const ActOnNodes *act, struct err *err);
MUST_USE enum err_code permission_check_hello(const struct caller *caller, const Hello *hello,
                                              struct err *err);

#endif
