/* shepherd.h - what runs on a node: attempts and their steps, which outlive its agent. Being what
 * really holds the node, they are checked against its size whenever one starts. */
#ifndef SIMULATION_SHEPHERD_H
#define SIMULATION_SHEPHERD_H

#include "machine.h"

struct shepherd;

/* `launch` must last for the run. */
MUST_USE enum err_code shepherd_start(struct machine *machine, const Launch *launch,
                                      struct err *err);

/* NULL if it is not in the spool, which the next two accept. */
struct shepherd *shepherd_find(const struct machine *machine, const AttemptId *id);
bool shepherd_has_run(const struct shepherd *shepherd);
void shepherd_start_step(struct shepherd *shepherd, uint32_t step, int64_t length_ms);

void shepherd_obey(struct shepherd *shepherd, const Orders *orders);

/* Tells a new agent of it. */
void shepherd_adopt(struct shepherd *shepherd);

/* With its processes, if it has not ended. */
void shepherd_kill(struct shepherd *shepherd);

#endif
