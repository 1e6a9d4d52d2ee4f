/* pmi_wire.h - the text of PMI's two versions. No I/O.
 *
 * Version 1 is a line, "cmd=put kvsname=w key=k value=v". Version 2 is six characters of length and
 * then "cmd=kvs-put;key=k;value=v;", in which a semicolon inside a value is doubled.
 */
#ifndef MPI_PMI_WIRE_H
#define MPI_PMI_WIRE_H

#include <stdbool.h>

#include "base/buf.h"
#include "model/step.pb-c.h"

enum {
    PMI_LONGEST_NAME = 256,
    PMI_LONGEST_KEY = 64,
    PMI_LONGEST_VALUE = 1024,
    PMI_LONGEST_MESSAGE = 65536,
};

enum pmi_status {
    PMI_READY,
    PMI_PARTIAL,
    PMI_MALFORMED,
};

/* Moves the first message of `input` into `fields`, as NAME=value strings, each ended by a NUL. */
enum pmi_status pmi_take_message(struct buf *input, int version, struct buf *fields);

/* "" if there is no such field. */
const char *pmi_field(const struct buf *fields, const char *name);

/* `fields` is names and values in turn, up to a NULL name. */
void pmi_add_message(struct buf *out, int version, const char *const *fields);

/* Which ranks share a node, as "(vector,(0,2,4))". False if that would be too long for a value. */
bool pmi_format_mapping(struct buf *out, const Step *step, size_t world_size);

#endif
