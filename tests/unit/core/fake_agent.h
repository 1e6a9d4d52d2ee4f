/* fake_agent.h - an agent for one node or all, whose attempts end when the test says so. It fails
 * the test if an attempt is made to run twice.
 */
#ifndef TESTS_CORE_FAKE_AGENT_H
#define TESTS_CORE_FAKE_AGENT_H

#include <glib.h>

#include "core/core.h"

enum {
    FAKE_STEPS = 64 /* for each attempt */
};

struct fake_step {
    bool ran;
    bool ended;
    bool unsent;
    uint32_t exit_status;
    uint32_t signal;
};

struct fake_attempt {
    AttemptId id;
    Orders orders; /* the latest, without an id */
    uint32_t signal;
    bool ended;
    EndCause cause;
    Outcome outcome;
    int64_t end_ms;
    char *node_fault; /* NULL for none */
    uint32_t signalled_step;
    struct fake_step steps[FAKE_STEPS];
};

struct fake_agent {
    peer_id peer; /* 0 while it is not connected */
    char incarnation[2];
    GPtrArray *attempts; /* those that it has not forgotten */
    GHashTable *ran;     /* every attempt that ever did */
    char *node;          /* NULL if it stands for all */
    Hardware *hardware;  /* what it says in Hello */
    Lodging *lodging;    /* likewise */
    bool is_cut_off;     /* it sends no heartbeat */
    unsigned welcomes;
    unsigned heartbeats; /* that were answered */
};

void fake_agent_init(struct fake_agent *agent);
void fake_agent_free(struct fake_agent *agent);

/* Says Hello, and reports what has ended. */
void fake_agent_connect(struct fake_agent *agent, struct core *core, peer_id peer);

void fake_agent_beat(const struct fake_agent *agent, struct core *core);
void fake_agent_check(const struct fake_agent *agent, struct core *core, const char *sickness);

/* Forgets every attempt, and takes a new incarnation. */
void fake_agent_reboot(struct fake_agent *agent);

void fake_agent_hear(struct fake_agent *agent, const ToAgent *message);
struct fake_attempt *fake_agent_find(const struct fake_agent *agent, uint64_t job_id,
                                     uint32_t attempt, uint32_t position);

/* Both report it, if the agent is connected. */
void fake_agent_end(struct fake_agent *agent, struct core *core, struct fake_attempt *attempt,
                    EndCause cause, uint32_t exit_status, int64_t now_ms);
void fake_agent_report(const struct fake_agent *agent, struct core *core,
                       struct fake_attempt *attempt);

/* It ran, used a second of CPU time, and ended. The report waits for the next call. */
void fake_agent_end_step(struct fake_attempt *attempt, uint32_t step, uint32_t exit_status);

/* Sends the reports of steps that are due. They are lost if the agent is not connected. */
void fake_agent_report_steps(const struct fake_agent *agent, struct core *core);

#endif
