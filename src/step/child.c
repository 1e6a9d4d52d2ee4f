#include "step/child.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io.h"
#include "net/tether.h"

enum {
    COMPLAINTS_FD = TETHER_FD /* a number that nothing else of the child's can have */
};

void child_files_close(struct child_files *files)
{
    for (size_t i = 0; i < COUNT_OF(files->streams); i++)
        io_close(&files->streams[i]);
    io_close(&files->inherited);
}

pid_t child_fork(const struct child_files *files, int complaints)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    setsid();
    for (int stream = 0; stream < (int)COUNT_OF(files->streams); stream++) {
        int given = files->streams[files->has_terminal ? 0 : stream];
        if (given >= 0)
            dup2(given, stream);
    }
    if (files->has_terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    dup3(complaints, COMPLAINTS_FD, O_CLOEXEC);
    /* Not left to the exec, which may be long in coming: it would hold the others' pipes open. */
    int next = COMPLAINTS_FD + 1;
    if (files->inherited >= 0) {
        if (files->inherited > next)
            close_range((unsigned)next, (unsigned)files->inherited - 1, 0);
        fcntl(files->inherited, F_SETFD, 0);
        next = files->inherited + 1;
    }
    closefrom(next);
    return 0;
}

void child_exit(size_t local, int status, const struct err *err)
{
    if (status != 0) {
        struct complaint complaint = {local};
        snprintf(complaint.message, sizeof complaint.message, "%s", err->message);
        UNUSED bool told = io_write_all(COMPLAINTS_FD, &complaint, sizeof complaint);
    }
    _exit(status);
}
