#include "net/refusal.h"

#include <sys/socket.h>
#include <unistd.h>

#include "model/call.pb-c.h"
#include "net/frame.h"
#include "net/haste.h"

void refusal_pack(struct buf *out, const struct err *err)
{
    Failure failure = FAILURE__INIT;
    failure.code = err->code;
    failure.message = (char *)err->message;
    Reply reply = REPLY__INIT;
    reply.body_case = REPLY__BODY_FAILURE;
    reply.failure = &failure;
    frame_pack(out, &reply);
}

void refusal_turn_away(int fd, const struct err *err)
{
    AUTO_BUF struct buf frame = {0};
    refusal_pack(&frame, err);
    send(fd, frame.data, frame.len, MSG_NOSIGNAL);
    haste_close(&fd);
}
