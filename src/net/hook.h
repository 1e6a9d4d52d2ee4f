/* hook.h - running one of the site's programs with the caller's privilege. */
#ifndef NET_HOOK_H
#define NET_HOOK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"

#define HOOK_SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct hook {
    const char *name; /* for messages, as in "the prolog" */
    const char *path; /* absolute */
    uint32_t timeout_s;
    char **variables; /* its whole environment */
    size_t variable_count;
    char **arguments; /* after its own name */
    size_t argument_count;
    int input;               /* a descriptor to read; 0 for none */
    int output;              /* one to write to; 0 to treat its output like its errors */
    bool may_leave_children; /* if it exits in time */
};

/* What tells a hook where it is: the variables that every one gets. They live in the arena. */
struct hook_place {
    const char *cluster;
    const char *node;
    const char *folder; /* the cluster's */
    const char *program_folder;
};

void hook_add_place(struct hook *hook, const struct hook_place *place, struct arena *arena);

/* `variable` is NAME=value, and is not copied. */
void hook_add_variable(struct hook *hook, char *variable, struct arena *arena);

/* `word` is copied into the arena. */
void hook_add_argument(struct hook *hook, const char *word, struct arena *arena);

/* Blocks until it exits, its time runs out, or `abandon` can be read; -1 for no such descriptor.
 * Its process group is then killed. A hook that another user could change is not run. A failure's
 * message is short and printable, and holds the first line that the hook wrote. */
MUST_USE enum err_code hook_run(const struct hook *hook, int abandon, struct err *err);

#endif
