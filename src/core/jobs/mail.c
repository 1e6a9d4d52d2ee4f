#include "core/jobs/mail.h"

#include "core/jobs/jobs.h"
#include "model/job.h"

static bool is_for_whole_array(const struct job *job)
{
    return job->member && !(job->record.request->mail_events & MAIL_EVENT__MAIL_EACH_TASK);
}

static bool is_wanted(const struct job *job, MailEvent event)
{
    return job->record.request->mail_events & event;
}

/* Where what has been sent is noted. An array's own record lasts as long as the array. */
static struct job *bookkeeper(const struct core *core, struct job *job)
{
    struct job *own = is_for_whole_array(job) ? job_find(core, job->member->part.id) : NULL;
    return own ? own : job;
}

static bool is_owed(const struct core *core, struct job *job, MailEvent event)
{
    return is_wanted(job, event) && !(bookkeeper(core, job)->record.mailed & event);
}

static void emit(const struct core *core, struct mail mail)
{
    mail.now_ms = core->now_ms;
    if (core->sink.mail)
        core->sink.mail(core->sink.context, &mail);
}

static void send_once(struct core *core, struct job *job, const Job *shown, MailEvent event)
{
    if (!is_owed(core, job, event))
        return;
    AUTO_ARENA struct arena arena = {0};
    emit(core, (struct mail){event, shown ? shown : job_record(job, &arena)});
    struct job *keeper = bookkeeper(core, job);
    keeper->record.mailed |= event;
    job_touch(core, keeper);
}

void mail_started(struct core *core, struct job *job)
{
    send_once(core, job, NULL, MAIL_EVENT__MAIL_BEGIN);
}

void mail_requeued(struct core *core, struct job *job, const Job *past)
{
    if (!is_for_whole_array(job))
        job->record.mailed = 0;
    send_once(core, job, past, MAIL_EVENT__MAIL_REQUEUE);
}

static bool is_failure(JobState state)
{
    return state != JOB_STATE__COMPLETED && state != JOB_STATE__CANCELLED;
}

void mail_ended(struct core *core, struct job *job)
{
    if (!job->record.request->mail_events)
        return;
    if (job->record.state == JOB_STATE__TIMEOUT)
        send_once(core, job, NULL, MAIL_EVENT__MAIL_TIME_LIMIT);
    AUTO_ARENA struct arena arena = {0};
    struct mail mail = {.job = job_record(job, &arena), .sums_up_array = is_for_whole_array(job)};
    if (mail.sums_up_array && job->member->array->unfinished > 0)
        return;
    GList *link = mail.sums_up_array ? job->member->array->members.head : NULL;
    for (; link; link = link->next) {
        const struct job *part = link->data;
        if (is_failure(part->record.state))
            mail.failed_tasks += indexset_count(&part->member->tasks);
        else if (part->record.state == JOB_STATE__CANCELLED)
            mail.cancelled_tasks += indexset_count(&part->member->tasks);
    }
    bool failed = mail.failed_tasks > 0 || is_failure(job->record.state);
    bool was_aborted = is_failure(job->record.state) &&
                       job->record.reason != REASON__NONZERO_EXIT &&
                       job->record.reason != REASON__KILLED_BY_SIGNAL;
    if (was_aborted && is_wanted(job, MAIL_EVENT__MAIL_ABORT)) {
        mail.event = MAIL_EVENT__MAIL_FAIL;
        emit(core, mail);
        return;
    }
    mail.event = failed && is_wanted(job, MAIL_EVENT__MAIL_FAIL) ? MAIL_EVENT__MAIL_FAIL
                                                                 : MAIL_EVENT__MAIL_END;
    if (is_wanted(job, mail.event))
        emit(core, mail);
}

static int64_t next_due_ms(const struct core *core, struct job *job, MailEvent *event)
{
    static const struct {
        MailEvent event;
        int64_t percent;
    } marks[] = {{MAIL_EVENT__MAIL_TIME_LIMIT_50, 50},
                 {MAIL_EVENT__MAIL_TIME_LIMIT_80, 80},
                 {MAIL_EVENT__MAIL_TIME_LIMIT_90, 90}};
    const Job *record = &job->record;
    *event = MAIL_EVENT__MAIL_DEPENDENCY_FAILED;
    if (record->state == JOB_STATE__PENDING && record->reason == REASON__DEPENDENCY_FAILED)
        return is_owed(core, job, *event) ? core->now_ms : 0;
    int64_t limit_ms = record->request->time_limit_s * 1000;
    if (record->state != JOB_STATE__RUNNING || record->request->time_limit_s == TIME_UNLIMITED)
        return 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        *event = marks[i].event;
        if (is_owed(core, job, *event))
            return job_expected_end_ms(record, core->now_ms) - limit_ms +
                   limit_ms * marks[i].percent / 100;
    }
    return 0;
}

int64_t mail_due_ms(const struct core *core, struct job *job)
{
    MailEvent event = MAIL_EVENT__MAIL_NEVER;
    return job->record.request->mail_events ? next_due_ms(core, job, &event) : 0;
}

bool mail_send_due(struct core *core, struct job *job)
{
    MailEvent event = MAIL_EVENT__MAIL_NEVER;
    int64_t due_ms = next_due_ms(core, job, &event);
    if (!due_ms || due_ms > core->now_ms)
        return false;
    send_once(core, job, NULL, event);
    return true;
}
