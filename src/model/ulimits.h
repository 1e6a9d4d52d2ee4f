/* ulimits.h - the limits of setrlimit: their names, and how a job comes to have its submitter's. */
#ifndef MODEL_ULIMITS_H
#define MODEL_ULIMITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/node.pb-c.h"

/* `choice` is the value of --propagate: ALL, NONE, or names such as "stack,NOFILE". NULL, for when
 * the option is absent, takes all but locked memory, and lets the site's limits win. Appends this
 * process's soft limits to a repeated field. */
MUST_USE enum err_code ulimits_gather(const char *choice, struct arena *arena,
                                      ResourceLimit ***limits, size_t *count, struct err *err);

/* Sets this process's soft limits, each as near as its hard limit allows, but not those of the
 * site's that nobody asked for. It needs no privilege. */
void ulimits_apply(ResourceLimit *const *limits, size_t count, ResourceLimit *const *of_site,
                   size_t site_count);

/* For a job's first process, while it has the node's privilege: unlimited locked memory and then
 * the site's limits, soft and hard, as far as they can be raised. */
void ulimits_establish(const JobSettings *site);

#endif
