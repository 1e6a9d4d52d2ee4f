#include "fs/scan/walk_nodes.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/io.h"

enum {
    MOST_IDLE = 256
};

static struct node *parent_of(const struct node *node)
{
    return (struct node *)node->folder.parent;
}

struct node *node_new(struct nodes *nodes, struct node *parent, const char *name,
                      const struct facts *facts)
{
    size_t size = strlen(name) + 1;
    struct node *node = xmalloc(sizeof *node + size);
    *node = (struct node){.fd = -1, .references = 1, .idle_link.data = node};
    node->folder.name = memcpy(node->name, name, size);
    node->folder.facts = *facts;
    if (!parent)
        return node;
    node->folder.parent = &parent->folder;
    node->folder.depth = parent->folder.depth + 1;
    node->folder.mark = parent->folder.mark;
    node->folder.flags = parent->folder.flags;
    g_mutex_lock(&nodes->lock);
    node->folder.serial = ++nodes->made;
    parent->references++;
    g_mutex_unlock(&nodes->lock);
    return node;
}

void node_refer(struct nodes *nodes, struct node *node, unsigned count)
{
    g_mutex_lock(&nodes->lock);
    node->references += count;
    g_mutex_unlock(&nodes->lock);
}

void node_drop(struct nodes *nodes, struct node *node)
{
    while (node) {
        g_mutex_lock(&nodes->lock);
        bool is_last = --node->references == 0;
        if (is_last && node->fd >= 0 && !node->holders)
            g_queue_unlink(&nodes->idle, &node->idle_link);
        g_mutex_unlock(&nodes->lock);
        if (!is_last)
            return;
        struct node *parent = parent_of(node);
        io_close(&node->fd);
        free(node);
        node = parent;
    }
}

static void hold_open(struct nodes *nodes, struct node *node)
{
    if (node->holders++ == 0)
        g_queue_unlink(&nodes->idle, &node->idle_link);
}

void node_let_go(struct nodes *nodes, struct node *node)
{
    AUTO_CLOSE int evicted = -1;
    g_mutex_lock(&nodes->lock);
    if (--node->holders == 0)
        g_queue_push_tail_link(&nodes->idle, &node->idle_link);
    if (nodes->idle.length > MOST_IDLE) {
        struct node *oldest = g_queue_pop_head_link(&nodes->idle)->data;
        evicted = io_take(&oldest->fd);
        oldest->was_closed = true;
    }
    g_mutex_unlock(&nodes->lock);
}

/* Its parent is held. Another thread may be opening it too. Gives an errno. */
static int open_and_hold(struct nodes *nodes, struct node *node)
{
    struct facts facts;
    AUTO_CLOSE int fd = facts_open_folder(parent_of(node)->fd, node->name, &facts);
    if (fd < 0)
        return errno;
    if (facts.inode != node->folder.facts.inode || facts.device != node->folder.facts.device)
        return ENOENT;
    g_mutex_lock(&nodes->lock);
    if (node->fd >= 0) {
        hold_open(nodes, node);
    } else {
        node->fd = io_take(&fd);
        node->holders = 1;
    }
    g_mutex_unlock(&nodes->lock);
    return 0;
}

bool node_hold(struct nodes *nodes, struct node *node)
{
    AUTO_FREE struct node **closed = NULL;
    size_t count = 0;
    g_mutex_lock(&nodes->lock);
    for (; node->fd < 0; node = parent_of(node)) {
        closed = xgrow(closed, count, sizeof(struct node *));
        closed[count++] = node;
    }
    hold_open(nodes, node);
    g_mutex_unlock(&nodes->lock);

    int error = 0;
    while (count > 0 && !error) {
        node = closed[--count];
        error = open_and_hold(nodes, node);
        node_let_go(nodes, parent_of(node));
    }
    errno = error;
    return !error;
}
