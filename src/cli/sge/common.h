/* common.h - what Grid Engine's commands share: reading a command line, and speaking. */
#ifndef CLI_SGE_COMMON_H
#define CLI_SGE_COMMON_H

#include "dialect/sge/syntax.h"

/* Grid Engine's, for qsub. */
enum {
    SGE_EXIT_BAD_OPTION = 2,
    SGE_EXIT_NO_INPUT = 4,
    SGE_EXIT_BAD_VALUE = 7,
    SGE_EXIT_NO_SCRIPT = 14,
    SGE_EXIT_TRY_LATER = 25,
};

/* The first member of a command's settings. It starts as {arena}. */
struct sge_common {
    struct notices notices;
    struct sge_list operands;
    bool help;
};

#define SGE_HELP_OPTION \
    { \
        "help", 0, NULL, option_set_flag, offsetof(struct sge_common, help), "show this help" \
    }

/* Adds to the struct sge_list at `field`. */
option_fn sge_option_add;

/* Reads argv into settings that begin with `common`. True if that ends the command, with *status:
 * the help was shown, or a mistake was reported. A NULL synopsis allows no operands. */
bool sge_line_finishes(struct sge_common *common, const struct option_table *table,
                       const char *synopsis, char **argv, int *status);

void sge_show_help(const struct option_table *table, const char *synopsis);

/* A line with its control characters made harmless, and without the command's name. */
void sge_add_line(struct buf *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* A line of one character, as below a heading. */
void sge_add_rule(struct buf *out, char character, size_t width);

void sge_write(const struct buf *text);

#endif
