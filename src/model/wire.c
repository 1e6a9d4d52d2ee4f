#include "model/wire.h"

/* Two bytes can stand for an empty Job of hundreds. Real messages swell about tenfold. */
enum {
    MOST_SWELLING = 24,
    SWELLING_ALLOWANCE = 4 << 20,
};

struct budget {
    struct arena *arena;
    size_t left;
};

static void *allocate(void *context, size_t size)
{
    struct budget *budget = context;
    if (size > budget->left)
        return NULL;
    budget->left -= size;
    return arena_alloc(budget->arena, size);
}

static void leave_to_arena(UNUSED void *context, UNUSED void *memory)
{
}

void wire_pack(struct buf *out, const void *message)
{
    size_t length = protobuf_c_message_get_packed_size(message);
    protobuf_c_message_pack(message, (uint8_t *)buf_extend(out, length));
}

void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                  size_t length)
{
    struct budget budget = {arena, length * MOST_SWELLING + SWELLING_ALLOWANCE};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};
    return protobuf_c_message_unpack(type, &allocator, length, bytes);
}

void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}
