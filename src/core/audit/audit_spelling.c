/* audit_spelling.c - the part of audit.h that puts any message into words. */
#include <inttypes.h>
#include <string.h>

#include "base/time_units.h"
#include "core/audit/audit.h"
#include "model/wire.h"

static void add_number(struct buf *out, const ProtobufCFieldDescriptor *field, int64_t number)
{
    /* A number of milliseconds that is over a year is an instant. */
    if (g_str_has_suffix(field->name, "_ms") && number > 366 * DAY_MS) {
        g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
        buf_printf(out, "\"%s\"", zone_show(utc, number).text);
    } else {
        buf_printf(out, "%" PRId64, number);
    }
}

char *audit_word_for(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    return value ? g_ascii_strdown(value->name, -1) : g_strdup_printf("%d", number);
}

/* NOLINTBEGIN(misc-no-recursion): wire_unpack bounds how deeply messages nest. */
static void add_value(struct buf *out, const ProtobufCFieldDescriptor *field, const void *value)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        buf_add_char(out, '{');
        audit_spell_out(out, *(const void *const *)value);
        buf_add_char(out, '}');
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        const char *text = *(const char *const *)value;
        buf_printf(out, strpbrk(text, " ={}") ? "\"%s\"" : "%s", text);
    } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
        g_autofree char *word = audit_word_for(field->descriptor, *(const int *)value);
        buf_add_text(out, word);
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        buf_add_text(out, *(const protobuf_c_boolean *)value ? "yes" : "no");
    } else if (field->type == PROTOBUF_C_TYPE_DOUBLE) {
        buf_printf(out, "%g", *(const double *)value);
    } else if (field->type == PROTOBUF_C_TYPE_UINT32) {
        add_number(out, field, *(const uint32_t *)value);
    } else {
        bool is_wide = wire_element_size(field->type) == sizeof(int64_t);
        add_number(out, field, is_wide ? *(const int64_t *)value : *(const int32_t *)value);
    }
}

static bool is_set(const ProtobufCFieldDescriptor *field, const void *value)
{
    static const uint64_t zero = 0;
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return **(const char *const *)value != '\0';
    /* The first value of an enum means something, unless it is UNRATED or the like. */
    if (field->type == PROTOBUF_C_TYPE_ENUM && *(const int *)value == 0) {
        const char *name = protobuf_c_enum_descriptor_get_value(field->descriptor, 0)->name;
        return !g_str_has_prefix(name, "UN") && !g_str_has_suffix(name, "UNKNOWN");
    }
    return memcmp(value, &zero, wire_element_size(field->type)) != 0;
}

/* How many values of it are worth telling, and where they are. */
static size_t find_values(const void *message, const ProtobufCFieldDescriptor *field,
                          const char **values)
{
    *values = (const char *)message + field->offset;
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return 0;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *values = G_STRUCT_MEMBER(const char *, message, field->offset);
        return G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) == field->id;
    return is_set(field, *values);
}

void audit_spell_out(struct buf *out, const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        const char *values = NULL;
        size_t count = find_values(message, field, &values);
        if (count > 0)
            buf_printf(out, "%s%s=", out->len && out->data[out->len - 1] != '{' ? " " : "",
                       field->name);
        for (size_t i = 0; i < count; i++) {
            buf_add_text(out, i ? "," : "");
            add_value(out, field, values + i * wire_element_size(field->type));
        }
    }
}
/* NOLINTEND(misc-no-recursion) */
