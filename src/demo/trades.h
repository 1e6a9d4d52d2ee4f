/* trades.h - the kinds of work that a demonstration pretends to do, and how large its jobs are. */
#ifndef DEMO_TRADES_H
#define DEMO_TRADES_H

#include <stdint.h>

#include "site/site.h"

struct trade {
    const char *field;
    const char *task;
    const char *unit; /* of its progress */
};

const struct trade *trade_pick(void);

/* Mostly few, and on a larger site more, so that it fills with a few hundred jobs. */
uint32_t trade_pick_node_count(const struct site *site, const struct site_node *node);

/* One that has the node and is no condo's own; NULL if there is none. */
const struct site_partition *trade_find_partition(const struct site *site, size_t node);

#endif
