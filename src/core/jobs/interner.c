#include "core/jobs/interner.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

#include "model/wire.h"

struct interned {
    const ProtobufCMessageDescriptor *type;
    struct bytes packed; /* which follow it */
    guint hash;
    uint32_t references;
    uint64_t serial;
    void *copy;
};

struct interner {
    GHashTable *by_content;
    GHashTable *by_copy;
    uint64_t last_serial;
    struct buf packed;
};

static guint hash_of(const void *interned)
{
    return ((const struct interned *)interned)->hash;
}

static gboolean have_same_content(const void *left, const void *right)
{
    const struct interned *a = left;
    const struct interned *b = right;
    return a->type == b->type && a->packed.length == b->packed.length &&
           memcmp(a->packed.data, b->packed.data, a->packed.length) == 0;
}

struct interner *interner_new(void)
{
    struct interner *interner = xmalloc(sizeof *interner);
    *interner = (struct interner){g_hash_table_new(hash_of, have_same_content),
                                  g_hash_table_new_full(NULL, NULL, free, free)};
    return interner;
}

void interner_free(struct interner *interner)
{
    g_hash_table_destroy(interner->by_content);
    g_hash_table_destroy(interner->by_copy);
    buf_free(&interner->packed);
    free(interner);
}

static struct interned *add(struct interner *interner, struct interned wanted)
{
    AUTO_ARENA struct arena arena = {0};
    wanted.copy =
        wire_clone(wire_unpack(&arena, wanted.type, wanted.packed.data, wanted.packed.length));
    if (!wanted.copy)
        return NULL;
    struct interned *added = xmalloc(sizeof *added + wanted.packed.length);
    *added = wanted;
    added->packed.data = memcpy(added + 1, wanted.packed.data, wanted.packed.length);
    added->serial = ++interner->last_serial;
    g_hash_table_add(interner->by_content, added);
    g_hash_table_insert(interner->by_copy, added->copy, added);
    return added;
}

void *intern_packed(struct interner *interner, const ProtobufCMessageDescriptor *type,
                    struct bytes packed)
{
    /* An address is a seed that users cannot know, so they cannot make requests collide. */
    XXH64_hash_t hash = XXH3_64bits_withSeed(packed.data, packed.length, (uintptr_t)interner);
    struct interned wanted = {type, packed, (guint)hash};
    struct interned *found = g_hash_table_lookup(interner->by_content, &wanted);
    if (!found && !(found = add(interner, wanted)))
        return NULL;
    found->references++;
    return found->copy;
}

void *intern(struct interner *interner, const void *message)
{
    struct interned *found = g_hash_table_lookup(interner->by_copy, message);
    if (found) {
        found->references++;
        return found->copy;
    }
    buf_truncate(&interner->packed, 0);
    wire_pack(&interner->packed, message);
    return intern_packed(interner, ((const ProtobufCMessage *)message)->descriptor,
                         (struct bytes){buf_text(&interner->packed), interner->packed.len});
}

void intern_release(struct interner *interner, const void *copy)
{
    struct interned *found = g_hash_table_lookup(interner->by_copy, copy);
    if (--found->references > 0)
        return;
    g_hash_table_remove(interner->by_content, found);
    g_hash_table_remove(interner->by_copy, copy);
}

struct bytes intern_bytes(const struct interner *interner, const void *copy)
{
    return ((const struct interned *)g_hash_table_lookup(interner->by_copy, copy))->packed;
}

uint64_t intern_serial(const struct interner *interner, const void *copy)
{
    return ((const struct interned *)g_hash_table_lookup(interner->by_copy, copy))->serial;
}

size_t interner_count(const struct interner *interner)
{
    return g_hash_table_size(interner->by_copy);
}
