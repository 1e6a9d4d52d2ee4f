#include "sched/constraint.h"

#include <string.h>

#include "base/alloc.h"
#include "base/strlist.h"
#include "base/text.h"

enum {
    DEEPEST_NESTING = 16,
    LONGEST_EXPRESSION = 4096,
};

struct reader {
    const struct site *site;
    const char *whole;
    const char *at;
    struct err *err;
};

static enum err_code malformed(const struct reader *reader)
{
    if (*reader->at && strchr("[]*", *reader->at))
        return err_set(reader->err, ERR_UNSUPPORTED,
                       "the constraint '%.200s' uses brackets or counts, which are not supported",
                       reader->whole);
    return err_set(reader->err, ERR_NO_SUCH_FEATURE,
                   "the constraint '%.200s' is not features joined by & and |", reader->whole);
}

static enum err_code unknown_feature(const struct reader *reader, const char *name)
{
    struct spelling spelling = {.typed = name};
    for (size_t n = 0; n < reader->site->node_count; n++)
        for (size_t f = 0; f < reader->site->nodes[n].feature_count; f++)
            spelling_offer(&spelling, reader->site->nodes[n].features[f]);
    if (spelling_is_close(&spelling))
        return err_set(reader->err, ERR_NO_SUCH_FEATURE,
                       "no node has the feature '%.100s'; did you mean '%s'?", name,
                       spelling.nearest);
    return err_set(reader->err, ERR_NO_SUCH_FEATURE, "no node has the feature '%.100s'", name);
}

static enum err_code read_feature(struct reader *reader, struct bitmap *nodes)
{
    size_t length = strcspn(reader->at, "&|,()[]* ");
    if (length == 0)
        return malformed(reader);
    AUTO_FREE char *name = xstrndup(reader->at, length);
    reader->at += length;
    for (size_t n = 0; n < reader->site->node_count; n++) {
        const struct site_node *node = &reader->site->nodes[n];
        bitmap_set(nodes, n, strings_contain(node->features, node->feature_count, name));
    }
    return bitmap_is_empty(nodes) ? unknown_feature(reader, name) : ERR_NONE;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING. */
static enum err_code read_expression(struct reader *reader, int depth, struct bitmap *nodes)
{
    if (depth > DEEPEST_NESTING)
        return err_set(reader->err, ERR_TOO_BIG, "a constraint may nest only %d parentheses deep",
                       DEEPEST_NESTING);
    for (char joiner = '|';; joiner = *reader->at++) {
        AUTO_FREE struct bitmap *operand = bitmap_new(reader->site->node_count);
        reader->at += strspn(reader->at, " ");
        if (*reader->at == '(') {
            reader->at++;
            TRY(read_expression(reader, depth + 1, operand));
            if (*reader->at != ')')
                return malformed(reader);
            reader->at++;
        } else {
            TRY(read_feature(reader, operand));
        }
        if (joiner == '|')
            bitmap_add(nodes, operand);
        else
            bitmap_keep(nodes, operand);
        reader->at += strspn(reader->at, " ");
        if (!*reader->at || !strchr("&|,", *reader->at))
            return ERR_NONE;
    }
}

enum err_code constraint_apply(const struct site *site, const char *expression,
                               struct bitmap *nodes, struct err *err)
{
    if (!*expression)
        return ERR_NONE;
    if (strlen(expression) > LONGEST_EXPRESSION)
        return err_set(err, ERR_TOO_BIG, "a constraint may have at most %d characters",
                       LONGEST_EXPRESSION);
    struct reader reader = {site, expression, expression, err};
    AUTO_FREE struct bitmap *matching = bitmap_new(site->node_count);
    TRY(read_expression(&reader, 0, matching));
    if (*reader.at)
        return malformed(&reader);
    if (bitmap_is_empty(matching))
        return err_set(err, ERR_CANNOT_FIT, "no node satisfies the constraint '%.200s'",
                       expression);
    bitmap_keep(nodes, matching);
    return ERR_NONE;
}
