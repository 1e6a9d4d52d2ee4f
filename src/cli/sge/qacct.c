#include "cli/sge/qacct.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/say.h"
#include "base/time_units.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/sge/targets.h"
#include "dialect/sge/record.h"
#include "dialect/sge/values.h"
#include "model/job_number.h"
#include "model/time_tally.h"
#include "net/client.h"

enum {
    MOST_DAYS = 36500,
    KEY_WIDTH = 14,
};

/* The usage of all the attempts with the same keys. */
struct sum {
    char *keys; /* as they are printed */
    double times[TIME_AMOUNTS];
};

struct qacct {
    struct sge_common common;
    struct sge_list keys[TIME_KEYS]; /* patterns; a key with any is a column too */
    struct sge_list jobs;
    const char *tasks;
    int64_t since_ms;
    int64_t until_ms;

    struct buf out;
    void *sums; /* a tree of search.h, in the arena but for its nodes */
};

#define AT(member) offsetof(struct qacct, member)

static enum err_code set_instant(void *settings, const struct option_spec *option,
                                 const char *value, struct err *err)
{
    return sge_parse_date(value, clock_wall_ms(), option_member(settings, option), err);
}

static enum err_code set_days(void *settings, UNUSED const struct option_spec *option,
                              const char *value, struct err *err)
{
    int64_t days = 0;
    TRY(number_parse(value, 0, MOST_DAYS, &days, err));
    ((struct qacct *)settings)->since_ms = GREATER(clock_wall_ms() - days * DAY_MS, 0);
    return ERR_NONE;
}

static const struct option_spec rows[] = {
    {"A", 0, "TEXT", sge_option_add, AT(keys[TIME_KEY_WCKEY]), "only jobs with this -A"},
    {"b", 0, "TIME", set_instant, AT(since_ms), "only jobs that started after this"},
    {"D", 0, "[NAME]", .help = "there are no departments", .support = OPTION_IGNORED},
    {"d", 0, "DAYS", set_days, 0, "only jobs that started in the last days"},
    {"e", 0, "TIME", set_instant, AT(until_ms), "only jobs that started before this"},
    {"f", 0, "FILE", .help = "history is in the controller's store", .support = OPTION_REFUSED},
    {"g", 0, "[GROUP]", sge_option_add, AT(keys[TIME_KEY_GROUP]), "by group, or only this one"},
    {"h", 0, "[HOST]", sge_option_add, AT(keys[TIME_KEY_HOST]), "by first host, or only this one"},
    SGE_HELP_OPTION,
    {"j", 0, "[JOB]", sge_option_add, AT(jobs), "each job with this id, name or pattern"},
    {"l", 0, "NAME=VALUE,...", .help = "choose queues with -q", .support = OPTION_REFUSED},
    {"o", 0, "[OWNER]", sge_option_add, AT(keys[TIME_KEY_USER]), "by owner, or only this one"},
    {"u"},
    {"P", 0, "[PROJECT]", sge_option_add, AT(keys[TIME_KEY_ACCOUNT]),
     "by project, or only this one"},
    {"pe", 0, "[NAME]", sge_option_add, AT(keys[TIME_KEY_ENVIRONMENT]),
     "by environment, or only this one"},
    {"q", 0, "[QUEUE]", sge_option_add, AT(keys[TIME_KEY_PARTITION]), "by queue, or only this one"},
    {"slots", 0, "[COUNT]", sge_option_add, AT(keys[TIME_KEY_SLOTS]),
     "by slots, or only this many"},
    {"t", 0, "FIRST-LAST:STEP", sge_option_tasks, AT(tasks), "with -j ID, only these tasks"},
};

static const char *const titles[TIME_KEYS] = {"HOST", "CLUSTER QUEUE", "GROUP",  "OWNER", "PROJECT",
                                              "PE",   "SLOTS",         "ACCOUNT"};

/* Appends the columns; false if jobs with these keys are not wanted. */
static bool add_keys(struct buf *out, const struct qacct *qacct, const char *const *values)
{
    for (size_t key = 0; key < TIME_KEYS; key++) {
        const char *value = *values[key]            ? values[key]
                            : key == TIME_KEY_WCKEY ? SGE_USUAL_ACCOUNT
                                                    : "NONE";
        if (qacct->keys[key].count == 0)
            continue;
        if (!sge_list_matches(&qacct->keys[key], value))
            return false;
        buf_printf(out, "%-*s ", KEY_WIDTH - 1, value);
    }
    return true;
}

static int compare_sums(const void *left, const void *right)
{
    return strcmp(((const struct sum *)left)->keys, ((const struct sum *)right)->keys);
}

static void add_up(struct qacct *qacct, const char *keys, const double *times)
{
    struct arena *arena = qacct->common.notices.arena;
    struct sum wanted = {(char *)keys};
    struct sum **found = tfind(&wanted, &qacct->sums, compare_sums);
    if (!found) {
        wanted.keys = arena_strdup(arena, keys);
        found = tsearch(arena_copy(arena, &wanted, sizeof wanted), &qacct->sums, compare_sums);
    }
    if (!found)
        abort();
    for (size_t i = 0; i < TIME_AMOUNTS; i++)
        (*found)->times[i] += times[i];
}

static void keep(UNUSED void *sum)
{
}

static void start_over(void *context)
{
    struct qacct *qacct = context;
    buf_truncate(&qacct->out, 0);
    tdestroy(qacct->sums, keep);
    qacct->sums = NULL;
}

static bool names_number(const struct qacct *qacct, uint64_t *number)
{
    const char *at = qacct->jobs.count == 1 ? *qacct->jobs.items : "";
    return number_scan(&at, number) && !*at;
}

static bool is_chosen(const struct qacct *qacct, const Job *job)
{
    uint64_t number = 0;
    if (!time_tally_counts(job, qacct->since_ms, qacct->until_ms))
        return false;
    if (names_number(qacct, &number))
        return job_number(job) == number;
    return sge_list_matches(&qacct->jobs, job->request->name);
}

static void take_job(struct qacct *qacct, const Job *job)
{
    if (!is_chosen(qacct, job))
        return;
    AUTO_FREE char *slots = xasprintf("%" PRIu64, sge_slots(job));
    AUTO_BUF struct buf columns = {0};
    const char *keys[TIME_KEYS];
    time_tally_keys(job, slots, keys);
    if (add_keys(&columns, qacct, keys))
        qacct_add_record(&qacct->out, job);
}

static void take(void *qacct, const JobList *piece)
{
    for (size_t i = 0; i < piece->n_jobs; i++)
        take_job(qacct, piece->jobs[i]);
    for (size_t i = 0; i < piece->n_sums; i++) {
        const SumsRow *row = piece->sums[i];
        AUTO_BUF struct buf columns = {0};
        if (row->n_names >= TIME_KEYS && row->n_amounts >= TIME_AMOUNTS &&
            add_keys(&columns, qacct, (const char *const *)row->names))
            add_up(qacct, buf_text(&columns), row->amounts);
    }
}

static TimeTallyWish wish_of(const struct qacct *qacct)
{
    TimeTallyWish wish = TIME_TALLY_WISH__INIT;
    for (size_t key = 0; key < TIME_KEYS; key++)
        wish.keys |= qacct->keys[key].count ? 1U << key : 0;
    wish.started_since_ms = qacct->since_ms;
    wish.started_until_ms = qacct->until_ms;
    return wish;
}

static enum err_code read_history(struct qacct *qacct, struct err *err)
{
    JobRef ref = JOB_REF__INIT;
    JobFilter filter = JOB_FILTER__INIT;
    ref.tasks = qacct->tasks ? (char *)qacct->tasks : "";
    filter.jobs = &(JobRef *){&ref};
    filter.n_jobs = names_number(qacct, &ref.id);
    if (qacct->tasks && !filter.n_jobs)
        return err_set(err, ERR_INVALID, "-t needs -j with a job's id");
    filter.names = qacct->jobs.items;
    filter.n_names = !filter.n_jobs && qacct->jobs.count == 1 && !strpbrk(*filter.names, "*?[\\");
    TimeTallyWish times = wish_of(qacct);
    SumsWish sums = SUMS_WISH__INIT;
    sums.times = &times;
    ListHistory history = LIST_HISTORY__INIT;
    history.sums = qacct->jobs.count ? NULL : &sums;
    history.filter = &filter;
    history.since_ms = qacct->since_ms;
    history.until_ms = qacct->until_ms;
    history.every_attempt = history.skips_waiting = true;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_HISTORY;
    call.list_history = &history;
    enum err_code code =
        client_call_in_pieces(&call, &(struct client_taker){start_over, take, qacct}, err);
    return code == ERR_NO_SUCH_JOB ? ERR_NONE : code;
}

static void add_sum(const void *node, VISIT visit, void *out)
{
    const struct sum *sum = *(const struct sum *const *)node;
    if (visit == postorder || visit == leaf)
        sge_add_line(out, "%s%13.0f %13.3f %13.3f %13.3f", sum->keys, sum->times[TIME_RUN],
                     sum->times[TIME_USER_CPU], sum->times[TIME_SYSTEM_CPU],
                     sum->times[TIME_USER_CPU] + sum->times[TIME_SYSTEM_CPU]);
}

static void add_sums(struct qacct *qacct)
{
    struct buf *out = &qacct->out;
    for (size_t key = 0; key < TIME_KEYS; key++)
        if (qacct->keys[key].count)
            buf_printf(out, "%-*s", KEY_WIDTH, titles[key]);
    if (out->len == 0)
        puts("Total System Usage");
    buf_add_text(out, "    WALLCLOCK         UTIME         STIME           CPU\n");
    sge_add_rule(out, '=', out->len - 1);
    twalk_r(qacct->sums, add_sum, out);
}

static int run(struct qacct *qacct)
{
    struct err err;
    uint64_t number = 0;
    if (read_history(qacct, &err))
        return report_failure(&err);
    if (qacct->jobs.count == 0) {
        add_sums(qacct);
    } else if (qacct->out.len == 0) {
        say_to(stderr, "error: job %s %s not found", names_number(qacct, &number) ? "id" : "name",
               *qacct->jobs.items);
        return EXIT_FAILURE;
    }
    sge_write(&qacct->out);
    return EXIT_SUCCESS;
}

int qacct_main(UNUSED int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct qacct qacct = {{{&arena}}};
    int status = EXIT_SUCCESS;
    if (!sge_line_finishes(&qacct.common, &(struct option_table){rows, COUNT_OF(rows)}, NULL, argv,
                           &status))
        status = run(&qacct);
    start_over(&qacct);
    buf_free(&qacct.out);
    return status;
}
