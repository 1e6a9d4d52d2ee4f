/* A seeded mix of calls, ends, crashes, reconnections and lost nodes; with an even seed, each node
 * has its own agent. DROVER_TEST_SEED gives the first seed, and DROVER_TEST_RUNS how many are
 * tried. */
#include <stdio.h>

#include "asks.h"
#include "base/indexset.h"
#include "model/job.h"
#include "model/limits.h"
#include "step_asks.h"

enum {
    EVENTS = 250,
    MOST_IDS = 4096,
    NODES = 2,
};

struct run {
    struct rig *rig;
    GRand *random;
    uint64_t last_id;
    int steps_asked;
    size_t tasks[MOST_IDS]; /* of each submission, by its id */
};

static int pick(struct run *run, int count)
{
    return g_rand_int_range(run->random, 0, count);
}

static struct fake_agent *pick_agent(struct run *run)
{
    return run->rig->second.node && pick(run, 2) ? &run->rig->second : &run->rig->agent;
}

static size_t count_tasks(const char *tasks)
{
    AUTO_INDEXSET struct indexset set = {0};
    assert_succeeds(indexset_parse(&set, tasks ? tasks : "0", &err));
    return indexset_count(&set);
}

static const char *pick_job(struct run *run, bool ranges)
{
    struct arena *arena = &run->rig->arena;
    int id = GREATER((int)run->last_id + 2 - pick(run, 20), 1);
    if (pick(run, 4))
        return arena_printf(arena, "%d", id);
    return arena_printf(arena, "%d_%d%s", id, pick(run, 4), ranges && pick(run, 2) ? "-4" : "");
}

static const char *pick_dependencies(struct run *run)
{
    static const char *const kinds[] = {"any", "start", "ok", "notok", "corr", "corr"};
    static const char *const rests[] = {"", "", "", "+3", ",singleton", "?singleton"};
    if (pick(run, 5) == 0)
        return "singleton";
    const char *kind = kinds[pick(run, COUNT_OF(kinds))];
    const char *job = pick_job(run, false);
    return arena_printf(&run->rig->arena, "%s:%s%s", kind, job, rests[pick(run, COUNT_OF(rests))]);
}

static void submit(struct run *run)
{
    static const char *const arrays[] = {NULL, NULL, "0-4", "1,2,4", "0-8:2"};
    struct submission job = {.cancel_if_dependency_fails = pick(run, 2)};
    job.name = pick(run, 2) ? "a" : "b";
    job.array = arrays[pick(run, COUNT_OF(arrays))];
    job.throttle = (uint32_t)pick(run, 3);
    job.after = pick(run, 2) ? pick_dependencies(run) : NULL;
    job.hold = pick(run, 8) == 0;
    job.no_requeue = pick(run, 8) == 0;
    job.interactive = !job.array && pick(run, 3) == 0;
    job.nodes = pick(run, 3) ? 1 : NODES;
    job.cpus = 1 + (uint32_t)pick(run, 3);
    job.memory_mib = 700 * (uint64_t)pick(run, 4);
    job.deadline_ms = pick(run, 10) ? 0 : run->rig->now_ms + 20000;
    job.key = arena_printf(&run->rig->arena, "%u", g_rand_int(run->random));
    const Reply *reply = ask_submit(run->rig, job);
    if (reply_code(reply))
        return;
    run->last_id = reply->submitted->job_id;
    assert_true(run->last_id < MOST_IDS);
    assert_int_equal(run->tasks[run->last_id], 0);
    run->tasks[run->last_id] = count_tasks(job.array);
}

static void act(struct run *run)
{
    JobAction action = (JobAction)pick(run, JOB_ACTION__UPDATE);
    ask_act(run->rig, ADMIN, action, pick_job(run, true), NULL);
}

static void suspend_or_resume(struct run *run)
{
    const GPtrArray *attempts = pick_agent(run)->attempts;
    if (attempts->len == 0)
        return;
    const struct fake_attempt *attempt = attempts->pdata[pick(run, (int)attempts->len)];
    JobAction action = attempt->orders.suspended ? JOB_ACTION__RESUME : JOB_ACTION__SUSPEND;
    ask_act(run->rig, ADMIN, action,
            arena_printf(&run->rig->arena, "%u", (unsigned)attempt->id.job_id), NULL);
}

static void update(struct run *run)
{
    static const JobField fields[] = {JOB_FIELD__NAME, JOB_FIELD__NICE, JOB_FIELD__DEPENDENCIES,
                                      JOB_FIELD__CPUS_PER_TASK};
    JobField field = fields[pick(run, COUNT_OF(fields))];
    const char *text = field == JOB_FIELD__DEPENDENCIES ? pick_dependencies(run) : "a";
    JobEdit *edit = new_edit(run->rig, field, pick(run, 4), text);
    ask_act(run->rig, ADMIN, JOB_ACTION__UPDATE, pick_job(run, true), edit);
}

static void act_on_node(struct run *run)
{
    NodeAction action = pick(run, 3) ? NODE_ACTION__RETURN_TO_SERVICE : NODE_ACTION__SET_DOWN;
    ask_act_on_nodes(run->rig, ADMIN, action, pick(run, 2) ? "n1" : "n2");
}

static void end_one(struct run *run)
{
    struct fake_agent *agent = pick_agent(run);
    if (agent->attempts->len == 0)
        return;
    struct fake_attempt *attempt = agent->attempts->pdata[pick(run, (int)agent->attempts->len)];
    EndCause cause = pick(run, 3) ? END_CAUSE__EXITED : (EndCause)pick(run, END_CAUSE__LOST + 1);
    if (!attempt->ended && pick(run, 30) == 0)
        attempt->node_fault = "a hook failed";
    if (!attempt->ended)
        fake_agent_end(agent, run->rig->core, attempt, cause, pick(run, 4) == 0, run->rig->now_ms);
}

/* One of a job that the agent has, or NULL. */
static struct fake_attempt *pick_attempt(struct run *run)
{
    const GPtrArray *attempts = pick_agent(run)->attempts;
    return attempts->len ? attempts->pdata[pick(run, (int)attempts->len)] : NULL;
}

static void start_step(struct run *run)
{
    const struct fake_attempt *attempt = pick_attempt(run);
    if (!attempt || run->steps_asked++ >= FAKE_STEPS)
        return;
    struct step_ask step = {attempt->id.job_id, .tasks = (uint32_t)pick(run, 3)};
    step.exact = pick(run, 2);
    step.overlap = pick(run, 4) == 0;
    step.immediate = pick(run, 4) == 0;
    ask_step(run->rig, step);
}

static void drive_step(struct run *run)
{
    struct fake_attempt *attempt = pick_attempt(run);
    if (!attempt)
        return;
    struct rig *rig = run->rig;
    uint64_t job = attempt->id.job_id;
    int step = pick(run, 4) - 1;
    int deed = pick(run, 5);
    if (deed == 0)
        ask_attend(rig, ALICE, job, step);
    else if (deed == 1)
        ask_finish(rig, ALICE, job, step, (uint32_t)pick(run, 2));
    else if (deed == 2)
        core_waiter_left(rig->core, rig->last_peer - (peer_id)pick(run, 20), pick(run, 2));
    else if (deed == 3)
        TRY_ACT(ALICE, CANCEL, arena_printf(&rig->arena, "%u.%d", (unsigned)job, step + 1));
    else if (memory_store_step(&rig->store, job, attempt->id.attempt, (uint32_t)step + 1))
        fake_agent_end_step(attempt, (uint32_t)step + 1, 0);
    fake_agent_report_steps(&rig->agent, rig->core);
    fake_agent_report_steps(&rig->second, rig->core);
}

static void pass_time(struct run *run)
{
    rig_pass_ms(run->rig, pick(run, 4) ? pick(run, 6000) : 400000);
}

static void crash(struct run *run)
{
    rig_crash(run->rig, NULL);
    for (uint64_t id = run->rig->store.totals.next_job_id; id < MOST_IDS; id++)
        run->tasks[id] = 0; /* never acknowledged */
    for (int tries = pick(run, 4); tries > 0; tries--)
        rig_connect_agent(run->rig, pick_agent(run));
}

static void reconnect(struct run *run)
{
    struct fake_agent *agent = pick_agent(run);
    if (pick(run, 2))
        rig_disconnect_agent(run->rig, agent);
    if (pick(run, 8) == 0)
        fake_agent_reboot(agent);
    rig_connect_agent(run->rig, agent);
}

static void beat(struct run *run)
{
    if (pick(run, 3) == 0)
        pick_agent(run)->is_cut_off = true;
    rig_beat(run->rig, pick(run, 2 * HEARTBEATS_A_TIMEOUT));
}

static void check_allocations(struct run *run, const JobList *jobs)
{
    uint64_t cpus[NODES] = {0};
    uint64_t memory_mib[NODES] = {0};
    uint32_t active[MOST_IDS] = {0};
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i];
        if (!job_state_is_active(job->state))
            continue;
        if (job->array && job->array->throttle)
            assert_true(++active[job->array->id] <= job->array->throttle);
        for (size_t s = 0; s < job->placement->n_shares; s++) {
            const Share *share = job->placement->shares[s];
            size_t node = site_find_node(run->rig->site, share->node);
            if (share->ended)
                continue;
            cpus[node] += job->suspend_ms ? 0 : share->cpus;
            memory_mib[node] += share->memory_mib;
        }
    }
    const Reply *reply = rig_call(run->rig, ALICE, (Call){.body_case = CALL__BODY_LIST_CLUSTER});
    for (size_t n = 0; n < NODES; n++) {
        const NodeInfo *node = reply->cluster->nodes[n];
        assert_int_equal(node->used_cpus, cpus[n]);
        assert_int_equal(node->used_memory_mib, memory_mib[n]);
        assert_true(!node->status->lost_ms || (node->job_count == 0 && !node->responding));
        assert_true(cpus[n] <= node->cpus && memory_mib[n] <= node->memory_mib);
    }
}

/* Each is of an attempt that is active, and those that do not overlap fit within it together. */
static void check_steps(const struct run *run, const JobList *jobs)
{
    assert_int_equal(jobs->n_steps, run->rig->store.totals.open_steps);
    size_t next = 0;
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i];
        uint64_t taken[NODES] = {0};
        for (; next < jobs->n_steps && jobs->steps[next]->job_id == job->id; next++) {
            const Step *step =
                memory_store_step(&run->rig->store, job->id, job->attempt, jobs->steps[next]->id);
            assert_true(step && step->id < job->step_count && job_state_is_active(job->state));
            assert_int_equal(step->state, jobs->steps[next]->state);
            for (size_t s = 0; !step->request->overlap && s < step->n_shares; s++) {
                const StepShare *share = step->shares[s];
                for (size_t c = 0; !share->ended && c < share->n_cpus; c++) {
                    assert_true(share->cpus[c] < job->placement->shares[share->position]->cpus);
                    assert_false(taken[share->position] >> share->cpus[c] & 1);
                    taken[share->position] |= 1U << share->cpus[c];
                }
            }
        }
    }
}

static void check_nothing_lost(const struct run *run, struct arena *arena)
{
    size_t tasks[MOST_IDS] = {0};
    const JobList *history = memory_store_history(&run->rig->store, arena);
    for (size_t i = 0; i < history->n_jobs; i++) {
        const ArrayPart *part = history->jobs[i]->array;
        tasks[part ? part->id : history->jobs[i]->id] += count_tasks(part ? part->tasks : NULL);
    }
    assert_memory_equal(tasks, run->tasks, (run->last_id + 1) * sizeof *tasks);
}

static bool waits_for_room(const Job *job)
{
    return job->reason == REASON__PRIORITY || job->reason == REASON__RESOURCES ||
           job->reason == REASON__NODES_UNAVAILABLE || job->reason == REASON__ARRAY_THROTTLE;
}

static void check_twin(const struct run *run, const JobList *jobs, struct arena *arena)
{
    struct core *twin = rig_twin(run->rig);
    const JobList *again = rig_list(twin, NULL, arena);
    core_free(twin);
    assert_int_equal(again->n_jobs, jobs->n_jobs);
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i];
        const Job *copy = again->jobs[i];
        assert_int_equal(copy->id, job->id);
        assert_int_equal(copy->attempt, job->attempt);
        assert_int_equal(copy->state, job->state);
        assert_int_equal(copy->priority, job->priority);
        assert_int_equal(copy->end_ms, job->end_ms);
        assert_string_equal(copy->request->name, job->request->name);
        if (job->array)
            assert_int_equal(count_tasks(copy->array->tasks), count_tasks(job->array->tasks));
        if (!waits_for_room(job) || !waits_for_room(copy))
            assert_int_equal(copy->reason, job->reason);
    }
}

static void step(struct run *run)
{
    static void (*const events[])(struct run *) = {submit,
                                                   submit,
                                                   submit,
                                                   act,
                                                   act,
                                                   act,
                                                   update,
                                                   act_on_node,
                                                   end_one,
                                                   end_one,
                                                   end_one,
                                                   end_one,
                                                   end_one,
                                                   pass_time,
                                                   pass_time,
                                                   crash,
                                                   beat,
                                                   reconnect,
                                                   reconnect,
                                                   suspend_or_resume,
                                                   suspend_or_resume,
                                                   start_step,
                                                   start_step,
                                                   start_step,
                                                   drive_step,
                                                   drive_step,
                                                   drive_step};
    events[pick(run, COUNT_OF(events))](run);
    rig_work(run->rig);
    AUTO_ARENA struct arena arena = {0};
    const JobList *jobs = rig_list(run->rig->core, NULL, &arena);
    check_allocations(run, jobs);
    if (pick(run, 3) == 0)
        return;
    rig_commit(run->rig);
    check_nothing_lost(run, &arena);
    check_steps(run, jobs);
    check_twin(run, jobs, &arena);
    if (pick(run, 4))
        rig_deliver(run->rig);
}

/* Whether it had any. */
static bool end_all(struct rig *rig, struct fake_agent *agent)
{
    for (guint i = 0; i < agent->attempts->len; i++)
        fake_agent_end(agent, rig->core, agent->attempts->pdata[i], END_CAUSE__EXITED, 0,
                       rig->now_ms);
    return agent->attempts->len > 0;
}

/* With the faults over, until nothing has run for a while. */
static void drain(struct rig *rig)
{
    rig->manual = false;
    rig_connect(rig);
    if (rig->second.node)
        rig_connect_agent(rig, &rig->second);
    ask_act_on_nodes(rig, ADMIN, NODE_ACTION__RETURN_TO_SERVICE, "n[1-2]");
    ask_act(rig, ADMIN, JOB_ACTION__RELEASE, NULL, NULL);
    for (int idle = 0; idle < 3; idle++) {
        if (end_all(rig, &rig->agent) + end_all(rig, &rig->second) > 0)
            idle = 0;
        rig_pass_ms(rig, 6000);
    }
    const JobList *jobs = rig_list(rig->core, NULL, &rig->arena);
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i];
        if (!job_state_is_final(job->state) && job->reason != REASON__DEPENDENCY &&
            job->reason != REASON__DEPENDENCY_FAILED)
            fail_msg("job %u is stuck, in state %d for reason %d", (unsigned)job->id, job->state,
                     job->reason);
    }
    ACT(ADMIN, CANCEL, NULL);
    rig_pass_ms(rig, 3600000);
    assert_int_equal(rig->store.totals.live_jobs, 0);
    assert_int_equal(rig->store.totals.open_steps, 0);
    assert_in_range(rig->store.totals.records, NODES, NODES + ADMIN + 1); /* and users' usage */
}

static uint32_t setting(const char *name, uint32_t usual)
{
    const char *text = getenv(name);
    return text ? (uint32_t)strtoul(text, NULL, 10) : usual;
}

TEST(no_mix_of_events_breaks_an_invariant)
{
    uint32_t seed = setting("DROVER_TEST_SEED", 1);
    for (uint32_t left = setting("DROVER_TEST_RUNS", 20); left > 0; left--, seed++) {
        print_message("seed %u\n", seed);
        struct run run = {rig_new(), g_rand_new_with_seed(seed)};
        if (seed % 2 == 0)
            rig_split(run.rig);
        run.rig->manual = true;
        for (int event = 0; event < EVENTS; event++)
            step(&run);
        drain(run.rig);
        g_rand_free(run.random);
        rig_free(run.rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mix_of_events_breaks_an_invariant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
