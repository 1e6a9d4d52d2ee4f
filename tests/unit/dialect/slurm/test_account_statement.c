#include "dialect/slurm/account_fields.h"
#include "dialect/slurm/account_statement.h"
#include "dialect/slurm/report_fields.h"
#include "unit.h"

static enum err_code parse(struct slurm_statement *statement, enum slurm_verb verb,
                           const char *line, struct err *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " ");
    slurm_statement_free(statement);
    return slurm_statement_parse(statement, verb, words.items, words.count, err);
}

TEST(conditions_and_settings_come_in_either_order)
{
    AUTO_SLURM_STATEMENT struct slurm_statement statement = {0};
    assert_succeeds(
        parse(&statement, SLURM_MODIFY, "US ada set FAIR=7 qos+=a,b WHERE acc='x,y'", &err));
    assert_int_equal(statement.entity, SLURM_USER);
    assert_string_equal(statement.where.users.items[0], "ada");
    assert_string_equal(statement.where.accounts.items[1], "y");
    assert_int_equal(statement.set.share, 7);
    assert_true(slurm_sets(&statement.set, ACCOUNT_FIELD__ADD_QOS));
    assert_false(slurm_sets(&statement.set, ACCOUNT_FIELD__SET_QOS));

    assert_succeeds(
        parse(&statement, SLURM_ADD, "account tree qos=a parent=p GrpTRESMins=cpu=9", &err));
    assert_string_equal(statement.where.accounts.items[0], "tree");
    assert_string_equal(statement.set.parent, "p");
    assert_int_equal(statement.set.qos.count, 1);
    assert_int_equal(statement.set.budget_minutes, 9);
}

TEST(each_limit_has_its_scope_and_kind)
{
    static const struct {
        const char *line;
        LimitScope scope;
        LimitKind kind;
        int64_t value;
    } cases[] = {
        {"qos q GrpJobs=3", LIMIT_SCOPE__IN_TOTAL, LIMIT_KIND__LIMIT_RUNNING_JOBS, 3},
        {"qos q grptres=MEM=2G", LIMIT_SCOPE__IN_TOTAL, LIMIT_KIND__LIMIT_MEMORY_MIB, 2048},
        {"qos q GrpTRESRunMins=cpu=5", LIMIT_SCOPE__IN_TOTAL, LIMIT_KIND__LIMIT_CPU_MINUTES, 5},
        {"qos q maxjobs=-1", LIMIT_SCOPE__FOR_EACH_USER, LIMIT_KIND__LIMIT_RUNNING_JOBS, -1},
        {"qos q MaxSubmit=0", LIMIT_SCOPE__FOR_EACH_USER, LIMIT_KIND__LIMIT_QUEUED_JOBS, 0},
        {"qos q MaxTRESPU=gres/gpu=2", LIMIT_SCOPE__FOR_EACH_USER, LIMIT_KIND__LIMIT_GPUS, 2},
        {"qos q MaxTRESPerAccount=node=2", LIMIT_SCOPE__FOR_EACH_ACCOUNT, LIMIT_KIND__LIMIT_NODES,
         2},
        {"qos q MaxTRES=cpu=1,cpu=6", LIMIT_SCOPE__FOR_EACH_JOB, LIMIT_KIND__LIMIT_CPUS, 6},
        {"qos q MaxWall=1-0", LIMIT_SCOPE__FOR_EACH_JOB, LIMIT_KIND__LIMIT_TIME_S, 86400},
        {"qos q MinTRES=cpu=2", LIMIT_SCOPE__LEAST_FOR_A_JOB, LIMIT_KIND__LIMIT_CPUS, 2},
    };
    AUTO_SLURM_STATEMENT struct slurm_statement statement = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_succeeds(parse(&statement, SLURM_ADD, cases[i].line, &err));
        assert_int_equal(statement.set.limits.count, 1);
        const Limit *limit = statement.set.limits.items[0];
        assert_int_equal(limit->scope, cases[i].scope);
        assert_int_equal(limit->kind, cases[i].kind);
        assert_int_equal(limit->value, cases[i].value);
    }
}

TEST(what_cannot_be_honoured_is_refused_by_name)
{
    static const struct {
        const char *line;
        enum err_code code;
        const char *words;
    } cases[] = {
        {"user a set AdminLevel=Operator", ERR_UNSUPPORTED, "site file"},
        {"user a set GrpTRESMins=cpu=1", ERR_UNSUPPORTED, "only an account"},
        {"user a set fairshare=parent", ERR_UNSUPPORTED, "Fairshare"},
        {"user a where partition=p set maxjobs=1", ERR_UNSUPPORTED, "Partition"},
        {"qos a set MaxTRESPerNode=cpu=1", ERR_UNSUPPORTED, "MaxTRESPerNode"},
        {"qos a set GrpTRES=energy=1", ERR_INVALID, "'energy'"},
        {"qos a set GrpTRESRunMins=mem=1", ERR_INVALID, "only cpu"},
        {"qos a set maxjobs=-2", ERR_INVALID, "MaxJobs"},
        {"qos a set maxjobs+=2", ERR_INVALID, "only QOS"},
        {"qos a set usagefactor=nan", ERR_INVALID, "UsageFactor"},
        {"qos a set colour=red", ERR_INVALID, "Unknown option: colour=red"},
        {"user a account= set maxjobs=1", ERR_INVALID, "names nothing"},
        {"wckey a", ERR_UNSUPPORTED, "wckeys"},
        {"", ERR_INVALID, "No valid entity"},
    };
    AUTO_SLURM_STATEMENT struct slurm_statement statement = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(parse(&statement, SLURM_MODIFY, cases[i].line, &err), cases[i].code,
                     cases[i].words);
}

TEST(amounts_are_shown_in_each_unit)
{
    static const char *const cases[][2] = {
        {"s", "7200"},         {"min", "120"},           {"HOURS", "2"},
        {"percent", "25.00%"}, {"hourper", "2(25.00%)"}, {"secper", "7200(25.00%)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf out = {0};
        slurm_report_format_amount(&out, slurm_report_unit(cases[i][0]), 7200, 28800);
        assert_string_equal(buf_text(&out), cases[i][1]);
    }
    assert_null(slurm_report_unit("days"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conditions_and_settings_come_in_either_order),
        cmocka_unit_test(each_limit_has_its_scope_and_kind),
        cmocka_unit_test(what_cannot_be_honoured_is_refused_by_name),
        cmocka_unit_test(amounts_are_shown_in_each_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
