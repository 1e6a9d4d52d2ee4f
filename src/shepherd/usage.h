/* usage.h - what a running part of a job uses, for sstat. */
#ifndef SHEPHERD_USAGE_H
#define SHEPHERD_USAGE_H

#include "base/arena.h"
#include "model/dial.pb-c.h"
#include "shepherd/containment.h"

/* For a step, or PART_SCRIPT. */
void usage_add(NodeReply *reply, struct containment *containment, int64_t part, uint32_t tasks,
               struct arena *arena);

#endif
