/* node_groups.h - sorts nodes into groups, of those that one message describes.
 *
 * Private to src/site. The groups live in the arena, in the order of their first nodes.
 */
#ifndef SITE_NODE_GROUPS_H
#define SITE_NODE_GROUPS_H

#include <glib.h>

#include "base/arena.h"

struct node_group {
    void *likeness; /* a copy, which the caller may change once all nodes are added */
    char **names;
    size_t count;
};

struct node_groups {
    struct arena *arena;
    GTree *by_likeness;
    struct node_group **items;
    size_t count;
};

struct node_groups node_groups_new(struct arena *arena);
void node_groups_free(struct node_groups *groups);
#define AUTO_NODE_GROUPS __attribute__((cleanup(node_groups_free)))

/* The name must outlive the group. */
void node_groups_add(struct node_groups *groups, const void *likeness, const char *name);

/* As a host list. */
char *node_group_hosts(const struct node_group *group, struct arena *arena);

#endif
