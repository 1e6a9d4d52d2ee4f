#include "dialect/slurm/export.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "model/limits.h"

struct selection {
    bool all;
    struct strlist entries; /* NAME or NAME=value; sorted by name, with each name once */
};

/* A comma within quotes belongs to the value, and so do the quotes. */
static size_t entry_length(const char *text)
{
    for (size_t length = 0;;) {
        length += strcspn(text + length, ",'\"");
        if (!text[length] || text[length] == ',')
            return length;
        const char *closing = strchr(text + length + 1, text[length]);
        length = closing ? (size_t)(closing - text) + 1 : length + 1;
    }
}

static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    size_t a_length = strcspn(a, "=");
    size_t b_length = strcspn(b, "=");
    return a_length != b_length ? COMPARE(a_length, b_length) : memcmp(a, b, a_length);
}

/* The entries point into one text, so their addresses give the order that they were written in. */
static int compare_entries(const void *left, const void *right)
{
    int order = compare_names(left, right);
    return order ? order : COMPARE(*(char *const *)left, *(char *const *)right);
}

static void keep_last_of_each(char **written, size_t count, struct strlist *entries)
{
    qsort(written, count, sizeof *written, compare_entries);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_names(&written[i], &written[i + 1]) != 0)
            strlist_add(entries, written[i]);
}

static enum err_code parse_list(const char *list, struct selection *selection, struct err *err)
{
    AUTO_FREE char *text = xasprintf("%s,SLURM_EXPORT_ENV=%s", list, list);
    char *own_entry = text + strlen(list) + 1;
    own_entry[-1] = '\0';
    AUTO_FREE char **written = xcalloc(strlen(list) + 1, sizeof *written);
    size_t count = 0;
    written[count++] = own_entry;
    for (char *entry = text; entry < own_entry; entry += strlen(entry) + 1) {
        entry[entry_length(entry)] = '\0';
        entry += strspn(entry, " ");
        if (entry[0] == '=')
            return err_set(err, ERR_INVALID, "Invalid --export specification: '%.60s' has no name",
                           entry);
        if (strcasecmp(entry, "ALL") == 0)
            selection->all = true;
        else if (entry[0] && strcasecmp(entry, "NONE") != 0 && strcasecmp(entry, "NIL") != 0)
            written[count++] = entry;
    }
    keep_last_of_each(written, count, &selection->entries);
    return ERR_NONE;
}

static bool is_inherited(const struct selection *selection, const char *variable)
{
    const struct strlist *entries = &selection->entries;
    char **entry = entries->count ? bsearch(&variable, entries->items, entries->count,
                                            sizeof *entries->items, compare_names)
                                  : NULL;
    if (entry)
        return !strchr(*entry, '=');
    return selection->all || text_starts_with(variable, "SLURM_");
}

static void add_selected(const struct selection *selection, char *const *variables, struct buf *out)
{
    for (; *variables; variables++)
        if (is_inherited(selection, *variables))
            buf_add_with_nul(out, *variables);
    for (size_t i = 0; i < selection->entries.count; i++) {
        const char *entry = selection->entries.items[i];
        if (strchr(entry, '='))
            buf_add_with_nul(out, entry);
    }
}

enum err_code slurm_export(const char *list, char *const *variables, struct buf *out, bool *fresh,
                           struct err *err)
{
    struct selection selection = {.all = !list || !*list};
    if (!selection.all)
        TRY(parse_list(list, &selection, err));
    add_selected(&selection, variables, out);
    strlist_free(&selection.entries);
    *fresh = !selection.all;
    if (out->len > LIMIT_ENVIRONMENT_BYTES)
        return err_set(err, ERR_TOO_BIG,
                       "the environment is %zu bytes, and the limit is %d; --export can pass less",
                       out->len, LIMIT_ENVIRONMENT_BYTES);
    return ERR_NONE;
}

enum err_code slurm_read_export_file(const char *name, struct arena *arena, char ***variables,
                                     struct err *err)
{
    AUTO_BUF struct buf content = {0};
    int64_t fd = 0;
    if (number_parse(name, STDERR_FILENO + 1, INT_MAX, &fd, err))
        TRY(io_read_file(name, LIMIT_ENVIRONMENT_BYTES, &content, err));
    else
        TRY(io_read_all((int)fd, arena_printf(arena, "descriptor %s", name),
                        LIMIT_ENVIRONMENT_BYTES, &content, err));

    char *text = arena_copy(arena, buf_text(&content), content.len + 1);
    char **found = NULL;
    size_t count = 0;
    for (char *entry = text; entry < text + content.len; entry += strlen(entry) + 1) {
        if (!*entry)
            continue;
        if (*entry == '=' || !strchr(entry, '='))
            return err_set(err, ERR_INVALID, "entry %zu of %s is not of the form NAME=value",
                           count + 1, name);
        ARENA_PUSH(arena, found, count, entry);
    }
    ARENA_PUSH(arena, found, count, NULL);
    *variables = found;
    return ERR_NONE;
}
