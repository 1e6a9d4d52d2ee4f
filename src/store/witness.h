/* witness.h - a small file beside the database that says how far it had got.
 *
 * SQLite takes a cut or altered log for a torn tail, and silently opens an earlier state, and a
 * PostgreSQL replica may be promoted without the latest commits. The witness is written after each
 * commit and never synced, so it may lag but is never ahead: a database that is behind it has lost
 * acknowledged work.
 */
#ifndef STORE_WITNESS_H
#define STORE_WITNESS_H

#include <stdint.h>

struct witness {
    uint64_t commits;
    uint64_t next_job_id;
};

/* Zeroes, if the file is empty or torn. */
struct witness witness_read(int fd);
void witness_write(int fd, struct witness witness);

#endif
