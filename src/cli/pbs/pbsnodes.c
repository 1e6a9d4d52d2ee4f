/* pbsnodes.c - lists nodes, and takes them out of service and back. */
#include <inttypes.h>
#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/pbs/common.h"
#include "cli/pbs/printer.h"
#include "cli/q_choice.h"
#include "dialect/pbs/values.h"
#include "model/gpus.h"
#include "model/job_number.h"

struct pbsnodes {
    struct pbs_common common;
    struct q_command *command;
    struct pbs_view view;
    struct pbs_printer printer;
    ClusterInfo *cluster;
    struct tenancy {
        const NodeInfo *node;
        struct buf jobs; /* as its attribute has them */
        struct buf numbers;
        uint32_t next_cpu;
    } * tenancies; /* in order of name */
    const char *note;
    const char *state; /* with -l, the kind to list */
    bool flag;         /* of options that only say what is so anyway */
    bool takes_offline;
    bool brings_back;
    bool lists_states;
    bool with_notes;
    bool sums_up;
    bool with_jobs;
    bool xml;
    bool json;
    bool has_header;
};

#define AT(member) offsetof(struct pbsnodes, member)

static const struct option_spec rows[] = {
    {NULL, 'a', NULL, option_set_flag, AT(flag), "every node, as without operands"},
    {NULL, 'c', NULL, option_set_flag, AT(brings_back), "return the nodes to service"},
    {NULL, 'r'},
    {NULL, 'd', .help = "`scontrol show node` tells more", .support = OPTION_IGNORED},
    {NULL, 'D', "TEXT", option_set_text, AT(printer.delimiter), "the delimiter of -F dsv"},
    {NULL, 'F', "json|dsv", pbs_choose_format, AT(printer), "the layout (Pro)"},
    {NULL, 'j', NULL, option_set_flag, AT(with_jobs),
     "a line for each node, with what is free (Pro)"},
    {NULL, 'l', NULL, option_set_flag, AT(lists_states),
     "those that are out of service, or else all, up, free, busy, active, down or offline"},
    {NULL, 'L', NULL, option_set_flag, AT(flag), "cut nothing off, as is so anyway (Pro)"},
    {NULL, 'n', NULL, option_set_flag, AT(with_notes), "with -l, each node's note (Torque)"},
    {NULL, 'N', "TEXT", option_set_text, AT(note), "why the nodes are out of service"},
    {NULL, 'C'},
    {NULL, 'o', NULL, option_set_flag, AT(takes_offline), "give the nodes no new jobs"},
    {NULL, 'q', .help = "errors are always shown", .support = OPTION_IGNORED},
    {NULL, 's', "SERVER", .help = "there is one server", .support = OPTION_IGNORED},
    {NULL, 'S', NULL, option_set_flag, AT(sums_up), "a line for each node (Pro)"},
    {NULL, 'v', NULL, option_set_flag, AT(flag), "virtual nodes, which are the nodes (Pro)"},
    {NULL, 'x', NULL, option_set_flag, AT(xml), "XML (Torque)"},
    {"json", 0, NULL, option_set_flag, AT(json), "as -F json"},
    PBS_COMMON_OPTIONS(struct pbsnodes),
};

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static enum err_code change(struct pbsnodes *pbsnodes, char **names, struct err *err)
{
    size_t count = count_words(names);
    if (count == 0)
        return err_set(err, ERR_INVALID, "no node is named");
    AUTO_BUF struct buf list = {0};
    strings_join(&list, names, count, ",");
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.nodes = list.data;
    act.reason = arena_strdup(&pbsnodes->command->arena,
                              pbsnodes->note ? pbsnodes->note : "offline by pbsnodes");
    act.action = pbsnodes->takes_offline ? NODE_ACTION__DRAIN : NODE_ACTION__SET_REASON;
    if (pbsnodes->brings_back)
        act.action = NODE_ACTION__RETURN_TO_SERVICE;
    return client_ask(CALL__BODY_ACT_ON_NODES, &act, &pbsnodes->command->arena, NULL, err);
}

static int compare_tenancies(const void *left, const void *right)
{
    return strcmp(((const struct tenancy *)left)->node->status->name,
                  ((const struct tenancy *)right)->node->status->name);
}

static struct tenancy *find(const struct pbsnodes *pbsnodes, const char *name)
{
    NodeStatus status = {.name = (char *)name};
    NodeInfo node = {.status = &status};
    return bsearch(&(struct tenancy){&node}, pbsnodes->tenancies, pbsnodes->cluster->n_nodes,
                   sizeof(struct tenancy), compare_tenancies);
}

/* The CPUs are counted in the order of the jobs, and are not the kernel's. */
static void add_tenant(const struct pbs_view *view, struct tenancy *tenancy, const Job *job,
                       uint32_t cpus)
{
    AUTO_BUF struct buf id = {0};
    pbs_format_id(&id, job_number(job), job->array ? job->array->tasks : NULL, view->server);
    struct buf *out = &tenancy->jobs;
    for (uint32_t i = 0; view->flavour == DIALECT__PBS_PRO && i < cpus; i++)
        buf_printf(out, "%s%s/%u", out->len ? ", " : "", id.data, tenancy->next_cpu + i);
    if (view->flavour == DIALECT__TORQUE) {
        buf_printf(out, "%s%u", out->len ? "," : "", tenancy->next_cpu);
        if (cpus > 1)
            buf_printf(out, "-%u", tenancy->next_cpu + cpus - 1);
        buf_printf(out, "/%s", id.data);
    }
    buf_printf(&tenancy->numbers, "%s%.*s", tenancy->numbers.len ? "," : "",
               (int)strcspn(id.data, "."), id.data);
    tenancy->next_cpu += cpus;
}

static enum err_code gather(struct pbsnodes *pbsnodes, char **operands, struct err *err)
{
    struct q_command *command = pbsnodes->command;
    TRY(pbs_open_view(command, &pbsnodes->view, err));
    TRY(call_list_likely_nodes(operands, count_words(operands), &command->arena, &pbsnodes->cluster,
                               err));
    size_t count = pbsnodes->cluster->n_nodes;
    pbsnodes->tenancies = arena_alloc(&command->arena, (count + 1) * sizeof(struct tenancy));
    for (size_t i = 0; i < count; i++)
        pbsnodes->tenancies[i].node = pbsnodes->cluster->nodes[i];
    qsort(pbsnodes->tenancies, count, sizeof(struct tenancy), compare_tenancies);
    JobFilter filter = JOB_FILTER__INIT;
    filter.states = (JobState[]){JOB_STATE__RUNNING, JOB_STATE__COMPLETING};
    filter.n_states = 2;
    JobList *jobs = NULL;
    TRY(call_list_jobs(&filter, true, &command->arena, &jobs, err));
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Placement *placement = jobs->jobs[i]->placement;
        for (size_t s = 0; placement && s < placement->n_shares; s++) {
            struct tenancy *tenancy = find(pbsnodes, placement->shares[s]->node);
            if (tenancy)
                add_tenant(&pbsnodes->view, tenancy, jobs->jobs[i], placement->shares[s]->cpus);
        }
    }
    return ERR_NONE;
}

static bool is_in_state(const char *wanted, const char *state, const NodeInfo *node)
{
    bool is_out = strstr(state, "down") || strstr(state, "offline");
    if (!wanted || strcmp(wanted, "up") == 0)
        return is_out == !wanted;
    if (strcmp(wanted, "active") == 0)
        return node->job_count > 0;
    if (strcmp(wanted, "busy") == 0)
        return text_starts_with(state, "job-");
    return strcmp(wanted, "all") == 0 || strstr(state, wanted);
}

static void add_amounts(struct buf *out, uint64_t used, uint64_t all, bool with_free,
                        const char *unit)
{
    AUTO_BUF struct buf text = {0};
    if (with_free)
        buf_printf(&text, "%" PRIu64 "%s/", all - LESSER(used, all), unit);
    buf_printf(&text, "%" PRIu64 "%s", all, unit);
    buf_printf(out, " %12s", text.data);
}

static void add_summary(struct buf *out, struct pbsnodes *pbsnodes, const struct tenancy *tenancy)
{
    const NodeInfo *node = tenancy->node;
    bool jobs = pbsnodes->with_jobs;
    if (!pbsnodes->has_header)
        buf_printf(out,
                   "vnode           state            njobs %12s %12s %12s %s\n"
                   "--------------- --------------- ------ ------------ ------------ ------------ "
                   "-------\n",
                   jobs ? "mem f/t" : "mem", jobs ? "ncpus f/t" : "ncpus",
                   jobs ? "ngpus f/t" : "ngpus", jobs ? "jobs" : "comment");
    pbsnodes->has_header = true;
    buf_printf(out, "%-15s %-15s %6u", node->status->name, pbs_node_state(&pbsnodes->view, node),
               node->job_count);
    add_amounts(out, node->used_memory_mib / 1024, node->memory_mib / 1024, jobs, "gb");
    add_amounts(out, node->used_cpus, node->cpus, jobs, "");
    add_amounts(out, gpu_set_count(node->used_gpus), node->n_gpu_types, jobs, "");
    const char *last = jobs ? buf_text(&tenancy->numbers) : node->status->reason;
    buf_add_char(out, ' ');
    text_add_printable(out, *last ? last : "--");
    buf_add_char(out, '\n');
}

static void show(struct pbsnodes *pbsnodes, const struct tenancy *tenancy)
{
    const NodeInfo *node = tenancy->node;
    const char *state = pbs_node_state(&pbsnodes->view, node);
    AUTO_BUF struct buf out = {0};
    if (pbsnodes->lists_states) {
        if (!is_in_state(pbsnodes->state, state, node))
            return;
        bool with_note = *node->status->reason &&
                         (pbsnodes->with_notes || pbsnodes->view.flavour == DIALECT__PBS_PRO);
        buf_printf(&out, "%-20s %-*s", node->status->name, with_note ? 27 : 0, state);
        text_add_printable(&out, with_note ? node->status->reason : "");
        buf_add_char(&out, '\n');
    } else if ((pbsnodes->sums_up || pbsnodes->with_jobs) && !pbsnodes->printer.format) {
        add_summary(&out, pbsnodes, tenancy);
    } else {
        AUTO_PBS_RECORD struct pbs_record record = {0};
        pbs_describe_node(&record, &pbsnodes->view, node, buf_text(&tenancy->jobs));
        pbs_print_record(&pbsnodes->printer, &record);
    }
    fputs(buf_text(&out), stdout);
}

/* The operand is a node, ":FEATURE", or empty for all. */
static enum err_code show_operand(struct pbsnodes *pbsnodes, const char *operand, struct err *err)
{
    if (*operand && *operand != ':') {
        const struct tenancy *tenancy = find(pbsnodes, operand);
        if (!tenancy)
            return err_set(err, ERR_NO_SUCH_NODE, "the site file has none of that name");
        show(pbsnodes, tenancy);
        return ERR_NONE;
    }
    for (size_t i = 0; i < pbsnodes->cluster->n_nodes; i++) {
        const NodeInfo *node = pbsnodes->cluster->nodes[i];
        if (!*operand || strings_contain(node->features, node->n_features, operand + 1))
            show(pbsnodes, find(pbsnodes, node->status->name));
    }
    return ERR_NONE;
}

static int list(struct pbsnodes *pbsnodes, char **operands)
{
    static const struct pbs_kind kind = {"", 5, "Node", "name", "nodes"};
    if (pbsnodes->json || pbsnodes->xml)
        pbsnodes->printer.format = pbsnodes->xml ? PBS_AS_XML : PBS_AS_JSON;
    pbsnodes->printer.view = &pbsnodes->view;
    pbsnodes->printer.kind = &kind;
    int status = EXIT_SUCCESS;
    struct err err;
    char *everything[] = {"", NULL};
    for (char **operand = *operands ? operands : everything; *operand; operand++)
        if (show_operand(pbsnodes, *operand, &err))
            status = pbs_fail(pbsnodes->command, &err, *operand);
    pbs_print_end(&pbsnodes->printer);
    return status;
}

static int run(struct q_command *command)
{
    static const struct option_table table = {rows, COUNT_OF(rows)};
    static const struct pbs_syntax syntax = {&table, "[OPTION]... [NODE | :FEATURE]..."};
    static char *const states[] = {"active", "all",     "busy",    "down",
                                   "free",   "offline", "unknown", "up"};
    struct pbsnodes pbsnodes = {.command = command};
    int status = EXIT_SUCCESS;
    struct err err;
    char **operands = pbs_begin(command, &syntax, &pbsnodes, &pbsnodes.common, &status);
    if (!operands)
        return status;
    if (pbsnodes.takes_offline || pbsnodes.brings_back || pbsnodes.note)
        return change(&pbsnodes, operands, &err) ? pbs_fail(command, &err, NULL) : EXIT_SUCCESS;
    if (pbsnodes.xml || pbsnodes.json || pbsnodes.printer.format)
        command->dialect = pbsnodes.xml ? DIALECT__TORQUE : DIALECT__PBS_PRO;
    if (pbsnodes.lists_states && *operands && strings_contain(states, COUNT_OF(states), *operands))
        pbsnodes.state = *operands++;
    status = gather(&pbsnodes, operands, &err) ? pbs_fail(command, &err, NULL)
                                               : list(&pbsnodes, operands);
    for (size_t i = 0; pbsnodes.tenancies && i < pbsnodes.cluster->n_nodes; i++) {
        buf_free(&pbsnodes.tenancies[i].jobs);
        buf_free(&pbsnodes.tenancies[i].numbers);
    }
    return status;
}

int pbsnodes_main(int argc, char **argv)
{
    return q_run_pbs(argc, argv, run);
}
