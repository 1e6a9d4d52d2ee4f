/* child.h - forks a task or an epilog with only the descriptors that are meant for it, and hears
 * why it could not execute its program. */
#ifndef STEP_CHILD_H
#define STEP_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"

/* All children share one pipe for these, which takes each in one piece. */
struct complaint {
    size_t local;
    char message[ERR_MESSAGE_SIZE];
};

struct child_files {
    int streams[3]; /* -1 leaves drover-step's own, which is /dev/null */
    int inherited;  /* kept under its own number; or -1 */
    bool has_terminal;
};

void child_files_close(struct child_files *files);

/* Like fork. The child leads a new session. */
pid_t child_fork(const struct child_files *files, int complaints);

/* In the child. Complains unless `status` is 0. */
_Noreturn void child_exit(size_t local, int status, const struct err *err);

#endif
