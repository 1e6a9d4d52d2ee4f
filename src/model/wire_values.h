/* wire_values.h - a field's values, for code that walks any message by its descriptor. */
#ifndef MODEL_WIRE_VALUES_H
#define MODEL_WIRE_VALUES_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* One, unless the field is repeated or is a case that its oneof does not hold. */
struct wire_values {
    const char *first;
    size_t count;
};

static inline struct wire_values wire_values_of(const void *message,
                                                const ProtobufCFieldDescriptor *field)
{
    const char *slot = (const char *)message + field->offset;
    const void *quantifier = (const char *)message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return (struct wire_values){*(const char *const *)slot, *(const size_t *)quantifier};
    bool is_case = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
    return (struct wire_values){slot, !is_case || *(const uint32_t *)quantifier == field->id};
}

#endif
