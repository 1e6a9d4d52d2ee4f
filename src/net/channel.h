/* channel.h - a framed connection on a daemon's event loop.
 *
 * Handlers are called only from the loop, never from inside a call below, and may free the
 * channel.
 */
#ifndef NET_CHANNEL_H
#define NET_CHANNEL_H

#include <event2/event.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct channel;
struct ration;

struct channel_handlers {
    void (*frame)(void *context, const void *body, size_t length);
    /* The peer hung up or broke the framing, and every whole frame was delivered. The handler
     * must free the channel. */
    void (*closed)(void *context);
    /* Optional: bytes that had to be queued have now all been written. */
    void (*drained)(void *context);
    /* Optional: more of a frame has arrived, but not all of it. */
    void (*partial)(void *context);
};

/* What stands between a channel and its descriptor. The first two act like read and write. */
struct channel_transport {
    ssize_t (*read)(void *stream, void *bytes, size_t room);
    ssize_t (*write)(void *stream, const void *bytes, size_t length);
    void (*close)(void *stream);
    /* Whether the last read left some that the descriptor may no longer show. */
    bool (*holds_more)(const void *stream);
};

/* Takes over `fd`, which must be non-blocking. `handlers` must outlive the channel. */
struct channel *channel_new(struct event_base *loop, int fd,
                            const struct channel_handlers *handlers, void *context);

/* The same for a Unix socket that any user may have connected; see haste.h. */
struct channel *channel_new_to_user(struct event_base *loop, int fd,
                                    const struct channel_handlers *handlers, void *context);

/* Takes over `stream`, whose readiness is that of `fd`. */
struct channel *channel_new_over(struct event_base *loop, int fd,
                                 const struct channel_transport *transport, void *stream,
                                 const struct channel_handlers *handlers, void *context);

/* Frames that are not yet delivered go to the new handlers. */
void channel_hand_over(struct channel *channel, const struct channel_handlers *handlers,
                       void *context);

/* While it is paused nothing more is read, though frames already in hand are still delivered. */
void channel_pause(struct channel *channel, bool paused);

/* Its reads, with their handlers, count against one ration, and the writes of what is gathered
 * against the other. Each may be NULL, and must outlive it. */
void channel_ration(struct channel *channel, struct ration *reads, struct ration *writes);

/* Closes it, dropping what the socket would not take. Accepts NULL. */
void channel_free(struct channel *channel);

/* Writes at once what the socket takes, and queues the rest. If the peer is gone the bytes are
 * dropped, and `closed` follows. */
void channel_send(struct channel *channel, const void *message);
void channel_send_frames(struct channel *channel, const void *frames, size_t length);

/* Queues it until the end of this turn of the loop, so that those of one turn share a write. With
 * a delay it waits so much longer, unless another is sent first. */
void channel_gather(struct channel *channel, const void *message, int delay_ms);

/* On a Unix socket, with a copy of `fd`. False, with nothing sent, if it would have to wait. */
bool channel_send_passing(struct channel *channel, const void *message, int fd);

size_t channel_queued_bytes(const struct channel *channel);

/* Bytes of a frame that has not all arrived. */
size_t channel_partial_bytes(const struct channel *channel);

#endif
