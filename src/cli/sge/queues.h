/* queues.h - queue instances: each node of each partition. Results live in the arena. */
#ifndef CLI_SGE_QUEUES_H
#define CLI_SGE_QUEUES_H

#include "cli/xml.h"
#include "dialect/sge/syntax.h"
#include "model/cluster.pb-c.h"
#include "model/job.pb-c.h"

struct sge_instance {
    const PartitionInfo *queue;
    const NodeInfo *node;
    char *name; /* QUEUE@HOST */
};

struct sge_instances {
    struct sge_instance *items; /* by queue */
    size_t count;
};

/* Those that match any of QUEUE, QUEUE@HOST and QUEUE@@GROUP; all if the list is empty. */
struct sge_instances sge_find_instances(const ClusterInfo *cluster, const struct sge_list *places,
                                        struct arena *arena);

/* Some of "d" for disabled, "u" for unheard of, and "C" for closed for maintenance. */
const char *sge_node_states(const NodeInfo *node);

/* As in "23.5G". */
char *sge_memory_text(uint64_t mib, struct arena *arena);

/* What it has, and what of that no job holds, as NAME=VALUE. */
struct sge_list sge_node_resources(const NodeInfo *node, struct arena *arena);

/* Those that `names` match, as lines, or as elements if `xml` is not NULL. */
void sge_add_node_resources(struct buf *out, struct xml *xml, const char *element,
                            const NodeInfo *node, const struct sge_list *names);

/* A job's slots on one of its nodes. */
struct sge_seat {
    const Job *job;
    size_t position;
};

/* Those of all the jobs, by node, and then in the jobs' order. */
struct sge_seats {
    struct sge_seat *items;
    size_t count;
};

struct sge_seats sge_list_seats(Job *const *jobs, size_t count, struct arena *arena);
struct sge_seats sge_seats_on(struct sge_seats all, const char *node);

#endif
