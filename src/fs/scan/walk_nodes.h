/* walk_nodes.h - for walk.c: the folders that a walk is in, and their descriptors.
 *
 * A node lives while a task or a child refers to it. Its descriptor may be closed whenever nobody
 * holds it, and is then opened again from the nearest open ancestor. Safe from any thread.
 */
#ifndef FS_SCAN_WALK_NODES_H
#define FS_SCAN_WALK_NODES_H

#include <glib.h>

#include "fs/scan/walk.h"

struct node {
    struct walk_folder folder;
    int fd;
    bool was_closed; /* since its one reader last looked, so its place in the listing is lost */
    unsigned references;
    unsigned holders;
    GList idle_link;
    char name[];
};

struct nodes {
    GMutex lock;
    GQueue idle; /* open but not held, oldest first */
    uint64_t made;
};

/* Not yet open, and with one reference. */
struct node *node_new(struct nodes *nodes, struct node *parent, const char *name,
                      const struct facts *facts);
void node_refer(struct nodes *nodes, struct node *node, unsigned count);
void node_drop(struct nodes *nodes, struct node *node);

/* Makes node->fd valid until it is let go. False, with errno set, if the folder cannot be opened
 * or another has taken its name. */
MUST_USE bool node_hold(struct nodes *nodes, struct node *node);
void node_let_go(struct nodes *nodes, struct node *node);

#endif
