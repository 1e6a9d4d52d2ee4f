/* directory.h - users' and groups' names, looked up off the event loop and remembered. */
#ifndef CONTROLLER_DIRECTORY_H
#define CONTROLLER_DIRECTORY_H

#include <event2/event.h>

#include "core/core.h"

struct directory;

/* `err` is NULL if the names are now known. */
typedef void directory_fn(void *context, peer_id asker, const struct err *err);

struct directory *directory_new(struct event_base *loop, directory_fn *answered, void *context);
void directory_free(struct directory *directory);

/* Fills in the names, home and shell for the owner's uid and gid, in the arena. If they are not
 * known it returns false, and `answered` is called later, within a deadline. A user who has no
 * entry is named by number; a directory that does not answer is an error. */
bool directory_fill(struct directory *directory, Owner *owner, struct arena *arena, peer_id asker);

#endif
