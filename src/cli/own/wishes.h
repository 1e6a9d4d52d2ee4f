/* wishes.h - the usual things to ask for a job, as each dialect's command spells them. */
#ifndef CLI_OWN_WISHES_H
#define CLI_OWN_WISHES_H

#include "base/strlist.h"
#include "cli/own/script_dialects.h"

enum wish {
    WISH_NAME,
    WISH_TIME, /* in seconds */
    WISH_PARTITION,
    WISH_ACCOUNT,
    WISH_OUTPUT,
    WISH_ERROR,
    WISH_AFTER, /* ids, with colons */
    WISH_HOLD,  /* its value is empty */
    WISH_CPUS,
    WISH_MEMORY, /* in MiB */
    WISH_GPUS,
    WISH_NODES,
    WISH_TASKS,
    WISH_FEATURES,
    WISH_ARRAY,
    WISH_QOS,
    WISH_RESERVATION,
    WISH_COUNT,
};

/* Appends its words, in which the value cannot pass for an option. `name` is for the error, if the
 * dialect has no such option. */
MUST_USE enum err_code wish_spell(enum wish wish, const char *name, const char *value,
                                  enum script_kind kind, struct strlist *argv, struct err *err);

#endif
