#include "core/digest.h"

#include <string.h>

struct digest digest_of(const void *bytes, size_t length)
{
    struct digest digest;
    gsize size = sizeof digest.bytes;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, bytes, (gssize)length);
    g_checksum_get_digest(checksum, digest.bytes, &size);
    return digest;
}

static guint hash(const void *digest)
{
    guint start = 0;
    memcpy(&start, digest, sizeof start);
    return start;
}

static gboolean equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest)) == 0;
}

GHashTable *digest_table_new(void)
{
    return g_hash_table_new_full(hash, equal, free, NULL);
}
