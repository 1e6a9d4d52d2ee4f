/* Where Drover does as Slurm does, the expected lines follow those of Slurm 22.05. */
#include "unit.h"

#include <time.h>

#include "dialect/slurm/display.h"
#include "dialect/slurm/history_fields.h"
#include "dialect/slurm/history_filter.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "dialect/slurm/queue_fields.h"
#include "model/wire.h"

#define NOON_MS INT64_C(1798891200000) /* of 2027-01-02 */
#define NEW(type) wire_new(arena, &type##__descriptor)

static Job *waiting_job(struct arena *arena)
{
    Job *job = NEW(job);
    job->id = 7;
    job->submit_ms = job->eligible_ms = NOON_MS;
    job->owner = NEW(owner);
    job->owner->user_name = "root";
    job->request = NEW(job_request);
    job->request->name = "averylongjobname";
    job->request->time_limit_s = 600;
    Resources *resources = job->request->resources = NEW(resources);
    Chunk *chunk = NEW(chunk);
    chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    chunk->memory_mib = 1536;
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, chunk);
    ARENA_PUSH(arena, resources->partitions, resources->n_partitions, "main");
    return job;
}

/* It ran from a minute past noon, for five seconds. */
static Job *ended_job(struct arena *arena, JobState end)
{
    Job *job = waiting_job(arena);
    Share *share = NEW(share);
    share->node = "n1";
    share->tasks = share->cpus = 1;
    share->memory_mib = 1536;
    job->placement = NEW(placement);
    job->placement->partition = "main";
    ARENA_PUSH(arena, job->placement->shares, job->placement->n_shares, share);
    job->state = end;
    job->start_ms = NOON_MS + 60000;
    job->end_ms = job->start_ms + 5000;
    job->outcome = NEW(outcome);
    job->outcome->run_ms = 5000;
    return job;
}

static const struct slurm_view view = {.now_ms = NOON_MS + 3600000, .cluster = "c"};

static void check_queue(const Job *job, const char *format, const char *expected)
{
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    AUTO_BUF struct buf out = {0};
    assert_succeeds(slurm_layout_parse_letters(&layout, &slurm_queue_job_fields, format, &err));
    slurm_layout_add_row(&out, &layout, &(struct slurm_row){&view, job});
    assert_string_equal(buf_text(&out), expected);
}

static void check_history(const Job *job, const char *format, const char *expected)
{
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    AUTO_BUF struct buf out = {0};
    assert_succeeds(slurm_layout_parse_accounting(&layout, &slurm_history_fields, format, &err));
    slurm_layout_delimit(&layout, "|", false);
    slurm_layout_add_row(&out, &layout, &(struct slurm_row){&view, job});
    const struct slurm_step *step = slurm_batch_step(job, view.now_ms, &layout.arena);
    if (step)
        slurm_layout_add_row(&out, &layout, &(struct slurm_row){&view, job, step});
    assert_string_equal(buf_text(&out), expected);
}

TEST(a_held_array_is_one_line)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = waiting_job(&arena);
    job->array = wire_new(&arena, &array_part__descriptor);
    job->array->id = 7;
    job->array->tasks = "1-3,8";
    job->array->throttle = 2;
    job->hold = HOLD__BY_USER;
    job->reason = REASON__HELD_BY_USER;
    check_queue(job, "%i|%K|%a|%e|%S|%m|%B|%L|%R",
                "7_[1-3,8%2]|1-3,8%2|(null)|N/A|N/A|1.50G|n/a|10:00|(JobHeldUser)\n");
    check_history(
        job, "JobID,AllocCPUS,AllocNodes,AllocTRES,NodeList,Start,Reason,ReqTRES",
        "7_[1-3,8%2]|1|0||None assigned|Unknown|JobHeldUser|billing=1,cpu=1,mem=1.50G,node=1\n");
}

TEST(the_signal_of_a_cancel_shows_on_the_step)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = ended_job(&arena, JOB_STATE__CANCELLED);
    job->cancelled_by_user = true;
    job->outcome->signal = 15;
    job->outcome->user_cpu_us = 62345678;
    job->outcome->peak_memory_kib = 1236;
    check_queue(job, "%t %R %M %L %e", "CA n1 0:05 9:55 2027-01-02T12:01:05\n");
    check_history(job, "JobID,User,State,ExitCode,NTasks,TotalCPU,MaxRSS,MaxVMSize,Reserved",
                  "7|root|CANCELLED by 0|0:0||01:02.345|||00:01:00\n"
                  "7.batch||CANCELLED|0:15|1|01:02.345|1236K||\n");
}

TEST(a_script_that_ran_out_of_memory_was_not_cancelled)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = ended_job(&arena, JOB_STATE__OUT_OF_MEMORY);
    job->outcome->exit_status = 1;
    check_history(job, "JobID,State", "7|OUT_OF_MEMORY\n7.batch|FAILED\n");
    job->outcome->out_of_memory = true;
    check_history(job, "JobID,State", "7|OUT_OF_MEMORY\n7.batch|OUT_OF_MEMORY\n");
}

TEST(durations_and_nodes_overflow_but_words_are_cut)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = waiting_job(&arena);
    job->request->time_limit_s = 93600;
    check_queue(job, "%.9l %2L %2M", "1-02:00:00 1-02:00:00 0:00\n");
    job->request->time_limit_s = TIME_UNLIMITED;
    check_queue(job, "%.5l", "UNLIM\n");
    check_queue(job, "%3R", "(No\n");
    check_queue(ended_job(&arena, JOB_STATE__COMPLETED), "%1N %1R", "n1 n1\n");
}

TEST(counts_of_the_request_have_a_word_for_none)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = waiting_job(&arena);
    check_queue(job, "%H %J %z %O", "* * *:*:* 0\n");
    Resources *resources = job->request->resources;
    resources->chunks[0]->sockets_per_node = 2;
    resources->chunks[0]->one_thread_per_core = resources->contiguous = true;
    check_queue(job, "%H %J %z %O", "2 1 2:*:1 1\n");
}

TEST(a_failed_launch_is_explained)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = ended_job(&arena, JOB_STATE__FAILED);
    job->outcome = NULL;
    job->reason = REASON__LAUNCH_FAILED;
    job->explanation = "cannot open /x: Permission denied";
    check_queue(job, "%r", "JobLaunchFailure\n");
    check_history(job, "State,ExitCode,Reason", "FAILED|1:0|cannot open /x: Permission denied\n");
}

static bool shows(const Job *job, const char *states, int64_t since_ms, int64_t until_ms)
{
    struct slurm_history_filter filter = {since_ms, until_ms, .names_states = true};
    assert_succeeds(slurm_parse_states(states, &filter.states, &err));
    slurm_history_settle_window(&filter, view.now_ms, NOON_MS - 43200000);
    return slurm_history_shows(&filter, job, view.now_ms);
}

TEST(states_count_only_within_the_window)
{
    AUTO_ARENA struct arena arena = {0};
    const Job *job = ended_job(&arena, JOB_STATE__FAILED);
    assert_false(shows(job, "all", 0, 0));
    assert_false(shows(job, "f", NOON_MS, 0));
    assert_true(shows(job, "Pending", NOON_MS, 0));
    assert_true(shows(job, "r", NOON_MS + 62000, 0));
    assert_true(shows(job, "f", NOON_MS, NOON_MS + 65000));
    assert_false(shows(job, "f", NOON_MS, NOON_MS + 64000));
    assert_false(shows(job, "cd,preempted", NOON_MS, view.now_ms));
}

TEST(job_ids_are_read)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf out = {0};
    struct slurm_job_ids ids = {0};
    assert_succeeds(slurm_parse_job_ids("1,2_3 4_[9,4-5%2],,5_*,6_1.batch", &arena, &ids, &err));
    for (size_t i = 0; i < ids.count; i++) {
        slurm_format_job_ref(&out, ids.items[i].ref);
        buf_printf(&out, "/%s ", ids.items[i].step ? ids.items[i].step : "");
    }
    assert_string_equal(buf_text(&out), "1/ 2_3/ 4_[4-5,9]/ 5/ 6_1/batch ");
    const char *const bad[] = {
        "x", "0", "-1", "1x", "1_", "1_[", "1_[]", "1_[2", "1.", "1.x", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(slurm_parse_job_ids(bad[i], &arena, &ids, &err), ERR_INVALID,
                     "Invalid job id");
}

TEST(memory_is_converted_only_where_that_is_exact)
{
    const struct {
        uint64_t mib;
        char unit;
        const char *text;
    } cases[] = {{0, 0, "0"},          {1000, 0, "1000M"},   {2048, 0, "2G"},
                 {2500, 0, "2500M"},   {64000, 0, "62.50G"}, {100, 'G', "0.10G"},
                 {100, 'K', "102400K"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf out = {0};
        slurm_format_memory(&out, cases[i].mib * 1024, cases[i].unit);
        assert_string_equal(buf_text(&out), cases[i].text);
    }
}

int main(void)
{
    setenv("TZ", "UTC", 1);
    unsetenv("SLURM_TIME_FORMAT");
    unsetenv("SLURM_BITSTR_LEN");
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_held_array_is_one_line),
        cmocka_unit_test(the_signal_of_a_cancel_shows_on_the_step),
        cmocka_unit_test(a_script_that_ran_out_of_memory_was_not_cancelled),
        cmocka_unit_test(durations_and_nodes_overflow_but_words_are_cut),
        cmocka_unit_test(counts_of_the_request_have_a_word_for_none),
        cmocka_unit_test(a_failed_launch_is_explained),
        cmocka_unit_test(states_count_only_within_the_window),
        cmocka_unit_test(job_ids_are_read),
        cmocka_unit_test(memory_is_converted_only_where_that_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
