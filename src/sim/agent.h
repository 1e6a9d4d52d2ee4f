/* agent.h - a pretend agent for all the nodes of a site, whose jobs last as long as it is told. */
#ifndef SIM_AGENT_H
#define SIM_AGENT_H

#include "core/core.h"

struct pretend_agent;

/* The caller owns the result. */
struct pretend_agent *pretend_agent_new(void);
void pretend_agent_free(struct pretend_agent *agent);

MUST_USE enum err_code pretend_agent_join(struct core *core, struct err *err);

/* The script is to end after run_s, or at the job's time limit. */
void pretend_agent_launch(struct pretend_agent *agent, const Job *job, int64_t run_s,
                          int64_t now_ms);

/* A suspended script's clock stops. One that is warned runs on through its grace, until the order
 * to stop. */
void pretend_agent_obey(struct pretend_agent *agent, const Orders *orders, int64_t now_ms);

/* When it next has an end to report; 0 for never. */
int64_t pretend_agent_next_ms(const struct pretend_agent *agent);

/* Reports every end that is due. */
void pretend_agent_report(struct pretend_agent *agent, struct core *core, int64_t now_ms);

#endif
