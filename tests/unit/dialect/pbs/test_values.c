#include "unit.h"

#include <time.h>

#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"

static void durations_are_counted_from_the_seconds(UNUSED void **state)
{
    static const struct {
        const char *text;
        int64_t seconds; /* negative if it is refused */
    } cases[] = {
        {"600", 600},      {"24:00", 1440},   {"1::1", 3601}, {"7:00:00:00", 604800},
        {"0:90:00", 5400}, {"1.5", 2},        {"", -1},       {"1:", -1},
        {"1h", -1},        {"1:2:3:4:5", -1}, {"-5", -1},     {"18446744073709551615:0", -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t seconds = -1;
        struct err err;
        assert_int_equal(pbs_parse_duration(cases[i].text, &seconds, &err) != ERR_NONE,
                         cases[i].seconds < 0);
        assert_int_equal(seconds, cases[i].seconds);
    }
}

static void sizes_are_bytes_or_words(UNUSED void **state)
{
    static const struct {
        const char *text;
        uint64_t mib; /* 0 if it is refused */
    } cases[] = {{"4000", 1},      {"2097152", 2},  {"2097153b", 3}, {"4g", 4096},
                 {"4Gb", 4096},    {"1.5GB", 1536}, {"2mw", 16},     {"262144w", 2},
                 {"1tb", 1 << 20}, {"gb", 0},       {"4xb", 0},      {"9999pb", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t mib = 0;
        struct err err;
        assert_int_equal(pbs_parse_size(cases[i].text, &mib, &err) != ERR_NONE, !cases[i].mib);
        assert_int_equal(mib, cases[i].mib);
    }
}

static void a_short_date_is_the_next_such(UNUSED void **state)
{
    static const int64_t now_ms = INT64_C(1800014400000); /* 2027-01-15T12:00 */
    static const struct {
        const char *text;
        const char *instant; /* NULL if it is refused */
    } cases[] = {{"1300", "2027-01-15 13:00:00"},
                 {"1100.30", "2027-01-16 11:00:30"},
                 {"101100", "2027-02-10 11:00:00"},
                 {"01101100", "2028-01-10 11:00:00"},
                 {"2601101100", "2026-01-10 11:00:00"},
                 {"203012312359", "2030-12-31 23:59:00"},
                 {"2500"},
                 {"02301200"},
                 {"13011200"},
                 {"120"},
                 {"1200.5"},
                 {"noon"}};
    setenv("TZ", "UTC0", true);
    tzset();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ms = 0;
        struct err err;
        assert_int_equal(pbs_parse_instant(cases[i].text, now_ms, &ms, &err) != ERR_NONE,
                         !cases[i].instant);
        struct tm when;
        char text[32];
        strftime(text, sizeof text, "%F %T", gmtime_r(&(time_t){ms / 1000}, &when));
        if (cases[i].instant)
            assert_string_equal(text, cases[i].instant);
    }
}

static void a_script_is_read_without_a_cluster(UNUSED void **state)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf script = {0};
    buf_add_text(&script, "#PBS -l select=2:ncpus=8:mpiprocs=4:colour=red+1, walltime=600\n"
                          "#PBS -K 5 -W depend=afterok:1.a:2[3],afterany:4,umask=027\n");
    struct pbs_options options = {{&arena}};
    struct pbs_request request = {&options, 0, "/"};
    struct err err;
    assert_int_equal(pbs_read_directives(&options, &script, "s", NULL, &err), ERR_NONE);
    assert_int_equal(pbs_build_request(&request, &err), ERR_NONE);
    const JobRequest *job = request.submit->request;
    assert_int_equal(pbs_flavour(&options, DIALECT__TORQUE), DIALECT__PBS_PRO);
    assert_int_equal(job->time_limit_s, 600);
    assert_int_equal(job->resources->n_chunks, 2);
    assert_int_equal(job->resources->chunks[0]->cpus_per_task, 2);
    assert_string_equal(job->named_resources[0]->name, "colour");
    assert_int_equal(request.submit->dependencies->n_terms, 3);
    assert_int_equal(request.submit->dependencies->terms[1]->task, 3);
    assert_int_equal(job->batch->umask, 027);
    assert_int_equal(options.notices.count, 1);
    assert_memory_equal(options.notices.items[0], "s:2: -K is ignored", 18);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_counted_from_the_seconds),
        cmocka_unit_test(sizes_are_bytes_or_words),
        cmocka_unit_test(a_short_date_is_the_next_such),
        cmocka_unit_test(a_script_is_read_without_a_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
