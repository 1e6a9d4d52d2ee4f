/* wire_compare.c - comparing and hashing messages as they are, which is cheaper than packing. */
#include <stdbool.h>
#include <string.h>

#include "model/wire.h"
#include "model/wire_values.h"

/* Of any value but a message. */
static ProtobufCBinaryData bytes_of(ProtobufCType type, const void *slot)
{
    if (type == PROTOBUF_C_TYPE_BYTES)
        return *(const ProtobufCBinaryData *)slot;
    if (type != PROTOBUF_C_TYPE_STRING)
        return (ProtobufCBinaryData){wire_element_size(type), (uint8_t *)slot};
    char *text = *(char *const *)slot;
    return (ProtobufCBinaryData){text && *text ? strlen(text) : 0, (uint8_t *)text};
}

/* Whether a field that is neither repeated nor in a oneof has the same bits in both. Most do. */
static bool is_same_slot(const ProtobufCFieldDescriptor *field, const char *left, const char *right)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED || field->type == PROTOBUF_C_TYPE_BYTES ||
        (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
        return false;
    return wire_element_size(field->type) == sizeof(uint32_t)
               ? memcmp(left + field->offset, right + field->offset, sizeof(uint32_t)) == 0
               : memcmp(left + field->offset, right + field->offset, sizeof(uint64_t)) == 0;
}

/* NOLINTBEGIN(misc-no-recursion): no message holds its own type, so the schema bounds the depth. */
static int compare_values(ProtobufCType type, const void *left, const void *right)
{
    if (type == PROTOBUF_C_TYPE_MESSAGE)
        return wire_compare(*(void *const *)left, *(void *const *)right);
    ProtobufCBinaryData a = bytes_of(type, left);
    ProtobufCBinaryData b = bytes_of(type, right);
    return a.len != b.len || a.len == 0 ? COMPARE(a.len, b.len) : memcmp(a.data, b.data, a.len);
}

int wire_compare(const void *left, const void *right)
{
    if (!left || !right)
        return COMPARE(left != NULL, right != NULL);
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)left)->descriptor;
    const ProtobufCMessageDescriptor *other = ((const ProtobufCMessage *)right)->descriptor;
    if (type != other)
        return strcmp(type->name, other->name);
    if (memcmp(left, right, type->sizeof_message) == 0)
        return 0;
    for (unsigned f = 0; f < type->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &type->fields[f];
        if (is_same_slot(field, left, right))
            continue;
        struct wire_values a = wire_values_of(left, field);
        struct wire_values b = wire_values_of(right, field);
        size_t size = wire_element_size(field->type);
        int order = COMPARE(a.count, b.count);
        for (size_t i = 0; order == 0 && i < a.count; i++)
            order = compare_values(field->type, a.first + i * size, b.first + i * size);
        if (order != 0)
            return order;
    }
    return 0;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash << 5 | hash >> 59) ^ word) * UINT64_C(0x9E3779B97F4A7C15);
}

static uint64_t mix_value(uint64_t hash, ProtobufCType type, const void *slot)
{
    if (type == PROTOBUF_C_TYPE_MESSAGE)
        return mix(hash, wire_hash(*(void *const *)slot));
    ProtobufCBinaryData bytes = bytes_of(type, slot);
    size_t at = 0;
    for (uint32_t word = 0; at + sizeof word <= bytes.len; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        hash = mix(hash, word);
    }
    for (; at < bytes.len; at++)
        hash = mix(hash, bytes.data[at]);
    return hash;
}

uint64_t wire_hash(const void *message)
{
    if (!message)
        return 0;
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    uint64_t hash = type->n_fields;
    for (unsigned f = 0; f < type->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &type->fields[f];
        struct wire_values values = wire_values_of(message, field);
        if (values.count == 0)
            continue;
        size_t size = wire_element_size(field->type);
        for (size_t i = 0; i < values.count; i++)
            hash = mix_value(hash + f, field->type, values.first + i * size);
    }
    return hash;
}
/* NOLINTEND(misc-no-recursion) */
