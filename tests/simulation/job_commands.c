/* job_commands.c - changing jobs, waiting for them and asking about them. */
#include <signal.h>

#include "core/jobs/jobs.h"
#include "head.h"
#include "model/job.h"
#include "recount.h"
#include "workload.h"

const Job *some_job(bool running)
{
    if (!heads_leader())
        return NULL;
    struct job *chosen = NULL;
    int seen = 0;
    bool even_ended = one_in(6);
    JOBS_FOR_EACH (job, &head_peek(heads_leader())->jobs) {
        JobState state = job->record.state;
        bool suits =
            running ? state == JOB_STATE__RUNNING : even_ended || !job_state_is_final(state);
        if (suits && !job->record.request->errand && one_in(++seen))
            chosen = job;
    }
    return chosen ? job_record(chosen, &world.arena) : NULL;
}

static JobRef *some_ref(const Job *job)
{
    if (!job->array || one_in(3))
        return MAKE(JobRef, job_ref, .id = job->id);
    return MAKE(JobRef, job_ref, .id = job->array->id, .tasks = ANY_TEXT("", "1", "2-4", "0,3"));
}

static JobFilter *only(JobRef *ref)
{
    JobFilter *filter = MAKE(JobFilter, job_filter, .n_jobs = 0);
    if (ref)
        PUSH(filter, jobs, ref);
    return filter;
}

void act_on_job(enum who who, JobAction action, JobRef *ref, JobEdit *edit)
{
    ActOnJobs *act =
        MAKE(ActOnJobs, act_on_jobs, .filter = only(ref), .action = action, .signal = SIGUSR1);
    if (edit)
        PUSH(act, edits, edit);
    command_run((struct command){who, edit ? TALLY_UPDATES_OF_JOBS : TALLY_ACTIONS_ON_JOBS},
                CALL(ACT_ON_JOBS, act_on_jobs, act));
}

static void act(void)
{
    JobAction action = one_in(15) ? JOB_ACTION__RESTAGE : roll(0, JOB_ACTION__RESUME);
    const Job *job = some_job(action == JOB_ACTION__SUSPEND);
    if (!job)
        return;
    JobRef *ref = some_ref(job);
    ref->has_step = action <= JOB_ACTION__SIGNAL && job->step_count > 0 && one_in(2);
    act_on_job(action >= JOB_ACTION__SUSPEND || one_in(3) ? ADMIN : job->owner->uid, action, ref,
               NULL);
}

static JobEdit *some_edit(const Job *job)
{
    static const struct {
        JobField field;
        int least;
        int most;
        char *texts[3];
    } edits[] = {
        {JOB_FIELD__NAME, .texts = {"d", "e", "f"}},
        {JOB_FIELD__ACCOUNT, .texts = {"physics", "biology", "visitors"}},
        {JOB_FIELD__QOS, .texts = {"normal", "urgent", "urgent"}},
        {JOB_FIELD__PARTITIONS, .texts = {"idle", "main", "a,b,idle"}},
        {JOB_FIELD__REQUIRED_NODES, .texts = {"", "n1", "n3"}},
        {JOB_FIELD__EXCLUDED_NODES, .texts = {"", "n0", "n[2-3]"}},
        {JOB_FIELD__CONSTRAINT, .texts = {"", "old", "new"}},
        {JOB_FIELD__RESERVATION_NAME, .texts = {"", "course", "course"}},
        {JOB_FIELD__FILESYSTEM_LIST, .texts = {"", "scratch", "scratch"}},
        {JOB_FIELD__WORK_FOLDER, .texts = {"/home", "/scratch", "/scratch/run"}},
        {JOB_FIELD__TIME_LIMIT_S, 10, 400},
        {JOB_FIELD__TIME_LIMIT_ADD_S, -30, 60},
        {JOB_FIELD__NICE, 0, 50},
        {JOB_FIELD__FIXED_PRIORITY, 0, 3},
        {JOB_FIELD__NO_REQUEUE, 0, 1},
        {JOB_FIELD__THROTTLE, 0, 3},
        {JOB_FIELD__EXCLUSIVE, 0, 1},
        {JOB_FIELD__MIN_NODES, 1, 3},
        {JOB_FIELD__TASKS, 1, 4},
        {JOB_FIELD__CPUS_PER_TASK, 1, 4},
        {JOB_FIELD__MEMORY_PER_NODE_MIB, 0, 3000},
        {JOB_FIELD__MAIL_EVENTS, 0, 2047},
        {JOB_FIELD__BEGIN_MS, 0, 60000},
        {JOB_FIELD__DEADLINE_MS, 100000, 400000},
        {JOB_FIELD__DEPENDENCIES},
    };
    size_t i = roll(0, COUNT_OF(edits) - 1);
    JobEdit *edit = MAKE(JobEdit, job_edit, .field = edits[i].field,
                         .number = roll(edits[i].least, edits[i].most));
    edit->text = edits[i].texts[roll(0, 2)];
    if (edit->field == JOB_FIELD__BEGIN_MS || edit->field == JOB_FIELD__DEADLINE_MS)
        edit->number += true_wall_ms();
    if (edit->field == JOB_FIELD__DEPENDENCIES)
        edit->dependencies = some_dependencies(job->array ? job->array->id : job->id);
    return edit;
}

static void update(void)
{
    const Job *job = some_job(false);
    if (!job)
        return;
    JobRef *ref = some_ref(job);
    JobEdit *edit = some_edit(job);
    act_on_job(one_in(2) ? ADMIN : job->owner->uid, JOB_ACTION__UPDATE, ref, edit);
}

static void wait_for_job(void)
{
    const Job *job = some_job(false);
    if (!job)
        return;
    WaitForJobs *wait = MAKE(WaitForJobs, wait_for_jobs, .n_jobs = 0);
    PUSH(wait, jobs,
         one_in(3) ? MAKE(JobRef, job_ref, .id = roll(1, (int)job->id)) : some_ref(job));
    command_run((struct command){ALICE, TALLY_WAITS, .is_patient = true},
                CALL(WAIT_FOR_JOBS, wait_for_jobs, wait));
}

static void explain(void)
{
    const Job *job = some_job(false);
    if (job)
        command_run((struct command){job->owner->uid, TALLY_EXPLANATIONS},
                    CALL(EXPLAIN_JOB, explain_job, MAKE(ExplainJob, explain_job, some_ref(job))));
}

static void read_script(void)
{
    const Job *job = some_job(false);
    if (job)
        command_run((struct command){job->owner->uid, TALLY_OTHER_CALLS},
                    CALL(READ_SCRIPT, read_script, MAKE(ReadScript, read_script, some_ref(job))));
}

static void list(void)
{
    JobFilter *filter = only(NULL);
    if (one_in(4))
        PUSH(filter, partitions, "idle");
    if (one_in(4))
        filter->nodes = "n[1-3]";
    Call calls[] = {
        CALL(LIST_JOBS, list_jobs,
             MAKE(ListJobs, list_jobs, .filter = filter, .with_steps = true, .with_estimates = true,
                  .with_ranks = true)),
        CALL(LIST_HISTORY, list_history,
             MAKE(ListHistory, list_history, .filter = filter, .with_steps = true)),
    };
    enum who who = roll(ADMIN, DAVE);
    command_run((struct command){who, TALLY_LISTINGS}, calls[one_in(4)]);
}

static void set_crontab(struct command *command, const Reply *reply)
{
    Crontab *table = MAKE(Crontab, crontab, .text = {1, (uint8_t *)"#"});
    CronTimes *times =
        MAKE(CronTimes, cron_times, .minutes = UINT64_C(0x555555555555555), .hours = 0xffffff,
             .days = 0xfffffffe, .months = 0x1ffe, .weekdays = 0x7f);
    const JobRef *ref = command->call->act_on_jobs->filter->jobs[0];
    if (reply->body_case == REPLY__BODY_ACTED && reply->acted->job_count > 0)
        PUSH(table, entries,
             MAKE(CronEntry, cron_entry, .line = 1, .job_id = ref->id, .times = times));
    command_run((struct command){command->who, TALLY_CHANGES_OF_CRONTABS},
                CALL(SET_CRONTAB, set_crontab, table));
}

/* A crontab is made of held jobs. */
static void make_recur(void)
{
    const Job *job = some_job(false);
    if (!job)
        return;
    ActOnJobs *hold = MAKE(ActOnJobs, act_on_jobs, .action = JOB_ACTION__USER_HOLD,
                           .filter = only(MAKE(JobRef, job_ref, .id = job->id)));
    command_run((struct command){job->owner->uid, TALLY_ACTIONS_ON_JOBS, set_crontab},
                CALL(ACT_ON_JOBS, act_on_jobs, hold));
}

void use_a_job(void)
{
    static const struct chance uses[] = {{20, act},         {12, update},   {12, run_step},
                                         {4, wait_for_job}, {5, explain},   {3, list},
                                         {1, read_script},  {1, make_recur}};
    draw(uses, COUNT_OF(uses));
}
