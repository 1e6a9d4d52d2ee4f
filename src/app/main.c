/* main.c - `drover app`: checks and lists a site's interactive apps, and runs one in its job. */
#include <stdlib.h>
#include <string.h>

#include "app/commands.h"
#include "base/say.h"
#include "base/subcommand.h"

static const struct {
    const char *name;
    app_command_fn *run;
    const char *help;
} commands[] = {
    {"list", app_list_main, "list the cluster's interactive apps"},
    {"check", app_check_main, "check the files that define apps"},
    {"run", app_run_main, "run an app inside its job, as the portal's scripts do"},
};

static enum err_code run(int argc, char **argv, int *status, struct err *err)
{
    if (argc < 1 || strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0) {
        puts("Usage: drover app COMMAND [ARGUMENT]...\n");
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            printf("  %-8s %s\n", commands[i].name, commands[i].help);
        return ERR_NONE;
    }
    struct spelling spelling = {.typed = argv[0]};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv, status, err);
        spelling_offer(&spelling, commands[i].name);
    }
    return subcommand_refuse_unknown("command", &spelling, "app", err);
}

int main(int argc, char **argv)
{
    int first = argc > 1 && strcmp(argv[1], "app") == 0 ? 2 : 1;
    int status = EXIT_SUCCESS;
    struct err err;
    enum err_code code = run(argc - first, argv + first, &status, &err);
    if (code == ERR_NONE && fflush(stdout) != 0)
        code = err_sys(&err, "cannot write to standard output");
    if (code == ERR_NONE)
        return status;
    say_error("%s", err.message);
    return status ? status : EXIT_FAILURE;
}
