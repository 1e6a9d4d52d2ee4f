/* terminal.h - the command's terminal, on descriptor 0, while a task's terminal stands in for it.
 * Each call does nothing if there is none. */
#ifndef TREE_TERMINAL_H
#define TREE_TERMINAL_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/tree.pb-c.h"

/* Whether `fd` is the controlling terminal, and another process group has it. */
bool terminal_is_withheld(int fd);

/* In the arena, or NULL. */
WindowSize *terminal_window(struct arena *arena);
ProtobufCBinaryData terminal_modes(struct arena *arena);

/* Raw mode lasts until terminal_restore, or until the process exits or a signal ends it. */
void terminal_make_raw(void);
void terminal_restore(void);

/* While raw: whether a newline written to it also returns the cursor, as messages need. */
void terminal_suit_messages(bool suits);

#endif
