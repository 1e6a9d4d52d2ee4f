/* access.h - how people get at a running cluster: its `env` file, and what to type. */
#ifndef ADMIN_ACCESS_H
#define ADMIN_ACCESS_H

#include "admin/cluster.h"

/* Writes DIR/env, unless it is right already. */
MUST_USE enum err_code access_write_env(struct cluster *cluster, struct err *err);

/* For a cluster that serves everyone: warns if they cannot reach it or the programs. */
void access_warn_if_private(const struct cluster *cluster);

/* For a head or a node, which is usually meant for every user: that, or that root is lacking. */
void access_warn_if_not_for_all(struct cluster *cluster);

void access_say_next_steps(struct cluster *cluster);

#endif
