/* doorman.h - the parts of drover-doorman, which answers one knock of the portal's: see main.c.
 * All of them block, and what they give lives in the arena. */
#ifndef DOORMAN_DOORMAN_H
#define DOORMAN_DOORMAN_H

#include "base/arena.h"
#include "base/err.h"
#include "model/job.pb-c.h"
#include "model/pass.pb-c.h"

/* Each gives the user, with their groups, if the knock proves who they are and their account may be
 * used. A refusal is ERR_DENIED. It tells a stranger nothing, and the log has the cause. */
MUST_USE enum err_code proof_by_password(const DoorSettings *settings, const Knock *knock,
                                         struct arena *arena, Owner *user, struct err *err);
MUST_USE enum err_code proof_by_proxy(const DoorSettings *settings, const Knock *knock,
                                      struct arena *arena, Owner *user, struct err *err);
MUST_USE enum err_code proof_by_pass(const DoorSettings *settings, const Knock *knock,
                                     struct arena *arena, Owner *user, const Pass **pass,
                                     struct err *err);

/* PAM's account check, after its authentication unless `password` is NULL. *name becomes the name
 * that the modules have settled on. */
MUST_USE enum err_code pam_check(const DoorSettings *settings, const char **name,
                                 const char *password, const char *address, struct arena *arena,
                                 struct err *err);

/* For a process that has become the user: takes on the umask and the limits that their login shell
 * ends up with, and gives its environment. If the shell fails or hangs, the plain ones stand. */
char **profile_adopt(const Owner *user, struct arena *arena);

/* The other end of that, which the login shell runs. */
#define PROFILE_REPORT_VERB "report"
MUST_USE enum err_code profile_report(struct err *err);

#endif
