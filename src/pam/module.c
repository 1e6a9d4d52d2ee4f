/* pam_drover: lets users log in to a compute node only while they have a job there, and puts their
 * sessions inside that job. docs/ssh.md says how to set it up. */
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <string.h>
#include <syslog.h>

#include "base/paths.h"
#include "base/text.h"
#include "pam/login.h"

#define EXPORTED __attribute__((visibility("default")))
#define SOCKET_ARGUMENT "socket="
#define GROUPS_ARGUMENT "groups="

struct visitor {
    const char *name;
    uid_t uid;
    bool is_exempt;
    const char *node_socket;
};

static bool is_in_any(pam_handle_t *pam, const char *user, const char *group_list)
{
    AUTO_STRLIST struct strlist groups = {0};
    strlist_split(&groups, group_list, ",");
    for (size_t i = 0; i < groups.count; i++)
        if (pam_modutil_user_in_group_nam_nam(pam, user, groups.items[i]))
            return true;
    return false;
}

static enum err_code identify(pam_handle_t *pam, int argc, const char **argv,
                              struct visitor *visitor, struct err *err)
{
    *visitor = (struct visitor){"?", .node_socket = PATHS_SYSTEM_FOLDER "/" PATHS_NODE_SOCKET};
    const char *name = NULL;
    const struct passwd *user =
        pam_get_user(pam, &name, NULL) == PAM_SUCCESS ? pam_modutil_getpwnam(pam, name) : NULL;
    if (!user)
        return err_set(err, ERR_DENIED, "this node cannot look up your account");
    visitor->name = user->pw_name;
    visitor->uid = user->pw_uid;
    visitor->is_exempt = user->pw_uid == 0;

    const char *unknown = NULL;
    for (int i = 0; i < argc; i++) {
        if (text_starts_with(argv[i], SOCKET_ARGUMENT))
            visitor->node_socket = argv[i] + strlen(SOCKET_ARGUMENT);
        else if (text_starts_with(argv[i], GROUPS_ARGUMENT))
            visitor->is_exempt |= is_in_any(pam, name, argv[i] + strlen(GROUPS_ARGUMENT));
        else
            unknown = argv[i];
    }
    /* A slip must not lock out those who can mend it. */
    if (unknown && !visitor->is_exempt)
        return err_set(err, ERR_INVALID,
                       "pam_drover is given '%s', but takes only " SOCKET_ARGUMENT
                       " and " GROUPS_ARGUMENT,
                       unknown);
    return ERR_NONE;
}

static int turn_away(pam_handle_t *pam, int flags, const struct visitor *visitor,
                     const struct err *err, int result)
{
    pam_syslog(pam, err->code == ERR_DENIED ? LOG_NOTICE : LOG_ERR, "refused %s: %s", visitor->name,
               err->message);
    if (!((unsigned)flags & PAM_SILENT))
        pam_error(pam, "Access denied: %s", err->message);
    return result;
}

EXPORTED int pam_sm_acct_mgmt(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    struct visitor visitor;
    struct err err;
    if (identify(pamh, argc, argv, &visitor, &err) ||
        (!visitor.is_exempt && login_check(visitor.node_socket, visitor.uid, &err)))
        return turn_away(pamh, flags, &visitor, &err, PAM_PERM_DENIED);
    return PAM_SUCCESS;
}

EXPORTED int pam_sm_open_session(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    struct visitor visitor;
    struct err err;
    AUTO_STRLIST struct strlist variables = {0};
    if (identify(pamh, argc, argv, &visitor, &err) ||
        (!visitor.is_exempt && login_enter(visitor.node_socket, visitor.uid, &variables, &err)))
        return turn_away(pamh, flags, &visitor, &err, PAM_SESSION_ERR);
    for (size_t i = 0; i < variables.count; i++)
        if (pam_putenv(pamh, variables.items[i]) != PAM_SUCCESS)
            return PAM_SESSION_ERR;
    return PAM_SUCCESS;
}

EXPORTED int pam_sm_close_session(UNUSED pam_handle_t *pamh, UNUSED int flags, UNUSED int argc,
                                  UNUSED const char **argv)
{
    return PAM_SUCCESS;
}
