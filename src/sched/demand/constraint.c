#include "sched/demand/constraint.h"

#include <string.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "model/limits.h"

enum {
    DEEPEST_NESTING = 16,
    LONGEST_EXPRESSION = 4096,
    MOST_SETS = 256,
};

struct reader {
    const struct site *site;
    const char *whole;
    const char *at;
    struct constraint *made;
    bool had_brackets;
    struct err *err;
};

static enum err_code refuse(const struct reader *reader, const char *fault)
{
    return err_set(reader->err, ERR_NO_SUCH_FEATURE, "the constraint '%.200s' %s", reader->whole,
                   fault);
}

static enum err_code malformed(const struct reader *reader)
{
    if (*reader->at == '[' || *reader->at == '*')
        return refuse(reader, "has brackets or a count out of place; they go as in [a|b]&c, a*2 "
                              "and [(a&b)*2&c*4]");
    return refuse(reader, "is not features joined by & and |");
}

/* Gives what comes next. */
static char skip_spaces(struct reader *reader)
{
    reader->at += strspn(reader->at, " ");
    return *reader->at;
}

static bool accept(struct reader *reader, const char *marks)
{
    bool found = skip_spaces(reader) && strchr(marks, *reader->at);
    reader->at += found;
    return found;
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
    bool has = false;
    for (size_t n = 0; n < reader->site->node_count; n++) {
        const struct site_node *node = &reader->site->nodes[n];
        if (n == 0 || node->features != node[-1].features)
            has = strings_contain(node->features, node->feature_count, name);
        bitmap_set(nodes, n, has);
    }
    return bitmap_is_empty(nodes) ? unknown_feature(reader, name) : ERR_NONE;
}

/* A feature, or an expression in parentheses. `nodes` starts empty. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING. */
static enum err_code read_operand(struct reader *reader, int depth, struct bitmap *nodes)
{
    if (!accept(reader, "("))
        return read_feature(reader, nodes);
    if (depth == DEEPEST_NESTING)
        return err_set(reader->err, ERR_TOO_BIG, "a constraint may nest only %d parentheses deep",
                       DEEPEST_NESTING);
    bool either = true;
    do {
        AUTO_FREE struct bitmap *operand = bitmap_new(reader->site->node_count);
        TRY(read_operand(reader, depth + 1, operand));
        (either ? bitmap_add : bitmap_keep)(nodes, operand);
        either = skip_spaces(reader) == '|';
    } while (accept(reader, "&|,"));
    return accept(reader, ")") ? ERR_NONE : malformed(reader);
}

/* What follows a star. */
static enum err_code read_quota(struct reader *reader, const struct bitmap *nodes)
{
    struct constraint *made = reader->made;
    if (made->quota_count == CONSTRAINT_MOST_QUOTAS)
        return err_set(reader->err, ERR_TOO_BIG, "a constraint may have at most %d counts",
                       CONSTRAINT_MOST_QUOTAS);
    skip_spaces(reader);
    AUTO_FREE char *digits = xstrndup(reader->at, strspn(reader->at, "0123456789"));
    reader->at += strlen(digits);
    int64_t count = 0;
    if (number_parse(digits, 1, LIMIT_COUNT, &count, reader->err))
        return refuse(reader, "needs a number of nodes, from 1 up, after each *");
    made->quotas[made->quota_count++] = (struct quota){bitmap_copy(nodes), count};
    made->quota_nodes += count;
    return ERR_NONE;
}

static enum err_code add_set(struct reader *reader, const struct bitmap *nodes)
{
    struct constraint *made = reader->made;
    if (made->set_count == MOST_SETS)
        return err_set(reader->err, ERR_TOO_BIG, "brackets may hold at most %d alternatives",
                       MOST_SETS);
    made->sets = xgrow(made->sets, made->set_count, sizeof(struct bitmap *));
    made->sets[made->set_count++] = bitmap_copy(nodes);
    return ERR_NONE;
}

/* After the opening one: alternatives joined by |, or counts joined by &. */
static enum err_code read_brackets(struct reader *reader)
{
    if (reader->had_brackets)
        return refuse(reader, "has more than one pair of brackets");
    reader->had_brackets = true;
    bool counted = false;
    do {
        AUTO_FREE struct bitmap *operand = bitmap_new(reader->site->node_count);
        TRY(read_operand(reader, 0, operand));
        bool has_count = accept(reader, "*");
        if (has_count ? reader->made->set_count > 0 : counted)
            break;
        counted = has_count;
        TRY(counted ? read_quota(reader, operand) : add_set(reader, operand));
        if (accept(reader, "]"))
            return ERR_NONE;
    } while (accept(reader, counted ? "&," : "|"));
    return refuse(reader, "needs in its brackets either alternatives, as in [a|b], or a count for "
                          "each part, as in [a*2&b*4]");
}

/* Brackets and counts bind the whole job, so they can only be joined to the rest by &. */
static enum err_code read_whole(struct reader *reader)
{
    struct constraint *made = reader->made;
    bool either = false;
    do {
        AUTO_FREE struct bitmap *operand = bitmap_new(reader->site->node_count);
        bool bracketed = accept(reader, "[");
        TRY(bracketed ? read_brackets(reader) : read_operand(reader, 0, operand));
        if (!bracketed && accept(reader, "*"))
            TRY(read_quota(reader, operand));
        else if (!bracketed && !made->nodes)
            made->nodes = bitmap_copy(operand);
        else if (!bracketed)
            (either ? bitmap_add : bitmap_keep)(made->nodes, operand);
        if (either && (reader->had_brackets || made->quota_count))
            return refuse(reader, "joins brackets or a count to the rest by |, and only & can");
        either = skip_spaces(reader) == '|';
    } while (accept(reader, "&|,"));
    return *reader->at ? malformed(reader) : ERR_NONE;
}

static enum err_code read_constraint(struct reader *reader)
{
    if (strlen(reader->whole) > LONGEST_EXPRESSION)
        return err_set(reader->err, ERR_TOO_BIG, "a constraint may have at most %d characters",
                       LONGEST_EXPRESSION);
    struct constraint *made = reader->made;
    TRY(read_whole(reader));
    if (made->set_count) {
        struct bitmap *any = bitmap_new(reader->site->node_count);
        for (size_t i = 0; i < made->set_count; i++)
            bitmap_add(any, made->sets[i]);
        if (made->nodes)
            bitmap_keep(any, made->nodes);
        free(made->nodes);
        made->nodes = any;
    }
    if (made->nodes && bitmap_is_empty(made->nodes))
        return err_set(reader->err, ERR_CANNOT_FIT, "no node satisfies the constraint '%.200s'",
                       reader->whole);
    return ERR_NONE;
}

enum err_code constraint_new(const struct site *site, const char *expression,
                             struct constraint **constraint, struct err *err)
{
    struct reader reader = {site, expression, expression, xcalloc(1, sizeof **constraint),
                            .err = err};
    if (*expression && read_constraint(&reader)) {
        constraint_free(reader.made);
        return err->code;
    }
    *constraint = reader.made;
    return ERR_NONE;
}

void constraint_free(struct constraint *constraint)
{
    if (!constraint)
        return;
    for (size_t i = 0; i < constraint->set_count; i++)
        free(constraint->sets[i]);
    for (size_t i = 0; i < constraint->quota_count; i++)
        free(constraint->quotas[i].nodes);
    free(constraint->sets);
    free(constraint->nodes);
    free(constraint);
}
