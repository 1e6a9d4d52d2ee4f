#include "site/site.h"

#include <string.h>

#include "base/io.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

/* Both choices mean a subreaper, so there is nothing to store. */
static enum err_code read_containment(UNUSED struct reader *reader, const struct value *value,
                                      UNUSED void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    if (strcasecmp(value->text, "auto") != 0 && strcasecmp(value->text, "process") != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither auto nor process", value->text);
    return ERR_NONE;
}

/* A section comes after those that it refers to. */
static const struct key site_keys[] = {
    {"cluster", value_read_name, offsetof(struct site, cluster)},
    {"containment", read_containment},
    {"nodes", section_read_nodes, .required = true},
    {"partitions", section_read_partitions},
    {"condos"},
    {"filesystems"},
    {"parallel_environments"},
    {"switches"},
};

static struct site *site_new(void)
{
    struct site *site = xcalloc(1, sizeof *site);
    site->cluster = "drover";
    site->default_partition = SITE_NOT_FOUND;
    site->storage = xcalloc(1, sizeof *site->storage);
    site->storage->nodes = g_hash_table_new(g_str_hash, g_str_equal);
    site->storage->partitions = g_hash_table_new(g_str_hash, g_str_equal);
    return site;
}

void site_free(struct site *site)
{
    if (!site)
        return;
    for (size_t i = 0; i < site->partition_count; i++)
        free(site->partitions[i].nodes);
    free(site->nodes);
    g_hash_table_destroy(site->storage->nodes);
    g_hash_table_destroy(site->storage->partitions);
    arena_free(&site->storage->arena);
    free(site->storage);
    free(site);
}

static enum err_code read_site(struct reader *reader, const char *text, size_t length,
                               struct err *err)
{
    static const struct key_table table = {"the site file", site_keys, COUNT_OF(site_keys), "x-"};
    if (length > SITE_MOST_BYTES)
        return err_set(err, ERR_TOO_BIG, "the file is larger than the limit of %d bytes",
                       SITE_MOST_BYTES);
    AUTO_ARENA struct arena tree = {0};
    const struct value *root = NULL;
    TRY(document_parse(length ? text : "", length, &tree, &root, &reader->fault_line, err));
    if (root->kind == VALUE_NOTHING)
        return err_set(err, ERR_INVALID, "the file is empty; a site needs at least 'nodes'");
    TRY(reader_read_map(reader, &table, root, reader->site, err));
    return reader->site->partition_count ? ERR_NONE : section_add_main_partition(reader, err);
}

enum err_code site_parse(const char *name, const char *text, size_t length, struct site **site,
                         struct err *err)
{
    struct reader reader = {.site = site_new()};
    reader.arena = &reader.site->storage->arena;
    if (read_site(&reader, text, length, err)) {
        site_free(reader.site);
        *site = NULL;
        return err_prefix(err, "%s:%zu", name, GREATER(reader.fault_line, 1));
    }
    *site = reader.site;
    return ERR_NONE;
}

enum err_code site_load(const char *path, struct site **site, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    *site = NULL;
    TRY(io_read_file(path, SITE_MOST_BYTES, &text, err));
    return site_parse(path, text.data, text.len, site, err);
}

static size_t find_position(GHashTable *table, const char *name)
{
    const struct declaration *declaration = g_hash_table_lookup(table, name);
    return declaration ? declaration->position : SITE_NOT_FOUND;
}

size_t site_find_node(const struct site *site, const char *name)
{
    return find_position(site->storage->nodes, name);
}

size_t site_find_partition(const struct site *site, const char *name)
{
    return find_position(site->storage->partitions, name);
}
