#include "portal/rates.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>

#include "base/alloc.h"

enum {
    BURST_US = 10 * 1000 * 1000,
    MOST_BUCKETS = 100000,
};

/* A bucket is the instant at which it will be full again. */
struct rates {
    double cost_us;
    GHashTable *buckets;
    double swept_us;
};

struct rates *rates_new(uint32_t per_second)
{
    struct rates *rates = xmalloc(sizeof *rates);
    *rates = (struct rates){1e6 / per_second,
                            g_hash_table_new_full(g_str_hash, g_str_equal, free, free)};
    return rates;
}

void rates_free(struct rates *rates)
{
    g_hash_table_destroy(rates->buckets);
    free(rates);
}

static gboolean is_full(UNUSED void *name, void *full_us, void *now_us)
{
    return *(double *)full_us <= *(double *)now_us;
}

bool rates_take(struct rates *rates, const char *name, int64_t now_ms)
{
    double now_us = (double)now_ms * 1000;
    if (now_us - rates->swept_us > BURST_US) {
        g_hash_table_foreach_remove(rates->buckets, is_full, &now_us);
        rates->swept_us = now_us;
    }
    /* Past the limit, newcomers share one. */
    if (g_hash_table_size(rates->buckets) >= MOST_BUCKETS &&
        !g_hash_table_contains(rates->buckets, name))
        name = "";
    double *full_us = g_hash_table_lookup(rates->buckets, name);
    if (!full_us) {
        full_us = xcalloc(1, sizeof *full_us);
        g_hash_table_insert(rates->buckets, xstrdup(name), full_us);
    }
    double then_us = GREATER(*full_us, now_us) + rates->cost_us;
    if (then_us > now_us + BURST_US)
        return false;
    *full_us = then_us;
    return true;
}

char *rates_name_of_address(const char *address)
{
    struct in6_addr six;
    char subnet[INET6_ADDRSTRLEN];
    if (inet_pton(AF_INET6, address, &six) != 1)
        return xstrdup(address);
    memset(six.s6_addr + sizeof six / 2, 0, sizeof six / 2);
    return xstrdup(inet_ntop(AF_INET6, &six, subnet, sizeof subnet));
}
