/* Bytes from a socket: as frames, as each kind of message, and as a call to the core. */
#include <string.h>

#include "busy.h"
#include "fuzz.h"
#include "model/dial.pb-c.h"
#include "model/link.pb-c.h"
#include "model/tree.pb-c.h"
#include "model/wire.h"
#include "net/frame.h"

static const ProtobufCMessageDescriptor *const kinds[] = {
    &call__descriptor,       &reply__descriptor,   &to_agent__descriptor,
    &from_agent__descriptor, &link_up__descriptor, &link_down__descriptor,
    &node_call__descriptor,  &up__descriptor,      &down__descriptor,
};

/* Seven bytes at a time, so that headers are split. */
static ssize_t trickle(void *stream, void *bytes, UNUSED size_t room)
{
    ProtobufCBinaryData *rest = stream;
    size_t length = LESSER(rest->len, 7);
    memcpy(bytes, rest->data, length);
    *rest = (ProtobufCBinaryData){rest->len - length, rest->data + length};
    return (ssize_t)length;
}

static void read_frames(const uint8_t *bytes, size_t length)
{
    struct frame_reader reader = {0};
    ProtobufCBinaryData rest = {length, (uint8_t *)bytes};
    enum frame_status status = FRAME_PARTIAL;
    size_t at = 0;
    while (status != FRAME_TOO_BIG && frame_reader_fill_from(&reader, trickle, &rest) > 0) {
        const void *body = NULL;
        size_t body_length = 0;
        while ((status = frame_reader_next(&reader, &body, &body_length)) == FRAME_READY) {
            assert(memcmp(body, bytes + at + FRAME_HEADER_BYTES, body_length) == 0);
            at += FRAME_HEADER_BYTES + body_length;
        }
    }
    frame_reader_free(&reader);
}

static void check_round_trip(const void *message, const ProtobufCMessageDescriptor *kind,
                             struct arena *arena)
{
    AUTO_BUF struct buf first = {0};
    AUTO_BUF struct buf second = {0};
    wire_pack(&first, wire_copy(arena, message));
    const void *again = wire_unpack(arena, kind, buf_text(&first), first.len);
    if (again) {
        wire_pack(&second, again);
        assert(first.len == second.len &&
               memcmp(buf_text(&first), buf_text(&second), first.len) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    AUTO_ARENA struct arena arena = {0};
    read_frames(bytes, length);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const void *message = wire_unpack(&arena, kinds[i], bytes, length);
        if (message)
            check_round_trip(message, kinds[i], &arena);
    }
    const Call *call = wire_unpack(&arena, &call__descriptor, bytes, length);
    if (call) {
        struct rig *rig = busy_new();
        rig_call(rig, ALICE, *call);
        rig_call(rig, ADMIN, *call);
        busy_finish(rig);
    }
    return 0;
}
