/* usage.h - how each of Drover's own commands reads its command line, and ends. */
#ifndef CLI_OWN_USAGE_H
#define CLI_OWN_USAGE_H

#include "base/options.h"

struct usage {
    const char *text;            /* from "Usage:" to the options */
    struct option_table options; /* with USAGE_HELP */
};

/* The settings' first member is the `bool` that this sets. */
/* clang-format off */
#define USAGE_HELP {"help", 'h', NULL, option_set_flag, 0, "show this help"}
/* clang-format on */

struct operands {
    char **words;
    size_t count;
};

/* True if the command is over, with `status`: it has shown its help, or an error. */
bool usage_finishes(const struct usage *usage, int argc, char **argv, void *settings,
                    struct operands *operands, int *status);

/* Reports the error, if `code` is one, and gives the status to exit with. */
int usage_status(enum err_code code, const struct err *err);

#endif
