/* size.h - amounts of memory and disk. Units are binary, and the result is in MiB. */
#ifndef BASE_SIZE_H
#define BASE_SIZE_H

#include <stdint.h>

#include "base/buf.h"
#include "base/err.h"

/* "48G", "48GB", "48GiB", "1.5t" or "4096K", rounded up to whole MiB. A bare number counts in
 * `bare_unit` ('M', say), or is refused if that is 0. */
MUST_USE enum err_code size_parse(const char *text, char bare_unit, uint64_t *mib, struct err *err);

/* The same with a unit, for a shared file system, which may be far larger. */
MUST_USE enum err_code size_parse_storage(const char *text, uint64_t *mib, struct err *err);

/* In the largest unit that is exact: "500M", "2G", "64000M". */
void size_format(struct buf *out, uint64_t mib);

#endif
