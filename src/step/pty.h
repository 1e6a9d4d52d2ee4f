/* pty.h - pseudo-terminals for tasks. Both ends are close-on-exec, and the master never blocks. */
#ifndef STEP_PTY_H
#define STEP_PTY_H

#include "base/err.h"
#include "model/tree.pb-c.h"

/* With the size and the modes of the command's terminal, as far as they were sent. */
MUST_USE enum err_code pty_open(const Start *start, int *master, int *slave, struct err *err);

/* One that changes no byte. */
MUST_USE enum err_code pty_open_transparent(int *master, int *slave, struct err *err);

void pty_resize(int master, const WindowSize *window);

/* What to type to end its input. */
char pty_end_of_input(int master);

#endif
