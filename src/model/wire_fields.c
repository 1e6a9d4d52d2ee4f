#include "model/wire_fields.h"

struct scan {
    const uint8_t *at;
    const uint8_t *end;
};

static bool read_varint(struct scan *scan, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; scan->at < scan->end && shift < 64; shift += 7) {
        *value |= (uint64_t)(*scan->at & 0x7f) << shift;
        if (!(*scan->at++ & 0x80))
            return true;
    }
    return false;
}

/* It sets field->value only for a string or a message. */
static bool read_field(struct scan *scan, struct wire_field *field)
{
    uint64_t key = 0;
    uint64_t length = 0;
    if (!read_varint(scan, &key))
        return false;
    *field = (struct wire_field){(uint32_t)(key >> 3)};
    ProtobufCWireType type = key & 7;
    if (type == PROTOBUF_C_WIRE_TYPE_VARINT)
        return read_varint(scan, &length);
    if (type == PROTOBUF_C_WIRE_TYPE_64BIT || type == PROTOBUF_C_WIRE_TYPE_32BIT)
        length = type == PROTOBUF_C_WIRE_TYPE_64BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    else if (type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED && read_varint(scan, &length))
        field->value = (struct bytes){scan->at, length};
    else
        return false;
    if (length > (size_t)(scan->end - scan->at))
        return false;
    scan->at += length;
    return true;
}

bool wire_take_fields(struct bytes packed, struct wire_field *fields, size_t count,
                      struct buf *rest)
{
    if (packed.length == 0)
        return true;
    struct scan scan = {packed.data, (const uint8_t *)packed.data + packed.length};
    const uint8_t *kept = scan.at;
    for (const uint8_t *start = scan.at; start < scan.end; start = scan.at) {
        struct wire_field found;
        if (!read_field(&scan, &found))
            return false;
        for (size_t i = 0; found.value.data && i < count; i++) {
            if (fields[i].number != found.number)
                continue;
            fields[i] = found;
            buf_add(rest, kept, (size_t)(start - kept));
            kept = scan.at;
        }
    }
    buf_add(rest, kept, (size_t)(scan.end - kept));
    return true;
}

void wire_put_varint(struct buf *packed, uint64_t value)
{
    uint8_t bytes[(sizeof value * 8 + 6) / 7];
    size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (uint8_t)(value | 0x80);
    bytes[length++] = (uint8_t)value;
    buf_add(packed, bytes, length);
}

void wire_put_field(struct buf *packed, struct wire_field field)
{
    if (!field.value.data)
        return;
    wire_put_varint(packed, (uint64_t)field.number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    wire_put_varint(packed, field.value.length);
    buf_add(packed, field.value.data, field.value.length);
}
