/* inputs.h - the files that bench/scale writes, and those that joining adds, in the working folder.
 */
#ifndef EMULATOR_INPUTS_H
#define EMULATOR_INPUTS_H

#include "base/strlist.h"
#include "tls/credentials.h"

#define INPUT_NODES "nodes"   /* a name on each line; the first is a login node */
#define INPUT_USERS "users"   /* "NAME UID GID" on each line */
#define INPUT_SHAPES "shapes" /* options of sbatch on each line */
#define INPUT_JOBS "jobs"     /* struct planned_job, end to end */

struct planned_job {
    uint32_t user; /* these two count lines, from 0 */
    uint32_t shape;
    uint32_t distance; /* back to the job that it follows; 0 for none */
};

/* Appends the file's lines. */
MUST_USE enum err_code inputs_read_lines(const char *path, struct strlist *lines, struct err *err);

/* Each node asks for a token and trades it for a certificate. They share one key. */
MUST_USE enum err_code inputs_join_nodes(struct err *err);

/* Those of each node that has joined, in order. The caller frees the array, even on failure. */
MUST_USE enum err_code inputs_load_credentials(GPtrArray **credentials, struct err *err);

#endif
