/* output_piece.h - one stream of a job, read a piece at a time, as the schema OutputPiece. */
#ifndef API_OUTPUT_PIECE_H
#define API_OUTPUT_PIECE_H

#include <jansson.h>

#include "cli/own/tail.h"
#include "dialect/dialect.h"

struct outlet {
    enum job_stream stream;
    struct tail tail;
    bool has_more; /* after the last piece that was read */
};

/* `last_lines` is negative to begin at `offset`. */
struct outlet outlet_of(enum job_stream stream, int64_t offset, int64_t last_lines);

/* The caller owns the piece, whose text may be empty. Until the job has ended, it stops short of a
 * character that is not all there. */
MUST_USE enum err_code outlet_read(struct outlet *outlet, const Job *job, json_t **piece,
                                   struct err *err);

#endif
