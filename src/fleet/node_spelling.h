/* node_spelling.h - nodes as a spreadsheet's cell names them: host lists, "n01-n04", "n1 to n4",
 * capitals and domains. The known names decide what is meant.
 */
#ifndef FLEET_NODE_SPELLING_H
#define FLEET_NODE_SPELLING_H

#include <glib.h>

#include "base/err.h"
#include "base/strlist.h"

/* The caller owns the result, which borrows the names that are added to it. */
GHashTable *node_spelling_new(void);
void node_spelling_add(GHashTable *known, const char *name);

/* Appends the known nodes to `names`, as they are properly spelt, and the rest to `unknown`. */
MUST_USE enum err_code node_spelling_read(GHashTable *known, const char *text,
                                          struct strlist *names, struct strlist *unknown,
                                          struct err *err);

#endif
