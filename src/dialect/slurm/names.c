#include "dialect/slurm/names.h"

#include <stdio.h>
#include <strings.h>

#include "base/strlist.h"

struct state_names {
    const char *name;
    const char *short_name;
};

static const struct state_names known_states[] = {
    [JOB_STATE__PENDING] = {"PENDING", "PD"},
    [JOB_STATE__RUNNING] = {"RUNNING", "R"},
    [JOB_STATE__SUSPENDED] = {"SUSPENDED", "S"},
    [JOB_STATE__COMPLETED] = {"COMPLETED", "CD"},
    [JOB_STATE__CANCELLED] = {"CANCELLED", "CA"},
    [JOB_STATE__FAILED] = {"FAILED", "F"},
    [JOB_STATE__TIMEOUT] = {"TIMEOUT", "TO"},
    [JOB_STATE__NODE_FAIL] = {"NODE_FAIL", "NF"},
    [JOB_STATE__DEADLINE] = {"DEADLINE", "DL"},
    [JOB_STATE__REQUEUED] = {"REQUEUED", "RQ"},
    [JOB_STATE__OUT_OF_MEMORY] = {"OUT_OF_MEMORY", "OOM"},
    [JOB_STATE__PREEMPTED] = {"PREEMPTED", "PR"},
    [JOB_STATE__COMPLETING] = {"COMPLETING", "CG"},
};

static const struct state_names foreign_states[] = {
    {"BOOT_FAIL", "BF"},    {"CONFIGURING", "CF"}, {"RESV_DEL_HOLD", "RD"}, {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"}, {"RESIZING", "RS"},    {"REVOKED", "RV"},       {"SIGNALING", "SI"},
    {"SPECIAL_EXIT", "SE"}, {"STAGE_OUT", "SO"},   {"STOPPED", "ST"},
};

static const char *const reasons[] = {
    [REASON__NO_REASON] = "None",
    [REASON__PRIORITY] = "Priority",
    [REASON__RESOURCES] = "Resources",
    [REASON__DEPENDENCY] = "Dependency",
    [REASON__DEPENDENCY_FAILED] = "DependencyNeverSatisfied",
    [REASON__HELD_BY_USER] = "JobHeldUser",
    [REASON__HELD_BY_ADMINISTRATOR] = "JobHeldAdmin",
    [REASON__BEGIN_TIME] = "BeginTime",
    [REASON__ARRAY_THROTTLE] = "JobArrayTaskLimit",
    [REASON__NODES_UNAVAILABLE] = "ReqNodeNotAvail",
    [REASON__NO_LONGER_FITS] = "PartitionConfig",
    [REASON__STORE_FULL] = "SystemFailure",
    [REASON__NONZERO_EXIT] = "NonZeroExitCode",
    [REASON__KILLED_BY_SIGNAL] = "RaisedSignal",
    [REASON__TIME_LIMIT] = "TimeLimit",
    [REASON__LAUNCH_FAILED] = "JobLaunchFailure",
    [REASON__NODE_LOST] = "NodeDown",
    [REASON__DEADLINE_MISSED] = "DeadLine",
    [REASON__MEMORY_LIMIT] = "OutOfMemory",
    [REASON__LICENCES] = "Licenses",
    [REASON__MOUNT_UNAVAILABLE] = "FileSystemUnavailable",
    [REASON__OVER_QUOTA] = "FileSystemQuota",
    [REASON__STAGE_IN] = "StageIn",
    [REASON__STAGE_IN_FAILED] = "StageInFailed",
    [REASON__STAGE_OUT] = "StageOut",
    [REASON__STAGE_OUT_FAILED] = "StageOutFailed",
    [REASON__RESERVATION] = "Reservation",
    [REASON__RESERVATION_GONE] = "ReservationDeleted",
    [REASON__RESERVATION_UNFIT] = "ReservationInvalid",
    [REASON__NODES_RESERVED] = "ReqNodeNotAvail, May be reserved for other job",
    [REASON__NODES_IN_MAINTENANCE] = "ReqNodeNotAvail, Reserved for maintenance",
    [REASON__NODES_RETIRING] = "ReqNodeNotAvail, Retiring before the job could end",
    [REASON__ACCOUNT_INVALID] = "InvalidAccount",
    [REASON__QOS_INVALID] = "InvalidQOS",
    [REASON__ACCOUNT_BUDGET] = "AssocGrpCPUMinutesLimit",
    [REASON__ACCOUNT_JOBS] = "AssocGrpJobsLimit",
    [REASON__ACCOUNT_CPUS] = "AssocGrpCpuLimit",
    [REASON__ACCOUNT_NODES] = "AssocGrpNodeLimit",
    [REASON__ACCOUNT_MEMORY] = "AssocGrpMemLimit",
    [REASON__ACCOUNT_GPUS] = "AssocGrpGRES",
    [REASON__ACCOUNT_CPU_MINUTES] = "AssocGrpCPURunMinutesLimit",
    [REASON__ACCOUNT_USER_JOBS] = "AssocMaxJobsLimit",
    [REASON__ACCOUNT_JOB_CPUS] = "AssocMaxCpuPerJobLimit",
    [REASON__ACCOUNT_JOB_NODES] = "AssocMaxNodePerJobLimit",
    [REASON__ACCOUNT_JOB_MEMORY] = "AssocMaxMemPerJob",
    [REASON__ACCOUNT_JOB_GPUS] = "AssocMaxGRESPerJob",
    [REASON__ACCOUNT_JOB_CPU_MINUTES] = "AssocMaxCpuMinutesPerJobLimit",
    [REASON__ACCOUNT_JOB_TIME] = "AssocMaxWallDurationPerJobLimit",
    [REASON__QOS_JOBS] = "QOSGrpJobsLimit",
    [REASON__QOS_CPUS] = "QOSGrpCpuLimit",
    [REASON__QOS_NODES] = "QOSGrpNodeLimit",
    [REASON__QOS_MEMORY] = "QOSGrpMemLimit",
    [REASON__QOS_GPUS] = "QOSGrpGRES",
    [REASON__QOS_CPU_MINUTES] = "QOSGrpCPURunMinutesLimit",
    [REASON__QOS_USER_JOBS] = "QOSMaxJobsPerUserLimit",
    [REASON__QOS_USER_CPUS] = "QOSMaxCpuPerUserLimit",
    [REASON__QOS_USER_NODES] = "QOSMaxNodePerUserLimit",
    [REASON__QOS_USER_MEMORY] = "QOSMaxMemoryPerUser",
    [REASON__QOS_USER_GPUS] = "QOSMaxGRESPerUser",
    [REASON__QOS_ACCOUNT_JOBS] = "MaxJobsPerAccount",
    [REASON__QOS_ACCOUNT_CPUS] = "MaxCpuPerAccount",
    [REASON__QOS_ACCOUNT_NODES] = "MaxNodePerAccount",
    [REASON__QOS_ACCOUNT_MEMORY] = "MaxMemoryPerAccount",
    [REASON__QOS_ACCOUNT_GPUS] = "MaxGRESPerAccount",
    [REASON__QOS_JOB_CPUS] = "QOSMaxCpuPerJobLimit",
    [REASON__QOS_JOB_NODES] = "QOSMaxNodePerJobLimit",
    [REASON__QOS_JOB_MEMORY] = "QOSMaxMemoryPerJob",
    [REASON__QOS_JOB_GPUS] = "QOSMaxGRESPerJob",
    [REASON__QOS_JOB_CPU_MINUTES] = "QOSMaxCpuMinutesPerJobLimit",
    [REASON__QOS_JOB_TIME] = "QOSMaxWallDurationPerJobLimit",
    [REASON__QOS_LEAST_CPUS] = "QOSMinCpuNotSatisfied",
    [REASON__QOS_LEAST_NODES] = "QOSMinNode",
    [REASON__QOS_LEAST_MEMORY] = "QOSMinMemory",
    [REASON__QOS_LEAST_GPUS] = "QOSMinGRES",
};

/* A newer controller may send a number that this program has no name for. */
static const struct state_names *names_of(JobState state)
{
    static const struct state_names unknown = {"UNKNOWN", "?"};
    return (size_t)state < COUNT_OF(known_states) ? &known_states[state] : &unknown;
}

const char *slurm_state_name(JobState state)
{
    return names_of(state)->name;
}

const char *slurm_state_short_name(JobState state)
{
    return names_of(state)->short_name;
}

const char *slurm_reason_name(Reason reason)
{
    return (size_t)reason < COUNT_OF(reasons) && reasons[reason] ? reasons[reason] : "Unknown";
}

static bool is_called(const struct state_names *state, const char *word)
{
    return strcasecmp(word, state->name) == 0 || strcasecmp(word, state->short_name) == 0;
}

static bool add_state(const char *word, uint32_t *states)
{
    bool is_all = strcasecmp(word, "all") == 0;
    bool found = false;
    for (size_t state = 0; state < COUNT_OF(known_states); state++) {
        if (is_all || is_called(&known_states[state], word)) {
            *states |= SLURM_STATE_BIT(state);
            found = true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(foreign_states); i++)
        found |= is_called(&foreign_states[i], word);
    return found;
}

static enum err_code refuse_state(const char *word, struct err *err)
{
    AUTO_BUF struct buf names = {0};
    for (size_t state = 0; state < COUNT_OF(known_states); state++)
        buf_printf(&names, "%s, ", known_states[state].name);
    return err_set(err, ERR_INVALID, "Invalid job state specified: %.80s (use %sor all)", word,
                   names.data);
}

enum err_code slurm_parse_states(const char *text, uint32_t *states, struct err *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, ", ");
    *states = 0;
    for (size_t i = 0; i < words.count; i++)
        if (!add_state(words.items[i], states))
            return refuse_state(words.items[i], err);
    return ERR_NONE;
}

void slurm_print_state_names(void)
{
    for (size_t state = 0; state < COUNT_OF(known_states); state++)
        puts(known_states[state].name);
}

void slurm_print_reason_names(void)
{
    for (size_t reason = 0; reason < COUNT_OF(reasons); reason++)
        if (reasons[reason])
            puts(reasons[reason]);
}
