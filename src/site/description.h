/* description.h - a site in tables and sentences, for anyone to read. It is pure. */
#ifndef SITE_DESCRIPTION_H
#define SITE_DESCRIPTION_H

#include "base/arena.h"
#include "model/description.pb-c.h"
#include "site/site.h"

/* What decides which nodes have retired. */
struct description_dates {
    int64_t now_wall_s;
    const char *const *retires; /* for each compute node, or NULL for what the file declares */
};

/* The result lives in the arena, and points into the site and the dates. */
Description *description_make(const struct site *site, struct description_dates dates,
                              struct arena *arena);

#endif
