#include "model/asset.h"

#include <string.h>

static const ProtobufCFieldDescriptor *describe(unsigned field)
{
    return protobuf_c_message_descriptor_get_field(&asset__descriptor, field);
}

const char *asset_field_name(unsigned field)
{
    const ProtobufCFieldDescriptor *found = field >= ASSET_MODEL ? describe(field) : NULL;
    return found && found->type == PROTOBUF_C_TYPE_STRING ? found->name : NULL;
}

bool asset_field_is_date(unsigned field)
{
    return field == ASSET_PURCHASED || field == ASSET_WARRANTY_ENDS || field == ASSET_RETIRES;
}

const char *asset_get(const Asset *asset, unsigned field)
{
    return asset ? *(char *const *)((const char *)asset + describe(field)->offset) : "";
}

void asset_set(Asset *asset, unsigned field, const char *text)
{
    *(const char **)((char *)asset + describe(field)->offset) = text;
}

const char *asset_covered_until(const Asset *asset)
{
    const char *last = asset->n_extensions ? asset->extensions[asset->n_extensions - 1]->until : "";
    return strcmp(last, asset->warranty_ends) > 0 ? last : asset->warranty_ends;
}
