#include "cli/own/usage.h"

#include <stdlib.h>

#include "cli/report.h"

bool usage_finishes(const struct usage *usage, int argc, char **argv, void *settings,
                    struct operands *operands, int *status)
{
    const char *name = argv[0];
    struct err err;
    int first = 0;
    if (options_parse(&usage->options, argc, argv, settings, &first, &err)) {
        report_error("%s; see 'drover %s --help'", err.message, name);
        *status = EXIT_FAILURE;
        return true;
    }
    *operands = (struct operands){argv + first, (size_t)(argc - first)};
    *status = EXIT_SUCCESS;
    if (!*(bool *)settings)
        return false;
    printf("%s\n\n", usage->text);
    options_print_help(&usage->options, stdout);
    return true;
}

int usage_status(enum err_code code, const struct err *err)
{
    return code ? report_failure(err) : EXIT_SUCCESS;
}
