/* limits.h - the stated limits of a site file. docs/site-file.md lists them. */
#ifndef SITE_LIMITS_H
#define SITE_LIMITS_H

enum {
    SITE_MOST_BYTES = 16 << 20,
    SITE_MOST_EXPANDED_BYTES = 64 << 20, /* with every alias written out */
    SITE_BYTES_PER_VALUE = 16,           /* what a value adds to that, besides its text */
    SITE_MOST_NESTING = 32,
    SITE_MOST_NODES = 100000,
    SITE_MOST_SWITCHES = 10000,
    SITE_MOST_PARTITIONS = 1000,
    SITE_MOST_LISTED_NODES = 2000000, /* in all the host lists together */
    SITE_MOST_CPUS = 65536,           /* of one node */
    SITE_MOST_FEATURES = 256,
    SITE_MOST_ENVIRONMENTS = 1000,
    SITE_MOST_LICENCES = 1000,
    SITE_LEAST_NODE_TIMEOUT_S = 2,
    SITE_LONGEST_NAME = 64,
    SITE_LONGEST_TEXT = 256,
};

#endif
