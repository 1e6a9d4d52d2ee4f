/* sstat.c - shows what running steps use, as their nodes measure it at that moment. */
#include <inttypes.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/number.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/listing_help.h"
#include "cli/slurm/table.h"
#include "cli/survey.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/usage_fields.h"
#include "model/step.h"

struct sstat {
    struct slurm_common common;
    struct table_style style;
    struct slurm_usage_row *rows;
    size_t row_count;
    struct slurm_job_ids ids;
    struct buf format;
    bool all_steps;
    bool lists_fields;
    bool by_node;
    bool unconverted;
    struct slurm_layout layout;
    struct arena arena;
};

static const char default_format[] =
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,"
    "MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,"
    "AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,"
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,"
    "AveDiskWrite,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutAve,"
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,"
    "TRESUsageOutMinTask,TRESUsageOutTot";

static enum err_code add_jobs(void *settings, UNUSED const struct option_spec *option,
                              const char *value, struct err *err)
{
    struct sstat *sstat = settings;
    if (slurm_parse_job_ids(value, &sstat->arena, &sstat->ids, err) != ERR_NONE)
        return err_prefix(err, "Bad job/step specified");
    return ERR_NONE;
}

#define AT(member) offsetof(struct sstat, member)

static const struct option_spec rows[] = {
    {"jobs", 'j', "IDS", add_jobs, 0, "the jobs or steps; a job means its lowest running step"},
    {"allsteps", 'a', NULL, option_set_flag, AT(all_steps), "every running step of a job"},
    {"format", 'o', "FIELDS", slurm_option_fields, AT(format),
     "the columns: 'JobID,MaxRSS,AveCPU'"},
    {"fields"},
    {"pidformat", 'i', NULL, option_set_flag, AT(by_node), "a line for each node, with its pids"},
    {"helpformat", 'e', NULL, option_set_flag, AT(lists_fields), "list the names of the fields"},
    {"noconvert", 0, NULL, option_set_flag, AT(unconverted), "show memory in bytes"},
    TABLE_OPTIONS(struct sstat),
    {"verbose", 'v', .help = "there is no more to tell", .support = OPTION_IGNORED},
    SLURM_COMMON_OPTIONS(struct sstat, 'h'),
};

static const struct option_table table = {rows, COUNT_OF(rows)};

/* The script comes first, and within a step the nodes are in order. */
static int by_step(const void *a, const void *b)
{
    const struct slurm_node_usage *first = a;
    const struct slurm_node_usage *second = b;
    int order = COMPARE((uint32_t)(first->usage->step + 1), (uint32_t)(second->usage->step + 1));
    return order ? order : hostlist_compare(first->node, second->node);
}

struct findings {
    const Job *job;
    struct slurm_node_usage *items;
    size_t count;
};

static enum err_code measure(struct sstat *sstat, uint64_t job_id, const uint32_t *step,
                             struct findings *findings, struct err *err)
{
    StepGranted *granted = NULL;
    TRY(survey_get_grant(job_id, step, &sstat->arena, &granted, err));
    findings->job = granted->job;

    const struct survey_answer *answers = survey_nodes(granted, &sstat->arena);
    for (size_t i = 0; i < granted->step->n_shares; i++) {
        char *node = granted->step->shares[i]->node;
        if (answers[i].trouble)
            report_error("job %" PRIu64 " is shown without %s: %s", job_id, node,
                         answers[i].trouble);
        for (size_t j = 0; answers[i].reply && j < answers[i].reply->n_usage; j++) {
            struct slurm_node_usage item = {node, answers[i].reply->usage[j]};
            if (!step || item.usage->step == *step)
                ARENA_PUSH(&sstat->arena, findings->items, findings->count, item);
        }
    }
    if (findings->count > 0)
        qsort(findings->items, findings->count, sizeof *findings->items, by_step);
    return ERR_NONE;
}

static void keep_lowest_numbered(struct findings *findings)
{
    if (findings->count > 0 && findings->items[0].usage->step == BATCH_STEP) {
        findings->items++;
        findings->count--;
    }
    while (findings->count > 0 &&
           findings->items[findings->count - 1].usage->step != findings->items[0].usage->step)
        findings->count--;
}

static void add_rows(struct sstat *sstat, const struct findings *findings)
{
    for (size_t first = 0; first < findings->count;) {
        struct slurm_usage_row row = {findings->job, &findings->items[first], 1,
                                      sstat->unconverted};
        while (!sstat->by_node && first + row.node_count < findings->count &&
               row.nodes[row.node_count].usage->step == row.nodes[0].usage->step)
            row.node_count++;
        ARENA_PUSH(&sstat->arena, sstat->rows, sstat->row_count, row);
        first += row.node_count;
    }
}

static enum err_code show_job(struct sstat *sstat, const Job *job, const char *step_name,
                              struct err *err)
{
    int64_t number = BATCH_STEP;
    bool can_exist = !step_name || strcmp(step_name, SLURM_BATCH_STEP) == 0 ||
                     number_parse(step_name, 0, FIRST_UNLISTED_STEP - 1, &number, err) == ERR_NONE;
    uint32_t step = (uint32_t)number;
    struct findings findings = {0};
    enum err_code code =
        can_exist ? measure(sstat, job->id, step_name ? &step : NULL, &findings, err) : ERR_NONE;
    if (code && code != ERR_JOB_ENDED && code != ERR_JOB_NOT_RUNNING && code != ERR_NO_SUCH_JOB)
        return code;
    bool has_any = findings.count > 0;
    if (!step_name && !sstat->all_steps)
        keep_lowest_numbered(&findings);
    add_rows(sstat, &findings);
    if (findings.count == 0 && step_name)
        report_error("StepId=%" PRIu64 ".%s not found running.", job->id, step_name);
    else if (findings.count == 0)
        report_error("No steps running for job %" PRIu64 "%s", job->id,
                     has_any ? " (--allsteps shows its script)" : "");
    return ERR_NONE;
}

/* As in Slurm, it is no failure that a job has ended, or has nothing to show. */
static enum err_code show(struct sstat *sstat, const struct slurm_job_id *id, struct err *err)
{
    JobRef *ref = id->ref;
    ref->record_only = !*ref->tasks;
    JobFilter *filter = job_filter_new(ref, &sstat->arena);
    JobList *jobs = NULL;
    enum err_code code = call_list_jobs(filter, true, &sstat->arena, &jobs, err);
    if (code == ERR_NO_SUCH_JOB || (code == ERR_NONE && jobs->n_jobs == 0)) {
        report_error("couldn't get steps for job %s", id->text);
        return ERR_NONE;
    }
    TRY(code);
    for (size_t i = 0; i < jobs->n_jobs; i++)
        TRY(show_job(sstat, jobs->jobs[i], id->step, err));
    return ERR_NONE;
}

static enum err_code lay_out(struct sstat *sstat, struct err *err)
{
    if (sstat->by_node)
        buf_add_text(&sstat->format, "JobID,Nodelist,Pids");
    const char *format = sstat->format.len > 0 ? sstat->format.data : default_format;
    return slurm_layout_parse_accounting(&sstat->layout, &slurm_usage_fields, format, err);
}

static enum err_code read_arguments(struct sstat *sstat, int argc, char **argv, struct err *err)
{
    int operand = 0;
    TRY(options_parse(&table, argc, argv, sstat, &operand, err));
    for (; operand < argc; operand++)
        TRY(add_jobs(sstat, NULL, argv[operand], err));
    return ERR_NONE;
}

static void sstat_free(struct sstat *sstat)
{
    buf_free(&sstat->format);
    slurm_layout_free(&sstat->layout);
    arena_free(&sstat->arena);
}

int sstat_main(int argc, char **argv)
{
    __attribute__((cleanup(sstat_free))) struct sstat sstat = {0};
    struct err err;
    int status = EXIT_SUCCESS;
    if (read_arguments(&sstat, argc, argv, &err))
        return slurm_report_usage(&err);
    if (sstat.common.help)
        slurm_catalogue_fields("Fields", &slurm_usage_fields);
    if (slurm_common_finishes(&sstat.common, &table, "[OPTION]... JOB[.STEP]...", &status))
        return status;
    if (sstat.lists_fields) {
        listing_print_field_names(&slurm_usage_fields);
        return EXIT_SUCCESS;
    }
    if (sstat.ids.count == 0) {
        err_fill(&err, ERR_INVALID, "You didn't give me any jobs to stat.");
        return slurm_report_usage(&err);
    }
    if (lay_out(&sstat, &err))
        return slurm_report_failure(NULL, &err);
    for (size_t i = 0; i < sstat.ids.count; i++)
        if (show(&sstat, &sstat.ids.items[i], &err))
            status = slurm_report_failure(sstat.ids.items[i].text, &err);
    table_print(sstat.style, &sstat.layout, sstat.rows, sstat.row_count, sizeof *sstat.rows);
    return status;
}
