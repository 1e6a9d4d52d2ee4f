#include "admin/store/site_text.h"

#include <glib.h>
#include <string.h>

#include "admin/detect.h"
#include "site/site.h"

/* After any byte-order mark. Where the key's value goes on, its lines are indented. */
#define KEY(name) "(?m)^(?:\\xEF\\xBB\\xBF)?\\K([\"']?)" name "\\1[ \\t]*:"
#define STORE_LINES KEY("store") "[^\\r\\n]*(?:\\r?\\n[ \\t]+[^\\s#][^\\r\\n]*)*"

static enum err_code database_in(const char *name, ProtobufCBinaryData text, struct arena *arena,
                                 const char **database, struct err *err)
{
    struct site *site = NULL;
    TRY(site_parse(name, text.len ? (const char *)text.data : "", text.len, &site, err));
    *database = site->database ? arena_strdup(arena, site->database) : NULL;
    site_free(site);
    return ERR_NONE;
}

enum err_code site_text_database(ProtobufCBinaryData text, struct arena *arena,
                                 const char **database, struct err *err)
{
    return database_in("the site file", text, arena, database, err);
}

static const char *store_line(const char *value, struct arena *arena)
{
    g_autoptr(GString) quoted = g_string_new(value);
    g_string_replace(quoted, "'", "''", 0);
    return arena_printf(arena, "store: '%s'", quoted->str);
}

enum err_code site_text_read_store(const char *typed, struct arena *arena, const char **database,
                                   struct err *err)
{
    char *text = arena_printf(arena, "%s\nnodes: [{names: n, cpus: 1, memory: 1G}]\n",
                              store_line(typed, arena));
    return database_in("the store", (ProtobufCBinaryData){strlen(text), (uint8_t *)text}, arena,
                       database, err);
}

static bool locate(const char *pattern, const char *text, int *start, int *end)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) && g_match_info_fetch_pos(match, 0, start, end);
}

static char *edit(const char *text, const char *line, struct arena *arena)
{
    int start = 0;
    int end = 0;
    if (locate(STORE_LINES, text, &start, &end))
        return arena_printf(arena, "%.*s%s%s", start, text, line, text + end);
    if (locate(KEY("(?:nodes|pools)"), text, &start, &end))
        return arena_printf(arena, "%.*s%s%s%s", start, text, line,
                            strstr(text, "\r\n") ? "\r\n" : "\n", text + start);
    return arena_strdup(arena, text);
}

enum err_code site_text_set_database(ProtobufCBinaryData *text, const char *database,
                                     struct arena *arena, struct err *err)
{
    const char *named = NULL;
    TRY(site_text_database(*text, arena, &named, err));
    if (g_strcmp0(named, database) == 0)
        return ERR_NONE;
    struct buf old = {arena_strndup(arena, (const char *)text->data, text->len), text->len};
    char *edited = edit(old.data + detect_mark_length(&old),
                        database ? store_line(database, arena) : "store: sqlite", arena);
    *text = (ProtobufCBinaryData){strlen(edited), (uint8_t *)edited};
    if (site_text_database(*text, arena, &named, err) || g_strcmp0(named, database) != 0)
        return err_set(err, ERR_INVALID,
                       "the site file is laid out so that 'store' cannot be changed for you; "
                       "change it in a copy, and name that with --site");
    return ERR_NONE;
}
