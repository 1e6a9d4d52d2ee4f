/* The values that name nodes. */
#include <string.h>

#include "base/hostlist.h"
#include "site/limits.h"
#include "site/values.h"

static enum err_code add_hosts(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    struct strlist *names = field;
    size_t before = names->count;
    TRY(hostlist_expand(value->text, names, err));
    reader->listed_nodes += names->count - before;
    if (reader->listed_nodes > SITE_MOST_LISTED_NODES)
        return err_set(err, ERR_TOO_BIG, "the file's host lists pass the limit of %d names in all",
                       SITE_MOST_LISTED_NODES);
    return ERR_NONE;
}

enum err_code value_read_hosts(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    const struct strlist *names = field;
    TRY(value_read_each(reader, value, add_hosts, field, err));
    return names->count ? ERR_NONE : err_set(err, ERR_INVALID, "at least one node is needed");
}

static enum err_code add_to_node_set(struct reader *reader, const struct value *value, void *set,
                                     struct err *err)
{
    if (strcasecmp(value->text, ALL_NODES) == 0) {
        if (bitmap_count(set) < reader->site->node_count)
            for (size_t node = 0; node < reader->site->node_count; node++)
                bitmap_set(set, node, true);
        return ERR_NONE;
    }
    AUTO_STRLIST struct strlist names = {0};
    TRY(add_hosts(reader, value, &names, err));
    for (size_t i = 0; i < names.count; i++) {
        size_t node = site_find_node(reader->site, names.items[i]);
        if (node == SITE_NOT_FOUND && site_find_host(reader->site, names.items[i]))
            return err_set(err, ERR_INVALID, "'%s' is a login node, so it runs no job",
                           names.items[i]);
        if (node == SITE_NOT_FOUND)
            return err_set(err, ERR_INVALID,
                           "unknown node '%s': no entry under 'nodes' declares it", names.items[i]);
        bitmap_set(set, node, true);
    }
    return ERR_NONE;
}

enum err_code value_read_node_set(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    struct bitmap *set = bitmap_new(reader->site->node_count);
    *(struct bitmap **)field = set;
    TRY(value_read_each(reader, value, add_to_node_set, set, err));
    if (bitmap_is_empty(set))
        return err_set(err, ERR_INVALID, "at least one node is needed");
    return ERR_NONE;
}

struct bitmap *value_all_of(size_t count)
{
    struct bitmap *set = bitmap_new(count);
    for (size_t i = 0; i < count; i++)
        bitmap_set(set, i, true);
    return set;
}
