/* upkeep.h - what joins maintenance, reboots, advisories and drift to the rest of the core.
 * docs/maintenance.md has the rules.
 *
 * What must last is part of each node's status. The sets here only say where to look.
 */
#ifndef CORE_FLEET_UPKEEP_H
#define CORE_FLEET_UPKEEP_H

#include "core/state.h"

struct upkeep {
    bool has_worked;

    struct bitmap *in_maintenance;
    int64_t *next_maintenance_ms; /* by node; 0 for none */
    uint64_t *awaited_checks;     /* by node; 0 for none */
    uint64_t latest_check;        /* see Welcome.check */

    struct bitmap *rebooting;
    bool reboots_changed; /* one of those nodes has, since reboots_work */
    int64_t reboots_due_ms;

    GPtrArray *advisories; /* clones, in no order */
    bool advisories_changed;
    struct bitmap *to_power_off;
    int64_t power_off_due_ms;

    bool drift_is_untold;
    int64_t drift_told_ms;
};

void upkeep_init(struct core *core);
void upkeep_free(struct core *core);

/* Call it after reservations_work, and before any job is started. */
void upkeep_work(struct core *core);
int64_t upkeep_next_wake_ms(const struct core *core);

bool upkeep_allows_work(const struct core *core, const struct node *node);

/* As fitness_describe. */
void upkeep_describe(const struct core *core, const struct node *node, NodeStatus *status,
                     struct arena *arena);

/* Once the node's status has the incarnation of the Hello. */
void upkeep_greeted(struct core *core, struct node *node, const Hello *hello);
void upkeep_reported(struct core *core, struct node *node, const NodeReport *report);
void upkeep_heard_result(struct core *core, peer_id agent, const PowerResult *result);

/* For the parts of upkeep. Texts and orders live in the arena. */

/* A host list, or ALL in any case. It fails if that names no node. */
MUST_USE enum err_code upkeep_find_nodes(const struct core *core, const char *text,
                                         struct bitmap *nodes, struct err *err);
char *upkeep_name_nodes(const struct core *core, const struct bitmap *nodes, struct arena *arena);

/* Sends it to the node's agent. */
PowerOrder *upkeep_order(struct core *core, const struct node *node, PowerOrder__Action action,
                         char *advisory, struct arena *arena);

/* A notice to the administrators, and to the owners of `nodes` unless that is NULL. */
void upkeep_tell(struct core *core, const struct bitmap *nodes, char *topic, char *subject,
                 char *text);

#endif
