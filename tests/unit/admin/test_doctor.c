#include "admin/doctor/checks.h"
#include "model/vitals.h"
#include "model/wire.h"
#include "unit.h"

enum {
    NOW_S = 1800000000,
    DAY_S = 24 * 3600,
};

#define NEW(type) wire_new(arena, &type##__descriptor)

static Vitals *sound_vitals(struct arena *arena)
{
    Vitals *vitals = NEW(vitals);
    vitals->folder = "/var/lib/drover";
    vitals->version = "1.0.0";
    vitals->clock_ms = NOW_S * INT64_C(1000);
    vitals->certificate_issued_s = NOW_S - 100 * DAY_S;
    vitals->certificate_expiry_s = NOW_S + 200 * DAY_S;
    vitals->knows_space = true;
    vitals->free_mib = 1024;
    return vitals;
}

/* Of c1, c2 and login1, as an administrator on the head sees them. */
static Chart *sound_chart(struct arena *arena)
{
    static char *const names[] = {"c1", "c2", "login1"};
    Chart *chart = NEW(chart);
    chart->host = "head";
    chart->folder = "/var/lib/drover";
    chart->vitals = sound_vitals(arena);
    chart->health = NEW(health);
    chart->health->version = "1.0.0";
    chart->health->host = "head";
    Examination *examination = chart->examination = NEW(examination);
    examination->own = NEW(examinee);
    examination->is_whole = examination->wants_cgroups = true;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Examinee *agent = NEW(examinee);
        agent->node = names[i];
        agent->computes = i < 2;
        agent->vitals = sound_vitals(arena);
        ARENA_PUSH(arena, examination->agents, examination->n_agents, agent);
    }
    return chart;
}

/* `wanted` has "CHECK LEVEL NODES;" for each warning and problem. */
static void assert_finds(const Chart *chart, const char *wanted)
{
    AUTO_FINDINGS struct findings findings = {0};
    checks_run(chart, &findings);
    AUTO_BUF struct buf found = {0};
    for (size_t i = 0; i < findings.count; i++) {
        struct finding *finding = findings.items[i];
        if (finding->verdict < VERDICT_WARNING)
            continue;
        assert_true(*finding->text && *finding->fix);
        buf_printf(&found, "%s %s ", finding->check,
                   finding->verdict == VERDICT_PROBLEM ? "problem" : "warning");
        finding_add_nodes(finding, &found);
        buf_add_char(&found, ';');
    }
    assert_string_equal(buf_text(&found), wanted);
}

TEST(alike_findings_are_told_once_and_only_of_nodes_that_they_matter_to)
{
    AUTO_ARENA struct arena arena = {0};
    Chart *chart = sound_chart(&arena);
    assert_finds(chart, "");
    for (size_t i = 0; i < chart->examination->n_agents; i++) {
        Vitals *vitals = chart->examination->agents[i]->vitals;
        vitals->version = "0.9.0";
        vitals->lacks_pmix = true;
        vitals->containment_lacks = "cgroups";
    }
    assert_finds(chart, "versions warning c[1-2],login1;containment warning c[1-2];"
                        "pmix warning c[1-2];");
    chart->examination->wants_cgroups = false;
    assert_finds(chart, "versions warning c[1-2],login1;pmix warning c[1-2];");
}

TEST(certificates_are_judged_by_what_is_left_of_their_life)
{
    AUTO_ARENA struct arena arena = {0};
    Chart *chart = sound_chart(&arena);
    Vitals *vitals = chart->examination->agents[0]->vitals;
    vitals->certificate_expiry_s = NOW_S + 51 * DAY_S;
    vitals->portal_expiry_s = NOW_S + 15 * DAY_S;
    assert_finds(chart, "");
    vitals->certificate_expiry_s = NOW_S + 49 * DAY_S;
    assert_finds(chart, "certificates warning c1;");
    vitals->certificate_expiry_s = vitals->portal_expiry_s = NOW_S;
    assert_finds(chart, "certificates problem c1;certificates problem c1;");
}

TEST(little_space_and_skew_warn_before_they_are_problems)
{
    AUTO_ARENA struct arena arena = {0};
    Chart *chart = sound_chart(&arena);
    Examinee **agents = chart->examination->agents;
    agents[0]->skew_ms = 1999;
    agents[1]->skew_ms = -2000;
    agents[2]->skew_ms = 30000;
    agents[0]->vitals->free_mib = 1023;
    agents[1]->vitals->free_mib = 63;
    assert_finds(chart,
                 "clocks warning c2;clocks problem login1;space warning c1;space problem c2;");
}

TEST(a_slow_answer_is_never_taken_for_skew)
{
    assert_int_equal(vitals_least_skew_ms(50000, 1000, 99000), 0);
    assert_int_equal(vitals_least_skew_ms(50000, 1000, 2000), 48000);
    assert_int_equal(vitals_least_skew_ms(500, 1000, 99000), -500);
    assert_int_equal(vitals_least_skew_ms(INT64_MIN, 1000, 2000), -1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alike_findings_are_told_once_and_only_of_nodes_that_they_matter_to),
        cmocka_unit_test(certificates_are_judged_by_what_is_left_of_their_life),
        cmocka_unit_test(little_space_and_skew_warn_before_they_are_problems),
        cmocka_unit_test(a_slow_answer_is_never_taken_for_skew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
