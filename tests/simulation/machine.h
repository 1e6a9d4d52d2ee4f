/* machine.h - compute nodes, each with the real table of agent/attempts.h as its agent. */
#ifndef SIMULATION_MACHINE_H
#define SIMULATION_MACHINE_H

#include "agent/attempts.h"
#include "network.h"

struct machine {
    char *name;
    int boots;
    struct cable cable;
    GPtrArray *spool; /* of shepherds */
    bool is_sick;
    bool lacks_mount;

    struct attempts *attempts; /* NULL while the agent is not running */
    struct end *uplink;
    Welcome *welcome; /* NULL until this agent has had one */
    int silent_beats;
    struct timer revival, dial, heart;
};

void machines_begin(void);
void machines_end(void);

struct machine *machine_at(int position);
struct machine *machine_named(const char *name);

/* It is lost if there is no connection, and may be repeated. */
void machine_tell(struct machine *machine, FromAgent message);

/* Reports its health and its mounts. */
void machine_check(struct machine *machine);

/* Each comes back by itself. */
void machine_crash_agent(struct machine *machine);
void machine_crash(struct machine *machine);

#endif
