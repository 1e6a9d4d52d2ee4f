/* job_choice.h - the jobs that a request names or chooses. */
#ifndef API_RESOURCES_JOB_CHOICE_H
#define API_RESOURCES_JOB_CHOICE_H

#include "api/handler.h"
#include "cli/selection.h"

/* By the arguments of the job list. A list that is given but empty is an error, so a filter never
 * reaches more than was meant. */
MUST_USE enum err_code job_choice_read(const struct api_request *request,
                                       struct selection *selection, struct err *err);

/* By the argument `job` alone, which may name a step only if `takes_step`. It lives as long as the
 * request. */
MUST_USE enum err_code job_choice_one(const struct api_request *request, bool takes_step,
                                      JobFilter **filter, struct err *err);

#endif
