/* maintenance.h - what maintenance adds to a reservation: the health check before its nodes come
 * back, and the notice to those who submit. */
#ifndef CORE_FLEET_MAINTENANCE_H
#define CORE_FLEET_MAINTENANCE_H

#include "core/state.h"

/* Call it when a reservation has opened, closed or changed. */
void maintenance_follow(struct core *core);

/* Keeps them from work until a health check that begins from now on is over, if the site has one.
 * Those that are in maintenance get it at the end of that. */
void maintenance_demand_check(struct core *core, const struct bitmap *nodes);

bool maintenance_awaits_check(const struct core *core, const struct node *node);
void maintenance_reported(struct core *core, struct node *node, const NodeReport *report);
void maintenance_describe(const struct core *core, const struct node *node, NodeStatus *status,
                          struct arena *arena);

/* For a new job that must wait for the end of maintenance, in the arena; else NULL. */
char *maintenance_notice(const struct core *core, const JobRequest *request,
                         const struct demand *demand, struct arena *arena);

#endif
