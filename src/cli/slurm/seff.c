/* seff.c - shows how much of its CPUs and memory a job used. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/duration.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "cli/survey.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "model/efficiency.h"
#include "net/client.h"

struct seff {
    struct slurm_common common;
    const char *cluster;
    bool has_shown;
};

static const struct option_spec options[] = {
    {"debug", 'd', .help = "sacct shows the raw figures", .support = OPTION_IGNORED},
    SLURM_COMMON_OPTIONS(struct seff, 'h'),
};

static const struct option_table table = {options, COUNT_OF(options)};

/* Only a job's owner and the site's staff may ask its nodes. */
static enum err_code add_running(struct efficiency *efficiency, const Job *job, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    StepGranted *granted = NULL;
    TRY(survey_get_grant(job->id, NULL, &arena, &granted, err));
    const struct survey_answer *answers = survey_nodes(granted, &arena);
    for (size_t i = 0; i < granted->step->n_shares; i++) {
        if (answers[i].trouble)
            return err_set(err, ERR_UNREACHABLE, "%s: %s", granted->step->shares[i]->node,
                           answers[i].trouble);
        for (size_t j = 0; answers[i].reply && j < answers[i].reply->n_usage; j++) {
            const StepUsage *usage = answers[i].reply->usage[j];
            efficiency_add(efficiency, usage->user_cpu_us + usage->system_cpu_us,
                           GREATER(usage->peak_memory_kib, usage->memory_kib));
        }
    }
    return ERR_NONE;
}

static void add_size(struct buf *out, uint64_t kib)
{
    const char *unit = "MGTP";
    double amount = (double)kib / 1024;
    for (; amount >= 1024 && unit[1]; unit++)
        amount /= 1024;
    buf_printf(out, "%.2f %cB", amount, *unit);
}

static void add_identity(struct buf *out, const Job *job, const char *cluster)
{
    buf_printf(out, "Job ID: %" PRIu64 "\n", job->id);
    if (job->array) {
        buf_add_text(out, "Array Job ID: ");
        slurm_format_job_id(out, job);
        buf_add_char(out, '\n');
    }
    buf_printf(out, "Cluster: %s\nUser/Group: ", cluster);
    text_add_printable(out, job->owner->user_name);
    buf_add_char(out, '/');
    text_add_printable(out, job->owner->group_name);
    buf_printf(out, "\nState: %s", slurm_state_name(job->state));
    if (job_state_is_final(job->state))
        buf_printf(out, " (exit code %" PRIu32 ")", job->outcome ? job->outcome->exit_status : 0);

    struct job_size size = job_size(job);
    if (size.cpus == 1)
        buf_add_text(out, "\nCores: 1\n");
    else
        buf_printf(out, "\nNodes: %" PRIu64 "\nCores per node: %g\n", size.nodes,
                   (double)size.cpus / (double)GREATER(size.nodes, 1));
}

static void add_efficiency(struct buf *out, const struct efficiency *efficiency, bool spans_nodes)
{
    buf_add_text(out, "CPU Utilized: ");
    duration_format_full(out, (efficiency->cpu_us + 500000) / 1000000);
    buf_printf(out, "\nCPU Efficiency: %.2f%% of ",
               GREATER(efficiency_of_cpus(efficiency), 0) * 100);
    duration_format_full(out, efficiency->run_ms * (int64_t)efficiency->cpus / 1000);
    buf_add_text(out, " core-walltime\nJob Wall-clock time: ");
    duration_format_full(out, efficiency->run_ms / 1000);
    buf_add_text(out, "\nMemory Utilized: ");
    add_size(out, efficiency->peak_memory_kib);
    buf_add_text(out, spans_nodes ? " (on the fullest node)\n" : "\n");
    if (efficiency_of_memory(efficiency) < 0)
        return;
    buf_printf(out, "Memory Efficiency: %.2f%% of ", efficiency_of_memory(efficiency) * 100);
    add_size(out, efficiency->node_memory_mib * 1024);
    buf_add_text(out, spans_nodes ? " (per node)\n" : "\n");
}

static void show_job(struct seff *seff, const Job *job, Step *const *steps, size_t step_count)
{
    struct efficiency efficiency = efficiency_of(job, steps, step_count, clock_wall_ms());
    bool active = job_state_is_active(job->state);
    struct err err;
    if (active && !job->outcome && add_running(&efficiency, job, &err)) {
        report_warning("job %" PRIu64 " cannot be measured now: %s", job->id, err.message);
        efficiency.measured = false;
    }
    AUTO_BUF struct buf out = {0};
    if (seff->has_shown)
        buf_add_char(&out, '\n');
    seff->has_shown = true;
    add_identity(&out, job, seff->cluster);
    if (efficiency.measured)
        add_efficiency(&out, &efficiency, job_size(job).nodes > 1);
    else if (job->start_ms)
        buf_add_text(&out, "Efficiency not available: nothing was measured.\n");
    else
        buf_printf(&out, "Efficiency not available for jobs in the %s state.\n",
                   slurm_state_name(job->state));
    if (efficiency.measured && active)
        buf_printf(&out, "WARNING: The job is %s, so these figures are not final.\n",
                   slurm_state_name(job->state));
    fputs(out.data, stdout);
}

static enum err_code show(struct seff *seff, const char *text, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct slurm_job_id id;
    TRY(slurm_parse_job_id(text, &arena, &id, err));
    if (id.step)
        return err_set(err, ERR_INVALID, "name a whole job; sacct shows what its steps used");
    JobFilter filter = JOB_FILTER__INIT;
    filter.jobs = &id.ref;
    filter.n_jobs = 1;
    ListHistory list = LIST_HISTORY__INIT;
    list.filter = &filter;
    list.with_steps = true;
    JobList *jobs = NULL;
    TRY(call_list_history(&list, &arena, &jobs, err));
    if (jobs->n_jobs == 0)
        return err_set(err, ERR_INVALID, "Job not found.");
    for (size_t i = 0, first = 0; i < jobs->n_jobs; i++) {
        size_t count = 0;
        while (first + count < jobs->n_steps &&
               jobs->steps[first + count]->job_id == jobs->jobs[i]->id)
            count++;
        show_job(seff, jobs->jobs[i], count ? jobs->steps + first : NULL, count);
        first += count;
    }
    return ERR_NONE;
}

int seff_main(int argc, char **argv)
{
    struct seff seff = {0};
    AUTO_ARENA struct arena arena = {0};
    struct err err;
    int first = 0;
    int status = EXIT_SUCCESS;
    if (options_parse(&table, argc, argv, &seff, &first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&seff.common, &table, "[OPTION]... JOB...", &status))
        return status;
    if (first == argc) {
        err_fill(&err, ERR_INVALID, "name a job");
        return slurm_report_usage(&err);
    }
    if (slurm_cluster_name(&arena, &seff.cluster, &err))
        return slurm_report_failure(NULL, &err);
    for (int i = first; i < argc; i++)
        if (show(&seff, argv[i], &err))
            status = slurm_report_failure(argv[i], &err);
    return status;
}
