/* syntax.h - Grid Engine's command lines, whose options are whole words after one dash.
 *
 * The rows are those of base/options.h, without letters or variables. An option takes as many
 * values as its `value` has words, and gets them joined by a blank. One in brackets is optional,
 * and the first of two is if it is one of a few words in braces.
 */
#ifndef DIALECT_SGE_SYNTAX_H
#define DIALECT_SGE_SYNTAX_H

#include "base/options.h"
#include "dialect/directives.h"

/* Operands point into the vector that was read; the list lives in the notices' arena. */
struct sge_line {
    const struct option_table *table;
    void *settings;
    struct notices *notices;
    const char *where; /* goes before a notice; may be NULL */
    char **operands;
    size_t operand_count;
};

/* An unknown or refused option is ERR_UNSUPPORTED. */
MUST_USE enum err_code sge_read_words(struct sge_line *line, char *const *words, size_t count,
                                      struct err *err);

void sge_print_help(const struct option_table *table, FILE *out);

/* Words that grow in an arena. A zeroed list is empty. */
struct sge_list {
    char **items;
    size_t count;
};

/* Adds the pieces between any of the separators, but for empty ones. Quotes protect separators,
 * and are removed. */
MUST_USE enum err_code sge_list_add(struct sge_list *list, const char *text, const char *separators,
                                    struct arena *arena, struct err *err);

char *sge_list_join(const struct sge_list *list, const char *separator, struct arena *arena);

/* With commas between. */
char *sge_list_text(const struct sge_list *list, struct arena *arena);

/* Whether any item, as a shell's pattern, matches the text. */
bool sge_list_matches(const struct sge_list *list, const char *text);

#endif
