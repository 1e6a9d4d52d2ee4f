/* login.h - finding a user's job on this node, and moving the caller into it. For root only. */
#ifndef PAM_LOGIN_H
#define PAM_LOGIN_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"
#include "base/strlist.h"

/* ERR_DENIED if the user has no running job here. Messages are for that user. */
MUST_USE enum err_code login_check(const char *node_socket, uid_t uid, struct err *err);

/* Enters the cgroups and mounts of the user's newest job, and adds its NAME=value strings. */
MUST_USE enum err_code login_enter(const char *node_socket, uid_t uid, struct strlist *variables,
                                   struct err *err);

#endif
