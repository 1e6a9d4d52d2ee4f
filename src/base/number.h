/* number.h - decimal numbers as people type them: digits only, with no silent overflow. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/err.h"

/* Reads the digits at *cursor and moves past them. False if there are none, or too many. */
MUST_USE bool number_scan(const char **cursor, uint64_t *value);

/* The same for "1.5". Unlike strtod it takes no exponent, hex, "inf" or locale. */
MUST_USE bool number_scan_decimal(const char **cursor, long double *value);

/* The whole of `text`, which may have a sign, within least..most. */
MUST_USE enum err_code number_parse(const char *text, int64_t least, int64_t most, int64_t *value,
                                    struct err *err);

/* Far cheaper than printf, which matters in long listings. Pads with zeros to `width`. */
void number_format(struct buf *out, uint64_t value, unsigned width);

#endif
