/* main.c - drover-fleet: the subcommands of `drover` about hardware, its owners and its upkeep. */
#include <stdlib.h>
#include <string.h>

#include "base/say.h"
#include "fleet/commands.h"

static const struct command *const commands[] = {
    &maintenance_command, &reboot_command,    &advisory_command, &drift_command,
    &audit_command,       &inventory_command, &notices_command,  &repair_command,
    &condo_command,       &pools_command,     &portal_command,   &describe_command,
};

static enum err_code run(int argc, char **argv, struct err *err)
{
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i]->name) != 0)
            continue;
        TRY(command_run(commands[i], argc - 1, argv + 1, err));
        return fflush(stdout) || ferror(stdout) ? err_sys(err, "cannot write") : ERR_NONE;
    }
    return err_set(err, ERR_INVALID, "this program is run by 'drover'; see 'drover --help'");
}

int main(int argc, char **argv)
{
    struct err err;
    if (!run(argc, argv, &err))
        return EXIT_SUCCESS;
    say_failure(&err);
    return EXIT_FAILURE;
}
