/* json_nodes.c - the keys of a node in the JSON of sinfo and scontrol. */
#include <ctype.h>
#include <string.h>

#include "base/strlist.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/json_keys.h"
#include "dialect/slurm/node_state.h"
#include "dialect/slurm/records.h"

#define LISTED ((const struct slurm_listed_node *)row)
#define NODE (LISTED->info)
#define PRINTER(name, statement) \
    static void name(struct buf *out, const void *row) \
    { \
        statement; \
    }

PRINTER(print_name, buf_add_text(out, NODE->status->name))
PRINTER(print_partitions, buf_add_text(out, LISTED->partitions))
PRINTER(print_reason, buf_add_text(out, NODE->status->reason))
PRINTER(print_reason_user, buf_add_text(out, LISTED->reason_user))
PRINTER(print_features, strings_join(out, NODE->features, NODE->n_features, ","))
PRINTER(print_gres, slurm_format_node_gres(out, NODE))
PRINTER(print_used_gres, slurm_format_used_gres(out, NODE))
PRINTER(print_tres, slurm_format_node_tres(out, NODE))
PRINTER(print_used_tres, slurm_format_used_node_tres(out, NODE))

/* The state is as in "mixed+drain". */
static void print_state(struct buf *out, const void *row)
{
    slurm_format_node_state(out, slurm_node_state(NODE), SLURM_STATE_COMPLETE);
    buf_truncate(out, strcspn(out->data, "+"));
}

static void print_flags(struct buf *out, const void *row)
{
    slurm_format_node_state(out, slurm_node_state(NODE), SLURM_STATE_COMPLETE);
    buf_drop_front(out, strcspn(out->data, "+"));
    for (size_t i = 0; i < out->len; i++)
        out->data[i] = (char)(out->data[i] == '+' ? ',' : toupper((unsigned char)out->data[i]));
}

static const struct slurm_field fields[] = {
    {"name", .print = print_name},           {"partitions", .print = print_partitions},
    {"reason", .print = print_reason},       {"reason_user", .print = print_reason_user},
    {"features", .print = print_features},   {"gres", .print = print_gres},
    {"used_gres", .print = print_used_gres}, {"tres", .print = print_tres},
    {"used_tres", .print = print_used_tres}, {"state", .print = print_state},
    {"flags", .print = print_flags},
};

COUNT(cpus, NODE->cpus)
COUNT(used_cpus, NODE->used_cpus)
COUNT(idle_cpus, NODE->cpus - LESSER(NODE->used_cpus, NODE->cpus))
COUNT(sockets, NODE->sockets)
COUNT(cores, NODE->cores_per_socket)
COUNT(threads, NODE->threads_per_core)
COUNT(memory, NODE->memory_mib)
COUNT(used_memory, NODE->used_memory_mib)
COUNT(tmp, NODE->tmp_mib)
COUNT(reason_time, NODE->status->reason_ms / 1000)

static const struct slurm_json_key keys[] = {
    FROM("name", TEXT, "name"),
    FROM("address", TEXT, "name"),
    FROM("hostname", TEXT, "name"),
    FROM("state", TEXT, "state"),
    FROM("state_flags", LIST, "flags"),
    FROM("partitions", LIST, "partitions"),
    FROM("features", TEXT, "features"),
    FROM("active_features", TEXT, "features"),
    FROM("gres", TEXT, "gres"),
    FROM("gres_used", TEXT, "used_gres"),
    FROM("tres", TEXT, "tres"),
    FROM("tres_used", TEXT_OR_NULL, "used_tres"),
    FROM("reason", TEXT, "reason"),
    FROM("reason_set_by_user", TEXT_OR_NULL, "reason_user"),
    OWN("reason_changed_at", reason_time),
    OWN("cpus", cpus),
    OWN("alloc_cpus", used_cpus),
    OWN("tres_weighted", used_cpus),
    OWN("idle_cpus", idle_cpus),
    OWN("sockets", sockets),
    OWN("cores", cores),
    OWN("threads", threads),
    OWN("real_memory", memory),
    OWN("alloc_memory", used_memory),
    OWN("temporary_disk", tmp),

    /* What is not measured, or has no counterpart. */
    NO_TEXT("architecture"),
    NO_TEXT("burstbuffer_network_address"),
    NO_TEXT("comment"),
    NO_TEXT("extra"),
    NO_TEXT("mcs_label"),
    NO_TEXT("operating_system"),
    NO_TEXT("slurmd_version"),
    ALWAYS("gres_drained", "\"N/A\""),
    ALWAYS("next_state_after_reboot", "\"invalid\""),
    ALWAYS("next_state_after_reboot_flags", "[]"),
    ALWAYS("cpu_load", "null"),
    ALWAYS("free_memory", "null"),
    ALWAYS("owner", "null"),
    ALWAYS("boot_time", "0"),
    ALWAYS("cpu_binding", "0"),
    ALWAYS("last_busy", "0"),
    ALWAYS("port", "0"),
    ALWAYS("slurmd_start_time", "0"),
    ALWAYS("boards", "1"),
    ALWAYS("weight", "1"),
};

const struct slurm_json_shape slurm_node_json = {
    keys, COUNT_OF(keys), &(const struct slurm_fields){fields, COUNT_OF(fields)}};
