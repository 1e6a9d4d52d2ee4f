/* sites.h - a site file from the dice, and changes to it.
 *
 * Every site has the partitions main and idle, where guests run; the condos a, of alice and the odd
 * group, and b, of bob; the licence solver; the QOS urgent; and the file system scratch.
 */
#ifndef SIMULATION_SITES_H
#define SIMULATION_SITES_H

#include "site/site.h"

/* Nodes are n0, n1 and so on. The last comes and goes. */
enum {
    SITE_NODES = 5
};

void sites_begin(void);

/* The caller owns the result. */
struct site *sites_parse(void);

/* The first changes something, and the second takes that back. */
void sites_draft(void);
void sites_drop_draft(void);

/* The most that any of the run's sites has declared, since running jobs outlast a cut. */
uint32_t sites_most_cpus(void);
uint64_t sites_most_memory_mib(void);
uint32_t sites_most_licences(void);

#endif
