#include "fs/service.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/dial.h"

enum {
    MOST_DIALS = 30 /* about ten seconds */
};

enum err_code service_send(int fd, const void *message, struct err *err)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, message);
    for (size_t sent = 0; sent < frame.len;) {
        ssize_t count = send(fd, frame.data + sent, frame.len - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return err_set(err, ERR_UNREACHABLE, "the other end has stopped reading");
        sent += (size_t)GREATER(count, 0);
    }
    return ERR_NONE;
}

enum err_code service_read(int fd, struct frame_reader *reader,
                           const ProtobufCMessageDescriptor *type, struct arena *arena,
                           void **message, struct err *err)
{
    const void *body = NULL;
    size_t length = 0;
    while (frame_reader_next(reader, &body, &length) == FRAME_PARTIAL)
        if (frame_reader_fill(reader, fd) <= 0)
            return err_set(err, ERR_UNREACHABLE, "the connection to the node's helper broke");
    *message = body ? wire_unpack(arena, type, body, length) : NULL;
    return *message ? ERR_NONE : err_set(err, ERR_INVALID, "a message is malformed");
}

static enum err_code reach_helper(int *fd, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    NodeCall call = NODE_CALL__INIT;
    call.body_case = NODE_CALL__BODY_FS_SERVICE;
    call.fs_service = true;
    for (unsigned failures = 0;; clock_sleep_ms(dial_pause_ms(++failures))) {
        AUTO_DIAL struct dial dial;
        dial_start_call(&dial, client_node_socket(&arena), &call);
        enum dial_state state = DIAL_WAITING;
        while ((state = dial_advance(&dial, err)) == DIAL_WAITING) {
            struct pollfd ready = dial_pollfd(&dial);
            poll(&ready, 1, -1);
        }
        if (state == DIAL_CONNECTED) {
            *fd = dial_take(&dial);
            fcntl(*fd, F_SETFL, 0);
            return ERR_NONE;
        }
        if (dial.fd < 0 && dial.connect_errno == ENOENT)
            return err_set(err, ERR_UNSUPPORTED, "this machine has no agent: use a login node");
        if (state == DIAL_NEVER || failures == MOST_DIALS)
            return err->code;
    }
}

static enum err_code read_answers(int fd, struct frame_reader *reader, service_take_fn *take,
                                  void *context, struct err *err)
{
    for (;;) {
        AUTO_ARENA struct arena arena = {0};
        FsAnswer *answer = NULL;
        TRY(service_read(fd, reader, &fs_answer__descriptor, &arena, (void **)&answer, err));
        if (answer->body_case == FS_ANSWER__BODY_END)
            return answer->end->code ? err_set(err, answer->end->code, "%s", answer->end->message)
                                     : ERR_NONE;
        if (take)
            TRY(take(context, answer, err));
    }
}

enum err_code service_ask(const FsRequest *request, service_take_fn *take, void *context,
                          struct err *err)
{
    AUTO_CLOSE int fd = -1;
    TRY(reach_helper(&fd, err));
    TRY(service_send(fd, request, err));
    struct frame_reader reader = {0};
    enum err_code code = read_answers(fd, &reader, take, context, err);
    frame_reader_free(&reader);
    return code;
}
