#include "convert/export.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/text.h"
#include "convert/conf.h"

const char *const export_file_names[EXPORT_FILES] = {"slurm.conf", "topology.conf", "gres.conf",
                                                     "qos.sacctmgr", "accounts.cfg"};

void export_note(struct outbound *outbound, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    text_vprintf_printable(&outbound->notes, format, values);
    va_end(values);
    buf_add_char(&outbound->notes, '\n');
}

void export_end_line(struct buf *out, const json_t *remark)
{
    AUTO_FREE char *text = json_object_size(remark) ? json_dumps(remark, JSON_ENSURE_ASCII) : NULL;
    if (text)
        buf_printf(out, "%s" CONF_REMARK "%s", out->data[out->len - 1] == '\n' ? "" : " ", text);
    buf_add_char(out, '\n');
}

bool export_is_plain(const char *name)
{
    return !strpbrk(name, " \"'#\\,:=");
}

static bool qos_preempts(const struct site *site)
{
    for (size_t i = 0; i < site->accounting->n_qos; i++)
        if (site->accounting->qos[i]->n_preempts)
            return true;
    return false;
}

/* Slurm does not start if these name a slurmdbd that is not there. */
static void add_accounting(struct outbound *outbound, struct buf *out)
{
    const struct site *site = outbound->site;
    const char *enforced = site->require_account || site->accounting->n_accounts ? "" : "#";
    buf_printf(out,
               "\n# Once slurmdbd runs, and has been given %s and %s:\n"
               "#AccountingStorageType=accounting_storage/slurmdbd\n"
               "#AccountingStorageTRES=gres/gpu\n"
               "#%sAccountingStorageEnforce=associations,limits,qos\n"
               "#PriorityType=priority/multifactor\n#PriorityWeightFairshare=10000\n"
               "#PriorityWeightQOS=100000\n",
               export_file_names[EXPORT_QOS], export_file_names[EXPORT_ACCOUNTS], enforced);
    if (qos_preempts(site) && !site->condo_count)
        buf_add_text(out, "#PreemptType=preempt/qos\n#PreemptMode=REQUEUE\n");
    if (qos_preempts(site) && site->condo_count)
        export_note(outbound,
                    "Slurm preempts by partition or by QOS, not both: only condos preempt");
    buf_add_text(out, "PriorityDecayHalfLife=");
    duration_format_full(out, site->accounting->half_life_s);
    buf_add_text(out, site->accounting->charge_largest ? "\nPriorityFlags=MAX_TRES\n" : "\n");
}

static void add_preemption(const struct site *site, struct buf *out)
{
    if (!site->condo_count)
        return;
    bool suspends = false;
    int64_t min_run_s = INT64_MAX;
    for (size_t i = 0; i < site->condo_count; i++) {
        suspends = suspends || site->condos[i].rule.mode == PREEMPT_MODE__PREEMPT_SUSPEND;
        min_run_s = LESSER(min_run_s, site->condos[i].rule.min_run_s);
    }
    buf_printf(out, "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE%s\n",
               suspends ? ",GANG" : "");
    if (!min_run_s)
        return;
    buf_add_text(out, "PreemptExemptTime=");
    duration_format_full(out, min_run_s);
    buf_add_char(out, '\n');
}

static void add_settings(struct outbound *outbound, struct buf *out)
{
    const struct site *site = outbound->site;
    buf_printf(out,
               EXPORT_HEADING
               " A comment that starts with \"drover:\" keeps, for\n"
               "# drover import, what Slurm has no key for.\n"
               "ClusterName=%s\nSlurmctldHost=%s\nStateSaveLocation=/var/spool/slurmctld\n"
               "SlurmdTimeout=%" PRId64 "\nReturnToService=1\n"
               "SchedulerType=sched/%s\nSelectType=select/cons_tres\n"
               "SelectTypeParameters=CR_CPU_Memory\nEnforcePartLimits=ANY\nGresTypes=gpu\n",
               site->cluster, outbound->controller, LESSER(site->node_timeout_s, UINT16_MAX - 2),
               site->policy == SITE_POLICY_FCFS ? "builtin" : "backfill");
    buf_add_text(out, site->settings->containment == CONTAINMENT__PROCESS
                          ? "ProctrackType=proctrack/linuxproc\n"
                          : "ProctrackType=proctrack/cgroup\n");
    for (size_t i = 0; i < site->licence_count; i++)
        buf_printf(out, "%s%s:%u%s", i ? "," : "Licenses=", site->licences[i].name,
                   site->licences[i].count, i + 1 == site->licence_count ? "\n" : "");
    if (site->mail.domain)
        buf_printf(out, "MailDomain=%s\n", site->mail.domain);
    add_preemption(site, out);
}

static void note_the_rest(struct outbound *outbound)
{
    const struct site *site = outbound->site;
    const JobSettings *settings = site->settings;
    const NodeHooks *hooks = settings->hooks;
    bool has_assets = false;
    bool has_baseline = false;
    for (size_t i = 0; i < site->node_count; i++) {
        has_assets = has_assets || site->nodes[i].asset;
        has_baseline = has_baseline || site->nodes[i].baseline;
    }
    const struct {
        bool applies;
        const char *what;
    } rows[] = {
        {*hooks->prolog || *hooks->epilog || *hooks->health_check || *hooks->reboot ||
             *hooks->power_off || site->submit_hook.program,
         "hooks (once they suit Slurm, see Prolog, Epilog and HealthCheckProgram)"},
        {site->window_count, "reservations (make them with scontrol)"},
        {site->filesystem_count, "filesystems"},
        {!site->environments_implied, "parallel_environments"},
        {site->resource_name_count, "resource_names"},
        {site->submitters.user_count || site->submitters.group_count, "the cluster's submitters"},
        {software__get_packed_size(settings->software), "software"},
        {settings->n_limits > 1, "jobs' ulimits (set them for slurmd)"},
        {has_assets, "the inventory"},
        {has_baseline, "the baseline"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].applies)
            export_note(outbound, "left out: %s", rows[i].what);
    for (size_t i = 0; i < site->pool_count; i++)
        export_note(outbound,
                    "pool %s: its nodes are written as if they were machines, at guessed sizes; "
                    "replace them with real ones",
                    site->pools[i].name);
}

void export_site(struct outbound *outbound)
{
    add_settings(outbound, &outbound->files[EXPORT_MAIN]);
    export_switches(outbound);
    add_accounting(outbound, &outbound->files[EXPORT_MAIN]);
    export_nodes(outbound);
    export_partitions(outbound);
    export_accounts(outbound);
    note_the_rest(outbound);
}

void export_free(struct outbound *outbound)
{
    for (size_t i = 0; i < EXPORT_FILES; i++)
        buf_free(&outbound->files[i]);
    buf_free(&outbound->notes);
}
