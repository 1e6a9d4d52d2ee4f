#include "sim/agent.h"

#include <glib.h>

#include "model/job.h"

enum {
    AGENT_PEER = 1
};

#define NEVER_MS INT64_MAX

struct ending {
    AttemptId id;
    EndCause cause;
    int64_t run_ms; /* by its end */
    int64_t end_ms;
    int64_t left_ms; /* while it is suspended, and its end is NEVER_MS */
};

struct pretend_agent {
    GTree *endings;      /* which it owns, soonest first */
    GHashTable *scripts; /* the endings of those that run, by job id */
};

static int compare_endings(const void *left, const void *right, UNUSED void *context)
{
    const struct ending *a = left;
    const struct ending *b = right;
    if (a->end_ms != b->end_ms)
        return COMPARE(a->end_ms, b->end_ms);
    return a->id.job_id != b->id.job_id ? COMPARE(a->id.job_id, b->id.job_id)
                                        : COMPARE(a->id.position, b->id.position);
}

struct pretend_agent *pretend_agent_new(void)
{
    struct pretend_agent *agent = xmalloc(sizeof *agent);
    agent->endings = g_tree_new_full(compare_endings, NULL, free, NULL);
    agent->scripts = g_hash_table_new(NULL, NULL);
    return agent;
}

void pretend_agent_free(struct pretend_agent *agent)
{
    g_tree_destroy(agent->endings);
    g_hash_table_destroy(agent->scripts);
    free(agent);
}

enum err_code pretend_agent_join(struct core *core, struct err *err)
{
    Hello hello = HELLO__INIT;
    hello.incarnation = "simulated";
    hello.checked = true;
    return core_agent_joined(core, AGENT_PEER, &hello, err);
}

static struct ending *expect(struct pretend_agent *agent, struct ending ending)
{
    struct ending *kept = xmalloc(sizeof *kept);
    *kept = ending;
    g_tree_replace(agent->endings, kept, NULL);
    return kept;
}

void pretend_agent_launch(struct pretend_agent *agent, const Job *job, int64_t run_s,
                          int64_t now_ms)
{
    int64_t limit_s = job->request->time_limit_s;
    bool cut = limit_s != TIME_UNLIMITED && run_s > limit_s;
    int64_t run_ms = (cut ? limit_s : run_s) * 1000;
    struct ending ending = {ATTEMPT_ID__INIT, cut ? END_CAUSE__TIMED_OUT : END_CAUSE__EXITED,
                            run_ms, now_ms + run_ms};
    ending.id.job_id = job->id;
    ending.id.attempt = job->attempt;
    g_hash_table_insert(agent->scripts, GSIZE_TO_POINTER(job->id), expect(agent, ending));
}

static struct ending follow(struct ending script, const Orders *orders, int64_t now_ms)
{
    int64_t left_ms = script.end_ms == NEVER_MS ? script.left_ms : script.end_ms - now_ms;
    if (orders->stop != STOP_CAUSE__KEEP_RUNNING)
        return (struct ending){script.id, END_CAUSE__STOPPED, script.run_ms - left_ms, now_ms};
    script.left_ms = left_ms;
    script.end_ms = orders->suspended && left_ms > 0 ? NEVER_MS : now_ms + left_ms;
    return script;
}

void pretend_agent_obey(struct pretend_agent *agent, const Orders *orders, int64_t now_ms)
{
    if (orders->id->position > 0) {
        if (orders->stop != STOP_CAUSE__KEEP_RUNNING)
            expect(agent, (struct ending){*orders->id, END_CAUSE__STOPPED, .end_ms = now_ms});
        return;
    }
    void *key = GSIZE_TO_POINTER(orders->id->job_id);
    const struct ending *script = g_hash_table_lookup(agent->scripts, key);
    if (!script)
        return;
    struct ending next = follow(*script, orders, now_ms);
    g_tree_remove(agent->endings, script);
    g_hash_table_insert(agent->scripts, key, expect(agent, next));
}

static const struct ending *soonest(const struct pretend_agent *agent)
{
    GTreeNode *first = g_tree_node_first(agent->endings);
    return first ? g_tree_node_key(first) : NULL;
}

int64_t pretend_agent_next_ms(const struct pretend_agent *agent)
{
    const struct ending *next = soonest(agent);
    return next && next->end_ms != NEVER_MS ? next->end_ms : 0;
}

static void report(struct core *core, struct ending *ending)
{
    Outcome outcome = OUTCOME__INIT;
    outcome.run_ms = ending->run_ms;
    Ended ended = ENDED__INIT;
    ended.id = &ending->id;
    ended.cause = ending->cause;
    ended.end_ms = ending->end_ms;
    ended.outcome = &outcome;
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_ENDED;
    message.ended = &ended;
    core_agent_said(core, AGENT_PEER, &message);
}

void pretend_agent_report(struct pretend_agent *agent, struct core *core, int64_t now_ms)
{
    for (const struct ending *next = NULL; (next = soonest(agent)) && next->end_ms <= now_ms;) {
        struct ending ending = *next;
        g_tree_remove(agent->endings, next);
        if (ending.id.position == 0)
            g_hash_table_remove(agent->scripts, GSIZE_TO_POINTER(ending.id.job_id));
        report(core, &ending);
    }
}
