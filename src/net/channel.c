#include "net/channel.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "net/frame.h"
#include "net/haste.h"
#include "net/ration.h"
#include "net/timer.h"
#include "net/unix.h"

struct channel {
    int fd;
    const struct channel_transport *transport; /* NULL for a plain socket */
    void *stream;
    bool hasty;
    bool is_gathering; /* the socket has not been offered what is queued */
    struct rationed reading;
    struct rationed writing;
    struct event *readable;
    struct event *writable;
    struct event *delay; /* of what is gathered; NULL until one is wanted */
    struct frame_reader input;
    struct buf output;
    size_t output_sent;
    const struct channel_handlers *handlers;
    void *context;
    bool *freed; /* while handlers run: where to say that one of them freed the channel */
};

/* How many bytes are done with. A broken connection is noticed by the read side. */
static size_t send_some(const struct channel *channel, const char *bytes, size_t length)
{
    ssize_t sent = channel->transport
                       ? channel->transport->write(channel->stream, bytes, length)
                       : TEMP_FAILURE_RETRY(send(channel->fd, bytes, length, MSG_NOSIGNAL));
    if (sent >= 0)
        return (size_t)sent;
    if (errno == EAGAIN)
        return 0;
    shutdown(channel->fd, SHUT_RDWR);
    return length;
}

static void give_output(void *context)
{
    struct channel *channel = context;
    ration_leave(&channel->writing);
    channel->is_gathering = false;
    if (channel->delay)
        event_del(channel->delay);
    channel->output_sent += send_some(channel, channel->output.data + channel->output_sent,
                                      channel_queued_bytes(channel));
    if (channel->output_sent > channel_queued_bytes(channel)) {
        buf_drop_front(&channel->output, channel->output_sent);
        channel->output_sent = 0;
    }
    if (channel->output.len > 0) {
        event_add(channel->writable, NULL);
        return;
    }
    buf_free(&channel->output);
    event_del(channel->writable);
    if (channel->handlers->drained)
        channel->handlers->drained(channel->context);
}

/* What is only gathered may wait for the ration, since the socket is not being watched for it. */
static void on_writable(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct channel *channel = context;
    if (!channel->is_gathering || ration_admits(&channel->writing))
        give_output(channel);
}

static ssize_t read_some(struct channel *channel)
{
    if (channel->transport)
        return frame_reader_fill_from(&channel->input, channel->transport->read, channel->stream);
    if (!channel->hasty)
        return frame_reader_fill(&channel->input, channel->fd);
    IN_HASTE;
    return frame_reader_fill(&channel->input, channel->fd);
}

static bool holds_more(const struct channel *channel)
{
    return channel->transport && channel->transport->holds_more(channel->stream);
}

/* By a time-out, which lets the loop look at its other sockets first. */
static void await_input(struct channel *channel)
{
    event_add(channel->readable, holds_more(channel) ? &(struct timeval){0} : NULL);
}

static void take_input(struct channel *channel)
{
    ssize_t got = read_some(channel);
    bool ended = got == 0 || (got < 0 && errno != EAGAIN);
    await_input(channel);

    bool freed = false;
    channel->freed = &freed;
    const void *body = NULL;
    size_t length = 0;
    enum frame_status status = FRAME_PARTIAL;
    while ((status = frame_reader_next(&channel->input, &body, &length)) == FRAME_READY) {
        channel->handlers->frame(channel->context, body, length);
        if (freed)
            return;
    }
    channel->freed = NULL;

    /* Most connections are idle most of the time, and should hold no buffer. */
    if (channel_partial_bytes(channel) == 0)
        frame_reader_free(&channel->input);
    if (ended || status == FRAME_TOO_BIG)
        channel->handlers->closed(channel->context);
    else if (channel->handlers->partial && channel_partial_bytes(channel) > 0)
        channel->handlers->partial(channel->context);
}

static void resume_input(void *channel)
{
    take_input(channel);
}

static void on_readable(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct channel *channel = context;
    if (ration_admits(&channel->reading))
        take_input(channel);
    else
        event_del(channel->readable);
}

struct channel *channel_new(struct event_base *loop, int fd,
                            const struct channel_handlers *handlers, void *context)
{
    struct channel *channel = xmalloc(sizeof *channel);
    *channel = (struct channel){
        .fd = fd,
        .readable = event_new(loop, fd, EV_READ | EV_PERSIST, on_readable, channel),
        .writable = event_new(loop, fd, EV_WRITE | EV_PERSIST, on_writable, channel),
        .handlers = handlers,
        .context = context,
    };
    event_add(channel->readable, NULL);
    return channel;
}

struct channel *channel_new_over(struct event_base *loop, int fd,
                                 const struct channel_transport *transport, void *stream,
                                 const struct channel_handlers *handlers, void *context)
{
    struct channel *channel = channel_new(loop, fd, handlers, context);
    channel->transport = transport;
    channel->stream = stream;
    return channel;
}

struct channel *channel_new_to_user(struct event_base *loop, int fd,
                                    const struct channel_handlers *handlers, void *context)
{
    struct channel *channel = channel_new(loop, fd, handlers, context);
    channel->hasty = true;
    return channel;
}

void channel_hand_over(struct channel *channel, const struct channel_handlers *handlers,
                       void *context)
{
    channel->handlers = handlers;
    channel->context = context;
}

void channel_pause(struct channel *channel, bool paused)
{
    if (paused) {
        ration_leave(&channel->reading);
        event_del(channel->readable);
    } else if (!channel->reading.is_waiting) {
        await_input(channel);
    }
}

void channel_ration(struct channel *channel, struct ration *reads, struct ration *writes)
{
    channel->reading = (struct rationed){reads, resume_input, channel};
    channel->writing = (struct rationed){writes, give_output, channel};
}

void channel_free(struct channel *channel)
{
    if (!channel)
        return;
    if (channel->freed)
        *channel->freed = true;
    if (channel->is_gathering)
        send_some(channel, channel->output.data, channel->output.len);
    ration_leave(&channel->reading);
    ration_leave(&channel->writing);
    event_free(channel->readable);
    event_free(channel->writable);
    if (channel->delay)
        event_free(channel->delay);
    if (channel->transport)
        channel->transport->close(channel->stream);
    else if (channel->hasty)
        haste_close(&channel->fd);
    else
        close(channel->fd);
    frame_reader_free(&channel->input);
    buf_free(&channel->output);
    free(channel);
}

void channel_send(struct channel *channel, const void *message)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, message);
    channel_send_frames(channel, frame.data, frame.len);
}

void channel_send_frames(struct channel *channel, const void *frames, size_t length)
{
    size_t sent = channel->output.len > 0 ? 0 : send_some(channel, frames, length);
    if (sent == length)
        return;
    buf_add(&channel->output, (const char *)frames + sent, length - sent);
    if (channel->is_gathering)
        event_active(channel->writable, EV_WRITE, 0);
    else
        event_add(channel->writable, NULL);
}

void channel_gather(struct channel *channel, const void *message, int delay_ms)
{
    bool is_first = channel->output.len == 0;
    channel->is_gathering |= is_first;
    frame_pack(&channel->output, message);
    if (channel->is_gathering && !delay_ms) {
        event_active(channel->writable, EV_WRITE, 0);
    } else if (is_first) {
        if (!channel->delay)
            channel->delay = evtimer_new(event_get_base(channel->writable), on_writable, channel);
        timer_add_ms(channel->delay, delay_ms);
    }
}

bool channel_send_passing(struct channel *channel, const void *message, int fd)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, message);
    ssize_t sent = channel->output.len > 0 ? -1 : unix_send(channel->fd, frame.data, frame.len, fd);
    if (sent >= 0 && (size_t)sent < frame.len)
        channel_send_frames(channel, frame.data + sent, frame.len - (size_t)sent);
    return sent >= 0;
}

size_t channel_queued_bytes(const struct channel *channel)
{
    return channel->output.len - channel->output_sent;
}

size_t channel_partial_bytes(const struct channel *channel)
{
    return channel->input.bytes.len - channel->input.taken;
}
