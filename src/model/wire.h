/* wire.h - messages to bytes and back. */
#ifndef MODEL_WIRE_H
#define MODEL_WIRE_H

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buf.h"

/* Appends the packed message. */
void wire_pack(struct buf *out, const void *message);

/* The message lives in the arena. NULL if the bytes are malformed, or would swell out of all
 * proportion. Its strings are never NULL, but any submessage may be, and an enum may hold any
 * number. */
void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                  size_t length);

/* A message with every field at its default, as in wire_new(arena, &job__descriptor). */
void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* Deep copies, without the fields that this build does not know. A clone is one tight block, for
 * long keeping; free it with free(). Both give NULL for NULL. */
void *wire_copy(struct arena *arena, const void *message);
void *wire_clone(const void *message);

/* An arbitrary total order, in which a message equals its copy, and a hash that agrees with it but
 * is easily made to collide. Both accept NULL. */
int wire_compare(const void *left, const void *right);
uint64_t wire_hash(const void *message);

/* Of a value in memory. */
size_t wire_element_size(ProtobufCType type);

#endif
