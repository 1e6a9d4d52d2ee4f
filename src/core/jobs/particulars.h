/* particulars.h - the parts of a job that are apt to be unlike any other job's, kept small.
 *
 * They are its name, comment, batch and payload. The scheduler reads none of them, so the rest of a
 * request is shared by many jobs. The batch is packed, and compressed against an earlier one of the
 * same user's, which mostly leaves a few dozen bytes. Particulars are counted and read-only.
 */
#ifndef CORE_JOBS_PARTICULARS_H
#define CORE_JOBS_PARTICULARS_H

#include "base/buf.h"
#include "core/jobs/blobs.h"

struct particulars;

/* What one user's next batch is compressed against. Start from a zeroed one. */
struct batch_history {
    struct sample *sample;
    unsigned uses;
};

void batch_history_free(struct batch_history *history);

/* Appends the rest of the packed request to `shared`. It takes over the holds of `payload`, unless
 * it gives NULL, for a malformed request. */
struct particulars *particulars_new(struct bytes request, struct held_payload payload,
                                    struct batch_history *history, struct buf *shared);
struct particulars *particulars_share(struct particulars *particulars);
void particulars_release(struct particulars *particulars, struct blobs *blobs,
                         struct changes *changes);

const char *particulars_name(const struct particulars *particulars);
const char *particulars_comment(const struct particulars *particulars);
struct held_payload particulars_payload(const struct particulars *particulars);

/* In the arena. NULL if the request had none, as in some of history. */
Batch *particulars_batch(const struct particulars *particulars, struct arena *arena);

/* Makes the rest of a packed request whole again. */
void particulars_pack(const struct particulars *particulars, struct buf *request,
                      struct arena *arena);

#endif
