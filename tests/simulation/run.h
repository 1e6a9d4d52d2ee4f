/* run.h - one seed: commands under faults, and then calm until every job has ended. */
#ifndef SIMULATION_RUN_H
#define SIMULATION_RUN_H

#include <stdbool.h>

#include "tls/grant.h"

/* It returns only if every check held. `folder` is a real one, for a few small files. */
void run_seed(uint32_t seed, bool is_traced, const char *folder, const struct grant_key *key);

#endif
