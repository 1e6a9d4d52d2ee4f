#include "dialect/slurm/records.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/node_state.h"

const char *slurm_or_null(const char *text)
{
    return *text ? text : "(null)";
}

void slurm_draft_end_line(struct buf *draft)
{
    buf_add_char(draft, '\0');
}

void slurm_draft_line(struct buf *draft, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    buf_vprintf(draft, format, values);
    va_end(values);
    slurm_draft_end_line(draft);
}

void slurm_add_record(struct buf *out, const struct buf *draft, struct slurm_record_style style)
{
    for (size_t at = 0; at < draft->len; at += strlen(draft->data + at) + 1) {
        if (at > 0)
            buf_add_text(out, style.one_line ? " " : "\n   ");
        text_add_printable(out, draft->data + at);
    }
    buf_add_text(out, style.one_line ? "\n" : "\n\n");
}

static void add_features(struct buf *draft, const char *key, char *const *features, size_t count)
{
    buf_add_text(draft, key);
    strings_join(draft, features, count, ",");
    slurm_draft_line(draft, "%s", count ? "" : "(null)");
}

static void add_state(struct buf *draft, const NodeInfo *node)
{
    buf_add_text(draft, "State=");
    size_t start = draft->len;
    slurm_format_node_state(draft, slurm_node_state(node), SLURM_STATE_COMPLETE);
    for (size_t at = start; at < draft->len; at++)
        draft->data[at] = (char)toupper((unsigned char)draft->data[at]);
    slurm_draft_line(
        draft, " ThreadsPerCore=%" PRIu32 " TmpDisk=%" PRIu64 " Weight=1 Owner=N/A MCS_label=N/A",
        node->threads_per_core, node->tmp_mib);
}

void slurm_format_node_tres(struct buf *out, const NodeInfo *node)
{
    buf_printf(out, "cpu=%" PRIu32 ",mem=", node->cpus);
    slurm_format_memory(out, node->memory_mib << 10, SLURM_BEST_UNIT);
    buf_printf(out, ",billing=%" PRIu32, node->cpus);
    slurm_add_node_gpu_tres(out, node, ~(gpu_set)0);
}

void slurm_format_used_node_tres(struct buf *out, const NodeInfo *node)
{
    if (node->used_cpus)
        buf_printf(out, "cpu=%" PRIu32, node->used_cpus);
    if (node->used_memory_mib) {
        buf_add_text(out, node->used_cpus ? ",mem=" : "mem=");
        slurm_format_memory(out, node->used_memory_mib << 10, SLURM_BEST_UNIT);
    }
    slurm_add_node_gpu_tres(out, node, node->used_gpus);
}

static void add_node_tres(struct buf *draft, const NodeInfo *node)
{
    buf_add_text(draft, "CfgTRES=");
    slurm_format_node_tres(draft, node);
    slurm_draft_end_line(draft);
    buf_add_text(draft, "AllocTRES=");
    slurm_format_used_node_tres(draft, node);
    slurm_draft_end_line(draft);
}

static void add_gres(struct buf *draft, const NodeInfo *node, bool details)
{
    buf_add_text(draft, "Gres=");
    slurm_draft_line(draft, "%s", slurm_format_node_gres(draft, node) ? "" : "(null)");
    if (!details || node->n_gpu_types == 0)
        return;
    slurm_draft_line(draft, "GresDrain=N/A");
    buf_add_text(draft, "GresUsed=");
    slurm_format_used_gres(draft, node);
    slurm_draft_end_line(draft);
}

static void add_found(struct buf *draft, const Hardware *found)
{
    slurm_draft_line(draft,
                     "FoundCPUs=%" PRIu32 " FoundS:C:T=%" PRIu32 ":%" PRIu32 ":%" PRIu32
                     " FoundMemory=%" PRIu64 " FoundTmp=%" PRIu64 " FoundGPUs=%zu",
                     found->cpus, found->sockets, found->cores_per_socket, found->threads_per_core,
                     found->memory_mib, found->tmp_mib, found->n_gpus);
    add_features(draft, "FoundFeatures=", found->features, found->n_features);
}

void slurm_add_node_record(struct buf *out, const struct slurm_listed_node *listed,
                           struct slurm_record_style style)
{
    const NodeInfo *node = listed->info;
    AUTO_BUF struct buf draft = {0};
    const NodeStatus *status = node->status;
    slurm_draft_line(&draft, "NodeName=%s CoresPerSocket=%" PRIu32 " ", status->name,
                     node->cores_per_socket);
    slurm_draft_line(&draft,
                     "CPUAlloc=%" PRIu32 " CPUEfctv=%" PRIu32 " CPUTot=%" PRIu32 " CPULoad=N/A",
                     node->used_cpus, node->cpus, node->cpus);
    add_features(&draft, "AvailableFeatures=", node->features, node->n_features);
    add_features(&draft, "ActiveFeatures=", node->features, node->n_features);
    add_gres(&draft, node, style.details);
    slurm_draft_line(&draft, "NodeAddr=%s NodeHostName=%s ", status->name, status->name);
    slurm_draft_line(&draft,
                     "RealMemory=%" PRIu64 " AllocMem=%" PRIu64 " FreeMem=N/A Sockets=%" PRIu32
                     " Boards=1",
                     node->memory_mib, node->used_memory_mib, node->sockets);
    add_state(&draft, node);
    if (*listed->partitions)
        slurm_draft_line(&draft, "Partitions=%s ", listed->partitions);
    slurm_draft_line(&draft, "BootTime=None SlurmdStartTime=None");
    slurm_draft_line(&draft, "LastBusyTime=Unknown");
    add_node_tres(&draft, node);
    slurm_draft_line(&draft, "CapWatts=n/a");
    slurm_draft_line(&draft, "CurrentWatts=n/s AveWatts=n/s");
    slurm_draft_line(&draft, "ExtSensorsJoules=n/s ExtSensorsWatts=n/s ExtSensorsTemp=n/s");
    if (node->n_filesystems > 0) {
        buf_add_text(&draft, "Filesystems=");
        strings_join(&draft, node->filesystems, node->n_filesystems, ",");
        slurm_draft_end_line(&draft);
    }
    if (node->found)
        add_found(&draft, node->found);
    if (*status->reason) {
        buf_printf(&draft, "Reason=%s [%s@", status->reason, listed->reason_user);
        slurm_format_instant(&draft, status->reason_ms, "Unknown");
        slurm_draft_line(&draft, "]");
    } else if (!node->responding) {
        slurm_draft_line(&draft, "Reason=Not responding");
    }
    slurm_add_record(out, &draft, style);
}

/* Adds the line that lists them, and returns their sum. */
static struct job_size add_nodes(struct buf *draft, const ClusterInfo *cluster,
                                 const PartitionInfo *partition)
{
    struct job_size size = {.nodes = partition->n_nodes};
    AUTO_FREE char **names = xcalloc(partition->n_nodes, sizeof *names);
    for (size_t i = 0; i < partition->n_nodes; i++) {
        const NodeInfo *node = cluster->nodes[partition->nodes[i]];
        names[i] = node->status->name;
        size.cpus += node->cpus;
        size.memory_mib += node->memory_mib;
        size.gpus += node->n_gpu_types;
    }
    hostlist_sort(names, partition->n_nodes);
    buf_add_text(draft, "Nodes=");
    hostlist_format(draft, names, partition->n_nodes);
    slurm_draft_end_line(draft);
    return size;
}

static void draft_submitters(struct buf *draft, const PartitionInfo *partition)
{
    buf_add_text(draft, "AllowGroups=");
    strings_join(draft, partition->allowed_groups, partition->n_allowed_groups, ",");
    if (partition->n_allowed_groups == 0)
        buf_add_text(draft, partition->n_allowed_users ? "(null)" : "ALL");
    if (partition->n_allowed_users > 0)
        buf_add_text(draft, " AllowUsers=");
    strings_join(draft, partition->allowed_users, partition->n_allowed_users, ",");
    slurm_draft_line(draft, " AllowAccounts=ALL AllowQos=ALL");
}

void slurm_add_partition_record(struct buf *out, const ClusterInfo *cluster,
                                const PartitionInfo *partition, struct slurm_record_style style)
{
    AUTO_BUF struct buf draft = {0};
    slurm_draft_line(&draft, "PartitionName=%s", partition->name);
    draft_submitters(&draft, partition);
    slurm_draft_line(&draft, "AllocNodes=ALL Default=%s QoS=N/A",
                     partition->is_default ? "YES" : "NO");
    buf_add_text(&draft, "DefaultTime=");
    if (partition->default_time_s)
        slurm_format_limit_full(&draft, partition->default_time_s);
    else
        buf_add_text(&draft, "NONE");
    slurm_draft_line(&draft, " DisableRootJobs=NO ExclusiveUser=NO GraceTime=%" PRId64 " Hidden=NO",
                     partition->guests_rule ? partition->guests_rule->grace_s : 0);
    if (partition->max_nodes)
        buf_printf(&draft, "MaxNodes=%u MaxTime=", partition->max_nodes);
    else
        buf_add_text(&draft, "MaxNodes=UNLIMITED MaxTime=");
    slurm_format_limit_full(&draft, partition->max_time_s);
    slurm_draft_line(&draft, " MinNodes=%u LLN=NO MaxCPUsPerNode=UNLIMITED", partition->min_nodes);
    if (partition->min_time_s) {
        buf_add_text(&draft, "MinTime=");
        slurm_format_limit_full(&draft, partition->min_time_s);
        slurm_draft_end_line(&draft);
    }
    struct job_size size = add_nodes(&draft, cluster, partition);
    slurm_draft_line(&draft,
                     "PriorityJobFactor=1 PriorityTier=%u RootOnly=NO ReqResv=NO OverSubscribe=%s",
                     partition->priority, partition->whole_nodes ? "EXCLUSIVE" : "NO");
    slurm_draft_line(&draft, "OverTimeLimit=NONE PreemptMode=%s",
                     slurm_preempt_mode(partition->guests_rule));
    slurm_draft_line(
        &draft, "State=UP TotalCPUs=%" PRIu64 " TotalNodes=%" PRIu64 " SelectTypeParameters=NONE",
        size.cpus, size.nodes);
    slurm_draft_line(&draft, "JobDefaults=(null)");
    if (partition->default_memory_per_cpu_mib)
        buf_printf(&draft, "DefMemPerCPU=%" PRIu64, partition->default_memory_per_cpu_mib);
    else
        buf_add_text(&draft, "DefMemPerNode=UNLIMITED");
    slurm_draft_line(&draft, " MaxMemPerNode=UNLIMITED");
    buf_add_text(&draft, "TRES=");
    slurm_format_tres(&draft, size, SLURM_TRES_QUEUE, SLURM_BEST_UNIT);
    slurm_add_record(out, &draft, style);
}
