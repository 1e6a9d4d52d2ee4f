#include "sites.h"

#include <string.h>

#include "world.h"

enum part {
    CPUS,
    MEMORY_GIB,
    LICENCES,
    LAST_NODE,
    GPUS,
    POLICY,
    TIMEOUT,
    RULE_OF_A,
    RULE_OF_B,
    RULE_OF_QOS,
    NODES_OF_A,
    LIMITS,
    SWITCHES,
    HEALTH_CHECK,
    RESERVATION,
    PARTS,
};

static const char *const rules[] = {
    "preempt: requeue, min_run: 0s, grace: 0s", "preempt: requeue, min_run: 20s, grace: 10s",
    "preempt: suspend, min_run: 0s, grace: 0s", "preempt: suspend, min_run: 10s, grace: 10s",
    "preempt: cancel, min_run: 0s, grace: 5s",  NULL};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
static const char *const *const choices[PARTS] = {
    [CPUS] = CHOICES("4", "6", "8"),
    [MEMORY_GIB] = CHOICES("4", "6"),
    [LICENCES] = CHOICES("1", "2", "4"),
    [LAST_NODE] = CHOICES("3", "4", "4"),
    [GPUS] = CHOICES("{v100: 2}", "{v100: 4}", "{v100: 2, a100: 1}"),
    [POLICY] = CHOICES("default", "default", "easy", "fcfs"),
    [TIMEOUT] = CHOICES("60s", "120s", "300s"),
    [RULE_OF_A] = rules,
    [RULE_OF_B] = rules,
    [RULE_OF_QOS] = rules,
    [NODES_OF_A] = CHOICES("n0", "n[0-1]"),
    [LIMITS] = CHOICES("limits: {total: {cpus: 100}}", "limits: {per_user: {running_jobs: 2}}",
                       "limits: {total: {cpus: 10}, per_user: {queued_jobs: 12}}",
                       "limits: {total: {gpus: 2, nodes: 4, cpu_minutes: 60}}",
                       "budget: {core_hours: 1, every: 10m}"),
    [SWITCHES] = CHOICES("{name: west, parent: top}, {name: east, parent: top}, {name: top}",
                         "{name: west}, {name: east}"),
    [HEALTH_CHECK] = CHOICES("", ", health_check: /health"),
    [RESERVATION] = CHOICES("", "",
                            "{name: works, nodes: n1, maintenance: true, duration: 3m, "
                            "start: '2027-01-15 07:58', time_zone: UTC}"),
};

static struct {
    const char *parts[PARTS];
    const char *before[PARTS];
    uint32_t most[LICENCES + 1];
} sites;

static void choose(enum part part)
{
    sites.parts[part] = choices[part][roll(1, (int)g_strv_length((char **)choices[part])) - 1];
    if (part <= LICENCES)
        sites.most[part] = GREATER(sites.most[part], strtoul(sites.parts[part], NULL, 10));
}

void sites_begin(void)
{
    memset(&sites, 0, sizeof sites);
    for (enum part part = 0; part < PARTS; part++)
        choose(part);
}

void sites_draft(void)
{
    memcpy(sites.before, sites.parts, sizeof sites.parts);
    for (int changes = roll(1, 4); changes > 0; changes--)
        choose(one_in(3) ? roll(LAST_NODE, GPUS) : roll(0, PARTS - 1));
}

void sites_drop_draft(void)
{
    memcpy(sites.parts, sites.before, sizeof sites.parts);
}

struct site *sites_parse(void)
{
    const char *const *parts = sites.parts;
    const char *size = TEXT("cpus: %s, memory: %sG, tmp: 4G", parts[CPUS], parts[MEMORY_GIB]);
    const char *text = TEXT(
        "nodes:\n"
        "- {names: 'n[0-1]', %s, switch: west, features: [old, rack1]}\n"
        "- {names: 'n[2-%s]', %s, switch: east, features: [new, rack2], gpus: %s}\n"
        "switches: [%s]\nisland_wait: 30s\n"
        "partitions:\n"
        "- {name: main, nodes: 'n[3-%s]', default: true}\n"
        "- {name: idle, nodes: all, guest: true, max_time: 1h}\n"
        "condos:\n"
        "- {name: a, nodes: '%s', users: [alice], groups: [odd], %s}\n"
        "- {name: b, nodes: n2, users: [bob], %s}\n"
        "parallel_environments: [{name: mpi}, {name: smp, allocation_rule: $pe_slots},\n"
        "  {name: pairs, allocation_rule: 2}, {name: turns, allocation_rule: $round_robin}]\n"
        "licences: {solver: %s}\nscheduling: {policy: %s}\nnode_timeout: %s\n"
        "qos: [{name: urgent, priority: 1, preempts: normal}, {name: normal, %s}]\n"
        "accounts:\n"
        "- {name: root, qos: [normal, urgent]}\n"
        "- {name: physics, groups: [odd, even], %s}\n"
        "- {name: biology, users: [carol, dave], share: 2}\n"
        "hooks: {reboot: /reboot, power_off: /off%s}\n"
        "reservations: [%s]\n"
        "filesystems:\n"
        "- {name: scratch, path: /scratch, scan: daily 08:00,\n"
        "   quota: {user: {soft_files: 10, files: 20, grace: 1m}}}\n",
        size, parts[LAST_NODE], size, parts[GPUS], parts[SWITCHES], parts[LAST_NODE],
        parts[NODES_OF_A], parts[RULE_OF_A], parts[RULE_OF_B], parts[LICENCES], parts[POLICY],
        parts[TIMEOUT], parts[RULE_OF_QOS], parts[LIMITS], parts[HEALTH_CHECK], parts[RESERVATION]);
    trace(NULL, "the site file is:\n%s", text);
    struct site *site = NULL;
    struct err err;
    if (site_parse("site", text, strlen(text), &site, &err))
        broken("set-up", "%s", err.message);
    return site;
}

uint32_t sites_most_cpus(void)
{
    return sites.most[CPUS];
}

uint64_t sites_most_memory_mib(void)
{
    return sites.most[MEMORY_GIB] * UINT64_C(1024);
}

uint32_t sites_most_licences(void)
{
    return sites.most[LICENCES];
}
