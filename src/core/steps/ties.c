#include "core/steps/ties.h"

#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/listing/listing.h"
#include "core/steps/steps.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/step.h"

struct tie {
    uint64_t job_id;
    int64_t step;
    bool binding; /* else its commands only listen */
    GQueue attendees;
    JobState told; /* the job's state, in the last news */
    GSequenceIter *timer;
    int64_t due_ms;
    bool hung_up;
};

struct attendee {
    peer_id peer;
    struct tie *tie;
    GList link;
};

struct ties {
    GTree *all;            /* by job, and then by step */
    GHashTable *attendees; /* by peer */
    GSequence *timers;
};

static int compare_ties(const void *left, const void *right, UNUSED void *context)
{
    const struct tie *a = left;
    const struct tie *b = right;
    return a->job_id != b->job_id ? COMPARE(a->job_id, b->job_id) : COMPARE(a->step, b->step);
}

static int compare_timers(const void *a, const void *b, UNUSED void *context)
{
    return COMPARE(((const struct tie *)a)->due_ms, ((const struct tie *)b)->due_ms);
}

struct ties *ties_new(void)
{
    struct ties *ties = xmalloc(sizeof *ties);
    *ties = (struct ties){g_tree_new_full(compare_ties, NULL, NULL, free),
                          g_hash_table_new_full(g_int64_hash, g_int64_equal, free, NULL),
                          g_sequence_new(NULL)};
    return ties;
}

void ties_free(struct ties *ties)
{
    g_tree_destroy(ties->all);
    g_hash_table_destroy(ties->attendees);
    g_sequence_free(ties->timers);
    free(ties);
}

static struct tie *find(const struct ties *ties, uint64_t job_id, int64_t step)
{
    return g_tree_lookup(ties->all, &(struct tie){job_id, step});
}

static struct tie *find_or_add(struct ties *ties, const struct job *job, int64_t step)
{
    struct tie *tie = find(ties, job->record.id, step);
    if (!tie) {
        tie = xmalloc(sizeof *tie);
        *tie = (struct tie){job->record.id, step, .told = job->record.state};
        g_tree_insert(ties->all, tie, tie);
    }
    return tie;
}

/* 0 stops it. */
static void set_timer(struct ties *ties, struct tie *tie, int64_t due_ms)
{
    if (tie->timer)
        g_sequence_remove(g_steal_pointer(&tie->timer));
    tie->due_ms = due_ms;
    if (due_ms)
        tie->timer = g_sequence_insert_sorted(ties->timers, tie, compare_timers, NULL);
}

static void await_command(struct core *core, struct tie *tie, enum tie_patience patience)
{
    int64_t wait_s = core->site->node_timeout_s;
    if (patience == TIE_FIRST_CALL)
        wait_s = LESSER(wait_s, CALL_PATIENCE_S);
    set_timer(core->ties, tie, core->now_ms + wait_s * 1000);
}

static void untie(struct ties *ties, struct tie *tie)
{
    for (GList *link = NULL; (link = g_queue_pop_head_link(&tie->attendees));)
        g_hash_table_remove(ties->attendees, link->data);
    set_timer(ties, tie, 0);
    g_tree_remove(ties->all, tie);
}

void ties_expect(struct core *core, const struct job *job, int64_t step, enum tie_patience patience)
{
    const JobRequest *request = job->record.request;
    if (job_state_is_final(job->record.state) ||
        (step == TIE_WHOLE_JOB && (!request->interactive || request->untied)))
        return;
    struct tie *tie = find_or_add(core->ties, job, step);
    tie->binding = true;
    await_command(core, tie, patience);
}

static void tell(struct core *core, peer_id peer, struct job *job, const Step *step, bool more)
{
    AUTO_ARENA struct arena arena = {0};
    News news = NEWS__INIT;
    news.job = listing_view(job_record(job, &arena), "", false, &arena);
    news.step = step ? listing_step_view(step, &arena) : NULL;
    Reply reply = REPLY__INIT;
    reply.more = more;
    reply.body_case = REPLY__BODY_NEWS;
    reply.news = &news;
    core->sink.to_waiter(core->sink.context, peer, &reply);
}

static void tell_all(struct core *core, struct tie *tie, struct job *job, const Step *step)
{
    bool more = !job_state_is_final(step ? step->state : job->record.state);
    tie->told = job->record.state;
    for (GList *link = tie->attendees.head; link; link = link->next)
        tell(core, ((struct attendee *)link->data)->peer, job, step, more);
    if (!more)
        untie(core->ties, tie);
}

enum err_code ties_attend(struct core *core, peer_id peer, struct job *job, const Attend *attend,
                          struct err *err)
{
    /* An unlisted step holds nothing, so its command only listens, to news of the job. */
    bool listed = attend->has_step && attend->step < FIRST_UNLISTED_STEP;
    struct step *step = NULL;
    enum err_code code = listed ? step_look_up(job, attend->step, &step, err) : ERR_NONE;
    if (code && code != ERR_JOB_ENDED)
        return code;
    bool more = !code && !job_state_is_final(job->record.state);
    tell(core, peer, job, step ? step->record : NULL, more);
    if (!more)
        return ERR_NONE;
    struct attendee *attendee = xmalloc(sizeof *attendee);
    struct tie *tie =
        find_or_add(core->ties, job, attend->has_step ? (int64_t)attend->step : TIE_WHOLE_JOB);
    *attendee = (struct attendee){peer, tie, {attendee}};
    g_queue_push_tail_link(&tie->attendees, &attendee->link);
    g_hash_table_add(core->ties->attendees, attendee);
    tie->hung_up = false;
    set_timer(core->ties, tie, 0);
    return ERR_NONE;
}

void ties_leave(struct core *core, peer_id peer, bool hung_up)
{
    struct attendee *attendee = g_hash_table_lookup(core->ties->attendees, &peer);
    if (!attendee)
        return;
    struct tie *tie = attendee->tie;
    g_queue_unlink(&tie->attendees, &attendee->link);
    g_hash_table_remove(core->ties->attendees, attendee);
    if (!g_queue_is_empty(&tie->attendees))
        return;
    tie->hung_up = hung_up;
    if (!tie->binding)
        untie(core->ties, tie);
    else if (hung_up)
        set_timer(core->ties, tie, core->now_ms);
    else
        await_command(core, tie, TIE_RETURN);
}

void ties_follow_job(struct core *core, struct job *job)
{
    for (struct tie from = {job->record.id, TIE_WHOLE_JOB};; from.step++) {
        GTreeNode *node = g_tree_lower_bound(core->ties->all, &from);
        struct tie *tie = node ? g_tree_node_value(node) : NULL;
        if (!tie || tie->job_id != from.job_id)
            return;
        from.step = tie->step;
        /* A command inside the job could not come back while it was suspended. */
        if (tie->told == JOB_STATE__SUSPENDED && tie->timer && !tie->hung_up)
            await_command(core, tie, TIE_RETURN);
        const struct step *step = tie->step < 0 ? NULL : step_find(job, (uint32_t)tie->step);
        if (tie->told != job->record.state)
            tell_all(core, tie, job, step ? step->record : NULL);
    }
}

void ties_follow_step(struct core *core, struct job *job, const Step *step)
{
    struct tie *tie = find(core->ties, job->record.id, step->id);
    if (tie)
        tell_all(core, tie, job, step);
}

static struct tie *first_due(const struct ties *ties)
{
    GSequenceIter *first = g_sequence_get_begin_iter(ties->timers);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

int64_t ties_next_due_ms(const struct ties *ties)
{
    const struct tie *tie = first_due(ties);
    return tie ? tie->due_ms : 0;
}

static void cancel_job(struct core *core, struct job *job, const char *why)
{
    if (job->record.state == JOB_STATE__COMPLETING)
        return;
    job_explain(job, why);
    if (job->record.state == JOB_STATE__PENDING)
        lifecycle_end(core, job, JOB_STATE__CANCELLED, REASON__NO_REASON);
    else
        lifecycle_stop(core, job, JOB_STATE__CANCELLED);
}

bool ties_work(struct core *core)
{
    struct tie *tie = first_due(core->ties);
    if (!tie || (tie->due_ms > core->now_ms && !tie->hung_up))
        return false;
    struct job *job = job_find(core, tie->job_id);
    if (job->record.state == JOB_STATE__SUSPENDED && !tie->hung_up) {
        await_command(core, tie, TIE_RETURN);
        return true;
    }
    set_timer(core->ties, tie, 0);
    const char *why = tie->hung_up ? "the command that drove it went away"
                                   : "the command that drove it was cut off, and did not come back";
    if (tie->step == TIE_WHOLE_JOB)
        cancel_job(core, job, why);
    else
        step_cancel(core, job, step_find(job, (uint32_t)tie->step), NULL, why);
    return true;
}
