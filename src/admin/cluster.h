/* cluster.h - the folder and the daemons of a cluster on this machine. */
#ifndef ADMIN_CLUSTER_H
#define ADMIN_CLUSTER_H

#include "admin/service.h"
#include "model/call.pb-c.h"

/* Start from CLUSTER_INIT. An open one refers to itself, so it must not be moved. */
struct cluster {
    struct folder folder;
    struct service controller;
    struct service agent;
    struct service portal;
    const char *portal_address; /* NULL unless it is known to be serving */
    const char *socket_path;
    bool is_head;    /* `drover init` has given it a controller */
    bool is_joined;  /* `drover join` has given it an agent */
    uint64_t within; /* the job of Slurm's that it lives in; 0 for none */
};

#define CLUSTER_INIT ((struct cluster){.folder.lock = -1})

void cluster_close(struct cluster *cluster);
#define AUTO_CLUSTER __attribute__((cleanup(cluster_close)))

/* Takes the folder, as folder_open does, and probes its daemons. */
MUST_USE enum err_code cluster_open(struct cluster *cluster, const char *path, struct err *err);

/* So that a command on any other folder leaves nothing in it. */
bool cluster_was_ever_started(const char *folder);

/* Has net/client.h call the cluster in that folder; for NULL, the usual one. */
MUST_USE enum err_code cluster_aim_calls(const char *folder, struct err *err);

/* Neither a head nor joined: the cluster is this machine, and both daemons belong here. */
bool cluster_is_alone(const struct cluster *cluster);

bool cluster_has_controller(const struct cluster *cluster);
bool cluster_has_agent(const struct cluster *cluster);

/* Starts whatever belongs here and is not running. It waits until the controller answers, and
 * where the cluster is this machine alone, every node too. *health lasts as long as the
 * cluster. `log_level` may be NULL. */
MUST_USE enum err_code cluster_start(struct cluster *cluster, const char *log_level,
                                     Health **health, struct err *err);

/* The same for a node that has just joined, until it is seen to reach the controller. */
MUST_USE enum err_code cluster_start_joined(struct cluster *cluster, struct err *err);

#endif
