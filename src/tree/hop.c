#include "tree/hop.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/io.h"
#include "model/wire.h"

enum {
    READ_BYTES = 4 * HOP_PIECE_BYTES
};

void hop_init(struct hop *hop)
{
    *hop = (struct hop){.link = link_new(), .fd = -1};
}

void hop_free(struct hop *hop)
{
    link_free(hop->link);
    hop->link = NULL;
    io_close(&hop->fd);
}

void hop_connect(struct hop *hop, int fd, const struct greeting *greeting)
{
    io_close(&hop->fd);
    hop->fd = fd;
    hop->is_mute = false;
    link_restart(hop->link, (struct link_bytes){greeting, greeting ? sizeof *greeting : 0});
}

bool hop_flush(struct hop *hop)
{
    while (hop->fd >= 0 && !hop->is_mute) {
        struct link_bytes output = link_output(hop->link);
        if (output.length == 0)
            return true;
        ssize_t sent = send(hop->fd, output.data, output.length, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        if (sent < 0) {
            hop->is_mute = true;
            shutdown(hop->fd, SHUT_RDWR);
        } else {
            link_wrote(hop->link, (size_t)sent);
        }
    }
    return false;
}

static void read_some(void *context)
{
    struct hop *hop = context;
    if (hop->fd < 0)
        return;
    ssize_t got = recv(hop->fd, link_input(hop->link, READ_BYTES), READ_BYTES, MSG_DONTWAIT);
    link_unfilled(hop->link, READ_BYTES - (size_t)GREATER(got, 0));
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        io_close(&hop->fd);
}

void hop_watch(struct hop *hop, struct loop *loop)
{
    bool has_more = !hop_flush(hop) && !hop->is_mute;
    loop_watch(loop, hop->fd, has_more ? POLLIN | POLLOUT : POLLIN, read_some, hop);
}

void hop_send_down(struct hop *hop, const Down *down)
{
    link_send(hop->link, down->body_case == DOWN__BODY_INPUT ? LINK_BULK : LINK_URGENT, down);
}

void hop_send_up(struct hop *hop, const Up *up)
{
    /* `done` must not overtake output. */
    bool is_bulk = up->body_case == UP__BODY_OUTPUT || up->body_case == UP__BODY_DONE;
    link_send(hop->link, is_bulk ? LINK_BULK : LINK_URGENT, up);
}

void *hop_next(struct hop *hop, const ProtobufCMessageDescriptor *type, bool wants_bulk,
               struct arena *arena)
{
    struct link_bytes bytes;
    enum link_status status =
        hop->is_damaged ? LINK_DAMAGED : link_next(hop->link, wants_bulk, &bytes);
    void *message =
        status == LINK_MESSAGE ? wire_unpack(arena, type, bytes.data, bytes.length) : NULL;
    hop->is_damaged = !message && status != LINK_NOTHING;
    return message;
}
