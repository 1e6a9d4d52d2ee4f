#include "fleet/ask.h"

#include <string.h>

enum err_code ask(Call__BodyCase body_case, void *body, struct arena *arena, Reply **reply,
                  struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = body_case;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&call__descriptor, body_case);
    memcpy((char *)&call + field->offset, &body, sizeof body);
    Reply *unwanted = NULL;
    return client_call(&call, arena, reply ? reply : &unwanted, err);
}
