/* qstat_xml.c - qstat's listing, as XML. */
#include <inttypes.h>
#include <string.h>

#include "cli/sge/qstat.h"
#include "cli/xml.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/job.h"
#include "model/job_number.h"

static void begin(struct buf *out, UNUSED const struct qstat *qstat)
{
    buf_add_text(out, QSTAT_XML_HEAD "<job_info>\n  <queue_info>\n");
}

static void begin_queue(struct buf *out, const struct qstat *qstat,
                        const struct sge_instance *instance)
{
    const NodeInfo *node = instance->node;
    struct xml xml = {out, .margin = 2};
    xml_open(&xml, "Queue-List", "");
    xml_text(&xml, "name", instance->name);
    xml_text(&xml, "qtype", "BIP");
    xml_number(&xml, "slots_used", node->used_cpus);
    xml_number(&xml, "slots_resv", 0);
    xml_number(&xml, "slots_total", node->cpus);
    xml_number(&xml, "load_avg", node->used_cpus);
    xml_text(&xml, "arch", SGE_ARCHITECTURE);
    if (*sge_node_states(node))
        xml_text(&xml, "state", sge_node_states(node));
    if (qstat->explains && *node->status->reason)
        xml_text(&xml, "message", node->status->reason);
    if (qstat->shown_resources.count > 0)
        sge_add_node_resources(out, &xml, "resource", node, &qstat->shown_resources);
}

static void end_queue(struct buf *out)
{
    buf_add_text(out, "    </Queue-List>\n");
}

static void add_requests(struct xml *xml, const Job *job)
{
    AUTO_ARENA struct arena arena = {0};
    const Parallel *parallel = job->request->resources->parallel;
    xml_text(xml, "full_job_name", job->request->name);
    if (parallel) {
        AUTO_BUF struct buf slots = {0};
        sge_format_slots(&slots, parallel);
        xml_named(xml, "requested_pe", parallel->environment, buf_text(&slots));
    }
    if (parallel && job->placement)
        xml_named(xml, "granted_pe", job->placement->environment,
                  arena_printf(&arena, "%" PRIu64, sge_slots(job)));
    struct sge_list hard = sge_hard_requests(job, &arena);
    for (size_t i = 0; i < hard.count; i++) {
        char *value = hard.items[i];
        const char *name = strsep(&value, "=");
        xml_named(xml, "hard_request", name, value ? value : "TRUE");
    }
    char *queues = arena_strdup(&arena, sge_attribute(job->request, SGE_HARD_QUEUES));
    while (queues && *queues)
        xml_text(xml, "hard_req_queue", strsep(&queues, ","));
    struct sge_list predecessors = sge_predecessors(job, &arena);
    for (size_t i = 0; i < predecessors.count; i++)
        xml_text(xml, "predecessor_jobs", predecessors.items[i]);
}

static void add_row(struct buf *out, const struct qstat *qstat, const struct qstat_row *row)
{
    const Job *job = row->job;
    bool is_active = job_state_is_active(job->state);
    struct xml xml = {out, .margin = 2 + (is_active && qstat->by_queue)};
    xml_open(&xml, "job_list",
             is_active                          ? " state=\"running\""
             : job->state == JOB_STATE__PENDING ? " state=\"pending\""
                                                : " state=\"zombie\"");
    xml_number(&xml, "JB_job_number", (int64_t)job_number(job));
    AUTO_FREE char *priority = xasprintf("%.5f", sge_priority(job));
    xml_text(&xml, "JAT_prio", priority);
    xml_text(&xml, "JB_name", job->request->name);
    xml_text(&xml, "JB_owner", job->owner->user_name);
    if (*job->request->account && (qstat->extended || qstat->with_requests))
        xml_text(&xml, "JB_project", job->request->account);
    xml_text(&xml, "state", sge_state(job).text);
    xml_text(&xml, is_active ? "JAT_start_time" : "JB_submission_time",
             sge_date(is_active ? job->start_ms : job->submit_ms, SGE_XML_DATE).text);
    if (row->queue)
        xml_text(&xml, "queue_name", row->queue);
    if (row->role && *row->role)
        xml_text(&xml, "master", row->role);
    xml_number(&xml, "slots", row->role && *row->role ? 1 : (int64_t)row->slots);
    if (*row->tasks)
        xml_text(&xml, "tasks", row->tasks);
    if (qstat->with_requests)
        add_requests(&xml, job);
    xml_close(&xml);
}

static void begin_waiting(struct buf *out, UNUSED const struct qstat *qstat, UNUSED bool any)
{
    buf_add_text(out, "  </queue_info>\n  <job_info>\n");
}

static void end(struct buf *out)
{
    buf_add_text(out, "  </job_info>\n</job_info>\n");
}

const struct qstat_printer qstat_xml = {begin, begin_queue, add_row, end_queue, begin_waiting, end};
