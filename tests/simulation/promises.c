#include "promises.h"

#include <inttypes.h>
#include <string.h>

#include "core/jobs/jobs.h"
#include "model/components.h"
#include "model/job.h"
#include "model/wire.h"
#include "store/history.h"

#define NOT_LOST "no acknowledged job is lost"

struct ticket {
    size_t number;
    size_t tasks;
    uint64_t job_id; /* 0 until it is seen to have one */
    bool is_acknowledged;
    bool is_refused;
    size_t live_tasks; /* as last counted; the rest were in history */
    size_t counted;
};

static struct {
    struct ticket **tickets;
    size_t n_tickets;
    struct ticket errands; /* stands for them all */
    GHashTable *owners;    /* tickets, by job id */
    GHashTable *started;
    GHashTable *succeeded;
} promises;

void promises_begin(void)
{
    promises = (__typeof__(promises)){.owners = g_hash_table_new(NULL, NULL),
                                      .started = g_hash_table_new(g_str_hash, g_str_equal),
                                      .succeeded = g_hash_table_new(g_str_hash, g_str_equal)};
}

void promises_end(void)
{
    g_hash_table_destroy(promises.owners);
    g_hash_table_destroy(promises.started);
    g_hash_table_destroy(promises.succeeded);
}

static size_t count_tasks(const char *tasks)
{
    AUTO_INDEXSET struct indexset set = {0};
    struct err err;
    if (tasks && indexset_parse(&set, tasks, &err))
        broken(NOT_LOST, "an array has the tasks '%s'", tasks);
    return tasks ? indexset_count(&set) : 1;
}

struct ticket *promises_issue_ticket(Submit *submit)
{
    struct ticket *ticket = arena_alloc(&world.arena, sizeof *ticket);
    *ticket = (struct ticket){promises.n_tickets, count_tasks(submit->array_tasks)};
    ticket->live_tasks = ticket->tasks;
    PUSH(&promises, tickets, ticket);
    submit->request->comment = TEXT("%zu", ticket->number);
    return ticket;
}

static void claim_id(struct ticket *ticket, uint64_t id)
{
    const struct ticket *owner = g_hash_table_lookup(promises.owners, GSIZE_TO_POINTER(id));
    if (owner && owner != ticket)
        broken("no id is used again", "two submissions have had the id %" PRIu64, id);
    g_hash_table_insert(promises.owners, GSIZE_TO_POINTER(id), ticket);
}

static void claim_submission(struct ticket *ticket, uint64_t id)
{
    if (ticket->job_id && ticket->job_id != id)
        broken("a retried key acts once", "submission %zu became jobs %" PRIu64 " and %" PRIu64,
               ticket->number, ticket->job_id, id);
    ticket->job_id = id;
    if (ticket->is_refused)
        broken("a refused job does not exist", "submission %zu is job %" PRIu64, ticket->number,
               id);
    claim_id(ticket, id);
}

static struct ticket *identify(const Job *job)
{
    if (job->request->errand) {
        claim_id(&promises.errands, job->id);
        return &promises.errands;
    }
    struct ticket *ticket = promises.tickets[strtoul(job->request->comment, NULL, 10)];
    claim_submission(ticket, job->array ? job->array->id : job->id);
    for (size_t i = 0; i < GREATER(components_count(job->request->resources), 1); i++)
        claim_id(ticket, job->id + i);
    return ticket;
}

void promises_note_acknowledged(struct ticket *ticket, uint64_t job_id)
{
    tallies[TALLY_JOBS_ACKNOWLEDGED] += !ticket->is_acknowledged;
    ticket->is_acknowledged = true;
    claim_submission(ticket, job_id);
}

void promises_note_refused(struct ticket *ticket)
{
    TALLY(JOBS_REFUSED);
    ticket->is_refused = true;
    if (ticket->job_id)
        claim_submission(ticket, ticket->job_id);
}

/* By the task, which could come round again under another id. */
static char *name_attempt(const Job *job)
{
    return TEXT("attempt %u of job %" PRIu64 "%s%s", job->attempt,
                job->array ? job->array->id : job->id, job->array ? "_" : "",
                job->array ? job->array->tasks : "");
}

static void tally_kinds(const Job *job)
{
    const JobRequest *request = job->request;
    const Resources *resources = request->resources;
    const Share *first = job->placement->shares[0];
    int errand = request->errand ? (int)request->errand->kind : -1;
    const struct {
        enum tally tally;
        bool is;
    } kinds[] = {
        {TALLY_ATTEMPTS, true},
        {TALLY_LATER_ATTEMPTS, job->attempt > 0},
        {TALLY_ARRAY_TASKS, job->array != NULL},
        {TALLY_DEPENDENT_JOBS, job->dependencies && job->dependencies->n_terms > 0},
        {TALLY_WIDE_JOBS, job->placement->n_shares > 1},
        {TALLY_GPU_JOBS, first->n_gpus > 0},
        {TALLY_CHUNKED_JOBS, resources->chunks[0]->copies > 0},
        {TALLY_PARALLEL_ENVIRONMENT_JOBS, resources->parallel != NULL},
        {TALLY_HETEROGENEOUS_JOBS, resources->n_components > 0},
        {TALLY_INTERACTIVE_JOBS, request->interactive},
        {TALLY_LICENSED_JOBS, resources->n_licences > 0},
        {TALLY_RESERVED_JOBS, *resources->reservation},
        {TALLY_CONDO_OWNERS_JOBS, *first->condo && !first->as_guest},
        {TALLY_GUEST_JOBS, first->as_guest},
        {TALLY_URGENT_QOS_JOBS, strcmp(request->qos, "urgent") == 0},
        {TALLY_STAGE_INS, errand == ERRAND__KIND__STAGE_IN},
        {TALLY_STAGE_OUTS, errand == ERRAND__KIND__STAGE_OUT},
        {TALLY_SCHEDULED_ERRANDS, errand >= ERRAND__KIND__SCAN},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        tallies[kinds[i].tally] += kinds[i].is;
}

void promises_note_start(const Launch *launch)
{
    const Job *job = launch->job;
    const struct ticket *ticket = identify(job);
    char *name = TEXT("%s, on its node %u,", name_attempt(job), launch->position);
    if (!g_hash_table_add(promises.started, name))
        broken("no attempt starts twice", "%s has started again", name);
    if (ticket != &promises.errands && job_has_script_at(job, launch->position) &&
        (!launch->payload || launch->payload->script.len == 0))
        broken(NOT_LOST, "%s came with no script", name);
    if (launch->position == 0)
        tally_kinds(job);
}

void promises_note_success(const Job *job)
{
    g_hash_table_add(promises.succeeded, name_attempt(job));
}

static void clear_counts(void)
{
    for (size_t i = 0; i < promises.n_tickets; i++)
        promises.tickets[i]->counted = 0;
}

static void count(const Job *job)
{
    identify(job)->counted += count_tasks(job->array ? job->array->tasks : NULL);
}

static void audit_job(const Job *job, bool must_have_ended)
{
    count(job);
    if (job->state == JOB_STATE__COMPLETED && !job->request->interactive &&
        !g_hash_table_contains(promises.succeeded, name_attempt(job)))
        broken("a job that completed did succeed", "no node saw that of %s", name_attempt(job));
    if (must_have_ended && !job_state_is_final(job->state) && !job->request->errand)
        broken("every runnable job finishes", "history has {%s}", spelt(job));
}

static void audit(struct head *leader, bool must_have_ended)
{
    TALLY(AUDITS_OF_HISTORY);
    clear_counts();
    ListHistory query = LIST_HISTORY__INIT;
    struct history *history = NULL;
    AUTO_ARENA struct arena arena = {0};
    struct err err;
    enum err_code code =
        history_open(&leader->place, (struct history_wish){&query}, &history, &err);
    for (Job *job = NULL; !code && !(code = history_next(history, &arena, &job, &err)) && job;)
        audit_job(job, must_have_ended);
    if (code)
        broken("the store loads", "%s", err.message);
    history_close(history);
    for (size_t i = 0; i < promises.n_tickets; i++) {
        const struct ticket *ticket = promises.tickets[i];
        if (ticket->job_id && ticket->counted != ticket->tasks)
            broken(NOT_LOST, "the store has %zu of the %zu tasks of job %" PRIu64, ticket->counted,
                   ticket->tasks, ticket->job_id);
    }
}

void promises_audit(struct head *leader)
{
    audit(leader, false);
}

void promises_audit_finally(struct head *leader)
{
    audit(leader, true);
}

/* History is read only if some job is no longer among the live ones. */
void promises_check(struct head *leader, const struct core *loaded)
{
    clear_counts();
    JOBS_FOR_EACH (job, &loaded->jobs) {
        AUTO_ARENA struct arena arena = {0};
        count(job_record(job, &arena));
    }
    bool is_same = true;
    for (size_t i = 0; i < promises.n_tickets; i++) {
        struct ticket *ticket = promises.tickets[i];
        if (!ticket->job_id)
            continue;
        is_same = is_same && ticket->counted == ticket->live_tasks;
        ticket->live_tasks = ticket->counted;
    }
    if (!is_same)
        promises_audit(leader);
}
