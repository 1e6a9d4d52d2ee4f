/* erase.h - removing a tree that a user has filled, as root.
 *
 * No link is followed and no mount is entered. Any depth takes a few descriptors.
 */
#ifndef SHEPHERD_ERASE_H
#define SHEPHERD_ERASE_H

#include <stdbool.h>

/* A tree of more than a few entries is left to a child. If that outlasts the patience it carries
 * on alone, and falls to whoever reaps the caller's children. Returns whether the tree is gone. */
bool erase_tree(const char *path, int patience_ms);

#endif
