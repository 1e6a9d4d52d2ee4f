#include "dialect/slurm/errors.h"

#include <stddef.h>

static const char *const phrases[] = {
    [ERR_DENIED] = "Access/permission denied",
    [ERR_UNSUPPORTED] = "Requested operation not supported on this system",
    [ERR_UNREACHABLE] = "Unable to contact slurm controller (connect failure)",
    [ERR_OUTCOME_UNKNOWN] = "Socket timed out on send/recv operation",
    [ERR_TRY_LATER] = "Resource temporarily unavailable",
    [ERR_DISK_FULL] = "I/O error writing script/environment to file",
    [ERR_NO_SUCH_JOB] = "Invalid job id specified",
    [ERR_NO_SUCH_NODE] = "Invalid node name specified",
    [ERR_NO_SUCH_PARTITION] = "Invalid partition name specified",
    [ERR_NO_SUCH_FEATURE] = "Invalid feature specification",
    [ERR_NO_SUCH_LICENCE] = "Invalid license specification",
    [ERR_REFUSED_BY_SITE] = "Access/permission denied",
    [ERR_BAD_ACCOUNT] = "Invalid account or account/partition combination specified",
    [ERR_PARTITION_CLOSED] = "User's group not permitted to use this partition",
    [ERR_BAD_QOS] = "Invalid qos specification",
    [ERR_OVER_LIMIT] =
        "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
    [ERR_NO_SUCH_GRES] = "Invalid generic resource (gres) specification",
    [ERR_CANNOT_FIT] = "Requested node configuration is not available",
    [ERR_TIME_LIMIT] = "Requested time limit is invalid (missing or exceeds some limit)",
    [ERR_BAD_ARRAY] = "Invalid job array specification",
    [ERR_BAD_DEPENDENCY] = "Job dependency problem",
    [ERR_JOB_ENDED] = "Job/step already completing or completed",
    [ERR_JOB_NOT_PENDING] = "Job is no longer pending execution",
    [ERR_JOB_NOT_RUNNING] = "Job is not running",
    [ERR_JOB_NOT_SUSPENDED] = "Job is not suspended",
    [ERR_NOT_REQUEUEABLE] = "Requested operation is presently disabled",
    [ERR_NODE_STATE] = "Invalid node state specified",
    [ERR_STEP_CPUS] = "More processors requested than permitted",
    [ERR_STEP_MEMORY] = "Memory required by task is not available",
    [ERR_STEP_NODES] = "Node count specification invalid",
    [ERR_STEP_LIMIT] = "Step limit reached for this job",
    [ERR_NO_SUCH_RESERVATION] = "Requested reservation is invalid",
    [ERR_RESERVATION_DENIED] = "Access denied to requested reservation",
    [ERR_RESERVATION_OVERLAP] = "Requested reservation overlaps with another reservation",
    [ERR_RESERVATION_IN_USE] = "Requested reservation is in use",
    [ERR_NODES_BUSY] = "Requested nodes are busy",
};

const char *slurm_error_phrase(enum err_code code)
{
    if (code == ERR_TOO_MANY_JOBS)
        code = ERR_OVER_LIMIT;
    if (code == ERR_NO_SUCH_RESOURCE)
        code = ERR_NO_SUCH_GRES;
    return (size_t)code < COUNT_OF(phrases) ? phrases[code] : NULL;
}
