#include "sheet/message.h"

#include <ctype.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdlib.h>

#include "sheet/unicode.h"

json_t *message_text_json(const char *text)
{
    AUTO_BUF struct buf printable = {0};
    unicode_add_printable(&printable, text);
    return json_string(buf_text(&printable));
}

static json_t *enum_json(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    AUTO_BUF struct buf name = {0};
    for (const char *at = value ? value->name : "unknown"; *at; at++)
        buf_add_char(&name, (char)tolower(*at));
    return json_string(buf_text(&name));
}

static json_t *bytes_json(ProtobufCBinaryData bytes)
{
    AUTO_BUF struct buf digits = {0};
    for (size_t i = 0; i < bytes.len; i++)
        buf_printf(&digits, "%02x", bytes.data[i]);
    return json_string(buf_text(&digits));
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the schema, which has no cycle. */
static json_t *object_json(const void *message, bool brief);

/* Moves `*slot` past the value. NULL if it is left out. The switch has no default, so that the
 * compiler sees to it that no type of field is lost. */
static json_t *take_value(const ProtobufCFieldDescriptor *field, const char **slot, bool brief)
{
#define TAKE(type) (*slot += sizeof(type), ((type const *)(const void *)*slot)[-1])
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(TAKE(protobuf_c_boolean));
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SFIXED32:
        return json_integer(TAKE(int32_t));
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return json_integer(TAKE(uint32_t));
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return json_integer(TAKE(int64_t));
    case PROTOBUF_C_TYPE_FLOAT:
        return json_real((double)TAKE(float));
    case PROTOBUF_C_TYPE_DOUBLE:
        return json_real(TAKE(double));
    case PROTOBUF_C_TYPE_ENUM:
        return enum_json(field->descriptor, TAKE(int));
    case PROTOBUF_C_TYPE_STRING: {
        const char *text = TAKE(char *);
        return *text || !brief ? message_text_json(text) : NULL;
    }
    case PROTOBUF_C_TYPE_BYTES: {
        ProtobufCBinaryData bytes = TAKE(ProtobufCBinaryData);
        return bytes.len || !brief ? bytes_json(bytes) : NULL;
    }
    case PROTOBUF_C_TYPE_MESSAGE: {
        const void *message = TAKE(void *);
        return message ? object_json(message, brief) : NULL;
    }
    }
    abort();
}

static json_t *field_json(const char *message, const ProtobufCFieldDescriptor *field, bool brief)
{
    const char *slot = message + field->offset;
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return take_value(field, &slot, brief);
    if (brief)
        return NULL;
    size_t count = *(const size_t *)(const void *)(message + field->quantifier_offset);
    slot = *(const char *const *)(const void *)slot;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, take_value(field, &slot, brief));
    return list;
}

static json_t *object_json(const void *message, bool brief)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    json_t *object = json_object();
    for (unsigned i = 0; i < type->n_fields; i++) {
        json_t *value = field_json(message, &type->fields[i], brief);
        if (value)
            json_object_set_new(object, type->fields[i].name, value);
    }
    return object;
}
/* NOLINTEND(misc-no-recursion) */

json_t *message_to_json(const void *message)
{
    return object_json(message, false);
}

json_t *message_to_brief_json(const void *message)
{
    return object_json(message, true);
}
