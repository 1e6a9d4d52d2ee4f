/* efficiency.h - how much of what an attempt held it really used. */
#ifndef MODEL_EFFICIENCY_H
#define MODEL_EFFICIENCY_H

#include <stddef.h>

#include "model/job.h"
#include "model/step.pb-c.h"

struct efficiency {
    bool measured; /* else nothing is known of what it used */
    int64_t cpu_us;
    uint64_t peak_memory_kib; /* of the script or of one step, on one node */

    uint64_t cpus;
    int64_t run_ms;
    uint64_t node_memory_mib; /* the most that it held on one node */
};

/* From the script and the steps that have ended. Steps of other jobs or attempts are passed over.
 */
struct efficiency efficiency_of(const Job *job, Step *const *steps, size_t step_count,
                                int64_t now_ms);

/* Adds what a script or step that still runs has used on one node. */
void efficiency_add(struct efficiency *efficiency, int64_t cpu_us, uint64_t peak_memory_kib);

/* Used over held, where 1 is all of it; negative if that is not known. */
double efficiency_of_cpus(const struct efficiency *efficiency);
double efficiency_of_memory(const struct efficiency *efficiency);

#endif
