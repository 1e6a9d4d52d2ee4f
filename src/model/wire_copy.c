/* wire_copy.c - deep copies of messages, by a walk over their descriptors. */
#include <stdbool.h>
#include <string.h>

#include "model/wire.h"

/* The walk is made twice: with no block, to measure, and then to copy. */
struct walk {
    char *block;
    size_t used;
};

/* The copy; or the original, while measuring. */
static void *put(struct walk *walk, const void *bytes, size_t size)
{
    void *copy = walk->block ? memcpy(walk->block + walk->used, bytes, size) : (void *)bytes;
    walk->used += (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    return copy;
}

static void repoint(const struct walk *walk, void *slot, const void *target)
{
    if (walk->block)
        memcpy(slot, &target, sizeof target);
}

size_t wire_element_size(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

/* NOLINTBEGIN(misc-no-recursion): no message holds its own type, so the schema bounds the depth. */
static void *put_message(struct walk *walk, const ProtobufCMessage *message);

static void put_value(struct walk *walk, ProtobufCType type, void *slot)
{
    if (type == PROTOBUF_C_TYPE_STRING) {
        const char *text = *(char **)slot;
        repoint(walk, slot,
                text && *text ? put(walk, text, strlen(text) + 1) : protobuf_c_empty_string);
    } else if (type == PROTOBUF_C_TYPE_BYTES) {
        ProtobufCBinaryData *bytes = slot;
        repoint(walk, &bytes->data, bytes->len ? put(walk, bytes->data, bytes->len) : NULL);
    } else if (type == PROTOBUF_C_TYPE_MESSAGE && *(void **)slot) {
        repoint(walk, slot, put_message(walk, *(void **)slot));
    }
}

static void put_field(struct walk *walk, const ProtobufCFieldDescriptor *field, char *message)
{
    void *slot = message + field->offset;
    const void *quantifier = message + field->quantifier_offset;
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
            *(const uint32_t *)quantifier == field->id)
            put_value(walk, field->type, slot);
        return;
    }
    size_t count = *(const size_t *)quantifier;
    size_t size = wire_element_size(field->type);
    char *elements = count ? put(walk, *(void **)slot, count * size) : NULL;
    repoint(walk, slot, elements);
    for (size_t i = 0; i < count; i++)
        put_value(walk, field->type, elements + i * size);
}

/* Most fields are numbers or are unset, and the copy of the struct has dealt with those. */
static bool may_point(const ProtobufCFieldDescriptor *field, const void *message)
{
    if (field->label != PROTOBUF_C_LABEL_REPEATED && field->type < PROTOBUF_C_TYPE_STRING)
        return false;
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return true;
    const void *target = *(const void *const *)((const char *)message + field->offset);
    bool is_text =
        field->type == PROTOBUF_C_TYPE_STRING && field->label != PROTOBUF_C_LABEL_REPEATED;
    return target != (is_text ? protobuf_c_empty_string : NULL);
}

static void *put_message(struct walk *walk, const ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    ProtobufCMessage *copy = put(walk, message, type->sizeof_message);
    if (walk->block)
        *copy = (ProtobufCMessage){.descriptor = type};
    for (unsigned i = 0; i < type->n_fields; i++)
        if (may_point(&type->fields[i], copy))
            put_field(walk, &type->fields[i], (char *)copy);
    return copy;
}
/* NOLINTEND(misc-no-recursion) */

static size_t measure(const void *message)
{
    struct walk walk = {0};
    put_message(&walk, message);
    return walk.used;
}

void *wire_copy(struct arena *arena, const void *message)
{
    if (!message)
        return NULL;
    struct walk walk = {.block = arena_alloc(arena, measure(message))};
    put_message(&walk, message);
    return walk.block;
}

void *wire_clone(const void *message)
{
    if (!message)
        return NULL;
    struct walk walk = {.block = xmalloc(measure(message))};
    put_message(&walk, message);
    return walk.block;
}
