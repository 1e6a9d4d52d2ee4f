/* scontrol_jobs.c - the commands of scontrol that change jobs. */
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/strlist.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/errors.h"
#include "dialect/slurm/job_edits.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/keywords.h"
#include "net/people.h"

static const char *job_name_in(const char *word)
{
    const char *name = slurm_keyword_value_for(word, "JobName", 4);
    return name ? name : slurm_keyword_value_for(word, "Name", 2);
}

static enum err_code add_jobs(JobFilter *filter, const char *list, struct arena *arena,
                              struct err *err)
{
    struct slurm_job_ids ids = {0};
    if (slurm_parse_job_ids(list, arena, &ids, err))
        return err->code = ERR_NO_SUCH_JOB;
    if (ids.count == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "the job id is empty");
    for (size_t i = 0; i < ids.count; i++) {
        if (ids.items[i].step)
            return err_set(err, ERR_NO_SUCH_JOB, "%s is a step, not a job", ids.items[i].text);
        ARENA_PUSH(arena, filter->jobs, filter->n_jobs, ids.items[i].ref);
    }
    return ERR_NONE;
}

static void report_job_failure(const struct scontrol *scontrol, const Failure *failure)
{
    bool ended = failure->code == ERR_JOB_ENDED;
    if (scontrol->quiet && (ended || failure->code == ERR_NO_SUCH_JOB))
        return;
    const char *phrase = ended ? "Job has already finished" : slurm_error_phrase(failure->code);
    AUTO_BUF struct buf id = {0};
    if (failure->job)
        slurm_format_job_ref(&id, failure->job);
    fprintf(stderr, "%s%s%s\n", phrase ? phrase : "Request failed", id.len ? " for job " : "",
            buf_text(&id));
    if (*failure->message)
        report_note("%s", failure->message);
}

static enum err_code act_and_report(struct scontrol_request *request, ActOnJobs *act,
                                    uint32_t *job_count, struct err *err)
{
    Acted *acted = NULL;
    TRY(call_act_on_jobs(act, request->arena, &acted, err));
    report_notices(acted->notices, acted->n_notices);
    for (size_t i = 0; i < acted->n_failures; i++)
        report_job_failure(request->scontrol, acted->failures[i]);
    request->failed |= acted->n_failures > 0;
    *job_count = acted->job_count;
    return ERR_NONE;
}

static bool is_requeue(const struct scontrol_request *request)
{
    return request->variant == JOB_ACTION__REQUEUE || request->variant == JOB_ACTION__REQUEUE_HOLD;
}

static enum err_code read_job_word(const char *word, struct scontrol_request *request,
                                   JobFilter *by_id, JobFilter *by_name, struct err *err)
{
    struct arena *arena = request->arena;
    const char *name = job_name_in(word);
    const char *ids = slurm_keyword_value_for(word, "JobId", 3);
    bool requeues = is_requeue(request);
    if (name && !requeues) {
        ARENA_PUSH(arena, by_name->names, by_name->n_names, arena_strdup(arena, name));
    } else if (requeues && slurm_word_is(word, "Incomplete", 1)) {
        ARENA_PUSH(arena, by_id->states, by_id->n_states, JOB_STATE__RUNNING);
        ARENA_PUSH(arena, by_id->states, by_id->n_states, JOB_STATE__SUSPENDED);
    } else if (requeues && slurm_keyword_value_for(word, "State", 5)) {
        return err_set(err, ERR_INVALID, "%.80s is not supported: a held job is PENDING", word);
    } else {
        return add_jobs(by_id, ids ? ids : word, arena, err);
    }
    return ERR_NONE;
}

enum err_code scontrol_act(struct scontrol_request *request, struct err *err)
{
    JobFilter by_id = JOB_FILTER__INIT;
    JobFilter by_name = JOB_FILTER__INIT;
    for (size_t i = 0; i < request->count; i++)
        TRY(read_job_word(request->words[i], request, &by_id, &by_name, err));
    if (by_id.n_jobs == 0 && by_name.n_names == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "no job is named");
    /* A job that requeues itself can get its SIGTERM before this command gets the answer, and tools
     * take a death by that signal for a failure. */
    if (is_requeue(request) && getenv("SLURM_JOB_ID"))
        signal(SIGTERM, SIG_IGN);

    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = (JobAction)request->variant;
    uint32_t job_count = 0;
    act.filter = &by_id;
    if (by_id.n_jobs > 0)
        TRY(act_and_report(request, &act, &job_count, err));
    act.filter = &by_name;
    if (by_name.n_names > 0)
        TRY(act_and_report(request, &act, &job_count, err));
    return ERR_NONE;
}

enum err_code scontrol_notify(struct scontrol_request *request, struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    TRY(add_jobs(&filter, request->words[0], request->arena, err));
    AUTO_BUF struct buf note = {0};
    strings_join(&note, request->words + 1, request->count - 1, " ");
    if (note.len == 0)
        return err_set(err, ERR_INVALID, "the message is empty");
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__SIGNAL;
    act.filter = &filter;
    act.note = note.data;
    uint32_t job_count = 0;
    return act_and_report(request, &act, &job_count, err);
}

/* Without a JobId, a name chooses the jobs; with one, it renames them. */
static enum err_code read_job_update(const char *word, bool has_ids, struct arena *arena,
                                     ActOnJobs *act, struct err *err)
{
    JobFilter *filter = act->filter;
    const char *ids = slurm_keyword_value_for(word, "JobId", 3);
    const char *name = has_ids ? NULL : job_name_in(word);
    const char *user = slurm_keyword_value_for(word, "UserId", 3);
    if (ids)
        return add_jobs(filter, ids, arena, err);
    if (name) {
        ARENA_PUSH(arena, filter->names, filter->n_names, arena_strdup(arena, name));
        return ERR_NONE;
    }
    if (!user)
        return slurm_parse_job_edit(word, clock_wall_ms(), arena, act, err);
    uint32_t uid = 0;
    TRY(people_parse_user(user, &uid, err));
    ARENA_PUSH(arena, filter->uids, filter->n_uids, uid);
    return ERR_NONE;
}

enum err_code scontrol_update_jobs(struct scontrol_request *request, struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__UPDATE;
    act.filter = &filter;
    for (size_t i = 0; i < request->count; i++)
        TRY(read_job_update(request->words[i], request->variant, request->arena, &act, err));
    if (act.n_edits == 0)
        return err_set(err, ERR_INVALID, "No changes specified");
    uint32_t job_count = 0;
    TRY(act_and_report(request, &act, &job_count, err));
    if (filter.n_names > 0 && job_count == 0 && !request->failed)
        return err_set(err, ERR_NO_SUCH_JOB, "no job named '%.80s' can take this change",
                       filter.names[0]);
    return ERR_NONE;
}
