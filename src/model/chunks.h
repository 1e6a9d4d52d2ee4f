/* chunks.h - jobs of several parts: what each part asks for, and where it went. */
#ifndef MODEL_CHUNKS_H
#define MODEL_CHUNKS_H

#include "model/job.pb-c.h"

/* Where the chunks went: in the order of the chunks, and the first on the node of the script. A
 * chunk has at most one piece on a node. It serves any job, also one of a single plain chunk. */
size_t placement_piece_count(const Placement *placement);
Piece placement_piece(const Placement *placement, size_t position);

#endif
