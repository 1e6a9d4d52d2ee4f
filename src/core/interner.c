#include "core/interner.h"

#include "core/digest.h"
#include "model/wire.h"

struct interned {
    struct digest digest;
    void *copy;
    size_t references;
};

struct interner {
    GHashTable *by_digest;
    GHashTable *by_copy;
};

struct interner *interner_new(void)
{
    struct interner *interner = xmalloc(sizeof *interner);
    *interner =
        (struct interner){digest_table_new(), g_hash_table_new_full(NULL, NULL, free, NULL)};
    return interner;
}

void interner_free(struct interner *interner)
{
    g_hash_table_destroy(interner->by_digest);
    g_hash_table_destroy(interner->by_copy);
    free(interner);
}

static struct interned *find_or_add(struct interner *interner, const ProtobufCMessage *message)
{
    AUTO_BUF struct buf packed = {0};
    buf_printf(&packed, "%s:", message->descriptor->name);
    wire_pack(&packed, message);
    struct digest digest = digest_of(packed.data, packed.len);
    struct interned *found = g_hash_table_lookup(interner->by_digest, &digest);
    if (found)
        return found;
    found = xmalloc(sizeof *found);
    *found = (struct interned){digest, wire_clone(message)};
    g_hash_table_add(interner->by_digest, found);
    g_hash_table_insert(interner->by_copy, found->copy, found);
    return found;
}

void *intern(struct interner *interner, const void *message)
{
    struct interned *found = g_hash_table_lookup(interner->by_copy, message);
    if (!found)
        found = find_or_add(interner, message);
    found->references++;
    return found->copy;
}

void intern_release(struct interner *interner, const void *copy)
{
    struct interned *found = g_hash_table_lookup(interner->by_copy, copy);
    if (--found->references > 0)
        return;
    g_hash_table_remove(interner->by_copy, copy);
    g_hash_table_remove(interner->by_digest, found);
}
