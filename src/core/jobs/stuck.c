#include "core/jobs/stuck.h"

#include <inttypes.h>

#include "core/fleet/upkeep.h"
#include "core/jobs/jobs.h"
#include "model/job.h"
#include "model/limits.h"

enum {
    PATIENCE_MS = 300000,
    MOST_LISTED = 50,
};

/* A node enforces the time limit by itself, and says nothing until the last process has gone. */
static bool is_overdue(const struct core *core, const Job *record)
{
    int64_t limit_s = record->request->time_limit_s;
    return record->state == JOB_STATE__COMPLETING ||
           (record->state == JOB_STATE__RUNNING && limit_s > 0 &&
            job_run_ms(record, core->now_ms) / 1000 > limit_s);
}

static bool has_just_stuck(const struct core *core, struct job *job)
{
    if (!is_overdue(core, &job->record))
        job->run->overdue_ms = 0;
    else if (!job->run->overdue_ms || job->run->overdue_ms > core->now_ms)
        job->run->overdue_ms = core->now_ms;
    return job->run->overdue_ms && !job->is_called_stuck &&
           core->now_ms - job->run->overdue_ms >= PATIENCE_MS;
}

void stuck_look(struct core *core)
{
    AUTO_BUF struct buf text = {0};
    size_t count = 0;
    for (size_t n = core->beats++ % HEARTBEATS_A_TIMEOUT; n < core->site->node_count;
         n += HEARTBEATS_A_TIMEOUT) {
        const struct node *node = &core->nodes[n];
        for (guint i = 0; node->agent && i < node->jobs->len; i++) {
            struct job *job = node->jobs->pdata[i];
            if (!has_just_stuck(core, job) ||
                job->record.placement->shares[job_position_on(job, node)]->ended)
                continue;
            job->is_called_stuck = true;
            if (++count <= MOST_LISTED)
                buf_printf(&text, "Job %" PRIu64 " of %s, on %s\n", job->record.id,
                           job->record.owner->user_name, node->status->name);
        }
    }
    if (count == 0)
        return;
    buf_add_text(&text, "A process may be waiting on a hung mount or device. Each job keeps its "
                        "own CPUs until it has gone, and its node still takes other work.");
    AUTO_FREE char *subject =
        xasprintf("%zu %s not stop", count, count == 1 ? "job does" : "jobs do");
    upkeep_tell(core, NULL, "stuck", subject, text.data);
}
