/* qconf.c - shows the site in Grid Engine's terms. Only the site file changes it. */
#include <inttypes.h>
#include <string.h>

#include "base/compare.h"
#include "base/say.h"
#include "base/strlist.h"
#include "base/time_units.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/sge/common.h"
#include "cli/sge/queues.h"
#include "dialect/sge/places.h"
#include "dialect/sge/resources.h"
#include "model/job.h"

enum {
    RULE_WIDTH = 86,
    USUAL_NAME_WIDTH = sizeof "suspend_thresholds   " - 1,
};

struct qconf {
    struct sge_common common;
    struct arena *arena;
    ClusterInfo *cluster;
    int name_width;
    struct buf out;
};

static enum err_code begin_showing(struct qconf *qconf, struct err *err)
{
    qconf->name_width = USUAL_NAME_WIDTH;
    return qconf->cluster ? ERR_NONE : call_list_cluster(qconf->arena, &qconf->cluster, err);
}

/* Opens the body of an option's function, which has `qconf`, with its cluster, and `value`. */
#define SHOW(name) \
    static enum err_code name##_body(struct qconf *qconf, const char *value, struct err *err); \
    static enum err_code name(void *qconf, UNUSED const struct option_spec *option, \
                              const char *value, struct err *err) \
    { \
        TRY(begin_showing(qconf, err)); \
        return name##_body(qconf, value, err); \
    } \
    static enum err_code name##_body(struct qconf *qconf, UNUSED const char *value, \
                                     UNUSED struct err *err)

static void add_field(struct qconf *qconf, const char *name, const char *value)
{
    sge_add_line(&qconf->out, "%-*s %s", qconf->name_width, name, *value ? value : "NONE");
}

static void add_words(struct qconf *qconf, const char *name, const struct sge_list *words)
{
    add_field(qconf, name, sge_list_join(words, " ", qconf->arena));
}

/* Sorted, and each once. */
static enum err_code add_names(struct qconf *qconf, struct sge_list names, const char *kind,
                               struct err *err)
{
    if (names.count == 0)
        return err_set(err, ERR_INVALID, "no %s defined", kind);
    qsort(names.items, names.count, sizeof(char *), compare_strings);
    for (size_t i = 0; i < names.count; i++)
        if (i == 0 || strcmp(names.items[i], names.items[i - 1]) != 0)
            sge_add_line(&qconf->out, "%s", names.items[i]);
    return ERR_NONE;
}

#define ADD(list, item) ARENA_PUSH(qconf->arena, (list).items, (list).count, item)

SHOW(list_queues)
{
    struct sge_list names = {0};
    for (size_t i = 0; i < qconf->cluster->n_partitions; i++)
        ADD(names, qconf->cluster->partitions[i]->name);
    return add_names(qconf, names, "cqueue list", err);
}

SHOW(list_environments)
{
    struct sge_list names = {0};
    for (size_t i = 0; i < qconf->cluster->n_environments; i++)
        ADD(names, qconf->cluster->environments[i]->name);
    return add_names(qconf, names, "parallel environment", err);
}

SHOW(list_hosts)
{
    struct sge_list names = {0};
    for (size_t i = 0; i < qconf->cluster->n_nodes; i++)
        ADD(names, qconf->cluster->nodes[i]->status->name);
    return add_names(qconf, names, "execution host", err);
}

SHOW(list_groups)
{
    struct sge_list names = {0};
    ADD(names, "@" SGE_ALL_HOSTS);
    for (size_t i = 0; i < qconf->cluster->n_nodes; i++)
        for (size_t f = 0; f < qconf->cluster->nodes[i]->n_features; f++)
            ADD(names, arena_printf(qconf->arena, "@%s", qconf->cluster->nodes[i]->features[f]));
    return add_names(qconf, names, "host group list", err);
}

SHOW(list_projects)
{
    AccountList *list = NULL;
    TRY(call_list_accounts(qconf->arena, &list, err));
    struct sge_list names = {0};
    for (size_t i = 0; i < list->n_accounts; i++)
        if (*list->accounts[i]->parent)
            ADD(names, list->accounts[i]->name);
    return add_names(qconf, names, "project list", err);
}

SHOW(show_head)
{
    Health *health = NULL;
    TRY(call_ping(qconf->arena, &health, err));
    sge_add_line(&qconf->out, "%s", health->host);
    return ERR_NONE;
}

SHOW(show_group)
{
    struct sge_list hosts = {0};
    for (size_t i = 0; *value == '@' && i < qconf->cluster->n_nodes; i++) {
        const NodeInfo *node = qconf->cluster->nodes[i];
        if (strcmp(value + 1, SGE_ALL_HOSTS) == 0 ||
            strings_contain(node->features, node->n_features, value + 1))
            ADD(hosts, node->status->name);
    }
    if (hosts.count == 0)
        return err_set(err, ERR_INVALID, "Host group \"%.200s\" does not exist", value);
    qconf->name_width = 0;
    add_field(qconf, "group_name", value);
    add_words(qconf, "hostlist", &hosts);
    return ERR_NONE;
}

SHOW(show_environment)
{
    static const char *const rules[] = {[ALLOCATION_RULE__FILL_UP] = "$fill_up",
                                        [ALLOCATION_RULE__ONE_NODE] = "$pe_slots",
                                        [ALLOCATION_RULE__ROUND_ROBIN] = "$round_robin"};
    qconf->name_width = (int)strlen("accounting_summary");
    for (size_t i = 0; i < qconf->cluster->n_environments; i++) {
        const EnvironmentInfo *environment = qconf->cluster->environments[i];
        if (strcmp(environment->name, value) != 0)
            continue;
        const char *const fields[][2] = {
            {"pe_name", value},
            {"slots", arena_printf(qconf->arena, "%u", environment->slots)},
            {"user_lists", ""},
            {"xuser_lists", ""},
            {"start_proc_args", ""},
            {"stop_proc_args", ""},
            {"allocation_rule",
             (size_t)environment->rule < COUNT_OF(rules)
                 ? rules[environment->rule]
                 : arena_printf(qconf->arena, "%u", environment->slots_per_node)},
            {"control_slaves", "TRUE"},
            {"job_is_first_task", "FALSE"},
            {"urgency_slots", "min"},
            {"accounting_summary", "TRUE"},
            {"qsort_args", ""},
        };
        for (size_t f = 0; f < COUNT_OF(fields); f++)
            add_field(qconf, fields[f][0], fields[f][1]);
        return ERR_NONE;
    }
    return err_set(err, ERR_INVALID, "%.200s is not a parallel environment", value);
}

static struct sge_list environments_of(struct qconf *qconf, const PartitionInfo *queue)
{
    const ClusterInfo *cluster = qconf->cluster;
    bool *is_member = arena_alloc(qconf->arena, cluster->n_nodes + 1);
    for (size_t i = 0; i < queue->n_nodes; i++)
        is_member[queue->nodes[i]] = true;
    struct sge_list names = {0};
    for (size_t e = 0; e < cluster->n_environments; e++) {
        bool overlaps = false;
        for (size_t i = 0; i < cluster->environments[e]->n_nodes; i++)
            overlaps |= is_member[cluster->environments[e]->nodes[i]];
        if (overlaps)
            ADD(names, cluster->environments[e]->name);
    }
    return names;
}

static void add_queue(struct qconf *qconf, const struct sge_instance *instances, size_t count)
{
    const PartitionInfo *queue = instances->queue;
    struct sge_list hosts = {0};
    struct sge_list slots = {0};
    ADD(slots, arena_printf(qconf->arena, "%u", instances->node->cpus));
    for (size_t i = 0; i < count; i++) {
        const NodeInfo *node = instances[i].node;
        ADD(hosts, node->status->name);
        if (node->cpus != instances->node->cpus)
            ADD(slots, arena_printf(qconf->arena, "[%s=%u]", node->status->name, node->cpus));
    }
    struct sge_list environments = environments_of(qconf, queue);
    int64_t limit_s = queue->max_time_s;
    add_field(qconf, "qname", queue->name);
    add_words(qconf, "hostlist", &hosts);
    add_field(qconf, "qtype", "BATCH INTERACTIVE");
    add_words(qconf, "pe_list", &environments);
    add_field(qconf, "rerun", "FALSE");
    add_field(qconf, "slots", sge_list_text(&slots, qconf->arena));
    add_field(qconf, "shell_start_mode", "unix_behavior");
    add_words(qconf, "user_lists",
              &(struct sge_list){queue->allowed_groups, queue->n_allowed_groups});
    add_field(qconf, "s_rt", "INFINITY");
    add_field(qconf, "h_rt",
              limit_s == TIME_UNLIMITED
                  ? "INFINITY"
                  : arena_printf(qconf->arena, "%02" PRId64 ":%02d:%02d", limit_s / HOUR_S,
                                 (int)(limit_s / 60 % 60), (int)(limit_s % 60)));
}

SHOW(show_queues)
{
    struct sge_list places = {0};
    TRY(sge_list_add(&places, value ? value : "", ",", qconf->arena, err));
    struct sge_instances found = sge_find_instances(qconf->cluster, &places, qconf->arena);
    if (found.count == 0)
        return err_set(err, ERR_INVALID,
                       "No cluster queue or queue instance matches the phrase \"%.200s\"",
                       value ? value : "*");
    for (size_t first = 0, next = 0; first < found.count; first = next) {
        while (next < found.count && found.items[next].queue == found.items[first].queue)
            next++;
        add_queue(qconf, found.items + first, next - first);
    }
    return ERR_NONE;
}

static enum err_code show_host(void *settings, UNUSED const struct option_spec *option,
                               const char *value, struct err *err)
{
    struct qconf *qconf = settings;
    qconf->name_width = USUAL_NAME_WIDTH;
    ClusterInfo *cluster = NULL;
    TRY(call_list_likely_nodes(&(char *){(char *)value}, 1, qconf->arena, &cluster, err));
    for (size_t i = 0; i < cluster->n_nodes; i++) {
        const NodeInfo *node = cluster->nodes[i];
        if (strcmp(node->status->name, value) != 0)
            continue;
        struct sge_list values = sge_node_resources(node, qconf->arena);
        add_field(qconf, "hostname", value);
        add_field(qconf, "load_values", sge_list_text(&values, qconf->arena));
        add_field(qconf, "processors", arena_printf(qconf->arena, "%u", node->cpus));
        return ERR_NONE;
    }
    return err_set(err, ERR_NO_SUCH_NODE, "can't resolve hostname \"%.200s\"", value);
}

static void add_complex(struct qconf *qconf, const char *name, const char *shortcut,
                        const char *type, bool is_consumable)
{
    bool is_amount = strstr("MEMORY TIME INT", type);
    sge_add_line(&qconf->out, "%-19s %-10s %-9s %-5s YES         %-10s %-8s 0", name, shortcut,
                 type, is_amount ? "<=" : "==", is_consumable ? "YES" : "NO",
                 is_amount ? "0" : "NONE");
}

static const char *type_of(Meaning meaning)
{
    switch (meaning) {
    case MEANING__MEANS_MEMORY:
    case MEANING__MEANS_MEMORY_PER_CPU:
    case MEANING__MEANS_MEMORY_IN_ALL:
    case MEANING__MEANS_TMP:
        return "MEMORY";
    case MEANING__MEANS_GPUS:
    case MEANING__MEANS_GPUS_PER_TASK:
    case MEANING__MEANS_LICENCE:
    case MEANING__MEANS_LICENCE_PER_TASK:
    case MEANING__MEANS_CPUS_PER_TASK:
        return "INT";
    case MEANING__MEANS_TIME:
        return "TIME";
    case MEANING__MEANS_EXCLUSIVE:
        return "BOOL";
    default:
        return "STRING";
    }
}

static void add_site_complexes(struct qconf *qconf)
{
    for (size_t i = 0; i < qconf->cluster->n_resource_names; i++) {
        const ResourceName *own = qconf->cluster->resource_names[i];
        const char *type = type_of(own->meaning);
        if (!sge_find_resource(own->name))
            add_complex(qconf, own->name, own->name, type, strstr("MEMORY INT", type));
    }
}

SHOW(show_complexes)
{
    buf_add_text(&qconf->out, "#name               shortcut   type      relop requestable "
                              "consumable default  urgency \n#");
    sge_add_rule(&qconf->out, '-', RULE_WIDTH);
    for (size_t i = 0; i < sge_resource_count; i++)
        add_complex(qconf, sge_resources[i].name, sge_resources[i].shortcut, sge_resources[i].type,
                    sge_resources[i].kind == SGE_FOR_THE_SITE);
    add_site_complexes(qconf);
    for (size_t i = 0; i < qconf->cluster->n_licences; i++)
        add_complex(qconf, qconf->cluster->licences[i]->name, qconf->cluster->licences[i]->name,
                    "INT", true);
    return ERR_NONE;
}

#define IN_SITE_FILE .help = "it is in the site file", .support = OPTION_REFUSED

static const struct option_spec rows[] = {
    SGE_HELP_OPTION,
    {"sc", 0, NULL, show_complexes, 0, "the resources that -l takes"},
    {"sconf", IN_SITE_FILE},
    {"se", 0, "HOST", show_host, 0, "a host"},
    {"sel", 0, NULL, list_hosts, 0, "the hosts' names"},
    {"sh", 0, NULL, show_head, 0, "the controller's host"},
    {"sss"},
    {"shgrp", 0, "@GROUP", show_group, 0, "the hosts that have a feature"},
    {"shgrp_resolved"},
    {"shgrpl", 0, NULL, list_groups, 0, "the features, as host groups"},
    {"sm", IN_SITE_FILE},
    {"so", IN_SITE_FILE},
    {"sp", 0, "NAME", show_environment, 0, "a parallel environment"},
    {"spl", 0, NULL, list_environments, 0, "the parallel environments' names"},
    {"sprjl", 0, NULL, list_projects, 0, "the accounts' names"},
    {"sq", 0, "[QUEUES]", show_queues, 0, "queues"},
    {"sql", 0, NULL, list_queues, 0, "the queues' names"},
    {"srqs", .help = "sacctmgr shows the limits", .support = OPTION_REFUSED},
    {"srqsl"},
    {"ss", 0, NULL, list_hosts, 0, "the compute hosts, all of which may submit"},
    {"ssconf", IN_SITE_FILE},
    {"sul", .help = "access goes by Unix groups", .support = OPTION_REFUSED},
    {"su"},
};

int qconf_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct qconf qconf = {{{&arena}, .help = argc == 1}, &arena};
    if (argc > 1 && *argv[1] == '-' && argv[1][1] && strchr("aAmMdDrRk", argv[1][1])) {
        say_to(stderr, "qconf only shows: to change the cluster, edit the site file, and run "
                       "`drover reload`");
        return EXIT_FAILURE;
    }
    int status = EXIT_SUCCESS;
    sge_line_finishes(&qconf.common, &(struct option_table){rows, COUNT_OF(rows)}, NULL, argv,
                      &status);
    sge_write(&qconf.out);
    buf_free(&qconf.out);
    return status;
}
