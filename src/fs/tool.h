/* tool.h - running another maker's program, such as restic or lfs.
 *
 * No shell is used, and of our environment it gets only PATH. It is interrupted if we die.
 */
#ifndef FS_TOOL_H
#define FS_TOOL_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/err.h"

#define TOOL_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Set the first two if they are wanted, and zero the rest. */
struct tool {
    const char *variable; /* NAME=value. The value is secret, and is cut out of messages. */
    int input;            /* a descriptor to read; 0 for none */
    char name[32];
    pid_t pid;
    FILE *output;
    FILE *errors; /* all that it wrote there, to be read once it has finished */
    int status;   /* its exit status, likewise; -1 after a signal */
};

bool tool_exists(const char *name);

MUST_USE enum err_code tool_start(struct tool *tool, const char *const *words, struct err *err);

/* Passes over the rest of its output, and waits for it. A failure has its last words. */
MUST_USE enum err_code tool_finish(struct tool *tool, struct err *err);

/* Kills it, if it is still running. */
void tool_close(struct tool *tool);
#define AUTO_TOOL __attribute__((cleanup(tool_close)))

/* Runs one to its end. `out` may be NULL. */
MUST_USE enum err_code tool_run(const char *const *words, struct buf *out, struct err *err);

#endif
