/* chunks.h - jobs of several parts: what each part asks for, and where it went. */
#ifndef MODEL_CHUNKS_H
#define MODEL_CHUNKS_H

#include <stdbool.h>

#include "model/job.pb-c.h"

/* The chunk with its part of the job's total memory, and with the least of a parallel job's slots.
 * If it has copies, its numbers are those of one, on one node. It borrows from `resources`. */
Chunk resources_chunk(const Resources *resources, size_t position);

/* The least number of slots that is allowed and is a multiple of `step`; or the greatest, up to
 * `bound`. Both give 0 if there is none. */
int64_t parallel_least_slots(const Parallel *parallel, int64_t step);
int64_t parallel_most_slots(const Parallel *parallel, int64_t step, int64_t bound);

/* How many of it a job with that many tasks holds. */
uint64_t licence_total(const Licence *licence, uint64_t tasks);

/* Where the chunks went: in the order of the chunks, and the first on the node of the script. A
 * chunk has at most one piece on a node. It serves any job, also one of a single plain chunk. */
size_t placement_piece_count(const Placement *placement);
Piece placement_piece(const Placement *placement, size_t position);

#endif
