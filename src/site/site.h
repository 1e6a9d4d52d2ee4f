/* site.h - what the site file declares. Read-only once it is loaded. */
#ifndef SITE_SITE_H
#define SITE_SITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bitmap.h"
#include "base/err.h"

#define SITE_NOT_FOUND SIZE_MAX

struct site_node {
    const char *name;
    uint32_t cpus; /* sockets x cores_per_socket x threads_per_core */
    uint32_t sockets;
    uint32_t cores_per_socket;
    uint32_t threads_per_core;
    uint64_t memory_mib;
    char **features;
    size_t feature_count;
};

struct site_partition {
    const char *name;
    struct bitmap *nodes;                /* positions in site.nodes; never empty */
    int64_t default_time_s;              /* 0 if not given */
    int64_t max_time_s;                  /* TIME_UNLIMITED if not given */
    uint64_t default_memory_per_cpu_mib; /* 0 for the node's share */
};

/* There is at least one node and one partition. */
struct site {
    const char *cluster;
    struct site_node *nodes; /* in the order of the file */
    size_t node_count;
    struct site_partition *partitions;
    size_t partition_count;
    size_t default_partition; /* SITE_NOT_FOUND if jobs must name one */
    struct site_storage *storage;
};

/* Messages start with "name:line:". The caller owns the result. site_free accepts NULL. */
MUST_USE enum err_code site_parse(const char *name, const char *text, size_t length,
                                  struct site **site, struct err *err);
MUST_USE enum err_code site_load(const char *path, struct site **site, struct err *err);
void site_free(struct site *site);

/* A position, or SITE_NOT_FOUND. Both take constant time. */
size_t site_find_node(const struct site *site, const char *name);
size_t site_find_partition(const struct site *site, const char *name);

#endif
