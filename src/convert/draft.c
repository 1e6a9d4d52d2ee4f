#include <string.h>

#include "base/hostlist.h"
#include "convert/stages.h"
#include "sheet/unicode.h"
#include "site/limits.h"
#include "site/site.h"

enum {
    LONGEST_HOST_LIST = 80
};

const struct conf_line *draft_setting(const struct draft *draft, const char *key)
{
    static const struct conf_line none = {""};
    g_autofree char *lower = g_ascii_strdown(key, -1);
    const struct conf_line *line = g_hash_table_lookup(draft->settings, lower);
    return line ? line : &none;
}

struct conf_pair *draft_find_setting(const struct draft *draft, const char *key)
{
    return conf_find(draft_setting(draft, key), key);
}

const char *draft_take_setting(const struct draft *draft, const char *key)
{
    return conf_take(draft_setting(draft, key), key);
}

bool draft_take_setting_if(const struct draft *draft, const char *key, const char *words)
{
    return conf_take_if(draft_setting(draft, key), key, words);
}

char *draft_name(struct draft *draft, const struct conf_line *line, const char *name,
                 const char *punctuation, GHashTable *taken)
{
    char *sound = arena_printf(draft->arena, "%s%s", g_ascii_isalnum(*name) ? "" : "x", name);
    sound[LESSER(strlen(sound), SITE_LONGEST_NAME)] = '\0';
    for (char *at = sound; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("._-", *at) && !strchr(punctuation, *at))
            *at = '_';
    while (taken && !g_hash_table_add(taken, sound))
        sound = arena_printf(draft->arena, "%.50s_%u", sound, g_hash_table_size(taken));
    if (strcmp(sound, name) != 0)
        conf_note(draft->conf, line, "'%.80s' cannot be a name here, so it is now '%s'", name,
                  sound);
    return sound;
}

enum err_code draft_expand(struct draft *draft, const struct conf_line *line, const char *key,
                           struct strlist *names, struct err *err)
{
    const char *text = conf_take(line, key);
    size_t before = names->count;
    if (text && hostlist_expand(text, names, err))
        return conf_blame(line, key, err);
    draft->listed_nodes += names->count - before;
    if (draft->listed_nodes <= SITE_MOST_LISTED_NODES)
        return ERR_NONE;
    err_fill(err, ERR_TOO_BIG, "the host lists pass the limit of %d names in all",
             SITE_MOST_LISTED_NODES);
    return conf_blame(line, key, err);
}

void draft_note_unknown(struct draft *draft, const struct conf_line *line,
                        const struct strlist *names)
{
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, names->items, names->count);
    if (names->count)
        conf_note(draft->conf, line, "left out, as no NodeName has them: %.200s", buf_text(&list));
}

json_t *draft_hosts(char *const *names, size_t count)
{
    AUTO_BUF struct buf text = {0};
    hostlist_format(&text, names, count);
    if (text.len <= LONGEST_HOST_LIST)
        return unicode_json(buf_text(&text));
    json_t *list = json_array();
    bool in_brackets = false;
    for (size_t at = 0, start = 0, length = text.len; at <= length; at++) {
        in_brackets = text.data[at] == '[' || (in_brackets && text.data[at] != ']');
        if (at < length && (in_brackets || text.data[at] != ','))
            continue;
        text.data[at] = '\0';
        json_array_append_new(list, unicode_json(text.data + start));
        start = at + 1;
    }
    return list;
}

enum err_code draft_read_remark(const struct conf_line *line, json_t **remark, struct err *err)
{
    json_error_t fault;
    *remark = line->remark ? json_loads(line->remark, 0, &fault) : NULL;
    if (line->remark && !*remark)
        return err_set(err, ERR_INVALID, "%s:%zu: the comment '" CONF_REMARK "...' is not JSON: %s",
                       line->file, line->number, fault.text);
    return ERR_NONE;
}

enum err_code draft_apply_remark(const struct conf_line *line, json_t *entry, struct err *err)
{
    json_auto_t *remark = NULL;
    TRY(draft_read_remark(line, &remark, err));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (remark, key, value) {
        if (json_is_null(value) || strcmp(key, "name") != 0)
            json_object_del(entry, key);
        if (!json_is_null(value))
            json_object_set(entry, key, value);
    }
    return ERR_NONE;
}

static enum err_code index_settings(struct draft *draft, UNUSED struct err *err)
{
    for (size_t i = 0; i < draft->files->main.count; i++) {
        struct conf_line *line = draft->files->main.items[i];
        if (!line->count || conf_list_has(line->pairs[0]->key, "NodeName,PartitionName,NodeSet,"
                                                               "DownNodes,FrontendName"))
            continue;
        for (size_t p = 0; p < line->count; p++)
            g_hash_table_insert(draft->settings, g_ascii_strdown(line->pairs[p]->key, -1), line);
    }
    return ERR_NONE;
}

/* A remark on a line of its own lengthens the site's lists. */
static enum err_code add_remarks(struct draft *draft, struct err *err)
{
    for (size_t i = 0; i < draft->conf->all.count; i++) {
        json_auto_t *remark = NULL;
        if (!draft->conf->all.items[i]->count)
            TRY(draft_read_remark(draft->conf->all.items[i], &remark, err));
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach (remark, key, value)
            json_array_extend(yaml_list(draft->site, key), value);
    }
    return ERR_NONE;
}

static enum err_code check(const struct draft *draft, const struct buf *text, struct err *err)
{
    struct site *site = NULL;
    if (site_parse("the site file", text->data, text->len, &site, err))
        return err_prefix(err, "%s makes no sound site", draft->files->name);
    site_free(site);
    return ERR_NONE;
}

static enum err_code fill(struct draft *draft, struct buf *out, struct err *err)
{
    static enum err_code (*const stages[])(struct draft *, struct err *) = {
        index_settings,    draft_read_nodes,       draft_read_gpus,     draft_read_switches,
        draft_write_nodes, draft_read_qos,         draft_read_accounts, draft_read_partitions,
        draft_find_condos, draft_write_partitions, draft_read_settings, add_remarks,
    };
    static const char *const sections[] = {"cluster", "nodes", "switches", "partitions", "condos"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        yaml_list(draft->site, sections[i]);
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        TRY(stages[i](draft, err));
    AUTO_BUF struct buf text = {0};
    yaml_format(&text, draft->site);
    TRY(check(draft, &text, err));
    conf_note_leftovers(draft->conf);
    buf_add(out, text.data, text.len);
    return ERR_NONE;
}

static void free_node(void *node)
{
    json_decref(((struct draft_node *)node)->entry);
}

static void free_partition(void *item)
{
    struct draft_partition *partition = item;
    free(partition->nodes);
    json_decref(partition->entry);
}

enum err_code draft_site(struct conf *conf, const struct slurm_files *files, struct buf *out,
                         struct err *err)
{
    json_auto_t *site = json_object();
    g_autoptr(GHashTable) settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(free_node);
    g_autoptr(GHashTable) nodes_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) partitions = g_ptr_array_new_with_free_func(free_partition);
    g_autoptr(GHashTable) accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) qos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct draft draft = {conf, &conf->arena, files,    site, settings, nodes, nodes_by_name,
                          0,    partitions,   accounts, qos};
    return fill(&draft, out, err);
}
