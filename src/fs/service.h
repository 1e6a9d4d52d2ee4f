/* service.h - the way between a user's command and its helper: see model/fs_service.proto. */
#ifndef FS_SERVICE_H
#define FS_SERVICE_H

#include "base/arena.h"
#include "base/err.h"
#include "model/fs_service.pb-c.h"
#include "net/frame.h"

/* Both block. A message that is read lives in the arena. */
MUST_USE enum err_code service_send(int fd, const void *message, struct err *err);
MUST_USE enum err_code service_read(int fd, struct frame_reader *reader,
                                    const ProtobufCMessageDescriptor *type, struct arena *arena,
                                    void **message, struct err *err);

/* Has this node's agent start a helper, and lends each of its answers but the last to `take`. */
typedef enum err_code service_take_fn(void *context, const FsAnswer *answer, struct err *err);
MUST_USE enum err_code service_ask(const FsRequest *request, service_take_fn *take, void *context,
                                   struct err *err);

#endif
