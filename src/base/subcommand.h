/* subcommand.h - reading the line of one of `drover`'s subcommands: its options, the number of its
 * operands, and its help. */
#ifndef BASE_SUBCOMMAND_H
#define BASE_SUBCOMMAND_H

#include "base/options.h"
#include "base/text.h"

struct subcommand {
    const char *name;     /* as typed after `drover`: "fs scan" */
    const char *operands; /* as in the help; NULL or empty if it takes none */
    const char *purpose;
    const struct option_table *options;
    size_t least_operands;
    size_t most_operands;
};

/* For settings with a member `help`. */
/* clang-format off */
#define SUBCOMMAND_HELP(type) \
    {"help", 'h', NULL, option_set_flag, offsetof(type, help), "show this help"}
/* clang-format on */

/* As options_parse. Operands are counted unless an option has set `*wants_help`. */
MUST_USE enum err_code subcommand_read(const struct subcommand *subcommand, int argc, char **argv,
                                       void *settings, const bool *wants_help, int *first_operand,
                                       struct err *err);

struct operands {
    char **words;
    size_t count;
};

/* The same for a main(). True if the command is over, with `status`: it has shown its help, or
 * said what is wrong. */
bool subcommand_finishes(const struct subcommand *subcommand, int argc, char **argv, void *settings,
                         const bool *wants_help, struct operands *operands, int *status);

void subcommand_print_help(const struct subcommand *subcommand);

/* For a word that none of those offered has matched. `parent` is the command that lists them. */
MUST_USE enum err_code subcommand_refuse_unknown(const char *noun, const struct spelling *spelling,
                                                 const char *parent, struct err *err);

#endif
