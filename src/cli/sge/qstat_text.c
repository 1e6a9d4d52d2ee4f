/* qstat_text.c - qstat's listing, as text. */
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/sge/qstat.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/job.h"
#include "model/job_number.h"

enum {
    QUEUE_RULE_WIDTH = 81,
    BANNER_WIDTH = 76,
    NAME_WIDTH = 10,
    USER_WIDTH = 12,
    PROJECT_WIDTH = 16,
    ID_WIDTH = 7,
    STATE_WIDTH = 5,
    QUEUE_WIDTH = 30,
    SLOTS_WIDTH = 5,
};

static void begin(struct buf *out, const struct qstat *qstat)
{
    if (qstat->by_queue) {
        buf_add_text(out, "queuename                      qtype resv/used/tot. load_avg arch      "
                          "    states\n");
        return;
    }
    if (qstat->jobs->n_jobs == 0)
        return;
    buf_add_text(out, qstat->extended
                          ? "job-ID  prior   ntckts  name       user         project          "
                            "department state cpu        mem     io      tckts ovrts otckt ftckt "
                            "stckt share "
                          : "job-ID  prior   name       user         state submit/start at     ");
    buf_printf(out, "%-30s %s ja-task-ID \n", "queue", qstat->each_slot ? "master" : "slots");
    sge_add_rule(out, '-', out->len - strlen(" \n"));
}

static void begin_queue(struct buf *out, const struct qstat *qstat,
                        const struct sge_instance *instance)
{
    const NodeInfo *node = instance->node;
    AUTO_ARENA struct arena arena = {0};
    sge_add_rule(out, '-', QUEUE_RULE_WIDTH);
    sge_add_line(out, "%-30s BIP   %-14s %-8s %-13s %s", instance->name,
                 arena_printf(&arena, "0/%u/%u", node->used_cpus, node->cpus),
                 node->responding ? arena_printf(&arena, "%u.00", node->used_cpus) : "-NA-",
                 SGE_ARCHITECTURE, sge_node_states(node));
    if (qstat->explains && *node->status->reason)
        sge_add_line(out, "        %s", node->status->reason);
    if (qstat->shown_resources.count > 0)
        sge_add_node_resources(out, NULL, NULL, node, &qstat->shown_resources);
}

/* Padded or cut to that many characters. A blank would shift the columns that tools count. */
static void add_word(struct buf *out, const char *text, size_t width, bool may_cut)
{
    size_t start = out->len;
    text_add_printable(out, *text ? text : "-");
    size_t shown = 0;
    for (size_t at = start; at < out->len; at++) {
        bool starts_character = !text_continues_character(out->data[at]);
        if (starts_character && shown == width && may_cut)
            buf_truncate(out, at);
        else if (out->data[at] == ' ')
            out->data[at] = '_';
        shown += starts_character && at < out->len;
    }
    buf_add_repeated(out, ' ', shown < width ? width - shown + 1 : 1);
}

/* This and the next two stand in for printf, which would be a third of a long listing's time. */
static void add_at_left(struct buf *out, const char *text, size_t width)
{
    size_t length = strlen(text);
    buf_add(out, text, length);
    buf_add_repeated(out, ' ', width - LESSER(length, width) + 1);
}

static void add_at_right(struct buf *out, uint64_t number, size_t width)
{
    size_t digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        digits++;
    buf_add_repeated(out, ' ', width - LESSER(digits, width));
    number_format(out, number, 0);
    buf_add_char(out, ' ');
}

static void add_priority(struct buf *out, double priority)
{
    uint64_t rounded = ((uint64_t)(priority * 1e6) + 5) / 10;
    buf_add_text(out, rounded < 100000 ? "0." : "1.");
    number_format(out, rounded % 100000, 5);
    buf_add_char(out, ' ');
}

static void add_request(struct buf *out, const char *label, const char *value)
{
    sge_add_line(out, "       %-17s %s", label, value);
}

static void add_requests(struct buf *out, const Job *job)
{
    AUTO_ARENA struct arena arena = {0};
    const Parallel *parallel = job->request->resources->parallel;
    add_request(out, "Full jobname:", job->request->name);
    if (job->placement)
        add_request(out, "Master Queue:", sge_queue_instance(job, 0, &arena));
    if (parallel) {
        AUTO_BUF struct buf wish = {0};
        buf_printf(&wish, "%s ", parallel->environment);
        sge_format_slots(&wish, parallel);
        add_request(out, "Requested PE:", wish.data);
    }
    if (parallel && job->placement)
        add_request(
            out, "Granted PE:",
            arena_printf(&arena, "%s %" PRIu64, job->placement->environment, sge_slots(job)));
    struct sge_list hard = sge_hard_requests(job, &arena);
    for (size_t i = 0; i < GREATER(hard.count, 1); i++)
        add_request(out, i ? "" : "Hard Resources:",
                    hard.count ? arena_printf(&arena, "%s (0.000000)", hard.items[i]) : "");
    add_request(out, "Soft Resources:", sge_attribute(job->request, SGE_SOFT_RESOURCES));
    if (*sge_attribute(job->request, SGE_HARD_QUEUES))
        add_request(out, "Hard requested queues:", sge_attribute(job->request, SGE_HARD_QUEUES));
    struct sge_list predecessors = sge_predecessors(job, &arena);
    if (predecessors.count)
        add_request(out, "Predecessor Jobs:", sge_list_text(&predecessors, &arena));
}

static void add_job(struct buf *out, const struct qstat *qstat, const Job *job)
{
    add_at_right(out, job_number(job), ID_WIDTH);
    add_priority(out, sge_priority(job));
    if (qstat->extended)
        add_priority(out, 0);
    add_word(out, job->request->name, NAME_WIDTH, true);
    add_word(out, job->owner->user_name, USER_WIDTH, false);
    if (qstat->extended) {
        add_word(out, *job->request->account ? job->request->account : "NA", PROJECT_WIDTH, false);
        buf_printf(
            out, "defaultdep %-5s NA         NA      NA          0     0     0     0     0 0.00  ",
            sge_state(job).text);
        return;
    }
    int64_t since_ms = job_state_is_active(job->state) ? job->start_ms : job->submit_ms;
    add_at_left(out, sge_state(job).text, STATE_WIDTH);
    add_at_left(out, sge_date(since_ms, SGE_LISTED_DATE).text, 0);
}

static void add_row(struct buf *out, const struct qstat *qstat, const struct qstat_row *row)
{
    const Job *job = row->job;
    size_t start = out->len;
    add_job(out, qstat, job);
    if (row->continues)
        memset(out->data + start, ' ', out->len - start);
    if (row->queue)
        add_at_left(out, row->queue, QUEUE_WIDTH);
    if (row->role)
        add_at_left(out, row->role, SLOTS_WIDTH + 1);
    else
        add_at_right(out, row->slots, SLOTS_WIDTH);
    buf_add_text(out, *row->tasks ? row->tasks : "       ");
    buf_add_char(out, '\n');
    if (qstat->with_requests && !(row->role && *row->role == 'S'))
        add_requests(out, job);
}

static void begin_waiting(struct buf *out, const struct qstat *qstat, bool any)
{
    if (!any || !qstat->by_queue)
        return;
    buf_add_char(out, '\n');
    sge_add_rule(out, '#', BANNER_WIDTH);
    buf_add_text(out,
                 " - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS\n");
    sge_add_rule(out, '#', BANNER_WIDTH);
}

const struct qstat_printer qstat_text = {
    .begin = begin,
    .begin_queue = begin_queue,
    .row = add_row,
    .begin_waiting = begin_waiting,
};
