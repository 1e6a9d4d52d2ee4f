/* wire_fields.h - taking a packed message apart, where most of it need not be unpacked. */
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

#endif
