#include "admin/doctor/checks.h"

#include <string.h>

#include "admin/doctor/machine.h"
#include "base/hostlist.h"
#include "tls/tcp.h"

#define TEXT(...) FINDINGS_TEXT(findings, __VA_ARGS__)

typedef void cluster_check_fn(const Chart *chart, struct findings *findings);

static const char *name_of(const Chart *chart, const Examinee *examinee)
{
    return examinee && *examinee->node ? examinee->node : chart->host;
}

static bool is_covered(const Chart *chart, const char *node)
{
    return chart->examination->is_whole || strcmp(node, chart->examination->own->node) == 0;
}

static size_t count_agents(const Chart *chart)
{
    return chart->examination ? chart->examination->n_agents : 0;
}

static void check_answers(const Chart *chart, struct findings *findings)
{
    static const char fix[] = "look there for a hung mount, a name service that does not answer or "
                              "a stopped daemon; or give a longer --timeout";
    for (size_t i = 0; i < chart->n_unanswered; i++)
        findings_add(findings, VERDICT_PROBLEM, chart->host, chart->unanswered[i], fix);
    for (size_t i = 0; i < count_agents(chart); i++) {
        const Examinee *agent = chart->examination->agents[i];
        if (!agent->is_absent && !agent->vitals)
            findings_add(findings, VERDICT_PROBLEM, name_of(chart, agent),
                         "its agent did not answer in time, so the node is not checked", fix);
    }
}

static void check_links(const Chart *chart, struct findings *findings)
{
    static const char absent[] = "its agent is not connected";
    static const char fix[] =
        "run 'drover doctor' there; or if it is new, 'drover token NODE | ssh NODE drover join'";
    if (chart->is_turned_away)
        findings_add(findings, VERDICT_WARNING, chart->host, chart->unreachable,
                     "for the checks that need the controller, run this as root or in a job");
    else if (*chart->unreachable)
        findings_add(findings, VERDICT_PROBLEM, chart->host,
                     TEXT("the controller cannot be reached: %s", chart->unreachable),
                     TEXT("start what is not running, here and on the head, and open the head's "
                          "TCP port %d to the nodes",
                          CONTROLLER_PORT));
    for (size_t i = 0; i < count_agents(chart); i++)
        if (chart->examination->agents[i]->is_absent)
            findings_add(findings, VERDICT_PROBLEM, chart->examination->agents[i]->node, absent,
                         fix);
    for (size_t i = 0; chart->cluster && i < chart->cluster->n_nodes; i++) {
        const NodeInfo *node = chart->cluster->nodes[i];
        if (!node->responding && !node->vacant && !node->awaited &&
            is_covered(chart, node->status->name))
            findings_add(findings, VERDICT_PROBLEM, node->status->name, absent, fix);
    }
}

/* Resuming does nothing for a node that has less than is declared, and it needs none afterwards. */
static const char *fix_for_node(const NodeInfo *node)
{
    return node->found && strstr(node->status->reason, "declared")
               ? "declare what it has in the site file and run 'drover reload FILE', or mend its "
                 "hardware"
               : "mend the cause, and run 'scontrol update NodeName=NODE State=RESUME'";
}

static void check_nodes(const Chart *chart, struct findings *findings)
{
    for (size_t i = 0; i < chart->cluster->n_nodes; i++) {
        const NodeStatus *status = chart->cluster->nodes[i]->status;
        if (chart->cluster->nodes[i]->responding && (status->down || status->drained) &&
            is_covered(chart, status->name))
            findings_add(findings, VERDICT_WARNING, status->name,
                         TEXT("it takes no work: %s", status->reason),
                         fix_for_node(chart->cluster->nodes[i]));
    }
}

static void check_site(const Chart *chart, struct findings *findings)
{
    if (*chart->health->site_problem)
        findings_add(findings, VERDICT_PROBLEM, NULL, chart->health->site_problem,
                     "correct the site file, and run 'drover reload'");
}

static void check_store(const Chart *chart, struct findings *findings)
{
    if (*chart->health->alarm)
        findings_add(findings, VERDICT_PROBLEM, chart->health->host, chart->health->alarm,
                     "free space on the store's disk, or mend it; the alarm then lifts by itself");
}

static void check_filesystem(const Chart *chart, const FileSystem *filesystem,
                             const MountTrouble *trouble, struct findings *findings)
{
    static const struct {
        enum verdict verdict;
        const char *words;
        const char *fix;
    } states[] = {
        {VERDICT_PROBLEM, "is not mounted", "mount it, or take the nodes out of its 'nodes'"},
        {VERDICT_PROBLEM, "does not answer", "mend its server or the network, or mount it afresh"},
        {VERDICT_WARNING, "has yet to be checked", "run 'drover doctor' again in a minute"},
    };
    size_t row = LESSER((size_t)trouble->state - MOUNT_STATE__MOUNT_MISSING, COUNT_OF(states) - 1);
    const char *text = TEXT("the file system %s %s%s%s", filesystem->name, states[row].words,
                            *trouble->detail ? ": " : "", trouble->detail);
    AUTO_STRLIST struct strlist nodes = {0};
    struct err err;
    if (hostlist_expand(trouble->nodes, &nodes, &err))
        strlist_add(&nodes, trouble->nodes);
    for (size_t i = 0; i < nodes.count; i++)
        if (is_covered(chart, nodes.items[i]))
            findings_add(findings, states[row].verdict, nodes.items[i], text, states[row].fix);
}

static void check_mounts(const Chart *chart, struct findings *findings)
{
    for (size_t i = 0; i < chart->filesystems->n_filesystems; i++) {
        const FileSystem *filesystem = chart->filesystems->filesystems[i];
        for (size_t k = 0; k < filesystem->n_troubles; k++)
            check_filesystem(chart, filesystem, filesystem->troubles[k], findings);
    }
}

static void check_ports(const Chart *chart, struct findings *findings)
{
    const Examination *examination = chart->examination;
    for (size_t i = 0; i <= examination->n_agents; i++) {
        const Examinee *node = i ? examination->agents[i - 1] : examination->own;
        if (*node->port_trouble)
            findings_add(
                findings, VERDICT_PROBLEM, node->node,
                TEXT("steps and MPI cannot reach it from %s: %s", chart->host, node->port_trouble),
                TEXT("open its TCP port %d to every node, and see that its name, or its "
                     "'address' in the site file, leads to it",
                     AGENT_PORT));
    }
}

static void check_drift(const Chart *chart, struct findings *findings)
{
    for (size_t i = 0; i < chart->drift->n_checks; i++) {
        const VersionCheck *check = chart->drift->checks[i];
        AUTO_BUF struct buf expected = {0};
        strings_join(&expected, check->expected, check->n_expected, " or ");
        if (is_covered(chart, check->node))
            findings_add(
                findings, VERDICT_WARNING, check->node,
                TEXT("its %s is %s, not %s", check->part, check->found, buf_text(&expected)),
                "update it and run 'drover reboot', or change the site file's 'baseline'");
    }
}

enum fact {
    FACT_VITALS = 1 << 0,
    FACT_HEALTH = 1 << 1,
    FACT_EXAMINATION = 1 << 2,
    FACT_AGENTS = 1 << 3,
    FACT_NODES = 1 << 4,
    FACT_FILESYSTEMS = 1 << 5,
    FACT_DRIFT = 1 << 6,
    FACT_PORTS = 1 << 7,
    FACT_FOLDER = 1 << 8,
};

static unsigned facts_on(const Chart *chart)
{
    return (chart->vitals ? FACT_VITALS : 0) | (chart->health ? FACT_HEALTH : 0) |
           (chart->examination ? FACT_EXAMINATION : 0) | (count_agents(chart) ? FACT_AGENTS : 0) |
           (chart->cluster ? FACT_NODES : 0) | (chart->filesystems ? FACT_FILESYSTEMS : 0) |
           (chart->drift ? FACT_DRIFT : 0) | (chart->tried_ports ? FACT_PORTS : 0) |
           (*chart->folder ? FACT_FOLDER : 0);
}

static const struct check {
    const char *name;
    unsigned needs; /* facts, without which it is skipped */
    machine_check_fn *of_machine;
    cluster_check_fn *of_cluster;
} checks[] = {
    {"answers", 0, NULL, check_answers},
    {"daemons", FACT_VITALS, machine_check_daemons},
    {"links", FACT_FOLDER, NULL, check_links},
    {"versions", FACT_HEALTH, machine_check_version},
    {"keys", FACT_VITALS, machine_check_keys},
    {"certificates", FACT_VITALS, machine_check_certificates},
    {"clocks", FACT_EXAMINATION, machine_check_clock},
    {"site", FACT_HEALTH, NULL, check_site},
    {"store", FACT_HEALTH, NULL, check_store},
    {"space", FACT_VITALS, machine_check_space},
    {"nodes", FACT_NODES, NULL, check_nodes},
    {"containment", FACT_EXAMINATION, machine_check_containment},
    {"mounts", FACT_FILESYSTEMS, NULL, check_mounts},
    {"pmix", FACT_EXAMINATION, machine_check_pmix},
    {"step-port", FACT_PORTS, NULL, check_ports},
    {"ids", FACT_AGENTS, machine_check_ids},
    {"drift", FACT_DRIFT, NULL, check_drift},
    {"portal", FACT_VITALS, machine_check_portal},
};

static void add_machine(GArray *machines, const Chart *chart, const char *name,
                        const Vitals *vitals, const Examinee *examinee)
{
    struct machine machine = {
        name,
        vitals,
        examinee && vitals && (examinee->computes || vitals->is_alone),
        chart->examination && chart->examination->wants_cgroups,
        examinee ? examinee->skew_ms : 0,
        chart->health ? chart->health->version : NULL,
    };
    if (vitals)
        g_array_append_val(machines, machine);
}

static bool lists(const GArray *machines, const char *name, const Vitals *vitals)
{
    for (guint i = 0; vitals && i < machines->len; i++) {
        const struct machine *machine = &g_array_index(machines, struct machine, i);
        if (strcmp(machine->name, name) == 0 &&
            strcmp(machine->vitals->folder, vitals->folder) == 0 &&
            strcmp(machine->vitals->version, vitals->version) == 0)
            return true;
    }
    return false;
}

/* One machine may be told of by its agent, by this command and by the controller, each of which
 * may see less than the one before. */
static GArray *list_machines(const Chart *chart)
{
    const Examination *examination = chart->examination;
    GArray *machines = g_array_new(false, false, sizeof(struct machine));
    for (size_t i = 0; i < count_agents(chart); i++) {
        const Examinee *agent = examination->agents[i];
        add_machine(machines, chart, name_of(chart, agent), agent->vitals, agent);
    }
    const Examinee *own = examination ? examination->own : NULL;
    if (!lists(machines, name_of(chart, own), chart->vitals))
        add_machine(machines, chart, name_of(chart, own), chart->vitals, own);
    if (examination && !lists(machines, chart->health->host, examination->head))
        add_machine(machines, chart, chart->health->host, examination->head, NULL);
    return machines;
}

void checks_run(const Chart *chart, struct findings *findings)
{
    g_autoptr(GArray) machines = list_machines(chart);
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        findings->check = check->name;
        size_t before = findings->count;
        bool can_run = (facts_on(chart) & check->needs) == check->needs;
        for (guint i = 0; can_run && check->of_machine && i < machines->len; i++)
            check->of_machine(&g_array_index(machines, struct machine, i), findings);
        if (can_run && check->of_cluster)
            check->of_cluster(chart, findings);
        if (findings->count == before)
            findings_add(findings, can_run ? VERDICT_OK : VERDICT_SKIPPED, NULL, NULL, NULL);
    }
}
