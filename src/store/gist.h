/* gist.h - the part of an attempt's record that searches and sums need, in about 100 bytes that are
 * read many times faster than the record.
 *
 * It is read back as a Job that has only that part, so the code that filters or adds up jobs takes
 * either. Whatever such code comes to read must be added here, or make the gist not whole.
 */
#ifndef STORE_GIST_H
#define STORE_GIST_H

#include "base/buf.h"
#include "model/changes.h"

/* One of a run of gists, as far as it is read without a gist_reader. It points into the run. */
struct gist {
    int64_t key;
    uint32_t uid;
    int64_t submit_ms;
    int64_t end_ms;
    struct bytes rest;
    struct bytes all;
};

void gist_pack(struct buf *run, const Job *job);

/* Takes the first off the run; false at its end. */
bool gist_next(struct bytes *run, struct gist *gist);

struct gist_reader;

/* The caller owns the result. */
struct gist_reader *gist_reader_new(void);
void gist_reader_free(struct gist_reader *reader);

/* NULL if the job has rare features that a gist leaves out, so that its record must be read. The
 * result lasts until the next call. All that the job held is put down to its first node. */
const Job *gist_read(struct gist_reader *reader, const struct gist *gist);

#endif
