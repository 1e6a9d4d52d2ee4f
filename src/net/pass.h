/* pass.h - making a session or a personal token of the portal, for the calling user. It blocks. */
#ifndef NET_PASS_H
#define NET_PASS_H

#include "base/arena.h"
#include "base/err.h"
#include "model/pass.pb-c.h"

struct new_pass {
    Pass *pass;
    char *secret; /* which nobody can learn again */
};

/* `wish` lacks only its secret. The result lives in the arena. */
MUST_USE enum err_code pass_make(AddPass wish, struct arena *arena, struct new_pass *made,
                                 struct err *err);

/* "token" or "session". */
const char *pass_kind_name(const Pass *pass);

#endif
