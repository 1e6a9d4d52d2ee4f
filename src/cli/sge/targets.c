#include "cli/sge/targets.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/indexset.h"
#include "base/number.h"
#include "base/say.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "dialect/sge/record.h"
#include "dialect/sge/values.h"
#include "model/job_number.h"
#include "model/wire.h"
#include "net/people.h"

enum {
    MOST_IN_A_CALL = 100000
};

const char *sge_own_name(void)
{
    return people_user_name(getuid());
}

static enum err_code fetch(JobFilter filter, const struct sge_choice *choice, struct arena *arena,
                           JobList **jobs, struct err *err)
{
    JobState unfinished[] = {JOB_STATE__RUNNING, JOB_STATE__SUSPENDED, JOB_STATE__COMPLETING,
                             JOB_STATE__PENDING};
    filter.states = unfinished;
    filter.n_states = choice->with_ended ? 0 : COUNT_OF(unfinished) - choice->only_active;
    enum err_code code = call_list_jobs(&filter, !choice->in_full, arena, jobs, err);
    if (code == ERR_NO_SUCH_JOB)
        *jobs = wire_new(arena, &job_list__descriptor);
    else
        TRY(code);
    jobs_sort_by_number((*jobs)->jobs, (*jobs)->n_jobs);
    return ERR_NONE;
}

enum err_code sge_list_jobs(const struct sge_choice *choice, struct arena *arena, JobList **jobs,
                            struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    bool are_known = true;
    for (size_t i = 0; i < GREATER(choice->users.count, 1); i++) {
        uint32_t uid = getuid();
        if (choice->users.count && strcmp(choice->users.items[i], "$user") != 0)
            are_known &= !strpbrk(choice->users.items[i], "*?[") &&
                         !people_parse_user(choice->users.items[i], &uid, err);
        ARENA_PUSH(arena, filter.uids, filter.n_uids, uid);
    }
    filter.n_uids = are_known ? filter.n_uids : 0;
    TRY(fetch(filter, choice, arena, jobs, err));
    size_t kept = 0;
    for (size_t i = 0; i < (*jobs)->n_jobs; i++)
        if (are_known || sge_list_matches(&choice->users, (*jobs)->jobs[i]->owner->user_name))
            (*jobs)->jobs[kept++] = (*jobs)->jobs[i];
    (*jobs)->n_jobs = kept;
    return ERR_NONE;
}

enum err_code sge_option_tasks(void *settings, const struct option_spec *option, const char *value,
                               struct err *err)
{
    struct sge_range range;
    TRY(sge_parse_range(value, ((struct sge_common *)settings)->notices.arena, &range, err));
    return option_set_text(settings, option, range.tasks, err);
}

/* NULL if the word is a name. The tasks of other dialects' arrays may start at 0. */
static JobRef *read_number(const char *word, const char *tasks, struct arena *arena)
{
    JobRef *ref = wire_new(arena, &job_ref__descriptor);
    AUTO_INDEXSET struct indexset checked = {0};
    struct err not_tasks;
    if (!number_scan(&word, &ref->id) ||
        (*word && (*word != '.' || indexset_parse(&checked, word + 1, &not_tasks))))
        return NULL;
    ref->tasks = arena_strdup(arena, *word ? word + 1 : tasks ? tasks : "");
    return ref;
}

/* The records with that number, which are neighbours in the list. */
static struct sge_target target_in(const JobList *list, JobRef *ref)
{
    size_t first = 0;
    size_t count = jobs_find_number(list->jobs, list->n_jobs, ref->id, &first);
    return (struct sge_target){ref, count ? list->jobs + first : NULL, count};
}

static enum err_code add_numbered(const struct sge_choice *choice, struct arena *arena,
                                  struct sge_targets *targets, struct sge_list *patterns,
                                  struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    for (size_t i = 0; i < choice->jobs.count; i++) {
        JobRef *ref = read_number(choice->jobs.items[i], choice->tasks, arena);
        if (ref)
            ARENA_PUSH(arena, filter.jobs, filter.n_jobs, ref);
        else
            ARENA_PUSH(arena, patterns->items, patterns->count, choice->jobs.items[i]);
    }
    if (filter.n_jobs == 0)
        return ERR_NONE;
    JobList *list = NULL;
    TRY(fetch(filter, choice, arena, &list, err));
    for (size_t i = 0; i < filter.n_jobs; i++) {
        const JobRef *ref = filter.jobs[i];
        struct sge_target target = target_in(list, filter.jobs[i]);
        if (target.count)
            ARENA_PUSH(arena, targets->items, targets->count, target);
        else
            ARENA_PUSH(arena, targets->missing.items, targets->missing.count,
                       arena_printf(arena, "%" PRIu64 "%s%s", ref->id, *ref->tasks ? "." : "",
                                    ref->tasks));
    }
    return ERR_NONE;
}

static enum err_code add_named(const struct sge_choice *choice, const struct sge_list *patterns,
                               struct arena *arena, struct sge_targets *targets, struct err *err)
{
    JobList *list = NULL;
    TRY(sge_list_jobs(choice, arena, &list, err));
    bool *found = arena_alloc(arena, patterns->count + 1);
    for (size_t next = 0; next < list->n_jobs;) {
        const Job *job = list->jobs[next];
        JobRef *ref = wire_new(arena, &job_ref__descriptor);
        ref->id = job_number(job);
        ref->tasks = choice->tasks && job->array ? (char *)choice->tasks : "";
        struct sge_target target = target_in(list, ref);
        next += target.count;
        bool is_wanted = patterns->count == 0;
        for (size_t i = 0; i < patterns->count; i++)
            if (fnmatch(patterns->items[i], job->request->name, 0) == 0)
                is_wanted = found[i] = true;
        if (is_wanted && (job->array || !choice->tasks))
            ARENA_PUSH(arena, targets->items, targets->count, target);
    }
    for (size_t i = 0; i < patterns->count; i++)
        if (!found[i])
            ARENA_PUSH(arena, targets->missing.items, targets->missing.count, patterns->items[i]);
    return ERR_NONE;
}

enum err_code sge_find_targets(const struct sge_choice *choice, struct arena *arena,
                               struct sge_targets *targets, struct err *err)
{
    *targets = (struct sge_targets){0};
    struct sge_list patterns = {0};
    TRY(add_numbered(choice, arena, targets, &patterns, err));
    return patterns.count || !choice->jobs.count ? add_named(choice, &patterns, arena, targets, err)
                                                 : ERR_NONE;
}

static enum err_code read_operands(struct sge_choice *choice, const struct sge_common *common,
                                   struct err *err)
{
    for (size_t i = 0; i < common->operands.count; i++)
        TRY(sge_list_add(&choice->jobs, common->operands.items[i], ", ", common->notices.arena,
                         err));
    /* An empty word, as from a variable that is not set, must not come to mean every job. */
    if (choice->jobs.count == 0 && (choice->users.count == 0 || common->operands.count > 0))
        return err_set(err, ERR_INVALID, "no job is named: give numbers, names, or -u USER");
    return ERR_NONE;
}

bool sge_gather(struct sge_choice *choice, const struct sge_common *common,
                struct sge_targets *targets)
{
    struct arena *arena = common->notices.arena;
    struct err err;
    if (read_operands(choice, common, &err) || sge_find_targets(choice, arena, targets, &err)) {
        report_failure(&err);
        return false;
    }
    const char *users = sge_list_text(&choice->users, arena);
    for (size_t i = 0; i < targets->missing.count; i++) {
        const char *word = targets->missing.items[i];
        if (isdigit((unsigned char)*word))
            say_to(stdout, "denied: job \"%s\" does not exist", word);
        else
            say_to(stdout, "The job %s of user(s) %s does not exist", word,
                   *users ? users : sge_own_name());
    }
    if (choice->jobs.count == 0 && targets->count == 0)
        say_to(stdout, "There is no job registered for the following users: %s", users);
    return choice->jobs.count > 0 || targets->count > 0;
}

static enum err_code act_on_some(ActOnJobs *act, struct sge_target *targets, size_t count,
                                 struct arena *arena, struct err *err)
{
    act->filter = wire_new(arena, &job_filter__descriptor);
    for (size_t i = 0; i < count; i++)
        ARENA_PUSH(arena, act->filter->jobs, act->filter->n_jobs, targets[i].ref);
    Acted *acted = NULL;
    TRY(call_act_on_jobs(act, arena, &acted, err));
    report_notices(acted->notices, acted->n_notices);
    /* Failures come in the order of the jobs. */
    for (size_t i = 0, next = 0; i < count && next < acted->n_failures; i++) {
        if (wire_compare(acted->failures[next]->job, targets[i].ref) != 0)
            continue;
        targets[i].failure = acted->failures[next++];
        say_to(stdout, "denied: %s", targets[i].failure->message);
    }
    return ERR_NONE;
}

enum err_code sge_act(ActOnJobs *act, struct sge_target *targets, size_t count, struct arena *arena,
                      struct err *err)
{
    for (size_t done = 0; done < count; done += MOST_IN_A_CALL)
        TRY(act_on_some(act, targets + done, LESSER(count - done, MOST_IN_A_CALL), arena, err));
    return ERR_NONE;
}

int sge_targets_status(const struct sge_targets *targets)
{
    for (size_t i = 0; i < targets->count; i++)
        if (targets->items[i].failure)
            return EXIT_FAILURE;
    return targets->missing.count ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void format_set(struct buf *out, const struct indexset *set)
{
    for (size_t i = 0; i < set->run_count; i++) {
        const struct index_run *run = &set->runs[i];
        buf_printf(out, "%s%u", i ? "," : "", run->first);
        if (run->last - run->first > run->step)
            buf_printf(out, "-%u:%u", run->last, run->step);
        else if (run->last > run->first)
            buf_printf(out, ",%u", run->last);
    }
}

void sge_format_tasks(struct buf *out, const char *tasks)
{
    AUTO_INDEXSET struct indexset set = {0};
    struct err unreadable;
    if (indexset_parse(&set, tasks, &unreadable))
        buf_add_text(out, tasks);
    else
        format_set(out, &set);
}

char *sge_named_tasks(const struct sge_target *target, const Job *record, struct arena *arena)
{
    AUTO_INDEXSET struct indexset own = {0};
    AUTO_INDEXSET struct indexset named = {0};
    AUTO_INDEXSET struct indexset both = {0};
    AUTO_BUF struct buf text = {0};
    struct err unreadable;
    const char *tasks = record->array ? record->array->tasks : "";
    if (!*tasks || indexset_parse(&own, tasks, &unreadable) ||
        indexset_parse(&named, *target->ref->tasks ? target->ref->tasks : tasks, &unreadable))
        return "";
    indexset_take(&own, &named, &both);
    format_set(&text, &both);
    return arena_strdup(arena, buf_text(&text));
}
