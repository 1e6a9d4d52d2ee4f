#include "site/syntax.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static bool ends_line(const char *at, const char *end)
{
    return *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
}

static size_t line_of_byte(const char *text, size_t length, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < LESSER(offset, length); i++)
        line += ends_line(text + i, text + length);
    return line;
}

/* The caller frees it. */
static char *copy_line(const char *text, size_t length, size_t line)
{
    const char *end = text + length;
    for (; line > 1 && text < end; text++)
        line -= ends_line(text, end);
    char *copy = xstrndup(text, (size_t)(end - text));
    copy[strcspn(copy, "\r\n")] = '\0';
    return copy;
}

static const char *find_advice(const char *line, size_t column)
{
    if (memchr(line, '\t', strspn(line, " \t")))
        return "a tab is used to indent this line, and YAML takes only spaces";
    if (text_starts_with(line, "```"))
        return "this is a Markdown fence, not YAML; remove it";
    if (column == 0 || !g_utf8_validate(line, -1, NULL) ||
        column >= (size_t)g_utf8_strlen(line, -1))
        return NULL;
    const char *fault = g_utf8_offset_to_pointer(line, (glong)column);
    if (*fault == '[' && !strchr(" \t:", fault[-1]))
        return "inside {...} or [...] a host list needs quotes, as in \"n[1-2]\"";
    return NULL;
}

/* The line of a no-break space after a key, or 0. libyaml stumbles only on a later line. */
static size_t find_odd_space(const char *text, size_t length, size_t fault_line)
{
    static const char after_key[] = ":\xc2\xa0";
    const char *found = memmem(text, length, after_key, strlen(after_key));
    size_t line = found ? line_of_byte(text, length, (size_t)(found - text)) : 0;
    return line <= fault_line ? line : 0;
}

size_t syntax_explain(const yaml_parser_t *parser, const char *text, size_t length, struct err *err)
{
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        err_fill(err, ERR_INVALID, "%s; save the file as plain text in UTF-8", problem);
        return line_of_byte(text, length, parser->problem_offset);
    }
    size_t line = parser->problem_mark.line + 1;
    size_t odd_space = find_odd_space(text, length, line);
    if (odd_space) {
        err_fill(err, ERR_INVALID, "a no-break space (U+00A0) stands where YAML needs a plain one");
        return odd_space;
    }
    AUTO_FREE char *faulty = copy_line(text, length, line);
    const char *advice = find_advice(faulty, parser->problem_mark.column);
    if (advice)
        err_fill(err, ERR_INVALID, "%s", advice);
    else if (parser->context)
        err_fill(err, ERR_INVALID, "bad YAML at column %zu: %s (%s from line %zu)",
                 parser->problem_mark.column + 1, problem, parser->context,
                 parser->context_mark.line + 1);
    else
        err_fill(err, ERR_INVALID, "bad YAML at column %zu: %s", parser->problem_mark.column + 1,
                 problem);
    return line;
}
