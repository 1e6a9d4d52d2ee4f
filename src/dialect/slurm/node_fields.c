/* node_fields.c - the fields that sinfo can show. */
#include <inttypes.h>

#include "base/duration.h"
#include "base/number.h"
#include "base/strlist.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/node_rows.h"
#include "dialect/slurm/node_state.h"

static const struct slurm_node_row *as_row(const void *row)
{
    return row;
}

static int64_t partition_position(const void *row)
{
    return (int64_t)as_row(row)->partition_position;
}

static void print_partition_name(struct buf *out, const void *row)
{
    buf_add_text(out, as_row(row)->partition->name);
}

static void print_partition(struct buf *out, const void *row)
{
    print_partition_name(out, row);
    if (as_row(row)->partition->is_default)
        buf_add_char(out, '*');
}

static void print_sharing(struct buf *out, const void *row)
{
    buf_add_text(out, as_row(row)->partition->whole_nodes ? "EXCLUSIVE" : "NO");
}

static void print_preempt_mode(struct buf *out, const void *row)
{
    buf_add_text(out, slurm_preempt_mode(as_row(row)->partition->guests_rule));
}

static void print_groups(struct buf *out, const void *row)
{
    const PartitionInfo *partition = as_row(row)->partition;
    strings_join(out, partition->allowed_groups, partition->n_allowed_groups, ",");
    if (partition->n_allowed_groups == 0)
        buf_add_text(out, partition->n_allowed_users ? "(null)" : "all");
}

static void print_cluster(struct buf *out, const void *row)
{
    buf_add_text(out, as_row(row)->cluster);
}

static int64_t priority(const void *row)
{
    return as_row(row)->partition->priority;
}

static void print_priority(struct buf *out, const void *row)
{
    buf_printf(out, "%" PRId64, priority(row));
}

static void print_job_size(struct buf *out, const void *row)
{
    const PartitionInfo *partition = as_row(row)->partition;
    uint32_t least = GREATER(partition->min_nodes, 1);
    buf_printf(out, "%u", least);
    if (!partition->max_nodes)
        buf_add_text(out, "-infinite");
    else if (partition->max_nodes > least)
        buf_printf(out, "-%u", partition->max_nodes);
}

static void add_limit(struct buf *out, int64_t limit_s)
{
    if (limit_s > 0)
        duration_format_short(out, limit_s);
    else
        buf_add_text(out, limit_s == TIME_UNLIMITED ? "infinite" : "n/a");
}

static int64_t limit_rank(int64_t limit_s)
{
    return limit_s > 0 ? limit_s : INT64_MAX;
}

static int64_t max_time(const void *row)
{
    return limit_rank(as_row(row)->partition->max_time_s);
}

static void print_max_time(struct buf *out, const void *row)
{
    add_limit(out, as_row(row)->partition->max_time_s);
}

static int64_t default_time(const void *row)
{
    return limit_rank(as_row(row)->partition->default_time_s);
}

static void print_default_time(struct buf *out, const void *row)
{
    add_limit(out, as_row(row)->partition->default_time_s);
}

static void add_range(struct buf *out, struct slurm_range range)
{
    number_format(out, range.least, 0);
    if (range.most > range.least)
        buf_add_char(out, '+');
}

/* Defines least_MEMBER and print_MEMBER. */
#define RANGE_FIELD(member) \
    static int64_t least_##member(const void *row) \
    { \
        return (int64_t)as_row(row)->member.least; \
    } \
    static void print_##member(struct buf *out, const void *row) \
    { \
        add_range(out, as_row(row)->member); \
    }

RANGE_FIELD(cpus)
RANGE_FIELD(sockets)
RANGE_FIELD(cores)
RANGE_FIELD(threads)
RANGE_FIELD(memory_mib)
RANGE_FIELD(tmp_mib)

static void print_gres(struct buf *out, const void *row)
{
    if (!as_row(row)->node || !slurm_format_node_gres(out, as_row(row)->node))
        buf_add_text(out, "(null)");
}

static void print_used_gres(struct buf *out, const void *row)
{
    if (!as_row(row)->node || !slurm_format_used_gres(out, as_row(row)->node))
        buf_add_text(out, "(null)");
}

static void print_topology(struct buf *out, const void *row)
{
    print_sockets(out, row);
    buf_add_char(out, ':');
    print_cores(out, row);
    buf_add_char(out, ':');
    print_threads(out, row);
}

static int64_t topology_rank(const void *row)
{
    return (least_sockets(row) << 40) + (least_cores(row) << 20) + least_threads(row);
}

static uint64_t total(struct slurm_use use)
{
    return use.allocated + use.idle + use.other;
}

static void add_use(struct buf *out, struct slurm_use use, bool in_full)
{
    buf_printf(out, "%" PRIu64 "/%" PRIu64, use.allocated, use.idle);
    if (in_full)
        buf_printf(out, "/%" PRIu64 "/%" PRIu64, use.other, total(use));
}

static void print_node_use_briefly(struct buf *out, const void *row)
{
    add_use(out, as_row(row)->node_use, false);
}

static void print_node_use(struct buf *out, const void *row)
{
    add_use(out, as_row(row)->node_use, true);
}

static void print_cpu_use(struct buf *out, const void *row)
{
    add_use(out, as_row(row)->cpu_use, true);
}

static int64_t allocated_nodes(const void *row)
{
    return (int64_t)as_row(row)->node_use.allocated;
}

static int64_t allocated_cpus(const void *row)
{
    return (int64_t)as_row(row)->cpu_use.allocated;
}

static int64_t node_count(const void *row)
{
    return (int64_t)total(as_row(row)->node_use);
}

static int64_t allocated_memory(const void *row)
{
    return as_row(row)->node ? (int64_t)as_row(row)->node->used_memory_mib : 0;
}

static void print_nodes(struct buf *out, const void *row)
{
    buf_add_text(out, as_row(row)->node_list);
}

static void print_features(struct buf *out, const void *row)
{
    const NodeInfo *node = as_row(row)->node;
    if (node && node->n_features > 0)
        strings_join(out, node->features, node->n_features, ",");
    else
        buf_add_text(out, "(null)");
}

static int64_t state(const void *row)
{
    return as_row(row)->node ? slurm_node_state(as_row(row)->node) : 0;
}

static void print_state_compact(struct buf *out, const void *row)
{
    slurm_format_node_state(out, (unsigned)state(row), SLURM_STATE_COMPACT);
}

static void print_state_long(struct buf *out, const void *row)
{
    slurm_format_node_state(out, (unsigned)state(row), SLURM_STATE_LONG);
}

static void print_state_complete(struct buf *out, const void *row)
{
    slurm_format_node_state(out, (unsigned)state(row), SLURM_STATE_COMPLETE);
}

static void print_version(struct buf *out, const void *row)
{
    const NodeInfo *node = as_row(row)->node;
    buf_add_text(out, node && node->status->versions ? node->status->versions->agent : "N/A");
}

static void print_reason(struct buf *out, const void *row)
{
    const NodeInfo *node = as_row(row)->node;
    if (as_row(row)->reason_user)
        buf_add_text(out, node->status->reason);
    else
        buf_add_text(out, node && !node->responding ? "Not responding" : "none");
}

static int64_t reason_time(const void *row)
{
    return as_row(row)->reason_user ? as_row(row)->node->status->reason_ms : 0;
}

static void format_instant(struct buf *out, int64_t instant_ms)
{
    slurm_format_instant(out, instant_ms, "Unknown");
}

static void print_user(struct buf *out, const void *row)
{
    buf_add_text(out, as_row(row)->reason_user ? as_row(row)->reason_user : "Unknown");
}

static void print_user_long(struct buf *out, const void *row)
{
    print_user(out, row);
    if (as_row(row)->reason_user)
        buf_printf(out, "(%" PRIu32 ")", as_row(row)->node->status->reason_uid);
}

enum {
    DIVIDES = SLURM_FIELD_DIVIDES,
    EXACT = SLURM_FIELD_DIVIDES_EXACT,
    IN_USE = SLURM_FIELD_DIVIDES | SLURM_FIELD_OF_ONE_NODE,
    HOST = SLURM_FIELD_DIVIDES | SLURM_FIELD_OF_ONE_NODE | SLURM_FIELD_HOSTS,
    PARTITION = SLURM_FIELD_DIVIDES | SLURM_FIELD_NAMES_PARTITION,
};

/* In the order of "%all". */
static const struct slurm_field fields[] = {
    {"Available", 'a', "AVAIL", .constant = "up"},
    {"features_act", 'b', "ACTIVE_FEATURES", print_features, .flags = DIVIDES},
    {"CPUs", 'c', "CPUS", print_cpus, least_cpus, .flags = EXACT},
    {"Disk", 'd', "TMP_DISK", print_tmp_mib, least_tmp_mib, .flags = EXACT},
    {"FreeMem", 'e', "FREE_MEM", .constant = "N/A"},
    {"Features", 'f', "AVAIL_FEATURES", print_features, .flags = DIVIDES},
    {"Groups", 'g', "GROUPS", print_groups, .flags = DIVIDES},
    {"OverSubscribe", 'h', "OVERSUBSCRIBE", print_sharing, .flags = DIVIDES},
    {"Time", 'l', "TIMELIMIT", print_max_time, max_time, .flags = DIVIDES},
    {"Memory", 'm', "MEMORY", print_memory_mib, least_memory_mib, .flags = EXACT},
    {"NodeHost", 'n', "HOSTNAMES", print_nodes, .flags = HOST},
    {"NodeAddr", 'o', "NODE_ADDR", print_nodes, .flags = HOST},
    {"PriorityTier", 'p', "PRIO_TIER", print_priority, priority, .flags = DIVIDES},
    {"Root", 'r', "ROOT", .constant = "no"},
    {"Size", 's', "JOB_SIZE", print_job_size, .flags = DIVIDES},
    {"StateCompact", 't', "STATE", print_state_compact, state, .flags = DIVIDES},
    {"User", 'u', "USER", print_user, .flags = DIVIDES},
    {"Version", 'v', "VERSION", print_version, .flags = DIVIDES},
    {"Weight", 'w', "WEIGHT", .constant = "1"},
    {"SocketCoreThread", 'z', "S:C:T", print_topology, topology_rank, .flags = EXACT},
    {"NodeAI", 'A', "NODES(A/I)", print_node_use_briefly, allocated_nodes},
    {"MaxCPUsPerNode", 'B', "MAX_CPUS_PER_NODE", .constant = "UNLIMITED"},
    {"CPUsState", 'C', "CPUS(A/I/O/T)", print_cpu_use, allocated_cpus},
    {"Nodes", 'D', "NODES", .number = node_count},
    {"Reason", 'E', "REASON", print_reason, .flags = DIVIDES},
    {"NodeAIOT", 'F', "NODES(A/I/O/T)", print_node_use, allocated_nodes},
    {"Gres", 'G', "GRES", print_gres, .flags = DIVIDES},
    {"TimeStamp", 'H', "TIMESTAMP", .number = reason_time, format_instant, .flags = DIVIDES},
    {"PriorityJobFactor", 'I', "PRIO_JOB_FACTOR", .constant = "1"},
    {"DefaultTime", 'L', "DEFAULTTIME", print_default_time, default_time, .flags = DIVIDES},
    {"PreemptMode", 'M', "PREEMPT_MODE", print_preempt_mode, .flags = DIVIDES},
    {"NodeList", 'N', "NODELIST", print_nodes, .flags = SLURM_FIELD_HOSTS},
    {"CPUsLoad", 'O', "CPU_LOAD", .constant = "N/A"},
    {"Partition", 'P', "PARTITION", print_partition, .flags = PARTITION},
    {"PartitionName", 'R', "PARTITION", print_partition_name, .flags = PARTITION},
    {"AllocNodes", 'S', "ALLOCNODES", .constant = "all"},
    {"StateLong", 'T', "STATE", print_state_long, state, .flags = DIVIDES},
    {"UserLong", 'U', "USER", print_user_long, .flags = DIVIDES},
    {"Cluster", 'V', "CLUSTER", print_cluster},
    {"Sockets", 'X', "SOCKETS", print_sockets, least_sockets, .flags = EXACT},
    {"Cores", 'Y', "CORES", print_cores, least_cores, .flags = EXACT},
    {"Threads", 'Z', "THREADS", print_threads, least_threads, .flags = EXACT},
    {"AllocMem", 0, "ALLOCMEM", .number = allocated_memory, .flags = IN_USE},
    {"Comment", 0, "COMMENT", .constant = "(null)"},
    {"Extra", 0, "EXTRA", .constant = "(null)"},
    {"GresUsed", 0, "GRES_USED", print_used_gres, .flags = IN_USE},
    {"Port", 0, "PORT", .constant = "N/A"},
    {"Priority", 0, "PRIO_TIER", print_priority, priority, .flags = DIVIDES},
    {"StateComplete", 0, "STATECOMPLETE", print_state_complete, state, .flags = DIVIDES},
    {"#P", .number = partition_position},
};

const struct slurm_fields slurm_node_fields = {fields, COUNT_OF(fields)};
