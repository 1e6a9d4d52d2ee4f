/* checkpointer.h - folds SQLite's log into the database on a thread of its own. Private to
 * src/store.
 *
 * That writes and syncs thousands of scattered pages, which every reply would otherwise wait for.
 * The log is used again from its start only once all of it is folded, so the writer does the last
 * few pages itself.
 */
#ifndef STORE_CHECKPOINTER_H
#define STORE_CHECKPOINTER_H

#include <sqlite3.h>

struct checkpointer;

/* Takes the place of the writer's automatic checkpoints. All calls come from the writer's thread.
 * Free it before closing the writer; checkpointer_free accepts NULL. */
struct checkpointer *checkpointer_new(sqlite3 *writer);
void checkpointer_free(struct checkpointer *checkpointer);

/* Folds all that it can before it returns. */
void checkpointer_catch_up(struct checkpointer *checkpointer);

#endif
