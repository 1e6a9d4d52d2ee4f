/* places.h - queues and hosts, as a job asks for them. A queue is a partition, and a host group is
 * the nodes that have a feature. Results live in the arena. */
#ifndef DIALECT_SGE_PLACES_H
#define DIALECT_SGE_PLACES_H

#include "dialect/sge/options.h"

#define SGE_ALL_HOSTS "allhosts"

/* QUEUE, QUEUE@HOST or QUEUE@@GROUP. All three are patterns, and are "*" if they are not given. */
struct sge_place {
    char *queue;
    char *host;
    char *group;
};

struct sge_place sge_read_place(const char *text, struct arena *arena);

/* By -q, -soft -q and -masterq. The resources have their one chunk. */
MUST_USE enum err_code sge_choose_queues(struct sge_options *options, Resources *resources,
                                         struct err *err);

/* Adds the names and patterns in the value of -l hostname, as Chunk.hosts has them. */
MUST_USE enum err_code sge_read_hosts(const char *expression, struct sge_list *hosts,
                                      struct arena *arena, struct err *err);

/* By the value of -l hostname. */
MUST_USE enum err_code sge_choose_hosts(const char *expression, bool is_soft, Resources *resources,
                                        struct arena *arena, struct err *err);

#endif
