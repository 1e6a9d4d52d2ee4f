/* PartitionName lines. A condo is a closed partition of a higher tier than all the others, and
 * those that reach its nodes are preemptible. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/hostlist.h"
#include "convert/export.h"
#include "convert/limit_words.h"
#include "convert/yaml.h"
#include "model/preemption.h"

struct line {
    struct outbound *outbound;
    const struct site_partition *partition;
    struct buf *out;
    json_t *remark;
};

const struct site_people *export_people_of(const struct site_partition *partition)
{
    return partition->condo ? &partition->condo->owners : &partition->submitters;
}

static bool are_plain(char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strpbrk(names[i], "\"#\\"))
            return false;
    return true;
}

bool export_needs_account(const struct site_partition *partition)
{
    const struct site_people *people = export_people_of(partition);
    return people->group_count ? !are_plain(people->groups, people->group_count)
                               : people->user_count > 0;
}

static json_t *describe_people(const struct site_people *people)
{
    return json_pack("{so*so*}", "users",
                     people->user_count ? yaml_texts(people->users, people->user_count) : NULL,
                     "groups",
                     people->group_count ? yaml_texts(people->groups, people->group_count) : NULL);
}

static void add_people(const struct line *line)
{
    const struct site_partition *partition = line->partition;
    const struct site_people *people = export_people_of(partition);
    bool by_account = export_needs_account(partition);
    if (by_account) {
        g_autofree char *lower = g_ascii_strdown(partition->name, -1);
        buf_printf(line->out, " AllowAccounts=" EXPORT_OWN_NAME, lower);
        export_note(line->outbound,
                    "%s: Slurm admits no users by name, so their jobs must name the "
                    "account " EXPORT_OWN_NAME,
                    partition->name, lower);
    } else if (people->group_count) {
        AUTO_BUF struct buf list = {0};
        strings_join(&list, people->groups, people->group_count, ",");
        buf_printf(line->out, strchr(list.data, ' ') ? " AllowGroups=\"%s\"" : " AllowGroups=%s",
                   list.data);
        if (people->user_count)
            export_note(line->outbound, "%s: left out: its users; add them to one of its groups",
                        partition->name);
    }
    if (!by_account && !people->user_count)
        return;
    json_auto_t *described = describe_people(people);
    if (partition->condo) {
        json_object_set_new(line->remark, "groups", json_null());
        json_object_update(line->remark, described);
    } else {
        json_object_set(line->remark, "submitters", described);
    }
}

static void add_time(const struct line *line, const char *key, const char *own_key, int64_t seconds)
{
    if (seconds <= 0)
        return;
    buf_printf(line->out, " %s=", key);
    duration_format_full(line->out, seconds);
    if (seconds % 60)
        yaml_set_time(line->remark, own_key, seconds);
}

/* Slurm's own default is all of a node's memory. */
static uint64_t least_share_mib(const struct site *site, const struct site_partition *partition)
{
    uint64_t least = UINT64_MAX;
    BITMAP_FOR_EACH (node, partition->nodes)
        least = LESSER(least, site->nodes[node].memory_mib / site->nodes[node].cpus);
    return GREATER(least, 1);
}

static void add_bounds(const struct line *line)
{
    const struct site_partition *partition = line->partition;
    add_time(line, "DefaultTime", "default_time", partition->default_time_s);
    add_time(line, "MaxTime", "max_time", partition->max_time_s);
    if (partition->min_nodes)
        buf_printf(line->out, " MinNodes=%u", partition->min_nodes);
    if (partition->max_nodes)
        buf_printf(line->out, " MaxNodes=%u", partition->max_nodes);
    uint64_t mib = partition->default_memory_per_cpu_mib;
    buf_printf(line->out, " DefMemPerCPU=%" PRIu64,
               mib ? mib : least_share_mib(line->outbound->site, partition));
    if (!mib)
        json_object_set_new(line->remark, "default_memory_per_cpu", json_null());
    buf_add_text(line->out, partition->whole_nodes ? " OverSubscribe=EXCLUSIVE" : "");
    yaml_set_time(line->remark, "min_time", partition->min_time_s);
    if (partition->min_time_s)
        export_note(line->outbound, "%s: left out: min_time", partition->name);
    for (size_t i = 0; i < partition->limits.count; i++) {
        const Limit *limit = partition->limits.items[i];
        limit_words_put(line->remark, limit->scope, limit->kind, limit->value);
    }
    if (partition->limits.count)
        export_note(line->outbound,
                    "%s: for its limits, add QOS=" EXPORT_OWN_NAME " once slurmdbd runs",
                    partition->name, partition->name);
}

static int harshness(PreemptMode mode)
{
    return mode == PREEMPT_MODE__PREEMPT_SUSPEND   ? 0
           : mode == PREEMPT_MODE__PREEMPT_REQUEUE ? 1
                                                   : 2;
}

/* Slurm's terms are the guest partition's: the harshest of its condos'. False if it has none. */
static bool find_terms(const struct site *site, const struct site_partition *partition,
                       PreemptRule *terms)
{
    bool found = false;
    for (size_t i = 0; i < site->condo_count; i++) {
        const PreemptRule *rule = &site->condos[i].rule;
        if (!bitmap_overlaps(site->condos[i].nodes, partition->nodes))
            continue;
        if (!found || harshness(rule->mode) > harshness(terms->mode))
            terms->mode = rule->mode;
        terms->grace_s = found ? LESSER(terms->grace_s, rule->grace_s) : rule->grace_s;
        found = true;
    }
    return found;
}

static void add_guest_terms(const struct line *line)
{
    const struct site_partition *partition = line->partition;
    PreemptRule terms = PREEMPT_RULE__INIT;
    bool reaches = find_terms(line->outbound->site, partition, &terms);
    g_autofree char *mode = g_ascii_strup(reaches ? preempt_mode_name(terms.mode) : "off", -1);
    buf_printf(line->out, " PreemptMode=%s", mode);
    if (terms.grace_s)
        buf_printf(line->out, " GraceTime=%" PRId64, terms.grace_s);
    if (reaches && !partition->is_guest) {
        json_object_set_new(line->remark, "guest", json_null());
        export_note(line->outbound, "%s: anyone's jobs may now run on its condos' nodes, as guests",
                    partition->name);
    }
}

/* Whether an import would tell from Slurm's keys alone that it is a condo, and on what terms. */
static bool shows_in_guests(const struct site *site, const struct site_condo *condo)
{
    bool has_open = false;
    for (size_t i = 0; i < site->condo_count; i++)
        if (site->condos[i].rule.min_run_s < condo->rule.min_run_s)
            return false;
    for (size_t i = 0; i < site->partition_count; i++) {
        const struct site_partition *other = &site->partitions[i];
        PreemptRule terms = PREEMPT_RULE__INIT;
        if (other->condo || !bitmap_overlaps(other->nodes, condo->nodes))
            continue;
        find_terms(site, other, &terms);
        if (terms.mode != condo->rule.mode || terms.grace_s != condo->rule.grace_s)
            return false;
        has_open = has_open || other->submitters.user_count + other->submitters.group_count == 0;
    }
    return has_open;
}

static void add_condo_terms(const struct line *line)
{
    const struct site_condo *condo = line->partition->condo;
    buf_add_text(line->out, " PriorityTier=2 PreemptMode=OFF");
    if (!shows_in_guests(line->outbound->site, condo)) {
        json_object_update_new(line->remark,
                               json_pack("{sbsssnsn}", "condo", true, "preempt",
                                         preempt_mode_name(condo->rule.mode), "min_run", "grace"));
        yaml_set_time(line->remark, "min_run", condo->rule.min_run_s);
        yaml_set_time(line->remark, "grace", condo->rule.grace_s);
        export_note(line->outbound,
                    "%s: its guests get the harshest terms of their partition's condos",
                    condo->name);
    }
    yaml_set_count(line->remark, "signal", condo->rule.signal);
    if (condo->rule.signal)
        export_note(line->outbound, "%s: left out: signal", condo->name);
    if (condo->managers.user_count + condo->managers.group_count) {
        json_object_set_new(line->remark, "managers", describe_people(&condo->managers));
        export_note(line->outbound, "%s: left out: managers", condo->name);
    }
}

/* Where there are condos a higher tier preempts, so a priority cannot be one. */
static void add_rank(const struct line *line)
{
    const struct site *site = line->outbound->site;
    const struct site_partition *partition = line->partition;
    if (partition->priority != 1)
        buf_printf(line->out, site->condo_count ? " PriorityJobFactor=%u" : " PriorityTier=%u",
                   LESSER(partition->priority, UINT16_MAX - 2));
    if (partition->priority != 1 && (site->condo_count || partition->priority > UINT16_MAX - 2))
        json_object_set_new(line->remark, "priority", json_integer(partition->priority));
    if (partition->condo)
        add_condo_terms(line);
    else if (site->condo_count)
        add_guest_terms(line);
    bool is_open = partition->submitters.user_count + partition->submitters.group_count == 0;
    if (partition->is_guest &&
        !(is_open && site->condo_nodes && bitmap_overlaps(site->condo_nodes, partition->nodes)))
        json_object_set_new(line->remark, "guest", json_true());
}

static void add_partition(struct outbound *outbound, size_t position)
{
    const struct site *site = outbound->site;
    const struct site_partition *partition = &site->partitions[position];
    json_auto_t *remark = json_object();
    const struct line line = {outbound, partition, &outbound->files[EXPORT_MAIN], remark};
    AUTO_FREE char **names = xcalloc(site->node_count, sizeof *names);
    size_t count = 0;
    BITMAP_FOR_EACH (node, partition->nodes)
        names[count++] = (char *)site->nodes[node].name;
    bool is_reserved = strcasecmp(partition->name, "default") == 0;
    buf_printf(line.out, "PartitionName=%s%s Nodes=", partition->name, is_reserved ? "_" : "");
    hostlist_format(line.out, names, count);
    if (is_reserved) {
        yaml_set_text(remark, "name", partition->name);
        export_note(outbound, "%s: Slurm reserves the name, so it gets a '_'", partition->name);
    }
    if (position == site->default_partition) {
        buf_add_text(line.out, " Default=YES");
    } else if (partition->is_default) {
        json_object_set_new(remark, "default", json_true());
        export_note(outbound, "%s: Slurm has one default partition, so jobs must name this one",
                    partition->name);
    }
    add_bounds(&line);
    add_people(&line);
    add_rank(&line);
    export_end_line(line.out, remark);
}

void export_partitions(struct outbound *outbound)
{
    const AccountList *weights = outbound->site->accounting;
    struct buf *out = &outbound->files[EXPORT_MAIN];
    buf_add_char(out, '\n');
    if (weights->cpu_weight != 1 || weights->memory_gib_weight || weights->gpu_weight) {
        buf_printf(out, "PartitionName=DEFAULT TRESBillingWeights=\"CPU=%f,Mem=%fG\"\n",
                   weights->cpu_weight, weights->memory_gib_weight);
        if (weights->gpu_weight)
            export_note(outbound, "once slurmdbd runs, add GRES/gpu=%g to TRESBillingWeights",
                        weights->gpu_weight);
    }
    for (size_t i = 0; i < outbound->site->partition_count; i++)
        add_partition(outbound, i);
}
