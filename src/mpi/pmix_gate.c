#include "mpi/pmix_gate.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "model/wire.h"
#include "model/wireup.pb-c.h"
#include "net/frame.h"

struct pmix_gate {
    struct source listener;
    struct source server;
    struct frame_reader input;
    uint16_t port;
    bool *connected; /* by local task */
    bool any_connected;
};

/* The server has a thread that does nothing but read, so this does not wait for long. */
static void tell_server(struct mpi *mpi, const ToPmix *message)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, message);
    for (size_t done = 0; done < frame.len;) {
        ssize_t sent =
            send(mpi->pmix->server.fd, frame.data + done, frame.len - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        done += (size_t)GREATER(sent, 0);
    }
}

static void check_for_deserters(struct mpi *mpi)
{
    for (size_t i = 0; mpi->pmix->any_connected && i < mpi->share->n_ranks; i++)
        if (mpi->ended[i] && !mpi->pmix->connected[i])
            mpi_abort_for_deserter(mpi, i);
}

static void hear(struct mpi *mpi, const FromPmix *message)
{
    if (message->body_case == FROM_PMIX__BODY_FENCE) {
        mpi_gather(mpi, PMIX_GATHERS, message->fence.data, message->fence.len);
    } else if (message->body_case == FROM_PMIX__BODY_ABORT) {
        mpi_abort(mpi, mpi_abort_status(message->abort->status), "%s", message->abort->why);
    } else if (message->body_case == FROM_PMIX__BODY_CONNECTED) {
        mpi->pmix->any_connected = true;
        for (size_t i = 0; i < mpi->share->n_ranks; i++)
            mpi->pmix->connected[i] |= mpi->share->ranks[i] == message->connected;
    }
}

static bool is_readable(int fd)
{
    return fd >= 0 && poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
}

/* Reads all that there is, so that a task which has connected and ended is no deserter. */
static void read_server(struct mpi *mpi, struct source *server)
{
    struct frame_reader *input = &mpi->pmix->input;
    while (is_readable(server->fd)) {
        bool gone = frame_reader_fill(input, server->fd) <= 0;
        AUTO_ARENA struct arena arena = {0};
        const void *body = NULL;
        size_t length = 0;
        enum frame_status status = FRAME_PARTIAL;
        while ((status = frame_reader_next(input, &body, &length)) == FRAME_READY) {
            const FromPmix *message = wire_unpack(&arena, &from_pmix__descriptor, body, length);
            if (message)
                hear(mpi, message);
        }
        if (gone || status == FRAME_TOO_BIG) {
            source_close(mpi, server);
            mpi_abort(mpi, 1, "the PMIx server on %s has failed", mpi->share->node);
        }
    }
    check_for_deserters(mpi);
}

/* Gives an error number. The server ignores what is meant for the tasks, and goes with its socket.
 */
static int spawn_server(int control, int listener)
{
    AUTO_FREE char *folder = paths_program_folder();
    AUTO_FREE char *path = xasprintf("%s/" PMIX_GATE_SERVER_NAME, folder);

    /* Out of the way first, in case one has the other's number. */
    AUTO_CLOSE int high_control = fcntl(control, F_DUPFD_CLOEXEC, PMIX_GATE_LISTENER_FD + 1);
    AUTO_CLOSE int high_listener = fcntl(listener, F_DUPFD_CLOEXEC, PMIX_GATE_LISTENER_FD + 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, high_control, PMIX_GATE_CONTROL_FD);
    posix_spawn_file_actions_adddup2(&actions, high_listener, PMIX_GATE_LISTENER_FD);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid = 0;
    int cause = posix_spawn(&pid, path, &actions, &attributes, (char *[]){path, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static void start_server(struct mpi *mpi, struct source *listener)
{
    int ends[2] = {-1, -1};
    int cause = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0
                    ? errno
                    : spawn_server(ends[1], listener->fd);
    io_close(&ends[1]);
    source_close(mpi, listener);
    if (cause) {
        io_close(&ends[0]);
        mpi_abort(mpi, 1, "this MPI program needs PMIx, and %s cannot start %s: %s",
                  mpi->share->node, PMIX_GATE_SERVER_NAME, strerror(cause));
        return;
    }
    source_open(mpi, &mpi->pmix->server, ends[0]);
    PmixSetup setup = PMIX_SETUP__INIT;
    setup.step = (Step *)mpi->setup.step;
    setup.share = (uint32_t)mpi->setup.share;
    setup.world = mpi->world;
    setup.tmp_folder = (char *)mpi->setup.tmp_folder;
    ToPmix message = TO_PMIX__INIT;
    message.body_case = TO_PMIX__BODY_SETUP;
    message.setup = &setup;
    tell_server(mpi, &message);
}

enum err_code pmix_gate_open(struct mpi *mpi, struct err *err)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) < 0)
        return err_sys(err, "cannot listen on loopback for PMIx");
    mpi->pmix = xmalloc(sizeof *mpi->pmix);
    *mpi->pmix = (struct pmix_gate){
        .listener = {-1, start_server},
        .server = {-1, read_server},
        .port = ntohs(address.sin_port),
        .connected = xcalloc(mpi->share->n_ranks, sizeof(bool)),
    };
    source_open(mpi, &mpi->pmix->listener, io_take(&fd));
    return ERR_NONE;
}

void pmix_gate_free(struct mpi *mpi)
{
    if (!mpi->pmix)
        return;
    source_close(mpi, &mpi->pmix->listener);
    source_close(mpi, &mpi->pmix->server);
    frame_reader_free(&mpi->pmix->input);
    free(mpi->pmix->connected);
    free(mpi->pmix);
}

/* A rehearsed node, or one of a pool, is not named after its host, and may not be alone on it. A
 * job whose own folder is /tmp has a /dev/shm of its own too. */
static bool may_share_dev_shm(const struct mpi *mpi)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *node = mpi->share->node;
    size_t length = strcspn(node, ".");
    bool is_host = strcspn(host, ".") == length && strncmp(host, node, length) == 0;
    return mpi->setup.step->n_shares > 1 && !is_host && strcmp(mpi->setup.tmp_folder, "/tmp") != 0;
}

void pmix_gate_add_variables(const struct mpi *mpi, size_t local, struct strlist *variables)
{
    /* A client looks for the highest version that it speaks itself. */
    static const char *const versions[] = {"2", "21", "3", "4", "41"};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        strlist_adopt(variables, xasprintf("PMIX_SERVER_URI%s=" PMIX_GATE_SERVER_NAME
                                           ".%zu;tcp4://127.0.0.1:%u",
                                           versions[i], mpi->setup.share, mpi->pmix->port));
    strlist_adopt(variables, xasprintf("PMIX_NAMESPACE=%s", mpi->world));
    strlist_adopt(variables, xasprintf("PMIX_RANK=%u", mpi->share->ranks[local]));
    strlist_adopt(variables, xasprintf("PMIX_HOSTNAME=%s", mpi->share->node));
    strlist_add(variables, "PMIX_SECURITY_MODE=native");
    strlist_add(variables, "PMIX_GDS_MODULE=hash");
    strlist_add(variables, "PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_NON_DESC");

    /* Open MPI would give the nodes of one host the same names for their shared memory. */
    if (may_share_dev_shm(mpi))
        strlist_adopt(variables,
                      xasprintf("OMPI_MCA_btl_vader_backing_directory=%s", mpi->setup.tmp_folder));
}

void pmix_gate_gathered(struct mpi *mpi, const void *bytes, size_t length)
{
    ToPmix message = TO_PMIX__INIT;
    message.body_case = TO_PMIX__BODY_GATHERED;
    message.gathered = (ProtobufCBinaryData){length, (uint8_t *)bytes};
    tell_server(mpi, &message);
}

void pmix_gate_task_ended(struct mpi *mpi)
{
    read_server(mpi, &mpi->pmix->server);
}
