/* options.h - command lines read through a table, which also gives the help text.
 *
 * Syntax is that of getopt_long: bundled letters, and any unambiguous start of a long name.
 */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/err.h"

enum option_support {
    OPTION_HONOURED,
    OPTION_IGNORED, /* harmless: reported on stderr, and the command goes on */
    OPTION_REFUSED,
};

struct option_spec;

/* `value` is NULL if none was given, and lasts as long as the argument vector. */
typedef enum err_code option_fn(void *settings, const struct option_spec *option, const char *value,
                                struct err *err);

/* A row with no help is another name, letter or variable for the row above it. */
struct option_spec {
    const char *name; /* NULL if it has only a letter */
    char letter;
    const char *value; /* its name in the help; NULL if it takes none; "[NAME]" if optional */
    option_fn *apply;
    size_t field;            /* for `apply`; most take it as an offset into the settings */
    const char *help;        /* what it does, or why it is ignored or refused */
    const char *environment; /* a variable that sets it too */
    enum option_support support;
};

struct option_table {
    const struct option_spec *options;
    size_t count;
    bool stops_at_operand; /* else options and operands may be mixed */
    /* If it is not NULL, it takes the notices about ignored options, in place of standard error. */
    void (*on_ignored)(void *settings, const char *notice);
};

/* The member of the settings that the option's `field` is the offset of. */
void *option_member(void *settings, const struct option_spec *option);

option_fn option_set_flag; /* a bool */
option_fn option_set_text; /* a const char * */

/* Applies argv[1] onwards, moves the operands to the end, and gives the index of the first.
 * Notices about ignored options start with argv[0]. */
MUST_USE enum err_code options_parse(const struct option_table *table, int argc, char **argv,
                                     void *settings, int *first_operand, struct err *err);

/* Applies the options whose variables are set, but not a switch set to 0, no or false. Notices
 * start with `program`. */
MUST_USE enum err_code options_read_environment(const struct option_table *table,
                                                const char *program, void *settings,
                                                struct err *err);

void options_print_help(const struct option_table *table, FILE *out);

#endif
