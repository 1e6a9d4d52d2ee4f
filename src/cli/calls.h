/* calls.h - the calls that several commands make. What they return lives in the arena. */
#ifndef CLI_CALLS_H
#define CLI_CALLS_H

#include <stdbool.h>

#include "net/client.h"

/* Unlike client_ping, this waits out a restart of the controller. */
MUST_USE enum err_code call_ping(struct arena *arena, Health **health, struct err *err);

MUST_USE enum err_code call_list_cluster(struct arena *arena, ClusterInfo **cluster,
                                         struct err *err);

/* In order of id. See ListJobs for `brief`. */
MUST_USE enum err_code call_list_jobs(JobFilter *filter, bool brief, struct arena *arena,
                                      JobList **jobs, struct err *err);

MUST_USE enum err_code call_act_on_jobs(ActOnJobs *act, struct arena *arena, Acted **acted,
                                        struct err *err);

#endif
