/* directives.h - the directive lines of a script, in any dialect. It needs no cluster.
 *
 * The script has been through script_clean. Errors and notices start with "name:line: ".
 */
#ifndef DIALECT_DIRECTIVES_H
#define DIALECT_DIRECTIVES_H

#include "base/buf.h"
#include "base/words.h"

/* Things for the user to know, in the arena. It starts as {arena}. */
struct notices {
    struct arena *arena;
    char **items;
    size_t count;
};

void notices_add(struct notices *notices, const char *format, ...) PRINTF_LIKE(2, 3);

struct directive_rules {
    const char *prefix;     /* as "#PBS"; if it is empty, no line is a directive */
    const char *old_prefix; /* may be NULL; read too, with a notice */
    bool after_commands;    /* lines below the first command count */
    bool indented;          /* indented lines count */
    bool continues;         /* a backslash at the end of a line joins the next to it */
    bool minds_others;      /* other dialects' lines get a notice */
    struct word_rules words;
};

/* words[0] is "PROGRAM: name:line", as an argument vector has a first word, and `where` is
 * "name:line". They live in the notices' arena. The reader puts `where` before an error. */
typedef enum err_code directive_fn(void *context, const char *where, char **words, size_t count,
                                   struct err *err);

/* Calls `obey` for each line that counts. Lines that look like directives but do not count give
 * notices, one for each kind. */
MUST_USE enum err_code directives_read(const struct buf *script, const char *name,
                                       const struct directive_rules *rules, directive_fn *obey,
                                       void *context, struct notices *notices, struct err *err);

/* The number of the first line that has `prefix` and then an option; 0 if there is none. Only
 * lines above the first command are looked at, unless `anywhere`. */
size_t directives_find(const struct buf *script, const char *prefix, bool anywhere);

#endif
