/* qacct_record.c - one attempt, as `qacct -j` shows it. */
#include <inttypes.h>
#include <string.h>

#include "cli/sge/common.h"
#include "cli/sge/qacct.h"
#include "dialect/sge/record.h"
#include "model/job_number.h"
#include "model/time_tally.h"

enum {
    RULE_WIDTH = 62
};

/* Grid Engine's number for the way that an attempt ended, and its words. */
static const char *failure_of(const Job *job)
{
    const Outcome *outcome = job->outcome;
    bool was_requeued = job->state == JOB_STATE__REQUEUED;
    if (job->state == JOB_STATE__TIMEOUT || job->state == JOB_STATE__OUT_OF_MEMORY)
        return "37  : qmaster enforced h_rt, h_cpu, or h_vmem limit";
    if (job->state == JOB_STATE__NODE_FAIL)
        return "22  : execd doesn't know this job";
    if (!outcome && job->reason == REASON__LAUNCH_FAILED)
        return "1   : assumedly before job";
    if (was_requeued)
        return job->in_error ? "30  : application error returned" : "25  : rescheduling";
    if (job->state == JOB_STATE__COMPLETED ||
        (job->state == JOB_STATE__FAILED && outcome && !outcome->signal))
        return "0    ";
    return "100 : assumedly after job";
}

static char *bytes_text(uint64_t kib, struct arena *arena)
{
    double amount = (double)kib;
    const char *unit = "KMGT";
    for (; amount >= 1024 && unit[1]; unit++)
        amount /= 1024;
    return arena_printf(arena, "%.3f%cB", amount, *unit);
}

static char *date_text(int64_t instant_ms, struct arena *arena)
{
    return arena_strdup(arena, sge_date(instant_ms, SGE_LONG_DATE).text);
}

void qacct_add_record(struct buf *out, const Job *job)
{
    AUTO_ARENA struct arena arena = {0};
    const JobRequest *request = job->request;
    const Outcome *outcome = job->outcome;
    double times[TIME_AMOUNTS] = {0};
    time_tally_add(job, times);
    const char *peak = bytes_text(outcome ? outcome->peak_memory_kib : 0, &arena);
    const char *status = arena_printf(&arena, "%-20u", job_exit_status(job));
    struct sge_list hard = sge_hard_requests(job, &arena);
    const struct {
        const char *name;
        const char *value;
        int width;
    } fields[] = {
        {"qname", job->placement->partition, 20},
        {"hostname", job->placement->shares[0]->node, 20},
        {"group", job->owner->group_name, 20},
        {"owner", job->owner->user_name, 20},
        {"project", *request->account ? request->account : "NONE", 20},
        {"department", "defaultdepartment", 20},
        {"jobname", request->name, 20},
        {"jobnumber", arena_printf(&arena, "%" PRIu64, job_number(job)), 20},
        {"taskid", job->array ? job->array->tasks : "undefined", job->array ? 20 : 0},
        {"account", sge_account(request), 20},
        {"priority", arena_printf(&arena, "%d", -request->nice), 20},
        {"qsub_time", date_text(job->submit_ms, &arena)},
        {"start_time", date_text(job->start_ms, &arena)},
        {"end_time", date_text(job->end_ms, &arena)},
        {"granted_pe", *job->placement->environment ? job->placement->environment : "NONE", 20},
        {"slots", arena_printf(&arena, "%" PRIu64, sge_slots(job)), 20},
        {"failed", failure_of(job)},
        {"exit_status", outcome && outcome->signal ? arena_printf(&arena, "%s(%s)", status,
                                                                  strsignal((int)outcome->signal))
                                                   : status},
        {"ru_wallclock", arena_printf(&arena, "%" PRId64 "s", (int64_t)times[TIME_RUN])},
        {"ru_utime", arena_printf(&arena, "%.3fs", times[TIME_USER_CPU])},
        {"ru_stime", arena_printf(&arena, "%.3fs", times[TIME_SYSTEM_CPU])},
        {"ru_maxrss", peak},
        {"cpu", arena_printf(&arena, "%.3fs", times[TIME_USER_CPU] + times[TIME_SYSTEM_CPU])},
        {"maxvmem", peak},
        {"arid", *request->resources->reservation ? request->resources->reservation : "undefined"},
        {"category",
         hard.count ? arena_printf(&arena, "-l %s", sge_list_text(&hard, &arena)) : "NONE"},
        {"explanation", job->explanation},
    };
    sge_add_rule(out, '=', RULE_WIDTH);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (*fields[i].value)
            sge_add_line(out, "%-13s%-*s", fields[i].name, fields[i].width, fields[i].value);
}
