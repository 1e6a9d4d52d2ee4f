#include "dialect/slurm/job_edits.h"
#include "model/job.h"
#include "unit.h"

#define NOW_MS INT64_C(1800000000000)

TEST(keys_become_edits)
{
    static const struct {
        const char *word;
        JobField field;
        int64_t number;
        const char *text;
    } cases[] = {
        {"timel=20", JOB_FIELD__TIME_LIMIT_S, 1200, ""},
        {"TimeLimit=UNLIMITED", JOB_FIELD__TIME_LIMIT_S, TIME_UNLIMITED, ""},
        {"TimeLimit=+5", JOB_FIELD__TIME_LIMIT_ADD_S, 300, ""},
        {"TimeLimit-=1:00:00", JOB_FIELD__TIME_LIMIT_ADD_S, -3600, ""},
        {"TimeLimit=+0", JOB_FIELD__TIME_LIMIT_ADD_S, 0, ""},
        {"EndTime=now+2", JOB_FIELD__END_MS, NOW_MS + 2000, ""},
        {"Nice", JOB_FIELD__NICE, 100, ""},
        {"Requeue=0", JOB_FIELD__NO_REQUEUE, 1, ""},
        {"OverSubscribe=yes", JOB_FIELD__EXCLUSIVE, 0, ""},
        {"MinMemoryNode=2G", JOB_FIELD__MEMORY_PER_NODE_MIB, 2048, ""},
        {"comment=a=b c", JOB_FIELD__COMMENT, 0, "a=b c"},
        {"Dependency=", JOB_FIELD__DEPENDENCIES, 0, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = {0};
        ActOnJobs act = ACT_ON_JOBS__INIT;
        assert_succeeds(slurm_parse_job_edit(cases[i].word, NOW_MS, &arena, &act, &err));
        assert_int_equal(act.n_edits, 1);
        assert_int_equal(act.edits[0]->field, cases[i].field);
        assert_int_equal(act.edits[0]->number, cases[i].number);
        assert_string_equal(act.edits[0]->text, cases[i].text);
    }
}

TEST(bad_words_are_explained)
{
    static const char *const cases[][2] = {
        {"Reboot=1", "not rebooted"},         {"TimeLimt=3", "did you mean TimeLimit"},
        {"TimeLimit=x", "Invalid TimeLimit"}, {"Priority+=1", "only TimeLimit"},
        {"Comment", "Comment=VALUE"},         {"=", "not supported"},
        {"MinMemory=1", "not supported"},     {"Requeue=", "yes, no"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = {0};
        ActOnJobs act = ACT_ON_JOBS__INIT;
        assert_fails(slurm_parse_job_edit(cases[i][0], NOW_MS, &arena, &act, &err), ERR_INVALID,
                     cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_become_edits),
        cmocka_unit_test(bad_words_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
