/* main.c - one program under many names: it runs the command that it was called as. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/report.h"

static const struct {
    const char *name;
    command_fn *run;
} commands[] = {
    {"sacct", sacct_main},       {"salloc", salloc_main}, {"sattach", sattach_main},
    {"sbatch", sbatch_main},     {"sbcast", sbcast_main}, {"scancel", scancel_main},
    {"scontrol", scontrol_main}, {"sinfo", sinfo_main},   {"squeue", squeue_main},
    {"srun", srun_main},         {"sstat", sstat_main},
};

static command_fn *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run;
    return drover_main;
}

int main(int argc, char **argv)
{
    argv[0] = program_invocation_short_name;
    int status = find_command(argv[0])(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error("cannot write to standard output: %s", strerror(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
