#include <signal.h>
#include <string.h>

#include "dialect/sge/paths.h"
#include "dialect/sge/request.h"
#include "model/job.h"
#include "model/wire.h"
#include "unit.h"

#define NOW_MS INT64_C(1800000000000)

struct reading {
    struct arena arena;
    struct sge_options options;
    Submit *submit;
};

static void reading_free(struct reading *reading)
{
    arena_free(&reading->arena);
}

#define READING __attribute__((cleanup(reading_free))) struct reading

static enum err_code read_script(struct reading *reading, const char *text, struct err *err)
{
    AUTO_BUF struct buf script = {0};
    buf_add_text(&script, text);
    sge_options_begin(&reading->options, SGE_QSUB, NOW_MS, &reading->arena);
    TRY(sge_read_directives(&reading->options, &script, "job.sh", SGE_PREFIX, err));
    return sge_build_submit(&reading->options, "/here", "job.sh", &reading->submit, err);
}

static const JobRequest *request_of(struct reading *reading, const char *text)
{
    assert_succeeds(read_script(reading, text, &err));
    return reading->submit->request;
}

TEST(sizes_count_in_thousands_or_1024s)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {{"4000", 4000},      {"4g", 4000000000},   {"4G", 4ULL << 30},
                 {"4gb", 4ULL << 30}, {"4GiB", 4ULL << 30}, {"1.5K", 1536},
                 {"2m", 2000000},     {"1T", 1ULL << 40},   {"INFINITY", SGE_INFINITE_BYTES}};
    uint64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_succeeds(sge_parse_memory(cases[i].text, &bytes, &err));
        assert_int_equal(bytes, cases[i].bytes);
    }
    static const char *const bad[] = {"", "G", "-1G", "4X", "4GG", "1e3", "99999999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(sge_parse_memory(bad[i], &bytes, &err), ERR_INVALID, "not a memory value");
}

TEST(times_have_one_field_or_three)
{
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {{"600", 600},
                 {"1::1", 3601},
                 {":30:", 1800},
                 {"100:90:00", 365400},
                 {"infinity", TIME_UNLIMITED}};
    int64_t seconds = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_succeeds(sge_parse_time(cases[i].text, &seconds, &err));
        assert_int_equal(seconds, cases[i].seconds);
    }
    static const char *const bad[] = {"", "24:00", "7:00:00:00", "1h", "-5", "9999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(sge_parse_time(bad[i], &seconds, &err), ERR_INVALID, "not a time value");
}

TEST(dates_may_leave_out_the_year)
{
    setenv("TZ", "UTC", 1);
    static const char *const same[] = {"01150800", "2701150800", "202701150800.00"};
    int64_t instant_ms = 0;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_succeeds(sge_parse_date(same[i], NOW_MS, &instant_ms, &err));
        assert_int_equal(instant_ms, NOW_MS);
    }
    static const char *const bad[] = {"0800", "02300800", "01152400", "01150800.5", "13010000"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(sge_parse_date(bad[i], NOW_MS, &instant_ms, &err), ERR_INVALID, "date/time");
}

TEST(slots_are_a_list_of_ranges)
{
    READING reading = {0};
    const Parallel *parallel =
        request_of(&reading, "#$ -pe ompi* -4,8,32-16,64-")->resources->parallel;
    AUTO_BUF struct buf text = {0};
    sge_format_slots(&text, parallel);
    assert_string_equal(parallel->environment, "ompi*");
    assert_string_equal(text.data, "1-4,8,16-32,64-");
}

TEST(mistakes_have_a_line_and_a_remedy)
{
    static const struct {
        const char *line;
        enum err_code code;
        const char *words;
    } cases[] = {
        {"#$ -hold-jid a", ERR_UNSUPPORTED, "did you mean -hold_jid?"},
        {"#$ --cwd", ERR_UNSUPPORTED, "did you mean -cwd?"},
        {"#$ -Nname", ERR_UNSUPPORTED, "if -N is meant, put a blank after it"},
        {"#$ -pe smp", ERR_UNSUPPORTED, "NAME SLOTS"},
        {"#$ -pe smp $N", ERR_INVALID, "'$N' is not a number of slots"},
        {"#$ -N a b", ERR_UNSUPPORTED, "a remark must come after a #"},
        {"#$ -t 1-9%2", ERR_INVALID, "-tc limits tasks"},
        {"#$ -jc long", ERR_UNSUPPORTED, "no job classes"},
        {"#$ -l h_rt=24:00", ERR_TIME_LIMIT, "H:M:S"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        READING reading = {0};
        const char *text = arena_printf(&reading.arena, "#!/bin/sh\n%s\n", cases[i].line);
        assert_fails(read_script(&reading, text, &err), cases[i].code, cases[i].words);
        assert_fails(read_script(&reading, text, &err), cases[i].code, "job.sh:2: ");
    }
}

TEST(what_is_ignored_is_said)
{
    READING reading = {0};
    request_of(&reading, "#$ -js 5\n#$ -soft -l fast\n#$ -hard -l h_vmem=4000\n");
    const struct notices *notices = &reading.options.reading.notices;
    assert_int_equal(notices->count, 3);
    assert_contains(notices->items[0], "job.sh:1: -js is ignored");
    assert_contains(notices->items[1], "job.sh:2: -soft -l fast is ignored");
    assert_contains(notices->items[2], "job.sh:3: h_vmem=4000 is under a megabyte");
}

TEST(resources_add_up_and_the_last_of_a_name_wins)
{
    READING reading = {0};
    const JobRequest *request = request_of(&reading, "#$ -l mf=1G,bluejay\n#$ -l mem_free=1g\n");
    assert_int_equal(request->n_named_resources, 2);
    assert_string_equal(request->named_resources[0]->name, "bluejay");
    assert_string_equal(request->named_resources[1]->name, "mem_free");
    assert_int_equal(request->named_resources[1]->mib, 954);
    assert_int_equal(request->named_resources[1]->usual, MEANING__MEANS_MEMORY_PER_CPU);
}

TEST(a_soft_time_limit_is_a_warning)
{
    READING reading = {0};
    const JobRequest *request = request_of(&reading, "#$ -l s_rt=100");
    assert_int_equal(request->time_limit_s, 160);
    assert_int_equal(request->batch->warning->signal, SIGUSR1);
    request = request_of(&reading, "#$ -l s_rt=100,h_rt=110");
    assert_int_equal(request->batch->warning->seconds_before, 10);
    assert_null(request_of(&reading, "#$ -l s_rt=100,h_rt=100")->batch->warning);
}

TEST(hosts_are_chosen_or_avoided)
{
    READING reading = {0};
    static const char *const cases[][2] = {
        {"#$ -l h=!(a|b)", "!a,!b"},       {"#$ -l h=!a&!b*", "!a,!b*"},
        {"#$ -l h=a|b*", "a,b*"},          {"#$ -l h=(a*|b)&!ab", "a*,b,!ab"},
        {"#$ -q *@a* -l h=!ab", "a*,!ab"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Chunk *chunk = request_of(&reading, cases[i][0])->resources->chunks[0];
        AUTO_ARENA struct arena arena = {0};
        assert_string_equal(sge_list_text(&(struct sge_list){chunk->hosts, chunk->n_hosts}, &arena),
                            cases[i][1]);
    }
    assert_fails(read_script(&reading, "#$ -l h=a|b&!c", &err), ERR_UNSUPPORTED, "hostname=");
    assert_fails(read_script(&reading, "#$ -l h=!a|b", &err), ERR_UNSUPPORTED, "hostname=");
    assert_fails(read_script(&reading, "#$ -l h=a*&*b", &err), ERR_UNSUPPORTED, "hostname=");
}

/* Nothing that qsub takes is passed over by qalter, whatever rows are added. */
TEST(qalter_changes_an_option_only_if_its_row_says_how)
{
    READING reading = {0};
    struct sge_options *options = &reading.options;
    struct option_table table = sge_option_table(SGE_QSUB, &reading.arena);
    size_t unchangeable = 0;
    for (size_t i = 0; i < table.count; i++) {
        char *words[] = {arena_printf(&reading.arena, "-%s", table.options[i].name), "y", "1"};
        struct sge_list operands;
        struct err outcome = {0};
        if (table.options[i].support)
            continue;
        sge_options_begin(options, SGE_QALTER, NOW_MS, &reading.arena);
        bool is_taken =
            !sge_read_command_line(options, words, COUNT_OF(words), &operands, &outcome);
        if (options->given_count == 0 && !is_taken) {
            assert_contains(outcome.message, arena_printf(&reading.arena, "%s is not", words[0]));
            unchangeable += strstr(outcome.message, ALTERATION_REFUSAL) != NULL;
        }
        for (size_t g = 0; g < options->given_count; g++) {
            struct alteration alteration = options->given[g]->alteration;
            ActOnJobs act = ACT_ON_JOBS__INIT;
            assert_int_not_equal(alteration.kind, ALTERATION_UNSTATED);
            if (alteration.kind == ALTERATION_OF_FIELD)
                alteration_add_edit(&act, alteration.field, &options->submit, &reading.arena);
        }
    }
    assert_true(unchangeable > 0);
}

TEST(quotes_keep_commas_in_variables)
{
    READING reading = {0};
    request_of(&reading, "#$ -v \"A='x,y',B,C=1\" -v C=2");
    AUTO_BUF struct buf sent = {0};
    sge_export(&reading.options, (char *[]){"B=b", "D=d", "TZ=UTC", NULL}, &sent);
    static const char expected[] = "SGE_O_TZ=UTC\0A=x,y\0B=b\0C=2";
    assert_int_equal(sent.len, sizeof expected);
    assert_memory_equal(sent.data, expected, sizeof expected);
}

TEST(paths_take_what_is_known_of_the_job)
{
    static const char *const cases[][2] = {
        {"#$ -cwd", "/here/job.sh.o7"},
        {"#$ -wd sub -o logs/", "/here/sub/logs/job.sh.o7"},
        {"#$ -cwd -o ~/${JOB_NAME}_$TASK_ID.$HOSTNAME", "/home/ann/job.sh_0.$HOSTNAME"},
        {"#$ -cwd -o a,b", "/here/a,b"},
        {"#$ -cwd -o n1:a,:b", "/here/b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        READING reading = {0};
        Job job = JOB__INIT;
        job.id = 7;
        job.request = (JobRequest *)request_of(&reading, cases[i][0]);
        job.owner = wire_new(&reading.arena, &owner__descriptor);
        job.owner->home = "/home/ann";
        AUTO_BUF struct buf path = {0};
        sge_stream_path(&path, &job, JOB_STDOUT);
        assert_string_equal(path.data, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_count_in_thousands_or_1024s),
        cmocka_unit_test(times_have_one_field_or_three),
        cmocka_unit_test(dates_may_leave_out_the_year),
        cmocka_unit_test(slots_are_a_list_of_ranges),
        cmocka_unit_test(mistakes_have_a_line_and_a_remedy),
        cmocka_unit_test(what_is_ignored_is_said),
        cmocka_unit_test(resources_add_up_and_the_last_of_a_name_wins),
        cmocka_unit_test(a_soft_time_limit_is_a_warning),
        cmocka_unit_test(hosts_are_chosen_or_avoided),
        cmocka_unit_test(qalter_changes_an_option_only_if_its_row_says_how),
        cmocka_unit_test(quotes_keep_commas_in_variables),
        cmocka_unit_test(paths_take_what_is_known_of_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
