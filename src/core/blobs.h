/* blobs.h - which scripts, environments and arguments the store holds, and for how many jobs.
 * The bytes themselves are never kept in memory.
 */
#ifndef CORE_BLOBS_H
#define CORE_BLOBS_H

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

bool blobs_have(const struct blobs *blobs, Payload *hashes);
void blobs_hold(struct blobs *blobs, Payload *hashes);

/* Drops from the store those that no job holds any more. */
void blobs_release(struct blobs *blobs, Payload *hashes, struct changes *changes);

#endif
