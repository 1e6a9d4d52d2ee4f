#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    MOST_DECIMAL_PLACES = 18
};

bool number_scan(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t sum = 0;
    for (; isdigit((unsigned char)*at); at++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            return false;
    if (at == *cursor)
        return false;
    *cursor = at;
    *value = sum;
    return true;
}

enum err_code number_parse(const char *text, int64_t least, int64_t most, int64_t *value,
                           struct err *err)
{
    bool negative = *text == '-';
    const char *at = text + (negative || *text == '+');
    uint64_t magnitude = 0;
    if (number_scan(&at, &magnitude) && !*at && magnitude <= INT64_MAX) {
        int64_t number = negative ? -(int64_t)magnitude : (int64_t)magnitude;
        if (number >= least && number <= most) {
            *value = number;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%.60s' is not a whole number from %" PRId64 " to %" PRId64,
                   text, least, most);
}

void number_format(struct buf *out, uint64_t value, unsigned width)
{
    char digits[20];
    char *first = digits + sizeof digits;
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    size_t length = (size_t)(digits + sizeof digits - first);
    if (width > length)
        buf_add_repeated(out, '0', width - length);
    buf_add(out, first, length);
}

bool number_scan_decimal(const char **cursor, long double *value)
{
    const char *at = *cursor;
    uint64_t whole = 0;
    if (!number_scan(&at, &whole) && *at != '.')
        return false;
    long double digits = (long double)whole;
    long double scale = 1;
    if (*at == '.') {
        if (!isdigit((unsigned char)*++at))
            return false;
        for (int places = 0; isdigit((unsigned char)*at); at++, places++) {
            if (places >= MOST_DECIMAL_PLACES)
                return false;
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        }
    }
    *cursor = at;
    *value = digits / scale;
    return true;
}
