/* details_xml.c - one job in full, as `qstat -j -xml` shows it. */
#include <string.h>

#include "cli/sge/details.h"
#include "cli/xml.h"
#include "dialect/sge/record.h"
#include "model/job_number.h"

enum {
    USUAL_PRIORITY = 1024,
    STATUS_RUNNING = 128,
};

static void add_list_of_one(struct xml *xml, const char *list, const char *item, const char *name,
                            const char *value)
{
    if (!*value)
        return;
    xml_open(xml, list, "");
    xml_open(xml, item, "");
    xml_text(xml, name, value);
    xml_close(xml);
    xml_close(xml);
}

static void add_requests(struct xml *xml, const Job *job)
{
    AUTO_ARENA struct arena arena = {0};
    struct sge_list hard = sge_hard_requests(job, &arena);
    if (hard.count == 0)
        return;
    xml_open(xml, "JB_hard_resource_list", "");
    for (size_t i = 0; i < hard.count; i++) {
        char *value = hard.items[i];
        xml_open(xml, "qstat_l_requests", "");
        xml_text(xml, "CE_name", strsep(&value, "="));
        xml_text(xml, "CE_stringval", value ? value : "TRUE");
        xml_close(xml);
    }
    xml_close(xml);
}

/* Tools take a job with this element for one that runs. */
static void add_running_tasks(struct xml *xml, Job *const *records, size_t count)
{
    size_t depth = xml->depth;
    for (size_t i = 0; i < count; i++) {
        const Job *job = records[i];
        if (!job->placement)
            continue;
        if (xml->depth == depth)
            xml_open(xml, "JB_ja_tasks", "");
        xml_open(xml, "ulong_sublist", "");
        xml_number(xml, "JAT_status", STATUS_RUNNING);
        xml_number(xml, "JAT_task_number", job->array ? job_first_task(job) : 1);
        xml_number(xml, "JAT_start_time", job->start_ms / 1000);
        xml_close(xml);
    }
    if (xml->depth > depth)
        xml_close(xml);
}

static void add_range(struct xml *xml, const char *item, int64_t first, int64_t last, int64_t step)
{
    xml_open(xml, item, "");
    xml_number(xml, "RN_min", first);
    xml_number(xml, "RN_max", last);
    xml_number(xml, "RN_step", step);
    xml_close(xml);
}

static void add_shape(struct xml *xml, const Job *job)
{
    const Parallel *parallel = job->request->resources->parallel;
    if (parallel) {
        xml_text(xml, "JB_pe", parallel->environment);
        xml_open(xml, "JB_pe_range", "");
        for (size_t i = 0; i < parallel->n_slots; i++)
            add_range(xml, "ranges", parallel->slots[i]->least,
                      parallel->slots[i]->most ? parallel->slots[i]->most : INT32_MAX, 1);
        xml_close(xml);
    }
    const ArrayPart *array = job->array;
    xml_open(xml, "JB_ja_structure", "");
    add_range(xml, "task_id_range", array ? array->first : 1, array ? sge_last_task(job) : 1,
              array ? array->step : 1);
    xml_close(xml);
    xml_number(xml, "JB_ja_task_concurrency", array ? array->throttle : 0);
}

void sge_add_details_xml(struct buf *out, Job *const *records, size_t count)
{
    const Job *job = records[0];
    const JobRequest *request = job->request;
    const Resources *resources = request->resources;
    struct xml xml = {out, .margin = 2};
    xml_open(&xml, "element", "");
    xml_number(&xml, "JB_job_number", (int64_t)job_number(job));
    xml_number(&xml, "JB_submission_time", job->submit_ms / 1000);
    xml_text(&xml, "JB_owner", job->owner->user_name);
    xml_number(&xml, "JB_uid", job->owner->uid);
    xml_text(&xml, "JB_group", job->owner->group_name);
    xml_number(&xml, "JB_gid", job->owner->gid);
    xml_text(&xml, "JB_account", sge_account(request));
    if (*request->account)
        xml_text(&xml, "JB_project", request->account);
    xml_text(&xml, "JB_merge_stderr", *sge_attribute(request, SGE_JOINED) ? "true" : "false");
    xml_text(&xml, "JB_notify", request->batch->suspend_signal ? "true" : "false");
    xml_text(&xml, "JB_job_name", request->name);
    add_list_of_one(&xml, "JB_stdout_path_list", "path_list", "PN_path", request->batch->output);
    add_list_of_one(&xml, "JB_stderr_path_list", "path_list", "PN_path", request->batch->error);
    add_requests(&xml, job);
    add_list_of_one(&xml, "JB_hard_queue_list", "destin_ident_list", "QR_name",
                    job->placement            ? job->placement->partition
                    : resources->n_partitions ? resources->partitions[0]
                                              : "");
    add_running_tasks(&xml, records, count);
    xml_text(&xml, "JB_cwd", request->batch->work_folder);
    xml_number(&xml, "JB_execution_time", request->begin_ms / 1000);
    xml_number(&xml, "JB_priority", (int64_t)USUAL_PRIORITY - request->nice);
    add_shape(&xml, job);
    xml_close(&xml);
}
