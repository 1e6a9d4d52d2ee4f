/* wire_fields.h - a packed message taken apart or put together, where most of it stays packed. */
#ifndef MODEL_WIRE_FIELDS_H
#define MODEL_WIRE_FIELDS_H

#include "base/buf.h"
#include "model/changes.h"

/* A field that is a string or a message. */
struct wire_field {
    uint32_t number;
    struct bytes value; /* within the packed message; its data is NULL if the field is absent */
};

/* Finds the fields, and appends all the others to `rest`. False if the bytes are malformed. */
MUST_USE bool wire_take_fields(struct bytes packed, struct wire_field *fields, size_t count,
                               struct buf *rest);

/* Appends it, unless it is absent. A message's fields may come in any order. */
void wire_put_field(struct buf *packed, struct wire_field field);

/* Seven bits to a byte, the least first. */
void wire_put_varint(struct buf *packed, uint64_t value);

#endif
