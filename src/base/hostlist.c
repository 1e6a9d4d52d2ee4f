#include "base/hostlist.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/number.h"

#define SEPARATORS ", \t\r\n"

enum {
    MOST_DIGITS = 18,
    MOST_RUNS_MERGED = 8,
};

struct number_range {
    uint64_t first;
    uint64_t last;
    unsigned width;
};

/* Reads "08-10" and the comma or closing bracket after it. */
static bool scan_range(const char **cursor, struct number_range *range)
{
    const char *start = *cursor + strspn(*cursor, " ");
    const char *at = start;
    if (!number_scan(&at, &range->first))
        return false;
    range->width = (unsigned)(at - start);
    range->last = range->first;
    if (*at == '-') {
        at++;
        if (!number_scan(&at, &range->last))
            return false;
    }
    at += strspn(at, " ");
    *cursor = at + 1;
    return range->last >= range->first && (*at == ',' || *at == ']');
}

/* Checks one entry, and finds its end and how many names it stands for, without making any. */
static enum err_code measure_entry(const char **cursor, uint64_t *count, struct err *err)
{
    const char *entry = *cursor;
    const char *at = entry;
    size_t longest = 0;
    *count = 1;
    while (*at && !strchr(SEPARATORS, *at)) {
        if (*at == ']')
            return err_set(err, ERR_INVALID, "'%.80s' has a ] with no [ before it", entry);
        if (*at++ != '[') {
            longest++;
            continue;
        }
        uint64_t choices = 0;
        size_t widest = 0;
        do {
            struct number_range range;
            const char *start = at;
            if (!scan_range(&at, &range))
                return err_set(err, ERR_INVALID,
                               "'%.80s' needs rising numbers between [ and ], as in n[1-4,7]",
                               entry);
            choices += LESSER(range.last - range.first, HOSTLIST_MOST_NAMES) + 1;
            widest = GREATER(widest, (size_t)(at - start));
        } while (at[-1] == ',');
        longest += widest;
        *count = LESSER(*count * choices, HOSTLIST_MOST_NAMES + 1);
    }
    if (longest > HOSTLIST_LONGEST_NAME)
        return err_set(err, ERR_TOO_BIG, "'%.40s...' is longer than the limit of %d characters",
                       entry, HOSTLIST_LONGEST_NAME);
    *cursor = at;
    return ERR_NONE;
}

/* NOLINTNEXTLINE(misc-no-recursion): one level a bracket, bounded by the length of a name. */
static void expand_entry(const char *at, const char *end, struct buf *name, struct strlist *names)
{
    const char *bracket = memchr(at, '[', (size_t)(end - at));
    buf_add(name, at, (size_t)((bracket ? bracket : end) - at));
    if (!bracket) {
        strlist_add(names, buf_text(name));
        return;
    }
    size_t stem = name->len;
    const char *rest = strchr(bracket, ']') + 1;
    struct number_range range;
    for (at = bracket + 1; at < rest && scan_range(&at, &range);) {
        for (uint64_t offset = 0; offset <= range.last - range.first; offset++) {
            buf_truncate(name, stem);
            number_format(name, range.first + offset, range.width);
            expand_entry(rest, end, name, names);
        }
    }
}

enum err_code hostlist_expand(const char *text, struct strlist *names, struct err *err)
{
    AUTO_BUF struct buf name = {0};
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        const char *entry = text;
        uint64_t count = 0;
        TRY(measure_entry(&text, &count, err));
        if (names->count + count > HOSTLIST_MOST_NAMES)
            return err_set(err, ERR_TOO_BIG, "'%.80s' makes the list pass the limit of %d names",
                           entry, HOSTLIST_MOST_NAMES);
        buf_truncate(&name, 0);
        expand_entry(entry, text, &name, names);
    }
    return ERR_NONE;
}

/* A name taken apart at its final digits. */
struct numbered {
    const char *text;
    size_t stem;
    size_t digits;
    uint64_t number;
};

static struct numbered take_apart(const char *text)
{
    struct numbered name = {.text = text, .stem = strlen(text)};
    for (uint64_t place = 1;
         name.stem > 0 && name.digits < MOST_DIGITS && isdigit((unsigned char)text[name.stem - 1]);
         place *= 10) {
        name.stem--;
        name.digits++;
        name.number += place * (uint64_t)(text[name.stem] - '0');
    }
    return name;
}

static bool same_stem(struct numbered a, struct numbered b)
{
    return a.digits && b.digits && a.stem == b.stem && memcmp(a.text, b.text, a.stem) == 0;
}

/* Whether a range that starts at `first` would spell its member number `offset` as `name`. */
static bool continues(struct numbered first, size_t offset, struct numbered name)
{
    bool padded_alike =
        name.digits == first.digits || (name.digits > first.digits && name.text[name.stem] != '0');
    return name.number == first.number + offset && padded_alike;
}

/* Each name is taken apart once. */
struct name_cursor {
    char *const *next;
    char *const *end;
    struct numbered name; /* past the end it has no text, and no digits */
};

static struct numbered take_name(struct name_cursor *cursor)
{
    struct numbered taken = cursor->name;
    cursor->name = cursor->next < cursor->end ? take_apart(*cursor->next++) : (struct numbered){0};
    return taken;
}

static void format_range(struct buf *out, struct numbered first, struct name_cursor *cursor)
{
    buf_add(out, first.text + first.stem, first.digits);
    struct numbered last = first;
    for (size_t offset = 1;
         same_stem(first, cursor->name) && continues(first, offset, cursor->name); offset++)
        last = take_name(cursor);
    if (last.number != first.number) {
        buf_add_char(out, '-');
        buf_add(out, last.text + last.stem, last.digits);
    }
}

static void format_entry(struct buf *out, struct name_cursor *cursor)
{
    struct numbered first = take_name(cursor);
    if (!same_stem(first, cursor->name)) {
        buf_add_text(out, first.text);
        return;
    }
    buf_add(out, first.text, first.stem);
    buf_add_char(out, '[');
    format_range(out, first, cursor);
    while (same_stem(first, cursor->name)) {
        buf_add_char(out, ',');
        format_range(out, take_name(cursor), cursor);
    }
    buf_add_char(out, ']');
}

void hostlist_format(struct buf *out, char *const *names, size_t count)
{
    if (count == 0)
        return;
    struct name_cursor cursor = {names + 1, names + count, take_apart(names[0])};
    format_entry(out, &cursor);
    while (cursor.name.text) {
        buf_add_char(out, ',');
        format_entry(out, &cursor);
    }
}

char *hostlist_text(struct arena *arena, char *const *names, size_t count)
{
    AUTO_BUF struct buf text = {0};
    hostlist_format(&text, names, count);
    return arena_strdup(arena, buf_text(&text));
}

int hostlist_compare(const char *a, const char *b)
{
    return strverscmp(a, b);
}

static int compare_names(const void *a, const void *b)
{
    return hostlist_compare(*(char *const *)a, *(char *const *)b);
}

/* Of the names from `start` on, the first that is out of order; or else `count`. */
static size_t end_of_run(char *const *names, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && hostlist_compare(names[end - 1], names[end]) <= 0)
        end++;
    return end;
}

static void merge_runs(char **names, size_t middle, size_t end)
{
    size_t left = end - middle;
    AUTO_FREE char **later = xcalloc(left, sizeof *later);
    memcpy(later, names + middle, left * sizeof *later);
    while (left > 0) {
        bool takes_earlier = middle > 0 && hostlist_compare(names[middle - 1], later[left - 1]) > 0;
        names[--end] = takes_earlier ? names[--middle] : later[--left];
    }
}

/* A site's nodes come as a few runs that are in order, which a sort would not gain by. */
void hostlist_sort(char **names, size_t count)
{
    size_t sorted = end_of_run(names, 0, count);
    for (size_t runs = 1; sorted < count && runs < MOST_RUNS_MERGED; runs++) {
        size_t end = end_of_run(names, sorted, count);
        merge_runs(names, sorted, end);
        sorted = end;
    }
    if (sorted < count)
        qsort(names, count, sizeof *names, compare_names);
}
