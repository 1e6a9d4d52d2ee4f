#include "tree/borrowed.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

/* Opening the master side of a terminal again would make a new terminal. */
static bool is_terminal_master(int fd)
{
    unsigned number = 0;
    return ioctl(fd, TIOCGPTN, &number) == 0;
}

struct borrowed borrowed_open(int fd, int access)
{
    struct borrowed borrowed = {.fd = fd, .own = -1};
    struct stat status;
    if (fstat(fd, &status) < 0)
        return borrowed;
    borrowed.is_socket = S_ISSOCK(status.st_mode);
    if (!S_ISFIFO(status.st_mode) && !isatty(fd))
        return borrowed;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (!is_terminal_master(fd))
        borrowed.own = open(path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    borrowed.may_block = borrowed.own < 0; /* it is another user's, as after su */
    return borrowed;
}

void borrowed_close(struct borrowed *borrowed)
{
    io_close(&borrowed->own);
}

ssize_t borrowed_read(const struct borrowed *borrowed, void *bytes, size_t length)
{
    if (borrowed->is_socket)
        return recv(borrowed->fd, bytes, length, MSG_DONTWAIT);
    return read(borrowed->own >= 0 ? borrowed->own : borrowed->fd, bytes, length);
}

ssize_t borrowed_write(const struct borrowed *borrowed, const void *bytes, size_t length)
{
    if (borrowed->is_socket)
        return send(borrowed->fd, bytes, length, MSG_DONTWAIT);
    if (!borrowed->may_block)
        return write(borrowed->own >= 0 ? borrowed->own : borrowed->fd, bytes, length);
    if (poll(&(struct pollfd){borrowed->fd, POLLOUT, 0}, 1, 0) > 0)
        return write(borrowed->fd, bytes, LESSER(length, PIPE_BUF));
    errno = EAGAIN;
    return -1;
}
