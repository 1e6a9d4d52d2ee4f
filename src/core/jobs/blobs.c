#include "core/jobs/blobs.h"

#include <string.h>

#include "core/digest.h"
#include "model/wire.h"

struct blob {
    struct digest digest;
    size_t holders;
};

/* Jobs come in runs with one script or environment, and comparing is far quicker than hashing. */
struct latest {
    struct buf bytes;
    struct digest digest;
};

enum {
    LARGEST_LATEST = 256 << 10
};

struct blobs {
    GHashTable *by_digest;
    struct latest latest[PAYLOAD_PARTS];
};

struct blobs *blobs_new(void)
{
    struct blobs *blobs = xcalloc(1, sizeof *blobs);
    blobs->by_digest = digest_table_new();
    return blobs;
}

void blobs_free(struct blobs *blobs)
{
    g_hash_table_destroy(blobs->by_digest);
    for (size_t part = 0; part < PAYLOAD_PARTS; part++)
        buf_free(&blobs->latest[part].bytes);
    free(blobs);
}

size_t blobs_count(const struct blobs *blobs)
{
    return g_hash_table_size(blobs->by_digest);
}

static void add(struct blobs *blobs, const void *digest)
{
    struct blob *blob = xcalloc(1, sizeof *blob);
    memcpy(&blob->digest, digest, sizeof blob->digest);
    g_hash_table_add(blobs->by_digest, blob);
}

static struct blob *find(const struct blobs *blobs, const ProtobufCBinaryData *hash)
{
    if (hash->len != sizeof(struct digest))
        return NULL;
    return g_hash_table_lookup(blobs->by_digest, hash->data);
}

enum err_code blobs_load(struct blobs *blobs, struct bytes name, struct err *err)
{
    if (name.length != sizeof(struct digest))
        return err_set(err, ERR_DAMAGED, "a stored script or environment has a malformed name");
    add(blobs, name.data);
    return ERR_NONE;
}

static struct digest digest_like_latest(struct latest *latest, const ProtobufCBinaryData *bytes)
{
    if (bytes->len > LARGEST_LATEST)
        return digest_of(bytes->data, bytes->len);
    if (bytes->len != latest->bytes.len ||
        memcmp(bytes->data, buf_text(&latest->bytes), bytes->len) != 0) {
        buf_truncate(&latest->bytes, 0);
        buf_add(&latest->bytes, bytes->data, bytes->len);
        latest->digest = digest_of(bytes->data, bytes->len);
    }
    return latest->digest;
}

static void set_hash(Payload *hashes, size_t part, const struct digest *digest, struct arena *arena)
{
    *payload_part(hashes, part) =
        (ProtobufCBinaryData){sizeof *digest, arena_copy(arena, digest, sizeof *digest)};
}

Payload *blobs_put(struct blobs *blobs, Payload *payload, struct changes *changes,
                   struct arena *arena)
{
    Payload *hashes = wire_new(arena, &payload__descriptor);
    for (size_t part = 0; part < PAYLOAD_PARTS; part++) {
        const ProtobufCBinaryData *bytes = payload_part(payload, part);
        if (bytes->len == 0)
            continue;
        struct digest digest = digest_like_latest(&blobs->latest[part], bytes);
        set_hash(hashes, part, &digest, arena);
        if (find(blobs, payload_part(hashes, part)))
            continue;
        add(blobs, &digest);
        changes_put_bytes(changes, RECORD_BLOB, (struct bytes){&digest, sizeof digest},
                          (struct bytes){bytes->data, bytes->len});
    }
    return hashes;
}

bool blobs_hold(struct blobs *blobs, Payload *hashes, struct held_payload *held)
{
    for (size_t part = 0; part < PAYLOAD_PARTS; part++) {
        held->parts[part] = find(blobs, payload_part(hashes, part));
        if (payload_part(hashes, part)->len > 0 && !held->parts[part])
            return false;
    }
    blobs_hold_again(*held);
    return true;
}

struct held_payload blobs_hold_again(struct held_payload held)
{
    for (size_t part = 0; part < PAYLOAD_PARTS; part++)
        if (held.parts[part])
            held.parts[part]->holders++;
    return held;
}

void blobs_release(struct blobs *blobs, struct held_payload held, struct changes *changes)
{
    for (size_t part = 0; changes && part < PAYLOAD_PARTS; part++) {
        struct blob *blob = held.parts[part];
        if (!blob || --blob->holders > 0)
            continue;
        changes_drop_record(changes, RECORD_BLOB,
                            (struct bytes){&blob->digest, sizeof blob->digest});
        g_hash_table_remove(blobs->by_digest, blob);
    }
}

Payload *blobs_hashes(struct held_payload held, struct arena *arena)
{
    Payload *hashes = wire_new(arena, &payload__descriptor);
    for (size_t part = 0; part < PAYLOAD_PARTS; part++)
        if (held.parts[part])
            set_hash(hashes, part, &held.parts[part]->digest, arena);
    return hashes;
}
