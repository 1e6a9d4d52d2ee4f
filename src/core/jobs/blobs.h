/* blobs.h - which scripts, environments and arguments the store holds, and for how many jobs.
 * The bytes themselves are never kept in memory.
 */
#ifndef CORE_JOBS_BLOBS_H
#define CORE_JOBS_BLOBS_H

#include "base/err.h"
#include "model/changes.h"

struct blobs;

struct blobs *blobs_new(void);
void blobs_free(struct blobs *blobs);
size_t blobs_count(const struct blobs *blobs);

MUST_USE enum err_code blobs_load(struct blobs *blobs, struct bytes name, struct err *err);

/* Stores the parts that are new, and gives the hashes of all; a job must then hold them. */
Payload *blobs_put(struct blobs *blobs, Payload *payload, struct changes *changes,
                   struct arena *arena);

/* A job's hold on each part that it has. */
struct held_payload {
    struct blob *parts[PAYLOAD_PARTS];
};

/* False, with nothing held, if the store lacks a part. */
bool blobs_hold(struct blobs *blobs, Payload *hashes, struct held_payload *held);
struct held_payload blobs_hold_again(struct held_payload held);

/* Drops from the store those that no job holds any more. With NULL for `changes`, they stay. */
void blobs_release(struct blobs *blobs, struct held_payload held, struct changes *changes);

/* In the arena. */
Payload *blobs_hashes(struct held_payload held, struct arena *arena);

#endif
