#include "dialect/pbs/errors.h"

#include <stdlib.h>

#define BAD_STATE "Request invalid for state of job"
#define TOO_MUCH "Job violates queue and/or server resource limits"

enum {
    SIGNALLED = 256
};

struct pbs_error pbs_error(Dialect flavour, enum err_code code)
{
    /* A status is the low byte of PBS's number for the error. */
    static const struct {
        enum err_code code;
        struct pbs_error pro;
        struct pbs_error torque; /* where it differs */
    } known[] = {
        {ERR_NO_SUCH_JOB, {"Unknown Job Id", 153}, {"Unknown Job Id Error", 153}},
        {ERR_JOB_ENDED, {"Job has finished", 35}, {BAD_STATE, 170}},
        {ERR_JOB_NOT_PENDING, {BAD_STATE, 168}, {BAD_STATE, 170}},
        {ERR_JOB_NOT_RUNNING, {BAD_STATE, 168}, {BAD_STATE, 170}},
        {ERR_JOB_NOT_SUSPENDED, {BAD_STATE, 168}, {BAD_STATE, 170}},
        {ERR_DENIED, {"Unauthorized Request", 159}},
        {ERR_PARTITION_CLOSED, {"Unauthorized Request", 159}},
        {ERR_NO_SUCH_PARTITION, {"Unknown queue", 170}, {"Unknown queue", 172}},
        {ERR_NO_SUCH_RESOURCE, {"Unknown resource", 187}},
        {ERR_CANNOT_FIT, {TOO_MUCH, 188}},
        {ERR_TIME_LIMIT, {TOO_MUCH, 188}},
        {ERR_OVER_LIMIT, {TOO_MUCH, 188}},
        {ERR_NO_SUCH_NODE, {"Unknown node", EXIT_FAILURE}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].code == code)
            return flavour == DIALECT__TORQUE && known[i].torque.phrase ? known[i].torque
                                                                        : known[i].pro;
    return (struct pbs_error){NULL, EXIT_FAILURE};
}

bool pbs_exit_status(Dialect flavour, const Job *job, int *status)
{
    bool is_pro = flavour == DIALECT__PBS_PRO;
    if (job->state == JOB_STATE__TIMEOUT)
        *status = is_pro ? -29 : -11;
    else if (job->state == JOB_STATE__OUT_OF_MEMORY)
        *status = is_pro ? -27 : -10;
    else if (!job->outcome || job->state == JOB_STATE__NODE_FAIL)
        *status = -1;
    else
        *status = (int)(job->outcome->signal ? SIGNALLED + job->outcome->signal
                                             : job->outcome->exit_status);
    return job->outcome || job->start_ms || job->state == JOB_STATE__FAILED;
}
