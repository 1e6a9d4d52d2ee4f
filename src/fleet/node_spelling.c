#include "fleet/node_spelling.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"

GHashTable *node_spelling_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void node_spelling_add(GHashTable *known, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!g_hash_table_contains(known, lower))
        g_hash_table_insert(known, g_strdup(lower), (char *)name);
    g_hash_table_insert(known, g_strdup(name), (char *)name);
}

static const char *find(GHashTable *known, const char *typed)
{
    const char *name = g_hash_table_lookup(known, typed);
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    name = name ? name : g_hash_table_lookup(known, lower);
    char *dot = strchr(lower, '.');
    if (name || !dot || !g_ascii_isalpha(dot[1]))
        return name;
    *dot = '\0';
    return g_hash_table_lookup(known, lower);
}

static char *replace(GRegex **compiled, const char *pattern, const char *text, const char *with)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace(*compiled, text, -1, 0, with, 0, NULL);
}

/* Every way to say "to" becomes a hyphen, and every way to say "and" a comma. */
static char *plain_list(const char *text)
{
    static GRegex *ranges;
    static GRegex *lists;
    g_autofree char *hyphened =
        replace(&ranges, "(?<=\\d)( ?([-–—…]|\\.\\.+) ?| (to|through) )", text, "-");
    return replace(&lists, " ?[;,&] ?| and ", hyphened, ",");
}

/* "n01-n04" and "n01-04" become "n[01-04]". */
static enum err_code read_range(const char *word, struct strlist *names, struct err *err)
{
    static GRegex *range;
    g_autofree char *list = replace(&range, "^(.*\\D)(\\d+)-(?:\\1)?(\\d+)$", word, "\\1[\\2-\\3]");
    return hostlist_expand(list, names, err);
}

static void add_word(GHashTable *known, const char *word, struct strlist *names,
                     struct strlist *unknown)
{
    AUTO_STRLIST struct strlist range = {0};
    struct err err;
    if (find(known, word) || read_range(word, &range, &err) || !find(known, range.items[0])) {
        strlist_free(&range);
        strlist_add(&range, word);
    }
    for (size_t i = 0; i < range.count; i++) {
        const char *name = find(known, range.items[i]);
        strlist_add(name ? names : unknown, name ? name : range.items[i]);
    }
}

enum err_code node_spelling_read(GHashTable *known, const char *text, struct strlist *names,
                                 struct strlist *unknown, struct err *err)
{
    if (find(known, text) && !strpbrk(text, " ,;")) {
        strlist_add(names, find(known, text));
        return ERR_NONE;
    }
    g_autofree char *list = plain_list(text);
    AUTO_STRLIST struct strlist words = {0};
    TRY(hostlist_expand(list, &words, err));
    for (size_t i = 0; i < words.count; i++) {
        add_word(known, words.items[i], names, unknown);
        if (names->count + unknown->count > HOSTLIST_MOST_NAMES)
            return err_set(err, ERR_TOO_BIG, "it names more than %d nodes", HOSTLIST_MOST_NAMES);
    }
    return ERR_NONE;
}
