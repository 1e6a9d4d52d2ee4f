#include "core/access/permission.h"

#include <inttypes.h>
#include <string.h>

#include "core/access/roster.h"
#include "model/job.h"

enum {
    STAFF = ROLE_OPERATOR | ROLE_ADMINISTRATOR
};

static const struct {
    unsigned roles;
    const char *deed;
} rules[OPERATION_COUNT] = {
    [OPERATION_LOOK] = {ROLE_USER | ROLE_NODE_ROOT, "look at the cluster"},
    [OPERATION_SUBMIT] = {ROLE_USER, "submit jobs"},
    [OPERATION_READ_SCRIPT] = {ROLE_JOB_OWNER, "read its script or its environment"},
    [OPERATION_CONTROL_JOB] = {ROLE_JOB_OWNER | ROLE_COORDINATOR | ROLE_CONDO_OWNER | STAFF,
                               "hold, release, cancel or requeue it"},
    [OPERATION_CHANGE_JOB] = {ROLE_JOB_OWNER | STAFF, "change it"},
    [OPERATION_REDIRECT_JOB] = {ROLE_JOB_OWNER | ROLE_ADMINISTRATOR, "change its folder or files"},
    [OPERATION_START_STEP] = {ROLE_JOB_OWNER, "start a step in it"},
    [OPERATION_JOIN_STEP] = {ROLE_JOB_OWNER, "reach its steps"},
    [OPERATION_MEASURE_JOB] = {ROLE_JOB_OWNER | STAFF, "see what it is using"},
    [OPERATION_DRIVE_JOB] = {ROLE_JOB_OWNER, "attend or finish it"},
    [OPERATION_SUSPEND_JOB] = {STAFF, "suspend or resume a job"},
    [OPERATION_RAISE_PRIORITY] = {STAFF, "raise a job's priority"},
    [OPERATION_EXTEND_RUNNING_JOB] = {STAFF, "give a running job more time"},
    [OPERATION_LIFT_ADMINISTRATORS_HOLD] = {STAFF, "lift an administrator's hold"},
    [OPERATION_DRAIN_NODE] = {ROLE_NODE_ROOT | ROLE_CONDO_OWNER | STAFF, "drain a node"},
    [OPERATION_CHANGE_NODE] = {STAFF, "change a node"},
    [OPERATION_RESERVE] = {STAFF, "create, change or delete a reservation"},
    [OPERATION_REBOOT_NODE] = {ROLE_ADMINISTRATOR, "reboot nodes, or cancel that"},
    [OPERATION_READ_ADVISORIES] = {STAFF, "list the security advisories"},
    [OPERATION_CHANGE_ADVISORY] = {ROLE_ADMINISTRATOR, "record or change a security advisory"},
    [OPERATION_CHANGE_TRUST] = {ROLE_ADMINISTRATOR, "let a node join, or revoke one"},
    [OPERATION_MANAGE_STORAGE] = {ROLE_ADMINISTRATOR, "manage the file systems"},
    [OPERATION_ANNOUNCE_DEED] = {ROLE_ADMINISTRATOR, "add to the audit log"},
    [OPERATION_RELOAD_SITE] = {ROLE_ADMINISTRATOR, "reload the site file"},
    [OPERATION_EXAMINE] = {ROLE_ADMINISTRATOR, "examine every node"},
    [OPERATION_IMPORT_HISTORY] = {ROLE_ADMINISTRATOR, "import history"},
    [OPERATION_RESET_STATISTICS] = {STAFF, "reset the statistics"},
    [OPERATION_SEND_NOTICES] = {STAFF, "send notices"},
    [OPERATION_READ_AUDIT] = {STAFF, "read the audit log, or notices to others"},
    [OPERATION_KEEP_INVENTORY] = {STAFF, "change the inventory or the repair list"},
    [OPERATION_SPEAK_FOR_NODE] = {ROLE_AGENT, "speak as a node's agent"},
    [OPERATION_HOLD_PASSES] = {ROLE_USER, "use the portal"},
    [OPERATION_MANAGE_PASSES] = {ROLE_ADMINISTRATOR, "list or revoke others' tokens and sessions"},
    [OPERATION_MANAGE_CONDO] = {ROLE_CONDO_OWNER | STAFF, "change a condo's members"},
    [OPERATION_CHOOSE_OWN_ACCOUNT] = {ROLE_USER, "choose a default account"},
    [OPERATION_MANAGE_ACCOUNT] = {ROLE_COORDINATOR | STAFF,
                                  "change its members or the accounts under it"},
    [OPERATION_CHANGE_ALLOCATION] =
        {STAFF, "change a QOS, a user's limits or anyone's usage, or remove a user"},
};

unsigned permission_roles_for(enum operation operation)
{
    return rules[operation].roles;
}

static unsigned staff_roles(const struct caller *caller)
{
    unsigned roles = 0;
    if (caller->is_administrator)
        roles |= ROLE_ADMINISTRATOR | (caller->route == ROUTE_LOCAL ? ROLE_AGENT : 0);
    if (caller->roster && roster_is_administrator(caller->roster, caller->identity))
        roles |= ROLE_ADMINISTRATOR;
    if (caller->roster && roster_is_operator(caller->roster, caller->identity))
        roles |= ROLE_OPERATOR;
    return roles;
}

bool permission_manages_condo(const struct caller *caller, const char *condo)
{
    bool is_user = caller->route != ROUTE_AGENT &&
                   (caller->route != ROUTE_COMPUTE_NODE || caller->identity->uid != 0);
    return is_user && caller->roster &&
           roster_is_condo_manager(caller->roster, caller->identity, condo);
}

/* The one that a member's job runs wholly in, or waits only for. A guest's job is in none. */
static const char *condo_of(const Job *job)
{
    if (!job->placement) {
        const Resources *resources = job->request->resources;
        return resources && resources->n_partitions == 1 ? resources->partitions[0] : NULL;
    }
    Share *const *shares = job->placement->shares;
    for (size_t i = 0; i < job->placement->n_shares; i++)
        if (shares[i]->as_guest || strcmp(shares[i]->condo, shares[0]->condo) != 0)
            return NULL;
    return job->placement->n_shares > 0 && *shares[0]->condo ? shares[0]->condo : NULL;
}

/* Only as far as they matter to `wanted`, since a listing asks about every job. */
static unsigned roles_of(const struct caller *caller, const Job *job, const char *account,
                         unsigned wanted)
{
    if (caller->route == ROUTE_AGENT)
        return ROLE_AGENT;
    bool owns = job && job->owner->uid == caller->identity->uid;
    if (caller->route == ROUTE_COMPUTE_NODE && caller->identity->uid == 0)
        return ROLE_NODE_ROOT | (owns && job_is_on_node(job, caller->node) ? ROLE_JOB_OWNER : 0);
    unsigned roles = ROLE_USER | (owns ? ROLE_JOB_OWNER : 0);
    if (wanted & ROLE_COORDINATOR && account && caller->roster &&
        roster_is_coordinator(caller->roster, caller->identity, account))
        roles |= ROLE_COORDINATOR;
    const char *condo = wanted & ROLE_CONDO_OWNER && job && !owns ? condo_of(job) : NULL;
    if (condo && permission_manages_condo(caller, condo))
        roles |= ROLE_CONDO_OWNER;
    if (wanted & (STAFF | ROLE_AGENT) && caller->route != ROUTE_COMPUTE_NODE)
        roles |= staff_roles(caller);
    return roles;
}

bool permission_allows(const struct caller *caller, enum operation operation, const Job *job)
{
    return rules[operation].roles & roles_of(caller, job,
                                             job && job->request ? job->request->account : NULL,
                                             rules[operation].roles);
}

bool permission_allows_in_account(const struct caller *caller, enum operation operation,
                                  const char *account)
{
    return rules[operation].roles & roles_of(caller, NULL, account, rules[operation].roles);
}

bool permission_allows_in_condo(const struct caller *caller, enum operation operation,
                                const char *condo)
{
    return permission_allows(caller, operation, NULL) ||
           (rules[operation].roles & ROLE_CONDO_OWNER && permission_manages_condo(caller, condo));
}

static const char *who_else(unsigned roles)
{
    if (roles & ROLE_COORDINATOR)
        return roles & ROLE_JOB_OWNER
                   ? "their account's coordinator, an operator or an administrator"
                   : "its coordinator, an operator or an administrator";
    if (roles & ROLE_OPERATOR)
        return "an administrator or operator";
    return roles & ROLE_ADMINISTRATOR ? "an administrator" : NULL;
}

enum err_code permission_check(const struct caller *caller, enum operation operation,
                               const Job *job, struct err *err)
{
    if (permission_allows(caller, operation, job))
        return ERR_NONE;
    unsigned roles = rules[operation].roles;
    const char *deed = rules[operation].deed;
    const char *others = who_else(roles);
    if (!deed)
        return err_set(err, ERR_UNSUPPORTED,
                       "the controller does not know this request; it may be an older version");
    if (caller->route == ROUTE_COMPUTE_NODE && caller->identity->uid == 0)
        return err_set(err, ERR_DENIED,
                       "root on a compute node may only look, and drain that node; use the head or "
                       "a login node");
    if (job && roles & ROLE_JOB_OWNER)
        return err_set(err, ERR_DENIED, "job %" PRIu64 " belongs to %s, and only they%s%s may %s",
                       job->id, job->owner->user_name, others ? " or " : "", others ? others : "",
                       deed);
    if (!others)
        return err_set(err, ERR_DENIED, "this connection may not %s", deed);
    return err_set(err, ERR_DENIED, "only %s may %s%s", others, deed,
                   caller->route == ROUTE_COMPUTE_NODE ? ", and never from a compute node" : "");
}

enum err_code permission_check_node_action(const struct caller *caller, const ActOnNodes *act,
                                           struct err *err)
{
    bool drains = act->action == NODE_ACTION__DRAIN &&
                  (caller->route != ROUTE_COMPUTE_NODE || strcmp(act->nodes, caller->node) == 0);
    return permission_check(caller, drains ? OPERATION_DRAIN_NODE : OPERATION_CHANGE_NODE, NULL,
                            err);
}

enum err_code permission_check_hello(const struct caller *caller, const Hello *hello,
                                     struct err *err)
{
    TRY(permission_check(caller, OPERATION_SPEAK_FOR_NODE, NULL, err));
    if (caller->node && (hello->n_nodes != 1 || strcmp(hello->nodes[0], caller->node) != 0))
        return err_set(err, ERR_DENIED, "the agent of %s may speak only for that node",
                       caller->node);
    return ERR_NONE;
}
