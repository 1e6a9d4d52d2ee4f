/* rates.h - a bucket of requests for each of many callers. A full one holds ten seconds' worth. */
#ifndef PORTAL_RATES_H
#define PORTAL_RATES_H

#include <stdbool.h>
#include <stdint.h>

struct rates;

/* The caller owns the result. */
struct rates *rates_new(uint32_t per_second);
void rates_free(struct rates *rates);

/* Takes one from the bucket of that name, unless it is empty. */
bool rates_take(struct rates *rates, const char *name, int64_t now_ms);

/* What an address is counted under, for the caller to free. One machine may have a whole subnet of
 * IPv6. */
char *rates_name_of_address(const char *address);

#endif
