/* term.c - whether a leader's term lasts. */
#include <time.h>

#include "store/place.h"

int64_t store_term_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool store_term_lasts(const struct store_term *term)
{
    return !term || store_term_clock_ms() < atomic_load(&term->until_ms);
}
