/* details.h - one job in full, as `qstat -j` shows it. Jobs must have their Batch. */
#ifndef CLI_SGE_DETAILS_H
#define CLI_SGE_DETAILS_H

#include "base/arena.h"
#include "base/buf.h"
#include "model/call.pb-c.h"

/* Both take the unfinished records of one job or array; there is at least one. */
void sge_add_details(struct buf *out, Job *const *records, size_t count);
void sge_add_details_xml(struct buf *out, Job *const *records, size_t count);

/* Prints a job that has not been submitted. */
void sge_show_request(const Submit *submit, struct arena *arena);

#endif
