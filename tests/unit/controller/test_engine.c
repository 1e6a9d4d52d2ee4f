/* The engine, on a host that the test turns by hand and a store whose commits can be made to fail.
 */
#include <unistd.h>

#include "controller/engine.h"
#include "model/limits.h"
#include "model/wire.h"
#include "store/database.h"
#include "unit.h"

static struct {
    struct engine_host host;
    int64_t wall_ms;
    int64_t steady_ms;
    bool is_writing;
    bool commits_fail;
    int letters;
    int cuts;
    int slices;
    bool wants_turn;
    bool holds_nodes;
    Job *listed; /* in the replies to polls of jobs; NULL for none */
    char *folder;
    struct driver driver;
    struct site *site;
    struct arena arena;
} bench;

static int64_t wall_ms(UNUSED struct engine_host *host)
{
    return bench.wall_ms;
}

static int64_t steady_us(UNUSED struct engine_host *host)
{
    return bench.steady_ms * 1000;
}

static void no_log(UNUSED struct engine_host *host, UNUSED enum log_level level,
                   UNUSED uint64_t job_id, UNUSED const char *text)
{
}

static void nothing(UNUSED struct engine_host *host)
{
}

static void no_timer(UNUSED struct engine_host *host, UNUSED int64_t time_ms)
{
}

static void count_slice(UNUSED struct engine_host *host, UNUSED int64_t wake_ms)
{
    bench.slices++;
}

static void ask_for_turn(UNUSED struct engine_host *host)
{
    bench.wants_turn = true;
}

static void note_backlog(UNUSED void *context, bool is_enough)
{
    bench.holds_nodes = is_enough;
}

static void start_writing(UNUSED struct engine_host *host)
{
    bench.is_writing = true;
}

static void finish_writing(struct engine_host *host)
{
    if (!bench.is_writing)
        return;
    bench.is_writing = false;
    engine_write(host->engine);
    engine_written(host->engine);
}

static void count_letter(UNUSED void *context, UNUSED const struct letter *letter)
{
    bench.letters++;
}

static const Reply *as_it_is(UNUSED void *context, UNUSED peer_id peer, const Reply *reply,
                             UNUSED struct arena *arena)
{
    return reply;
}

static void count_cut(UNUSED void *context)
{
    bench.cuts++;
}

static enum err_code open_database(const struct store_place *place, enum database_use use,
                                   struct database **db, struct err *err)
{
    TRY(sqlite_driver.open(place, use, db, err));
    (*db)->driver = &bench.driver;
    return ERR_NONE;
}

static enum err_code commit(struct database *db, struct err *err)
{
    return bench.commits_fail ? err_set(err, ERR_DISK_FULL, "full") : sqlite_driver.commit(db, err);
}

static int set_up(UNUSED void **state)
{
    static const char site[] = "nodes: [{names: n1, cpus: 1, memory: 1G}]";
    bench = (__typeof__(bench)){{NULL, wall_ms, steady_us, no_log, ask_for_turn, count_slice,
                                 no_timer, start_writing, finish_writing, nothing, nothing},
                                INT64_C(1800000000000),
                                .folder = g_dir_make_tmp("drover-engine-XXXXXX", NULL),
                                .driver = sqlite_driver};
    bench.driver.is_local = false; /* so it keeps no reserve */
    bench.driver.open = open_database;
    bench.driver.commit = commit;
    struct store *store = NULL;
    struct engine_hooks hooks = {.deliver = count_letter,
                                 .prepare = as_it_is,
                                 .cut_all = count_cut,
                                 .note_backlog = note_backlog};
    assert_succeeds(site_parse("site", site, strlen(site), &bench.site, &err));
    assert_succeeds(
        store_open(&(struct store_place){bench.folder, .driver = &bench.driver}, &store, &err));
    assert_succeeds(
        engine_new(&bench.host, bench.site, store, NULL, hooks, &bench.host.engine, &err));
    return 0;
}

static int tear_down(UNUSED void **state)
{
    assert_succeeds(engine_close(bench.host.engine, &err));
    unlink(arena_printf(&bench.arena, "%s/" STORE_SQLITE_FILE, bench.folder));
    unlink(arena_printf(&bench.arena, "%s/%s", bench.folder, bench.driver.witness_file));
    int left = rmdir(bench.folder);
    g_free(bench.folder);
    site_free(bench.site);
    arena_free(&bench.arena);
    return left;
}

static void turn(void)
{
    engine_take_turn(bench.host.engine);
    finish_writing(&bench.host);
}

/* The reply has yet to leave. */
static const Reply *drain(const char *key, const char *nodes)
{
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.nodes = (char *)nodes;
    act.reason = "a fan";
    Call call = CALL__INIT;
    call.key = (ProtobufCBinaryData){strlen(key), (uint8_t *)key};
    call.body_case = CALL__BODY_ACT_ON_NODES;
    call.act_on_nodes = &act;
    Owner root = OWNER__INIT;
    const Reply *reply = engine_answer(bench.host.engine, &(struct caller){1, true, &root}, &call,
                                       true, NULL, &bench.arena);
    engine_reply(bench.host.engine, 1, reply);
    return reply;
}

/* A call that is made afresh fails, since it names no such node. */
static bool is_remembered(const char *key)
{
    return drain(key, "none")->body_case != REPLY__BODY_FAILURE;
}

static void fail_a_commit(void)
{
    bench.commits_fail = true;
    drain("", "n1");
    turn();
}

TEST(a_change_beside_a_probe_that_fails_is_never_acknowledged)
{
    fail_a_commit();
    engine_probe(bench.host.engine);
    engine_take_turn(bench.host.engine);
    assert_int_not_equal(drain("", "n1")->body_case, REPLY__BODY_FAILURE);
    finish_writing(&bench.host);
    turn();
    assert_int_equal(bench.letters, 0);
    assert_int_equal(bench.cuts, 2);
}

TEST(a_retry_gets_its_answer_even_while_nothing_can_be_stored)
{
    drain("key", "n1");
    turn();
    fail_a_commit();
    fail_a_commit();
    assert_contains(drain("other", "n1")->failure->message, "nothing can be changed");
    assert_true(is_remembered("key"));
}

TEST(a_step_of_the_clock_does_not_make_a_retry_act_again)
{
    drain("key", "n1");
    turn();
    bench.wall_ms += ANSWERS_KEPT_S * INT64_C(2000);
    turn();
    assert_true(is_remembered("key"));

    bench.wall_ms += ANSWERS_KEPT_S * INT64_C(1000);
    bench.steady_ms += ANSWERS_KEPT_S * INT64_C(1000);
    turn();
    assert_false(is_remembered("key"));
}

#define ENGINE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void make_busy(void)
{
    for (int i = 0; i < 20; i++)
        drain("", "n1");
    turn();
    bench.slices = bench.letters = 0;
}

static void take_wanted_turns(void)
{
    while (bench.wants_turn) {
        bench.wants_turn = false;
        turn();
    }
}

TEST(a_busy_engine_answers_a_lone_caller_first_and_then_goes_on)
{
    for (int changes = 0; changes < 2; changes++) {
        make_busy();
        drain("", changes ? "n1" : "none");
        bench.wants_turn = false;
        turn();
        assert_int_equal(bench.letters, 1);
        assert_int_equal(bench.slices, 0);
        take_wanted_turns();
        assert_true(bench.slices > 0);
        assert_false(bench.holds_nodes);
    }
}

TEST(a_slow_commit_does_not_keep_a_busy_engine_from_its_work)
{
    make_busy();
    drain("", "n1");
    engine_take_turn(bench.host.engine);
    assert_true(bench.is_writing && bench.holds_nodes);
    bench.steady_ms += 100;
    engine_take_turn(bench.host.engine);
    assert_int_equal(bench.slices, 1);
}

static void poll_with(Call call, Reply__BodyCase kind)
{
    Reply reply = REPLY__INIT;
    reply.body_case = kind;
    reply.job_list =
        wire_new(&bench.arena,
                 protobuf_c_message_descriptor_get_field(&reply__descriptor, kind)->descriptor);
    if (kind == REPLY__BODY_JOB_LIST && bench.listed)
        ARENA_PUSH(&bench.arena, reply.job_list->jobs, reply.job_list->n_jobs, bench.listed);
    engine_reply_to_call(bench.host.engine, 2, &call, &reply);
    engine_take_turn(bench.host.engine);
}

static void poll_nodes(void)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_CLUSTER;
    poll_with(call, REPLY__BODY_CLUSTER);
}

/* With 0, it lists them all. */
static void poll_job(uint64_t id)
{
    JobRef job = JOB_REF__INIT;
    job.id = id;
    JobFilter filter = JOB_FILTER__INIT;
    filter.jobs = (JobRef *[]){&job};
    filter.n_jobs = id > 0;
    ListJobs list = LIST_JOBS__INIT;
    list.filter = &filter;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_JOBS;
    call.list_jobs = &list;
    poll_with(call, REPLY__BODY_JOB_LIST);
}

static void change_job(uint64_t id, uint64_t array_id)
{
    Job *job = wire_new(&bench.arena, &job__descriptor);
    job->id = id;
    job->owner = wire_new(&bench.arena, &owner__descriptor);
    job->request = wire_new(&bench.arena, &job_request__descriptor);
    job->array = array_id ? wire_new(&bench.arena, &array_part__descriptor) : NULL;
    if (job->array)
        job->array->id = array_id;
    changes_put_job(core_next_changes(engine_core(bench.host.engine)), job);
}

TEST(a_poll_waits_only_for_the_commits_that_bear_on_it)
{
    change_job(5, 0);
    engine_take_turn(bench.host.engine);
    change_job(8, 7);
    poll_job(6);
    poll_nodes();
    assert_int_equal(bench.letters, 2);

    static const uint64_t changed[] = {5, 7, 8, 0};
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        poll_job(changed[i]);
    bench.listed = wire_new(&bench.arena, &job__descriptor);
    bench.listed->reason = REASON__DEPENDENCY_FAILED;
    poll_job(6);
    drain("", "n1");
    poll_nodes();
    assert_int_equal(bench.letters, 2);
    finish_writing(&bench.host);
    turn();
    assert_int_equal(bench.letters, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_change_beside_a_probe_that_fails_is_never_acknowledged),
        ENGINE_TEST(a_retry_gets_its_answer_even_while_nothing_can_be_stored),
        ENGINE_TEST(a_step_of_the_clock_does_not_make_a_retry_act_again),
        ENGINE_TEST(a_busy_engine_answers_a_lone_caller_first_and_then_goes_on),
        ENGINE_TEST(a_poll_waits_only_for_the_commits_that_bear_on_it),
        ENGINE_TEST(a_slow_commit_does_not_keep_a_busy_engine_from_its_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
