/* sreport_words.c - the conditions that follow the name of a report. */
#include <string.h>

#include "base/number.h"
#include "cli/slurm/common.h"
#include "cli/slurm/sreport.h"
#include "dialect/slurm/instants.h"
#include "net/people.h"

#define AT(member) offsetof(struct usage_report, member)

enum {
    ANY_REPORT = 0xff,
    BY_ACCOUNT = ANY_REPORT & ~REPORT_UTILIZATION,
    USUAL_TOP_COUNT = 10,
};

static enum err_code set_instant(void *settings, const struct option_spec *option,
                                 const char *value, struct err *err)
{
    struct usage_report *report = settings;
    return slurm_parse_instant(value, report->tally.now_ms, SLURM_PAST,
                               option_member(settings, option), err);
}

static enum err_code add_groups(void *settings, UNUSED const struct option_spec *option,
                                const char *value, struct err *err)
{
    struct usage_report *report = settings;
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, value, ",");
    for (size_t i = 0; i < names.count; i++) {
        uint32_t gid = 0;
        TRY(people_parse_group(names.items[i], &gid, err));
        ARENA_PUSH(&report->selection.arena, report->tally.gids, report->tally.gid_count, gid);
    }
    return ERR_NONE;
}

static enum err_code check_clusters(UNUSED void *settings, UNUSED const struct option_spec *option,
                                    const char *value, struct err *err)
{
    return slurm_check_clusters(value, err);
}

static enum err_code set_top_count(void *settings, UNUSED const struct option_spec *option,
                                   const char *value, struct err *err)
{
    return number_parse(value, 1, INT32_MAX, &((struct usage_report *)settings)->top_count, err);
}

static const struct word {
    struct slurm_keyword keyword;
    unsigned reports;
    bool takes_value;
    option_fn *apply;
    size_t field;
} known[] = {
    {{"AcctAsParent", 5}, REPORT_SIZES, false, option_set_flag, AT(accounts_as_parents)},
    {{"Accounts", 1}, BY_ACCOUNT, true, slurm_option_words, AT(accounts)},
    {{"Acct", 4}, BY_ACCOUNT, true, slurm_option_words, AT(accounts)},
    {{"All_Clusters", 2}, ANY_REPORT},
    {{"Clusters", 1}, ANY_REPORT, true, check_clusters},
    {{"End", 1}, ANY_REPORT, true, set_instant, AT(tally.until_ms)},
    {{"FlatView", 2}, REPORT_SIZES, false, option_set_flag, AT(flat)},
    {{"Format", 1}, ANY_REPORT, true, option_set_text, AT(format)},
    {{"GID", 2}, REPORT_SIZES, true, add_groups},
    {{"Group", 1}, REPORT_TOP_USERS, false, option_set_flag, AT(groups_accounts)},
    {{"Grouping", 2}, REPORT_SIZES, true, option_set_text, AT(grouping)},
    {{"Jobs", 1}, REPORT_SIZES, true, selection_option_jobs, AT(selection)},
    {{"Nodes", 1}, REPORT_SIZES, true, selection_option_nodes, AT(selection)},
    {{"Partitions", 2}, BY_ACCOUNT, true, selection_option_partitions, AT(selection)},
    {{"PrintJobCount", 2}, REPORT_SIZES, false, option_set_flag, AT(counts_jobs)},
    {{"Start", 1}, ANY_REPORT, true, set_instant, AT(tally.since_ms)},
    {{"TopCount", 2}, REPORT_TOP_USERS, true, set_top_count},
    {{"Tree", 2}, REPORT_ACCOUNTS, false, option_set_flag, AT(as_tree)},
    {{"Users", 1}, BY_ACCOUNT, true, selection_option_users, AT(selection)},
    {{"Wckeys", 1}, BY_ACCOUNT, true, selection_option_wckeys, AT(selection)},
};

static enum err_code read_word(struct usage_report *report, enum report_kind kind, const char *text,
                               struct err *err)
{
    const char *value = slurm_keyword_value(text);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const struct word *word = &known[i];
        if (!(word->reports & kind) || word->takes_value != (value != NULL) ||
            !slurm_keyword_matches(word->keyword, text))
            continue;
        if (value && !*value)
            return err_set(err, ERR_INVALID, "%s needs a value", word->keyword.name);
        const struct option_spec option = {word->keyword.name, .field = word->field};
        if (word->apply && word->apply(report, &option, value, err))
            return err_prefix(err, "%s", word->keyword.name);
        return ERR_NONE;
    }
    return err_set(err, ERR_INVALID, "Unknown condition for this report: %.200s", text);
}

enum err_code sreport_read_words(struct usage_report *report, enum report_kind kind, char **words,
                                 size_t count, struct err *err)
{
    struct tally *tally = &report->tally;
    report->top_count = USUAL_TOP_COUNT;
    TRY(slurm_parse_instant("today", tally->now_ms, SLURM_PAST, &tally->until_ms, err));
    TRY(slurm_parse_instant("today", tally->until_ms - 1, SLURM_PAST, &tally->since_ms, err));
    int64_t midnight_ms = tally->until_ms;
    tally->until_ms = 0;
    for (size_t i = 0; i < count; i++)
        TRY(read_word(report, kind, words[i], err));
    if (!tally->until_ms)
        tally->until_ms = tally->since_ms < midnight_ms ? midnight_ms : tally->now_ms;
    tally->until_ms = LESSER(tally->until_ms, tally->now_ms);
    if (tally->since_ms >= tally->until_ms)
        return err_set(err, ERR_INVALID, "the period must start before it ends, and before now");
    return ERR_NONE;
}
