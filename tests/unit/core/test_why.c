/* For each kind of obstacle: `drover why` tells it, and the very commands that it prints start the
 * job sooner, and when it said, in a core where every job runs to its time limit.
 */
#include "asks.h"
#include "base/words.h"
#include "dialect/slurm/job_edits.h"
#include "dialect/slurm/job_id.h"
#include "model/job.h"
#include "model/wire.h"
#include "why/story.h"

#define NEVER_MS INT64_MAX
#define HOUR_S INT64_C(3600)
#define HOUR_MS (HOUR_S * 1000)
#define PATIENCE_MS (HOUR_MS * 24 * 60)

/* The rig's clock starts at 2027-01-15 08:00 UTC. */
#define WINDOW(rest) \
    RIG_SITE "reservations: [{name: works, nodes: 'n[1-2]', start: '2027-01-15 10:00', " \
             "duration: 8h, time_zone: UTC, " rest "}]\n"
#define SAN RIG_SITE "filesystems: [{name: san, path: /san, nodes: n1}]\n"
#define PARTITIONS \
    RIG_SITE "partitions: [{name: one, nodes: n1, default: true}, " \
             "{name: two, nodes: n2, max_time: 2h}]\n"

static void run_command(struct rig *rig, enum who who, const char *command)
{
    struct words words = {0};
    assert_succeeds(words_split(command, &rig->arena, &words, &err));
    assert_true(words.count >= 3);
    assert_string_equal(words.items[0], "scontrol");
    bool releases = strcmp(words.items[1], "release") == 0;
    assert_true(releases || g_str_has_prefix(command, "scontrol update "));
    struct slurm_job_id id;
    assert_succeeds(slurm_parse_job_id(words.items[2] + (releases ? 0 : strlen("JobId=")),
                                       &rig->arena, &id, &err));
    JobFilter filter = JOB_FILTER__INIT;
    ARENA_PUSH(&rig->arena, filter.jobs, filter.n_jobs, id.ref);
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.filter = &filter;
    act.action = releases ? JOB_ACTION__RELEASE : JOB_ACTION__UPDATE;
    for (size_t i = 3; i < words.count; i++)
        assert_succeeds(slurm_parse_job_edit(words.items[i], rig->now_ms, &rig->arena, &act, &err));
    const Reply *reply =
        rig_call(rig, who, (Call){.body_case = CALL__BODY_ACT_ON_JOBS, .act_on_jobs = &act});
    if (reply_code(reply))
        fail_msg("'%s' was refused", command);
}

/* Submits the job of this id, with what scontrol's words say. */
static void enter(struct rig *rig, enum who who, int id, const char *settings)
{
    SUBMIT(.who = who, .hold = true, .time_limit_s = HOUR_S);
    run_command(rig, who, arena_printf(&rig->arena, "scontrol update JobId=%d %s", id, settings));
    run_command(rig, who, arena_printf(&rig->arena, "scontrol release %d", id));
}

static const JobList *history_of(struct rig *rig, const char *job)
{
    JobList *found = rig_list(rig->core, job, &rig->arena);
    const JobList *all = found->n_jobs ? NULL : memory_store_history(&rig->store, &rig->arena);
    for (size_t i = 0; all && i < all->n_jobs; i++)
        if (all->jobs[i]->id == rig_ref(job, &rig->arena)->id)
            ARENA_PUSH(&rig->arena, found->jobs, found->n_jobs, all->jobs[i]);
    return found;
}

static json_t *why(struct rig *rig, enum who who, const char *job)
{
    ExplainJob explain = EXPLAIN_JOB__INIT;
    explain.job = rig_ref(job, &rig->arena);
    const Reply *reply =
        rig_call(rig, who, (Call){.body_case = CALL__BODY_EXPLAIN_JOB, .explain_job = &explain});
    assert_int_equal(reply_code(reply), ERR_NONE);
    return story_new(explain.job, reply->explanation, history_of(rig, job));
}

static const char *told(struct rig *rig, enum who who, const char *job)
{
    json_auto_t *story = why(rig, who, job);
    AUTO_BUF struct buf text = {0};
    story_format(&text, story);
    return arena_strdup(&rig->arena, buf_text(&text));
}

static void expect(const char *text, const char *part, bool present)
{
    if ((strstr(text, part) != NULL) != present)
        fail_msg("'%s' is %s:\n%s", part, present ? "missing from" : "in", text);
}

/* Ends one job that has reached its limit; else gives the time of the next event. */
static int64_t end_due_job(struct rig *rig)
{
    int64_t next_ms = core_next_wake_ms(rig->core) ? core_next_wake_ms(rig->core) : NEVER_MS;
    AUTO_ARENA struct arena arena = {0};
    const JobList *all = rig_list(rig->core, NULL, &arena);
    for (size_t i = 0; i < all->n_jobs; i++) {
        int64_t end_ms = job_expected_end_ms(all->jobs[i], rig->now_ms);
        if (all->jobs[i]->state == JOB_STATE__COMPLETING && all->jobs[i]->preemption) {
            rig_end(rig, arena_printf(&arena, "%d", (int)all->jobs[i]->id), END_CAUSE__STOPPED, 0);
            return rig->now_ms;
        }
        if (all->jobs[i]->state != JOB_STATE__RUNNING || !end_ms)
            continue;
        if (end_ms <= rig->now_ms) {
            const char *id = arena_printf(&arena, "%d", (int)all->jobs[i]->id);
            rig_attempt(rig, id)->outcome.run_ms = job_run_ms(all->jobs[i], rig->now_ms);
            rig_exit(rig, id, 0);
            return rig->now_ms;
        }
        next_ms = LESSER(next_ms, end_ms);
    }
    return next_ms;
}

static int64_t play_until_start(struct rig *rig, const char *job)
{
    while (rig_job(rig, job)->state == JOB_STATE__PENDING) {
        int64_t next_ms = end_due_job(rig);
        if (next_ms > RIG_START_MS + PATIENCE_MS)
            return NEVER_MS;
        rig_pass_ms(rig, next_ms - rig->now_ms);
    }
    return rig_job(rig, job)->start_ms;
}

static void held(struct rig *rig)
{
    SUBMIT(.hold = true);
}

static void held_by_staff(struct rig *rig)
{
    held(rig);
    ACT(ADMIN, HOLD, "1");
}

static void dependency_unmet(struct rig *rig)
{
    SUBMIT(.who = BOB, .time_limit_s = HOUR_S);
    SUBMIT(.after = "ok:1");
}

static void dependency_failed(struct rig *rig)
{
    SUBMIT(.time_limit_s = HOUR_S);
    SUBMIT(.time_limit_s = HOUR_S);
    SUBMIT(.after = "ok:1,ok:2");
    rig_exit(rig, "1", 3);
}

static void namesake(struct rig *rig)
{
    SUBMIT(.name = "twin", .time_limit_s = HOUR_S);
    SUBMIT(.name = "twin", .after = "singleton");
}

static void begin_time(struct rig *rig)
{
    SUBMIT(.begin_ms = RIG_START_MS + 2 * HOUR_MS);
}

static void requeued(struct rig *rig)
{
    SUBMIT(.time_limit_s = HOUR_S);
    ACT(ALICE, REQUEUE, "1");
    rig_end(rig, "1", END_CAUSE__STOPPED, 0);
}

static void throttled(struct rig *rig)
{
    SUBMIT(.array = "1-6", .throttle = 2, .time_limit_s = HOUR_S);
}

static void partition_shortened(struct rig *rig)
{
    SUBMIT(.hold = true, .time_limit_s = 5 * HOUR_S);
    rig_crash(rig, RIG_SITE "partitions: [{name: main, nodes: 'n[1-2]', max_time: 100m}]\n");
    rig_connect(rig);
    ACT(ALICE, RELEASE, "1");
}

static void limit_lowered(struct rig *rig)
{
    SUBMIT(.hold = true, .cpus = 4, .time_limit_s = HOUR_S);
    rig_crash(rig, RIG_SITE "users: [{name: alice, limits: {per_job: {cpus: 2}}}]\n");
    rig_connect(rig);
    ACT(ALICE, RELEASE, "1");
}

static void store_full(struct rig *rig)
{
    held(rig);
    core_set_alarm(rig->core, &(struct err){ERR_DISK_FULL, "the disk is full"});
    ACT(ALICE, RELEASE, "1");
}

static void clear_store(struct rig *rig)
{
    core_set_alarm(rig->core, &(struct err){ERR_NONE});
    rig_settle(rig);
}

static void two_of_three_cpus(struct rig *rig)
{
    SUBMIT(.cpus = 3, .time_limit_s = HOUR_S);
    SUBMIT(.cpus = 3, .time_limit_s = HOUR_S);
}

static void two_long_jobs(struct rig *rig)
{
    SUBMIT(.time_limit_s = 6 * HOUR_S);
    SUBMIT(.time_limit_s = 6 * HOUR_S);
}

static void licences_taken(struct rig *rig)
{
    enter(rig, BOB, 1, "Licenses=matlab:3");
    enter(rig, ALICE, 2, "Licenses=matlab:4");
}

static void cpus_taken(struct rig *rig)
{
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 3, .time_limit_s = HOUR_S);
    SUBMIT(.cpus = 4, .time_limit_s = HOUR_S);
}

static void tasks_too_many(struct rig *rig)
{
    SUBMIT(.who = BOB, .cpus = 3, .time_limit_s = HOUR_S);
    enter(rig, ALICE, 2, "NumTasks=8");
}

static void memory_taken(struct rig *rig)
{
    SUBMIT(.who = BOB, .nodes = 2, .memory_mib = 3072, .time_limit_s = HOUR_S);
    SUBMIT(.memory_mib = 4096, .time_limit_s = HOUR_S);
}

static void gpus_taken(struct rig *rig)
{
    enter(rig, BOB, 1, "Gres=gpu:1");
    enter(rig, ALICE, 2, "Gres=gpu:4");
}

static void partition_full(struct rig *rig)
{
    SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.time_limit_s = 3 * HOUR_S);
}

static void node_drained(struct rig *rig)
{
    assert_int_equal(ask_act_on_nodes(rig, ADMIN, NODE_ACTION__DRAIN, "n2"), ERR_NONE);
    SUBMIT(.nodes = 2, .time_limit_s = HOUR_S);
}

static void san_is_busy(struct rig *rig)
{
    SUBMIT(.who = BOB, .on = "n1", .cpus = 4, .time_limit_s = HOUR_S);
    enter(rig, ALICE, 2, "Filesystems=san");
}

static void san_is_hung(struct rig *rig)
{
    MountReport report = MOUNT_REPORT__INIT;
    report.name = "san";
    report.path = "/san";
    report.state = MOUNT_STATE__MOUNT_HUNG;
    report.detail = "no answer";
    core_agent_said(rig->core, rig->agent.peer,
                    &(FromAgent){.body_case = FROM_AGENT__BODY_MOUNT, .mount = &report});
    san_is_busy(rig);
}

static void report_files_on_san(struct rig *rig, uint64_t files)
{
    Space space = SPACE__INIT;
    space.filesystem = "san";
    space.id = BOB;
    space.name = "bob";
    space.files = files;
    SpaceList report = SPACE_LIST__INIT;
    report.spaces = (Space *[]){&space};
    report.n_spaces = 1;
    rig_call(rig, ADMIN, (Call){.body_case = CALL__BODY_RECORD_SPACE, .record_space = &report});
}

static void san_is_over_quota(struct rig *rig)
{
    report_files_on_san(rig, 11);
    enter(rig, BOB, 1, "Filesystems=san");
}

static void clean_up_san(struct rig *rig)
{
    report_files_on_san(rig, 10);
}

static void do_without_san(struct rig *rig)
{
    run_command(rig, ALICE, "scontrol update JobId=2 Filesystems=");
}

static void staging_in(struct rig *rig)
{
    SUBMIT(.stage_in = "store:in", .time_limit_s = HOUR_S);
}

static void end_stage_in(struct rig *rig)
{
    fake_agent_end(&rig->agent, rig->core, fake_agent_find(&rig->agent, 2, 0, 0), END_CAUSE__EXITED,
                   0, rig->now_ms);
    rig_settle(rig);
}

static void named_node_down(struct rig *rig)
{
    assert_int_equal(ask_act_on_nodes(rig, ADMIN, NODE_ACTION__SET_DOWN, "n2"), ERR_NONE);
    SUBMIT(.on = "n2", .time_limit_s = HOUR_S);
}

static void one_long_job(struct rig *rig)
{
    SUBMIT(.time_limit_s = 6 * HOUR_S);
}

static void lasting_node_taken(struct rig *rig)
{
    SUBMIT(.cpus = 4, .time_limit_s = 6 * HOUR_S);
    SUBMIT(.time_limit_s = 6 * HOUR_S);
}

static void in_reservation(struct rig *rig)
{
    enter(rig, ALICE, 1, "ReservationName=works");
}

static void islands_half_full(struct rig *rig)
{
    SUBMIT(.who = BOB, .on = "n1,n3", .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = HOUR_S);
}

/* Job 2 has the reservation, in three hours; job 3 would fit until then. */
static void room_is_kept(struct rig *rig)
{
    SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = 3 * HOUR_S);
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 4, .time_limit_s = 2 * HOUR_S);
    SUBMIT(.time_limit_s = 24 * HOUR_S);
}

static void own_smaller_job(struct rig *rig)
{
    SUBMIT(.cpus = 4, .time_limit_s = 3 * HOUR_S);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 2 * HOUR_S);
    SUBMIT(.time_limit_s = 24 * HOUR_S);
}

static void own_jobs_first(struct rig *rig)
{
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 3, .time_limit_s = HOUR_S);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = HOUR_S);
}

static void niced(struct rig *rig)
{
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.nodes = 2, .cpus = 4, .nice = 10, .time_limit_s = HOUR_S);
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 4, .time_limit_s = 2 * HOUR_S);
}

static void rival_overdue(struct rig *rig)
{
    SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = 100 * HOUR_S);
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 4, .time_limit_s = 200 * HOUR_S);
    rig_pass_ms(rig, 90 * HOUR_MS);
    SUBMIT(.time_limit_s = 24 * HOUR_S);
}

static void over_share(struct rig *rig)
{
    SUBMIT(.cpus = 4, .time_limit_s = 10 * HOUR_S);
    rig_pass_ms(rig, 7 * HOUR_MS);
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 4, .time_limit_s = 20 * HOUR_S);
    SUBMIT(.time_limit_s = 5 * HOUR_S);
}

static void job_resuming(struct rig *rig)
{
    SUBMIT(.who = BOB, .on = "n1", .cpus = 4, .time_limit_s = HOUR_S);
    ACT(ADMIN, SUSPEND, "1");
    SUBMIT(.who = BOB, .on = "n1", .time_limit_s = HOUR_S);
    ACT(ADMIN, RESUME, "1");
    SUBMIT(.on = "n1", .time_limit_s = HOUR_S);
}

static void suspend_again(struct rig *rig)
{
    ACT(ADMIN, SUSPEND, "1");
}

#define CONDO \
    "nodes: [{names: 'n[1-3]', cpus: 4, memory: 4G}]\n" \
    "partitions: [{name: idle, nodes: 'n[1-2]', guest: true, default: true}, " \
    "{name: main, nodes: n3}]\n" \
    "condos: [{name: lab, nodes: 'n[1-2]', users: alice, min_run: 2h}]\n"

static void guest_in_the_way(struct rig *rig)
{
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 2, .time_limit_s = 9 * HOUR_S);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.who = BOB, .time_limit_s = 9 * HOUR_S);
}

#define TWO_CONDOS \
    "nodes: [{names: 'n[1-2]', cpus: 4, memory: 4G}]\n" \
    "partitions: [{name: idle, nodes: all, guest: true, default: true}]\n" \
    "condos: [{name: lab, nodes: n1, users: alice}, {name: rival, nodes: n2, users: bob}]\n"

static void owner_keeps_coming_back(struct rig *rig)
{
    SUBMIT(.cpus = 4, .time_limit_s = 9 * HOUR_S);
    SUBMIT(.who = CAROL, .cpus = 4, .time_limit_s = HOUR_S);
    for (char id[] = "3"; *id <= '6'; ++*id) {
        SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = HOUR_S);
        rig_end(rig, "2", END_CAUSE__STOPPED, 0);
        rig_exit(rig, id, 0);
    }
    rig_exit(rig, "2", 0);
    SUBMIT(.cpus = 4, .time_limit_s = 8 * HOUR_S);
}

static void sites_node_taken(struct rig *rig)
{
    SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = HOUR_S);
}

static const struct row {
    Obstacle__Kind kind;
    void (*arrange)(struct rig *rig);
    const char *job;
    const char *sentence; /* a part of it */
    const char *advice;   /* likewise, of a command or of whom to ask */
    const char *site;
    enum who asker;
    void (*mend)(struct rig *rig); /* what whoever is asked does */
    bool foretells_another;        /* the starts that are given are of an earlier task */
    uint32_t seed;                 /* of a random queue, in place of `arrange` */
} rows[] = {
    {OBSTACLE__KIND__HELD, held, "1", "held by its owner", "scontrol release 1\n"},
    {OBSTACLE__KIND__HELD_BY_STAFF, held_by_staff, "1", "only an administrator",
     "scontrol release 1\n", .asker = ADMIN},
    {OBSTACLE__KIND__DEPENDENCY_UNMET, dependency_unmet, "2", "to succeed: it is running",
     "JobId=2 Dependency=\n"},
    {OBSTACLE__KIND__DEPENDENCY_UNMET, namesake, "2", "has the same name", "Dependency=\n"},
    {OBSTACLE__KIND__DEPENDENCY_FAILED, dependency_failed, "3", "as FAILED, with status 3",
     "Dependency=afterok:2\n"},
    {OBSTACLE__KIND__BEGIN_TIME, begin_time, "1", "(in 2h)", "StartTime=now"},
    {OBSTACLE__KIND__REQUEUE_PAUSE, requeued, "1", "pauses until", "StartTime=now"},
    {OBSTACLE__KIND__THROTTLE, throttled, "1_3", "may run 2 tasks at once, and has 2",
     "'JobId=1_[3-6]' ArrayTaskThrottle=3"},
    {OBSTACLE__KIND__EARLIER_TASKS, throttled, "1_5", "after 2 waiting tasks",
     "ArrayTaskThrottle=5", .foretells_another = true},
    {OBSTACLE__KIND__UNFIT, partition_shortened, "1", "allows at most 01:40:00",
     "TimeLimit=01:40:00", RIG_SITE "partitions: [{name: main, nodes: 'n[1-2]'}]\n"},
    {OBSTACLE__KIND__STORE_ALARM, store_full, "1", "the disk is full", "Tell an administrator",
     .mend = clear_store},
    {OBSTACLE__KIND__LIMIT, two_of_three_cpus, "2", "is 5 CPUs, with 3 CPUs in use, and it needs 3",
     "CPUsPerTask=2", RIG_SITE "users: [{name: alice, limits: {total: {cpus: 5}}}]\n"},
    {OBSTACLE__KIND__LIMIT, two_long_jobs, "2", "is 500 CPU-minutes, with 360",
     "TimeLimit=02:20:00",
     RIG_SITE "users: [{name: alice, limits: {total: {cpu_minutes: 500}}}]\n"},
    {OBSTACLE__KIND__BUDGET, two_long_jobs, "2", "account lab is 10.0 CPU-hours, with 6.0",
     "TimeLimit=04:00:00",
     RIG_SITE "accounts: [{name: lab, users: [alice], "
              "budget: {core_hours: 10, every: month, beyond: refused}}]\n"},
    {OBSTACLE__KIND__LICENCE, licences_taken, "2", "4 licences for matlab, and 2 of 5 are free",
     "Licenses=matlab:2", RIG_SITE "licences: {matlab: 5}\n"},
    {OBSTACLE__KIND__SHORTAGE, cpus_taken, "2", "2 CPUs short", "CPUsPerTask=1"},
    {OBSTACLE__KIND__SHORTAGE, tasks_too_many, "2", "3 CPUs short", "NumTasks=5"},
    {OBSTACLE__KIND__SHORTAGE, memory_taken, "2", "2G of memory short", "MinMemoryNode=1G"},
    {OBSTACLE__KIND__SHORTAGE, gpus_taken, "2", "1 GPU short", "TresPerNode=gres:gpu:3",
     "cluster: rig\nnodes: [{names: n1, cpus: 4, memory: 4G, gpus: {v100: 4}}]\n"},
    {OBSTACLE__KIND__SHORTAGE, partition_full, "2", "1 CPU short",
     "Partition=two TimeLimit=02:00:00", PARTITIONS},
    {OBSTACLE__KIND__NODES_UNAVAILABLE, node_drained, "1", "1 of the 2 nodes", "NumNodes=1"},
    {OBSTACLE__KIND__NODES_OUT, named_node_down, "1", "n2, which is down (repair)", "ReqNodeList="},
    {OBSTACLE__KIND__STAGING_IN, staging_in, "1", "being staged in, on n1", "",
     .mend = end_stage_in},
    {OBSTACLE__KIND__REACH, san_is_busy, "2", "san, which is reached only from n1", "", SAN,
     .mend = do_without_san},
    {OBSTACLE__KIND__MOUNT, san_is_hung, "2", "san, which is hung on n1: no answer",
     "when the file system will be back", SAN, .mend = do_without_san},
    {OBSTACLE__KIND__QUOTA, san_is_over_quota, "1", "bob has 11 files on san, and the limit is 10",
     "drover quota --recount",
     RIG_SITE "filesystems: [{name: san, path: /san, scan: none, quota: {user: {files: 10}}}]\n",
     .mend = clean_up_san},
    {OBSTACLE__KIND__RESERVATION, one_long_job, "1", "works closes nodes that it needs for maint",
     "TimeLimit=01:59:00", WINDOW("maintenance: true")},
    {OBSTACLE__KIND__RETIREMENT, lasting_node_taken, "2", "(n1) retire at", "TimeLimit=01:59:00",
     "cluster: rig\nnodes: [{names: n1, cpus: 4, memory: 4G, retires: '2027-01-15 10:00'},\n"
     "  {names: n2, cpus: 4, memory: 4G}]\n"},
    {OBSTACLE__KIND__OWN_RESERVATION, in_reservation, "1", "works is open from",
     "ReservationName=\n", WINDOW("users: [alice]")},
    {OBSTACLE__KIND__ISLAND, islands_half_full, "2", "(in 10m)", "wait-for-switch=0",
     "cluster: rig\nnodes: [{names: 'n[1-2]', cpus: 4, memory: 4G, switch: a},\n"
     "  {names: 'n[3-4]', cpus: 4, memory: 4G, switch: b}]\n"
     "switches: [{name: a, parent: top}, {name: b, parent: top}, {name: top}]\n"},
    {OBSTACLE__KIND__BACKFILL, room_is_kept, "3", "would delay job 2 of bob", "TimeLimit=02:59:00",
     RIG_SITE "scheduling: {policy: easy}\n"},
    {OBSTACLE__KIND__EVICTING, guest_in_the_way, "2", "1 job in its way must leave",
     "CPUsPerTask=2", CONDO},
    {OBSTACLE__KIND__CLAIMED, guest_in_the_way, "3", "kept for job 2 of alice", "Partition=main",
     CONDO, .asker = BOB},
    {OBSTACLE__KIND__WARY, owner_keeps_coming_back, "7", "may well run for 8h",
     "TimeLimit=", TWO_CONDOS},
    {OBSTACLE__KIND__OTHERS_CONDOS, sites_node_taken, "2", "main also has n2, in other people's",
     "Partition=idle",
     RIG_SITE "partitions: [{name: main, nodes: all, default: true}, "
              "{name: idle, nodes: n2, guest: true}]\n"
              "condos: [{name: lab, nodes: n2, users: alice}]\n",
     .asker = BOB},
    {OBSTACLE__KIND__RESUMING, job_resuming, "3", "first call", "keep that job suspended",
     .mend = suspend_again},
    {OBSTACLE__KIND__AHEAD, own_smaller_job, "3", "predicted to be smaller", "TimeLimit=02:59:00"},
    {OBSTACLE__KIND__AHEAD, room_is_kept, "3", "came earlier", "TimeLimit=02:59:00",
     RIG_SITE "scheduling: {policy: easy}\n"},
    {OBSTACLE__KIND__AHEAD, niced, "2", "priority 1000000 against 999990", "Nice=0"},
    {OBSTACLE__KIND__AHEAD, rival_overdue, "3", "overdue, having waited 3d 18h",
     "TimeLimit=09:59:00"},
    {OBSTACLE__KIND__OWN_JOBS, own_jobs_first, "3", "1 earlier job of the same", "CPUsPerTask=1"},
    {OBSTACLE__KIND__AHEAD, over_share, "3", "stands better in fair share", "TimeLimit=02:59:00"},
    {OBSTACLE__KIND__AHEAD, room_is_kept, "3", "in a higher tier", "TimeLimit=02:59:00",
     RIG_SITE "accounts: [{name: lab, users: [bob]}, "
              "{name: guests, users: [alice], opportunistic: true}]\n"},
    {OBSTACLE__KIND__OVER_SHARE, over_share, "3",
     "account lab has had 100% of recent use against a share of 25%", "TimeLimit=02:59:00",
     RIG_SITE "accounts: [{name: lab, users: [alice]}, {name: big, users: [bob], share: 3}]\n"},
    {OBSTACLE__KIND__UNFIT, limit_lowered, "1", "allows a job 2 CPUs", "CPUsPerTask=2"},
    {OBSTACLE__KIND__OVER_SHARE, over_share, "3", "100% of recent use against a share of 50%",
     "TimeLimit=02:59:00"},
};

/* One owner, since a forecast keeps fair share as it stands. */
static void random_queue(struct rig *rig, uint32_t seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    for (int i = 0; i < 10; i++)
        SUBMIT(.nodes = (uint32_t)g_rand_int_range(dice, 1, 3),
               .cpus = (uint32_t)g_rand_int_range(dice, 1, 5),
               .memory_mib = 512 * (uint64_t)g_rand_int_range(dice, 1, 7),
               .time_limit_s = INT64_C(60) * g_rand_int_range(dice, 1, 600));
}

static struct rig *stage(const struct row *row)
{
    struct rig *rig = rig_new();
    if (row->site) {
        rig_crash(rig, row->site);
        rig_connect(rig);
    }
    if (row->seed)
        random_queue(rig, row->seed);
    else
        row->arrange(rig);
    return rig;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void check_foretold(const struct row *row, const json_t *start, int64_t start_ms)
{
    int64_t foretold_ms = json_integer_value(json_object_get(start, "start_ms"));
    if (!row->foretells_another && !row->mend)
        assert_int_equal(foretold_ms ? foretold_ms : NEVER_MS, start_ms);
}

static void check_reason(const struct row *row, const json_t *story)
{
    g_autofree char *kind = g_ascii_strdown(
        protobuf_c_enum_descriptor_get_value(&obstacle__kind__descriptor, row->kind)->name, -1);
    const json_t *reasons = json_object_get(story, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        if (strcmp(text_at(json_array_get(reasons, i), "kind"), kind) == 0 &&
            strstr(text_at(json_array_get(reasons, i), "text"), row->sentence))
            return;
    fail_msg("no reason of the kind %s says '%s'", kind, row->sentence);
}

/* `advice` is NULL for the row's own mending. */
static void check_advice(const struct row *row, const json_t *advice, int64_t unaided_ms)
{
    struct rig *rig = stage(row);
    const json_t *commands = json_object_get(advice, "commands");
    for (size_t i = 0; i < json_array_size(commands); i++)
        run_command(rig, row->asker, json_string_value(json_array_get(commands, i)));
    if (row->mend && !advice)
        row->mend(rig);
    int64_t start_ms = play_until_start(rig, row->job);
    assert_true(start_ms < unaided_ms);
    check_foretold(row, json_object_get(advice, "start"), start_ms);
    rig_free(rig);
}

/* Frees the rig. Gives how many pieces of advice were followed. */
static size_t check_story(const struct row *row, struct rig *rig, const json_t *story)
{
    int64_t unaided_ms = play_until_start(rig, row->job);
    check_foretold(row, json_object_get(story, "start"), unaided_ms);
    rig_free(rig);
    const json_t *advice = json_object_get(story, "advice");
    for (size_t i = 0; i < json_array_size(advice); i++)
        check_advice(row, json_array_get(advice, i), unaided_ms);
    if (row->mend)
        check_advice(row, NULL, unaided_ms);
    return json_array_size(advice) + (row->mend != NULL);
}

static void check_row(void **state)
{
    const struct row *row = *state;
    struct rig *rig = stage(row);
    const char *text = told(rig, row->asker, row->job);
    expect(text, row->advice, true);
    json_auto_t *story = why(rig, row->asker, row->job);
    expect(text, row->sentence, true);
    check_reason(row, story);
    assert_true(check_story(row, rig, story) > 0);
}

TEST(in_random_queues_every_start_that_is_foretold_comes_true)
{
    size_t followed = 0;
    for (uint32_t seed = 1; seed <= 60; seed++) {
        struct row row = {.job = "10", .seed = seed};
        struct rig *rig = stage(&row);
        if (rig_job(rig, row.job)->state != JOB_STATE__PENDING) {
            rig_free(rig);
            continue;
        }
        json_auto_t *story = why(rig, ALICE, row.job);
        assert_true(json_array_size(json_object_get(story, "reasons")) > 0);
        followed += check_story(&row, rig, story);
    }
    assert_true(followed > 60);
}

TEST(each_kind_of_reason_has_a_row)
{
    for (unsigned k = 0; k < obstacle__kind__descriptor.n_values; k++) {
        const ProtobufCEnumValue *kind = &obstacle__kind__descriptor.values[k];
        size_t at = 0;
        while (at < COUNT_OF(rows) && (int)rows[at].kind != kind->value)
            at++;
        if (at == COUNT_OF(rows))
            fail_msg("%s has no row", kind->name);
    }
}

RIG_TEST(every_reason_that_holds_is_told_and_one_piece_of_advice_clears_them)
{
    SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.hold = true, .after = "ok:1", .begin_ms = RIG_START_MS + 9 * HOUR_MS, .nodes = 2,
           .cpus = 4);
    const char *text = told(rig, ALICE, "2");
    expect(text, "held by its owner", true);
    expect(text, "not to begin before", true);
    expect(text, "job 1 of bob to succeed", true);
    expect(text, "4 CPUs short", true);
    expect(text, "scontrol update JobId=2 StartTime=now\n      scontrol release 2\n", true);
    expect(text, "Dependency=", false); /* job 1 has the CPUs until it ends anyway */
}

RIG_TEST(nobody_is_advised_to_do_what_they_may_not)
{
    room_is_kept(rig);
    expect(told(rig, BOB, "3"), "scontrol", false);
    expect(told(rig, BOB, "3"), "Only its owner, alice", true);
    ACT(ADMIN, HOLD, "3");
    expect(told(rig, ALICE, "3"), "scontrol", false);
    expect(told(rig, ALICE, "3"), "Ask an administrator or operator to release it", true);
}

RIG_TEST(a_held_job_is_told_that_its_reservation_is_over)
{
    rig_crash(rig, WINDOW("users: [alice]"));
    rig_connect(rig);
    in_reservation(rig);
    ACT(ALICE, HOLD, "1");
    rig_pass_ms(rig, 24 * HOUR_MS);
    expect(told(rig, ALICE, "1"), "works is over", true);
    expect(told(rig, ALICE, "1"), "With its hold lifted", false);
    expect(told(rig, ALICE, "1"), "ReservationName=\n      scontrol release 1\n", true);
}

RIG_TEST(nothing_is_advised_where_nothing_helps)
{
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 4, .time_limit_s = HOUR_S);
    SUBMIT(.cpus = 2, .memory_mib = 100, .time_limit_s = HOUR_S);
    expect(told(rig, ALICE, "2"), "scontrol", false);
    expect(told(rig, ALICE, "2"), "(in 1h)", true);
    expect(told(rig, ALICE, "2"), "No one change", true);
}

RIG_TEST(a_wait_for_a_job_with_no_limit_is_given_no_date)
{
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 3);
    SUBMIT(.cpus = 2);
    expect(told(rig, ALICE, "2"), "must wait for a job that has no time limit", true);
    expect(told(rig, ALICE, "2"), "CPUsPerTask=1", true);
}

RIG_TEST(the_longest_limit_is_found_for_a_job_that_has_none)
{
    SUBMIT(.who = BOB, .cpus = 4, .time_limit_s = 777 * 60 + 30);
    SUBMIT(.who = BOB, .nodes = 2, .cpus = 4, .time_limit_s = 60);
    SUBMIT(.who = ALICE);
    expect(told(rig, ALICE, "3"), "TimeLimit=12:57:00", true);
}

RIG_TEST(jobs_long_forgotten_still_have_their_causes)
{
    SUBMIT(.time_limit_s = HOUR_S);
    SUBMIT(.no_requeue = true);
    SUBMIT(.after = "ok:1", .cancel_if_dependency_fails = true);
    SUBMIT(.hold = true, .time_limit_s = 60, .deadline_ms = RIG_START_MS + HOUR_MS);
    rig_end(rig, "1", END_CAUSE__TIMED_OUT, 0);
    rig_end(rig, "2", END_CAUSE__LOST, 0);
    rig_pass_ms(rig, 2 * HOUR_MS);
    rig_pass_ms(rig, 2 * HOUR_MS);
    assert_job("1", "GONE");
    expect(told(rig, BOB, "1"), "reached its time limit of 1h", true);
    expect(told(rig, BOB, "2"), "lost a node", true);
    expect(told(rig, BOB, "3"), "a dependency could never be met", true);
    expect(told(rig, BOB, "4"), "could no longer end by its deadline", true);
}

/* A few CPUs stay free, for a job that is short enough. */
RIG_TEST(a_long_queue_still_gets_the_longest_limit)
{
    rig_crash(rig, "cluster: rig\nnodes: [{names: 'n[1-64]', cpus: 32, memory: 128G}]\n");
    rig_connect(rig);
    SUBMIT(.who = BOB, .nodes = 64, .cpus = 28, .time_limit_s = 3 * HOUR_S);
    SUBMIT(.who = BOB, .nodes = 64, .cpus = 32, .time_limit_s = 600);
    rig->manual = true;
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++)
        SUBMIT(.who = BOB, .nodes = 1U << g_rand_int_range(dice, 0, 4),
               .cpus = 8U << g_rand_int_range(dice, 0, 3),
               .time_limit_s = HOUR_S * g_rand_int_range(dice, 1, 48));
    rig->manual = false;
    SUBMIT(.nodes = 4, .cpus = 4, .memory_mib = 8192, .time_limit_s = 24 * HOUR_S, .nice = 1);
    expect(told(rig, ALICE, "5003"), "TimeLimit=02:59:00", true);
}

int main(void)
{
    struct CMUnitTest by_row[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        by_row[i] =
            (struct CMUnitTest){rows[i].sentence, check_row, .initial_state = (void *)&rows[i]};
    const struct CMUnitTest others[] = {
        cmocka_unit_test(each_kind_of_reason_has_a_row),
        cmocka_unit_test(every_reason_that_holds_is_told_and_one_piece_of_advice_clears_them),
        cmocka_unit_test(nobody_is_advised_to_do_what_they_may_not),
        cmocka_unit_test(a_held_job_is_told_that_its_reservation_is_over),
        cmocka_unit_test(nothing_is_advised_where_nothing_helps),
        cmocka_unit_test(a_wait_for_a_job_with_no_limit_is_given_no_date),
        cmocka_unit_test(the_longest_limit_is_found_for_a_job_that_has_none),
        cmocka_unit_test(a_long_queue_still_gets_the_longest_limit),
        cmocka_unit_test(in_random_queues_every_start_that_is_foretold_comes_true),
        cmocka_unit_test(jobs_long_forgotten_still_have_their_causes),
    };
    return cmocka_run_group_tests(by_row, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
