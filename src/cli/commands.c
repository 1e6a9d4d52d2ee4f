#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/report.h"

/* Otherwise a socket could take the place of one that is closed. Output still fails. */
static void fill_closed_streams(void)
{
    struct pollfd streams[] = {{STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}};
    poll(streams, COUNT_OF(streams), 0);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i].revents & POLLNVAL)
            open("/dev/null", streams[i].fd == STDOUT_FILENO ? O_RDONLY : O_RDWR);
}

int command_run(command_fn *command, int argc, char **argv)
{
    fill_closed_streams();
    argv[0] = program_invocation_short_name;
    int status = command(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error("cannot write to standard output: %s", strerror(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
