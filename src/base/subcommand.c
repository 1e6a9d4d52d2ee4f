#include "base/subcommand.h"

#include <stdlib.h>

#include "base/say.h"

enum err_code subcommand_read(const struct subcommand *subcommand, int argc, char **argv,
                              void *settings, const bool *wants_help, int *first_operand,
                              struct err *err)
{
    struct err cause;
    if (!options_parse(subcommand->options, argc, argv, settings, first_operand, &cause)) {
        char **operands = argv + *first_operand;
        size_t count = (size_t)(argc - *first_operand);
        if (*wants_help ||
            (count >= subcommand->least_operands && count <= subcommand->most_operands))
            return ERR_NONE;
        if (count < subcommand->least_operands)
            err_fill(&cause, ERR_INVALID, "expected %s", subcommand->operands);
        else
            err_fill(&cause, ERR_INVALID, "unexpected argument '%.80s'",
                     operands[subcommand->most_operands]);
    }
    return err_set(err, ERR_INVALID, "%.900s; see 'drover %s --help'", cause.message,
                   subcommand->name);
}

bool subcommand_finishes(const struct subcommand *subcommand, int argc, char **argv, void *settings,
                         const bool *wants_help, struct operands *operands, int *status)
{
    struct err err;
    int first = 0;
    *status = EXIT_SUCCESS;
    if (subcommand_read(subcommand, argc, argv, settings, wants_help, &first, &err)) {
        say_error("%s", err.message);
        *status = EXIT_FAILURE;
        return true;
    }
    *operands = (struct operands){argv + first, (size_t)(argc - first)};
    if (*wants_help)
        subcommand_print_help(subcommand);
    return *wants_help;
}

void subcommand_print_help(const struct subcommand *subcommand)
{
    const char *operands = subcommand->operands ? subcommand->operands : "";
    printf("Usage: drover %s [OPTION]...%s%s\n%s\n\n", subcommand->name, *operands ? " " : "",
           operands, subcommand->purpose);
    options_print_help(subcommand->options, stdout);
}

enum err_code subcommand_refuse_unknown(const char *noun, const struct spelling *spelling,
                                        const char *parent, struct err *err)
{
    if (spelling_is_close(spelling))
        return err_set(err, ERR_INVALID, "unknown %s '%.80s'; did you mean '%s'?", noun,
                       spelling->typed, spelling->nearest);
    return err_set(err, ERR_INVALID, "unknown %s '%.80s'; see 'drover %s --help'", noun,
                   spelling->typed, parent);
}
