/* dial.h - reaching a step on one of its nodes, through the local agent. Nothing here waits, and it
 * is free of GLib, libevent and TLS.
 *
 *     dial_start(&dial, node_socket, grant, share);
 *     while ((state = dial_advance(&dial, &err)) == DIAL_WAITING)
 *         poll for dial_pollfd(&dial);
 *     if (state == DIAL_CONNECTED)
 *         stream = dial_take(&dial);
 *     dial_free(&dial);
 *
 * The stream is a Unix socket to that node's drover-step, which is started if it has never run. It
 * breaks when an agent on the way stops, or a peer has been silent for long; then dial again. A
 * hang-up or a shutdown in either direction ends both, once what was sent before has arrived.
 *
 * The agents give up on a node that does not answer, so a dial needs no timer. But an agent cannot
 * always tell a job that is yet to come from one that is long gone: whoever keeps getting
 * DIAL_AGAIN must also listen to the controller, or be under someone who does.
 */
#ifndef NET_DIAL_H
#define NET_DIAL_H

#include <poll.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/dial.pb-c.h"
#include "net/frame.h"

enum dial_state {
    DIAL_WAITING,
    DIAL_CONNECTED,
    DIAL_AGAIN, /* an agent is away, the job is not ready there, or the node cannot be reached */
    DIAL_NEVER, /* ERR_JOB_ENDED if the step or its job is over there; else it was refused */
};

/* One try. Only `reply` is for the caller: it is there once connected, until dial_free. */
struct dial {
    NodeReply *reply;
    int fd;
    int connect_errno;
    const char *node_socket;
    struct buf request;
    size_t sent;
    struct frame_reader input;
    struct arena arena;
};

/* `share` counts among the step's. `node_socket`, from client_node_socket or StepSetup, must
 * outlive the dial. A failure shows at the first dial_advance. */
void dial_start(struct dial *dial, const char *node_socket, const Grant *grant, uint32_t share);
void dial_start_call(struct dial *dial, const char *node_socket, const NodeCall *call);
void dial_free(struct dial *dial);
#define AUTO_DIAL __attribute__((cleanup(dial_free)))

/* Call at once, and then whenever the descriptor is ready. A refusal fills `err`. */
enum dial_state dial_advance(struct dial *dial, struct err *err);
struct pollfd dial_pollfd(const struct dial *dial);

/* The stream, non-blocking and close-on-exec, for the caller to close. */
int dial_take(struct dial *dial);

/* How long to pause after so many DIAL_AGAINs in a row. */
int dial_pause_ms(unsigned failures);

/* For the answering end. A caller who cannot take the whole reply at once does not get it. */
bool dial_answer(int connection, const NodeReply *reply);
void dial_refuse(int connection, const struct err *err);

#endif
