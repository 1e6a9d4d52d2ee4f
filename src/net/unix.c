#include "net/unix.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"

enum {
    BACKLOG = 4096,
    WIDE_BYTES = 1 << 20,
    USUAL_GROUPS = 64,
};

/* An address holds 107 bytes, so a longer path is named through a descriptor of its folder. */
static bool make_address(const char *path, struct sockaddr_un *address, int *folder)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t room = sizeof address->sun_path;
    if ((size_t)snprintf(address->sun_path, room, "%s", path) < room)
        return true;
    const char *name = basename(path);
    AUTO_FREE char *folder_path = xstrndup(path, (size_t)(name - path));
    *folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return false;
    errno = ENAMETOOLONG;
    return (size_t)snprintf(address->sun_path, room, "/proc/self/fd/%d/%s", *folder, name) < room;
}

static int open_socket(const char *path, bool listening)
{
    AUTO_CLOSE int folder = -1;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address;
    if (fd < 0 || !make_address(path, &address, &folder))
        return -1;
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    if ((listening ? bind(fd, generic, sizeof address) : connect(fd, generic, sizeof address)) < 0)
        return -1;
    return io_take(&fd);
}

int unix_listen(const char *path, mode_t mode)
{
    if (unlink(path) < 0 && errno != ENOENT)
        return -1;
    /* Nobody can connect before listen(), so the mode is right from the start. */
    AUTO_CLOSE int fd = open_socket(path, true);
    if (fd < 0 || chmod(path, mode) < 0 || listen(fd, BACKLOG) < 0)
        return -1;
    return io_take(&fd);
}

int unix_listen_without_gap(const char *path, mode_t mode)
{
    AUTO_FREE char *staged = xasprintf("%s.new", path);
    AUTO_CLOSE int fd = unix_listen(staged, mode);
    return fd < 0 || rename(staged, path) < 0 ? -1 : io_take(&fd);
}

enum err_code unix_identify(int fd, Owner *identity, struct arena *arena, struct err *err)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) < 0)
        return err_sys(err, "cannot tell who is calling");
    identity->uid = peer.uid;
    identity->gid = peer.gid;

    /* If there are more, the kernel says how much room they need. */
    length = USUAL_GROUPS * sizeof(gid_t);
    do {
        identity->groups = arena_alloc(arena, length);
        if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, identity->groups, &length) == 0) {
            identity->n_groups = length / sizeof(gid_t);
            return ERR_NONE;
        }
    } while (errno == ERANGE);
    return err_sys(err, "cannot tell the caller's groups");
}

int unix_connect(const char *path)
{
    return open_socket(path, false);
}

void unix_widen(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){WIDE_BYTES}, sizeof(int));
}

struct parcel {
    struct msghdr message;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

/* The length leaves no room for a second descriptor. */
static void prepare_parcel(struct parcel *parcel, const void *bytes, size_t length)
{
    *parcel = (struct parcel){
        .message = {.msg_iov = &parcel->data,
                    .msg_iovlen = 1,
                    .msg_control = parcel->control,
                    .msg_controllen = CMSG_LEN(sizeof(int))},
        .data = {(void *)bytes, length},
    };
}

static ssize_t send_parcel(int socket, const void *bytes, size_t length, int fd, int flags)
{
    struct parcel parcel;
    prepare_parcel(&parcel, bytes, length);
    struct cmsghdr header = {
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(parcel.control, &header, sizeof header);
    memcpy(parcel.control + CMSG_LEN(0), &fd, sizeof fd);
    if (fd < 0)
        parcel.message.msg_controllen = 0;
    return TEMP_FAILURE_RETRY(sendmsg(socket, &parcel.message, MSG_NOSIGNAL | flags));
}

static ssize_t receive_parcel(int socket, void *bytes, size_t length, int *fd, int flags)
{
    struct parcel parcel;
    prepare_parcel(&parcel, bytes, length);
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC | flags));
    const struct cmsghdr *header = got < 0 ? NULL : CMSG_FIRSTHDR(&parcel.message);
    *fd = -1;
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(header), sizeof *fd);
    return got;
}

ssize_t unix_send(int socket, const void *bytes, size_t length, int fd)
{
    return send_parcel(socket, bytes, length, fd, MSG_DONTWAIT);
}

ssize_t unix_receive(int socket, void *bytes, size_t length, int *fd)
{
    return receive_parcel(socket, bytes, length, fd, MSG_DONTWAIT);
}

bool unix_send_descriptor(int socket, int fd)
{
    return send_parcel(socket, "", 1, fd, 0) == 1;
}

int unix_receive_descriptor(int socket)
{
    char byte = 0;
    int fd = -1;
    ssize_t got = receive_parcel(socket, &byte, 1, &fd, 0);
    if (got >= 0 && fd < 0)
        errno = got == 0 ? EPIPE : EMFILE;
    return fd;
}
