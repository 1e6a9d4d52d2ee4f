/* main.c - one program under many names: it runs the command that it was called as. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/report.h"

static const struct {
    const char *name;
    command_fn *run;
} commands[] = {
    {"sacct", sacct_main},     {"sacctmgr", sacctmgr_main}, {"salloc", salloc_main},
    {"sattach", sattach_main}, {"sbatch", sbatch_main},     {"sbcast", sbcast_main},
    {"scancel", scancel_main}, {"scontrol", scontrol_main}, {"sdiag", sdiag_main},
    {"seff", seff_main},       {"sinfo", sinfo_main},       {"sprio", sprio_main},
    {"squeue", squeue_main},   {"sreport", sreport_main},   {"srun", srun_main},
    {"sshare", sshare_main},   {"sstat", sstat_main},
};

static command_fn *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run;
    return drover_main;
}

/* Otherwise a socket could take the place of one that is closed. Output still fails. */
static void fill_closed_streams(void)
{
    struct pollfd streams[] = {{STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}};
    poll(streams, COUNT_OF(streams), 0);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i].revents & POLLNVAL)
            open("/dev/null", streams[i].fd == STDOUT_FILENO ? O_RDONLY : O_RDWR);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    argv[0] = program_invocation_short_name;
    int status = find_command(argv[0])(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error("cannot write to standard output: %s", strerror(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
