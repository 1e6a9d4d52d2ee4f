#include "fs/scan/walk.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "fs/scan/walk_nodes.h"

enum {
    LISTING_BYTES = 64 * 1024,
    SLICE_NAMES = 64,
};

struct walk {
    struct workers *workers;
    const struct walk_visitor *visitor;
    struct nodes nodes;
    uint64_t device;
};

/* Lists some more of a folder. Each kind of task has a reference to its node. */
struct reading {
    struct task task;
    struct walk *walk;
    struct node *node;
    off_t position;
};

/* Looks at a few of a folder's names. */
struct slice {
    struct task task;
    struct walk *walk;
    struct node *node;
    size_t count;
    char names[];
};

static void read_folder(struct task *task);

static void report(const struct walk *walk, const struct node *node, const char *name, int error)
{
    if (!facts_is_gone(error))
        walk->visitor->skip(walk->visitor->context, &node->folder, name, error);
}

/* Takes over a reference. */
static void enter(struct walk *walk, struct node *node)
{
    if (!walk->visitor->enter(walk->visitor->context, &node->folder)) {
        node_drop(&walk->nodes, node);
        return;
    }
    struct reading *reading = xmalloc(sizeof *reading);
    *reading = (struct reading){{read_folder}, walk, node};
    workers_add(walk->workers, &reading->task);
}

static void look_at_names(const struct slice *slice)
{
    struct walk *walk = slice->walk;
    struct node *node = slice->node;
    struct walk_entry entries[SLICE_NAMES];
    size_t count = 0;
    const char *name = slice->names;
    for (size_t i = 0; i < slice->count; i++, name += strlen(name) + 1) {
        struct facts *facts = &entries[count].facts;
        if (!facts_read(node->fd, name, facts))
            report(walk, node, name, errno);
        else if (facts->is_mount || (S_ISDIR(facts->mode) && facts->device != walk->device))
            report(walk, node, name, EXDEV);
        else if (S_ISDIR(facts->mode))
            enter(walk, node_new(&walk->nodes, node, name, facts));
        else
            entries[count++].name = name;
    }
    if (count > 0)
        walk->visitor->visit(walk->visitor->context, &node->folder, entries, count);
}

static void run_slice(struct task *task)
{
    AUTO_FREE struct slice *slice = (struct slice *)task;
    struct nodes *nodes = &slice->walk->nodes;
    if (node_hold(nodes, slice->node)) {
        look_at_names(slice);
        node_let_go(nodes, slice->node);
    } else {
        report(slice->walk, slice->node, "", errno);
    }
    node_drop(nodes, slice->node);
}

static void add_slice(struct walk *walk, struct node *node, struct buf *names, size_t count)
{
    struct slice *slice = xmalloc(sizeof *slice + names->len);
    *slice = (struct slice){{run_slice}, walk, node, count};
    memcpy(slice->names, names->data, names->len);
    buf_truncate(names, 0);
    node_refer(&walk->nodes, node, 1);
    workers_add(walk->workers, &slice->task);
}

static void add_slices(struct walk *walk, struct node *node, const char *listing, size_t length)
{
    AUTO_BUF struct buf names = {0};
    size_t count = 0;
    for (size_t at = 0; at < length;) {
        const char *name = listing + at + offsetof(struct dirent64, d_name);
        at += ((const struct dirent64 *)(listing + at))->d_reclen;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        buf_add_with_nul(&names, name);
        if (++count % SLICE_NAMES == 0)
            add_slice(walk, node, &names, SLICE_NAMES);
    }
    if (count % SLICE_NAMES)
        add_slice(walk, node, &names, count % SLICE_NAMES);
}

/* Gives whether there is more to read. */
static bool fill(struct reading *reading, char *listing, size_t *length)
{
    struct node *node = reading->node;
    ssize_t got = node->was_closed && lseek(node->fd, reading->position, SEEK_SET) < 0 ? -1 : 1;
    node->was_closed = false;
    while (got > 0 && *length < LISTING_BYTES / 2)
        if ((got = getdents64(node->fd, listing + *length, LISTING_BYTES - *length)) > 0)
            *length += (size_t)got;
    if (got < 0)
        report(reading->walk, node, "", errno);
    for (size_t at = 0; got > 0 && at < *length;) {
        const struct dirent64 *entry = (const struct dirent64 *)(listing + at);
        reading->position = entry->d_off;
        at += entry->d_reclen;
    }
    return got > 0;
}

static void read_folder(struct task *task)
{
    struct reading *reading = (struct reading *)task;
    struct walk *walk = reading->walk;
    struct node *node = reading->node;
    _Alignas(struct dirent64) char listing[LISTING_BYTES + sizeof(struct dirent64)];
    size_t length = 0;
    bool has_more = false;
    if (node_hold(&walk->nodes, node)) {
        has_more = fill(reading, listing, &length);
        node_let_go(&walk->nodes, node);
    } else {
        report(walk, node, "", errno);
    }
    /* Under its slices, so that more is listed only once they have all been taken up. */
    if (has_more) {
        node_refer(&walk->nodes, node, 1);
        workers_add(walk->workers, task);
    } else {
        free(reading);
    }
    add_slices(walk, node, listing, length);
    node_drop(&walk->nodes, node);
}

enum err_code walk_tree(struct workers *workers, int top, const struct walk_visitor *visitor,
                        struct err *err)
{
    struct facts facts;
    int fd = facts_open_folder(top, ".", &facts);
    if (fd < 0)
        return err_sys(err, "cannot read the folder");
    struct walk walk = {.workers = workers, .visitor = visitor, .device = facts.device};
    g_mutex_init(&walk.nodes.lock);
    struct node *node = node_new(&walk.nodes, NULL, "", &facts);
    node->fd = fd;
    node->holders = 1; /* for good, since it could not be opened again */
    enter(&walk, node);
    workers_finish(workers, visitor->tick, visitor->context);
    g_mutex_clear(&walk.nodes.lock);
    return ERR_NONE;
}

void walk_add_path(struct buf *out, const struct walk_folder *folder, const char *name)
{
    size_t length = 0;
    for (const struct walk_folder *at = folder; at->parent; at = at->parent)
        length += 1 + strlen(at->name);
    char *end = buf_extend(out, length) + length;
    for (const struct walk_folder *at = folder; at->parent; at = at->parent) {
        size_t size = strlen(at->name);
        end = memcpy(end - size, at->name, size);
        *--end = '/';
    }
    if (*name)
        buf_printf(out, "/%s", name);
}
