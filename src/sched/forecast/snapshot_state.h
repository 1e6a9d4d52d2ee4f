/* snapshot_state.h - what a snapshot holds. Private to src/sched. */
#ifndef SCHED_FORECAST_SNAPSHOT_STATE_H
#define SCHED_FORECAST_SNAPSHOT_STATE_H

#include "sched/demand/need.h"
#include "sched/forecast/snapshot.h"
#include "sched/forecast/terms_copier.h"

struct frozen_prospect {
    struct prospect prospect; /* its entry has no shape */
    struct mould *mould;
};

struct snapshot {
    struct snapshot *base; /* of a what-if, which has only a copier and one prospect of its own */
    struct terms_copier copier;
    GArray *prospects;

    const struct site *site;
    struct pace pace;
    int64_t now_ms;
    struct bitmap *usable;
    struct pool *mounts; /* only for those; NULL if all are there */
    struct windows *windows;
    struct traffic *traffic; /* NULL if there are no condos */
    GPtrArray *holdings;
    GHashTable *holding_groups; /* by id */
};

#endif
