#include "tree/tunnels.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/io.h"
#include "tree/fifo.h"
#include "tree/hop.h"

enum {
    WINDOW_BYTES = 4 * HOP_PIECE_BYTES
};

struct tunnel {
    uint32_t node;
    uint32_t number;
    int socket;
    size_t in_flight; /* sent, and not yet written at the far end */
    size_t owed;      /* received, and not yet acknowledged */
    struct fifo unwritten;
    bool is_open; /* its opening has been amended */
    bool far_end_closed;
    struct tunnel *next;
};

static Tunnelled piece_of(uint32_t node, uint32_t number)
{
    Tunnelled piece = TUNNELLED__INIT;
    piece.node = node;
    piece.number = number;
    return piece;
}

static void remove_at(struct tunnels *tunnels, struct tunnel **place)
{
    struct tunnel *tunnel = *place;
    *place = tunnel->next;
    tunnels->count--;
    io_close(&tunnel->socket);
    fifo_free(&tunnel->unwritten);
    free(tunnel);
}

void tunnels_free(struct tunnels *tunnels)
{
    while (tunnels->first)
        remove_at(tunnels, &tunnels->first);
}

static void close_far_end(const struct tunnels *tunnels, uint32_t node, uint32_t number)
{
    Tunnelled piece = piece_of(node, number);
    piece.closes = true;
    tunnels->send(tunnels->context, &piece);
}

void tunnels_add(struct tunnels *tunnels, uint32_t node, uint32_t number, int socket)
{
    if (socket < 0 || tunnels->count >= TUNNELS_MOST) {
        io_close(&socket);
        close_far_end(tunnels, node, number);
        return;
    }
    struct tunnel *tunnel = xmalloc(sizeof *tunnel);
    *tunnel = (struct tunnel){node, number, socket, .is_open = !tunnels->amend_opening,
                              .next = tunnels->first};
    tunnels->first = tunnel;
    tunnels->count++;
}

void tunnels_take(struct tunnels *tunnels, const Tunnelled *piece)
{
    struct tunnel *tunnel = tunnels->first;
    while (tunnel && (tunnel->node != piece->node || tunnel->number != piece->number))
        tunnel = tunnel->next;
    if (!tunnel)
        return;
    tunnel->in_flight -= LESSER(piece->written, tunnel->in_flight);
    tunnel->far_end_closed |= piece->closes;
    tunnel->owed += piece->data.len;
    struct buf *unwritten = fifo_tail(&tunnel->unwritten);
    if (piece->data.len)
        buf_add(unwritten, piece->data.data, piece->data.len);
    tunnel->is_open = tunnel->is_open || tunnels->amend_opening(tunnels->context, unwritten);
}

static bool has_output(const struct tunnel *tunnel)
{
    return tunnel->is_open && fifo_length(&tunnel->unwritten) > 0;
}

/* False once it has nothing more to carry. */
static bool move(const struct tunnels *tunnels, struct tunnel *tunnel)
{
    if (has_output(tunnel)) {
        size_t length = fifo_length(&tunnel->unwritten);
        ssize_t sent = send(tunnel->socket, fifo_front(&tunnel->unwritten), length, MSG_NOSIGNAL);
        /* If the reader has gone, what it last said is still to be read. */
        fifo_drop(&tunnel->unwritten, sent >= 0 ? (size_t)sent : errno == EAGAIN ? 0 : length);
    }
    if (tunnel->far_end_closed)
        return has_output(tunnel);
    Tunnelled piece = piece_of(tunnel->node, tunnel->number);
    if (fifo_length(&tunnel->unwritten) == 0) {
        piece.written = tunnel->owed;
        tunnel->owed = 0;
    }
    uint8_t bytes[HOP_PIECE_BYTES];
    if (tunnel->in_flight < WINDOW_BYTES) {
        ssize_t got = recv(tunnel->socket, bytes, sizeof bytes, 0);
        piece.closes = got == 0 || (got < 0 && errno != EAGAIN);
        piece.data = (ProtobufCBinaryData){(size_t)GREATER(got, 0), bytes};
        tunnel->in_flight += piece.data.len;
    }
    if (piece.written || piece.data.len || piece.closes)
        tunnels->send(tunnels->context, &piece);
    return !piece.closes;
}

void tunnels_watch(struct tunnels *tunnels, struct loop *loop)
{
    for (struct tunnel **place = &tunnels->first; *place;) {
        struct tunnel *tunnel = *place;
        if (!move(tunnels, tunnel)) {
            remove_at(tunnels, place);
            continue;
        }
        bool reads = !tunnel->far_end_closed && tunnel->in_flight < WINDOW_BYTES;
        short events = (short)((reads ? POLLIN : 0) | (has_output(tunnel) ? POLLOUT : 0));
        loop_watch(loop, events ? tunnel->socket : -1, events, NULL, NULL);
        place = &tunnel->next;
    }
}
