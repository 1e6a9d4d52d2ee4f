/* sprio.c - shows the priorities of waiting jobs, and what decides their order. */
#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/strlist.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/table.h"
#include "dialect/slurm/account_tree.h"
#include "dialect/slurm/names.h"

#define ORDERING " %.5k %.7d %.8s %.11e"

struct sprio {
    struct slurm_common common;
    bool json;
    struct selection selection;
    const char *format;
    const char *sort;
    bool takes_ids;
    bool long_form;
    bool no_header;
    bool normalized;
    bool weights;
};

struct row {
    struct slurm_row job; /* first, for the fields that squeue has too */
    const Qos *qos;
    const FairShare *share;
};

static const struct row *row_of(const void *row)
{
    return row;
}

static int64_t qos_priority(const void *row)
{
    return row_of(row)->qos ? row_of(row)->qos->priority : 0;
}

static int64_t tier(const void *row)
{
    return job_of(row)->rank->tier;
}

static int64_t predicted_s(const void *row)
{
    return job_of(row)->rank->predicted_s;
}

static int64_t waited_s(const void *row)
{
    int64_t since_ms = job_of(row)->eligible_ms;
    return since_ms ? GREATER(as_row(row)->view->now_ms - since_ms, 0) / 1000 : 0;
}

static void print_normalized_priority(struct buf *out, const void *row)
{
    buf_printf(out, "%.8f", (double)job_of(row)->priority / UINT32_MAX);
}

static void print_fair_share(struct buf *out, const void *row)
{
    if (row_of(row)->share)
        buf_printf(out, "%.7f", row_of(row)->share->fair_share);
}

static void print_standing(struct buf *out, const void *row)
{
    buf_add_text(out, job_of(row)->rank->over_share ? "over" : "within");
}

static void print_overdue(struct buf *out, const void *row)
{
    int64_t overdue_ms = job_of(row)->rank->overdue_ms;
    if (overdue_ms)
        buf_add_text(out, overdue_ms <= as_row(row)->view->now_ms ? "yes" : "no");
}

static void print_predicted(struct buf *out, const void *row)
{
    if (predicted_s(row) > 0)
        duration_format_short(out, predicted_s(row));
}

/* The order is not a weighted sum, so Slurm's terms of one are blank. */
static const struct slurm_field items[] = {
    {"JobID", 'i', "JOBID", .number = slurm_raw_id, .flags = SLURM_FIELD_NEVER_CUT},
    {"Partition", 'r', "PARTITION", slurm_print_partition},
    {"User", 'u', "USER", slurm_print_user},
    {"Account", 'o', "ACCOUNT", SLURM_TEXT(JobRequest, account, "")},
    {"Cluster", 'c', "CLUSTER", slurm_print_cluster},
    {"QOSName", 'n', "QOSNAME", SLURM_TEXT(JobRequest, qos, "")},
    {"Priority", 'Y', "PRIORITY", .number = slurm_priority},
    {NULL, 'y', "PRIORITY", print_normalized_priority, slurm_priority},
    {"Nice", 'N', "NICE", .number = slurm_nice},
    {"FairShare", 'f', "FAIRSHARE", print_fair_share},
    {"QOS", 'Q', "QOS", .number = qos_priority},
    {"Tier", 'k', "TIER", .number = tier},
    {"Overdue", 'd', "OVERDUE", print_overdue},
    {"Standing", 's', "STANDING", print_standing},
    {"Predicted", 'e', "PREDICTED", print_predicted, predicted_s},
    {"Waited", 'w', "WAITED", .number = waited_s, duration_format_short},
    {NULL, 'a', "AGE"},
    {NULL, 'A', "AGE"},
    {NULL, 'b', "ASSOC"},
    {NULL, 'B', "ASSOC"},
    {NULL, 'F', "FAIRSHARE"},
    {NULL, 'j', "JOBSIZE"},
    {NULL, 'J', "JOBSIZE"},
    {NULL, 'p', "PARTITION"},
    {NULL, 'P', "PARTITION"},
    {NULL, 'q', "QOS"},
    {NULL, 'S', "SITE"},
    {NULL, 't', "TRES"},
    {NULL, 'T', "TRES"},
};

static const struct slurm_fields fields = {items, COUNT_OF(items)};

static enum err_code set_jobs(void *settings, const struct option_spec *option, const char *value,
                              struct err *err)
{
    ((struct sprio *)settings)->takes_ids = true;
    return value ? selection_option_jobs(settings, option, value, err) : ERR_NONE;
}

#define AT(member) offsetof(struct sprio, member)

static const struct option_spec options[] = {
    {"jobs", 'j', "[IDS]", set_jobs, AT(selection), "only these jobs"},
    {"partition", 'p', "NAMES", selection_option_partitions, AT(selection),
     "only these partitions' jobs"},
    {"user", 'u', "USERS", selection_option_users, AT(selection), "only these users' jobs"},
    {"users"},
    {"format", 'o', "FORMAT", option_set_text, AT(format), "columns by letter: '%.9i %Y'",
     "SPRIO_FORMAT"},
    {"long", 'l', NULL, option_set_flag, AT(long_form), "more columns"},
    {"noheader", 'h', NULL, option_set_flag, AT(no_header), "leave out the header"},
    {"norm", 'n', NULL, option_set_flag, AT(normalized), "show the priority as a fraction"},
    {"sort", 'S', "KEYS", option_set_text, AT(sort), "the order, by letter: '-Y,i'"},
    {"weights", 'w', NULL, option_set_flag, AT(weights), "say what decides the order"},
    {"local", 0, NULL, NULL, 0, "the default: this cluster's jobs"},
    {"federation", 0, NULL, NULL, 0, "the same, since a cluster stands alone"},
    {"sibling"},
    {"verbose", 'v', .help = "'drover why JOB' tells more", .support = OPTION_IGNORED},
    SLURM_JSON_OPTIONS(AT(json)),
    SLURM_COMMON_OPTIONS(struct sprio, 0),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const char no_weights[] =
    "There are no weights: waiting jobs are sorted by one thing after another.\n"
    "A higher TIER goes first, and a priority set by staff or a NICE moves a job.\n"
    "Under the default policy, OVERDUE jobs then go first, oldest first; next come\n"
    "those whose STANDING is within their share, shortest first, by their PREDICTED\n"
    "run times and their limits.\n";

static enum err_code lay_out(const struct sprio *sprio, struct slurm_layout *layout,
                             struct slurm_order *order, struct err *err)
{
    AUTO_FREE char *usual =
        xasprintf("%%.15i %%9r %s%s %%.10f %%.10Q%s%s", sprio->long_form ? "%.8u %.10o " : "",
                  sprio->normalized ? "%10y" : "%.10Y", ORDERING,
                  sprio->long_form ? " %.11w %.10n %.11N" : "");
    TRY(slurm_layout_parse_letters(layout, &fields, sprio->format ? sprio->format : usual, err));
    if (layout->unknown.len > 0)
        report_error("Invalid job format specification: %s", layout->unknown.data);
    if (sprio->sort)
        TRY(slurm_order_parse(order, &fields, sprio->sort, err));
    return slurm_order_parse(order, &fields, "i", err);
}

static int compare_shares(const void *left, const void *right)
{
    const FairShare *a = *(FairShare *const *)left;
    const FairShare *b = *(FairShare *const *)right;
    int order = strcmp(a->user, b->user);
    return order ? order : strcmp(a->account, b->account);
}

/* The list's shares have been sorted. */
static const FairShare *find_share(const AccountList *list, const Job *job)
{
    FairShare key = FAIR_SHARE__INIT;
    key.user = job->owner->user_name;
    key.account = list->configured && *job->request->account ? job->request->account : ROOT_ACCOUNT;
    FairShare **found = list->n_shares ? bsearch(&(FairShare *){&key}, list->shares, list->n_shares,
                                                 sizeof(FairShare *), compare_shares)
                                       : NULL;
    return found ? *found : NULL;
}

/* Empty unless the jobs are all one user's. */
static char *sole_owner(const JobList *jobs)
{
    char *name = jobs->n_jobs ? jobs->jobs[0]->owner->user_name : "";
    for (size_t i = 1; i < jobs->n_jobs; i++)
        if (strcmp(name, jobs->jobs[i]->owner->user_name) != 0)
            return "";
    return name;
}

static enum err_code gather(struct sprio *sprio, struct listing *listing, struct row **rows,
                            size_t *count, struct err *err)
{
    const JobFilter *filter = &sprio->selection.filter;
    selection_set_states(&sprio->selection, SLURM_STATE_BIT(JOB_STATE__PENDING));
    ListJobs list = LIST_JOBS__INIT;
    list.filter = &sprio->selection.filter;
    list.brief = true;
    list.with_ranks = true;
    JobList jobs;
    enum err_code code = listing_fetch_queue(listing, &sprio->selection, &list, &jobs, err);
    if (code && code != ERR_NO_SUCH_JOB)
        return code;
    ListAccounts asked = LIST_ACCOUNTS__INIT;
    asked.with_shares = jobs.n_jobs > 0;
    asked.without_accounts = asked.without_users = true;
    asked.shares_of_user = sole_owner(&jobs);
    AccountList *accounts = NULL;
    TRY(call_list_accounts_as(&asked, &listing->arena, &accounts, err));
    listing->view.cluster = accounts->cluster;
    struct slurm_tree tree = slurm_tree_new(accounts, &listing->arena);
    if (accounts->n_shares > 1)
        qsort(accounts->shares, accounts->n_shares, sizeof(FairShare *), compare_shares);

    for (size_t i = 0; i < jobs.n_jobs; i++) {
        const Job *job = jobs.jobs[i];
        const Resources *resources = job->request->resources;
        struct row row = {{&listing->view, job},
                          slurm_tree_find_qos(&tree, job->request->qos),
                          find_share(accounts, job)};
        for (size_t p = 0; job->rank && p < resources->n_partitions; p++) {
            row.job.partition = resources->partitions[p];
            if (!filter->n_partitions ||
                strings_contain(filter->partitions, filter->n_partitions, row.job.partition))
                ARENA_PUSH(&listing->arena, *rows, *count, row);
        }
    }
    return ERR_NONE;
}

static enum err_code show(struct sprio *sprio, struct err *err)
{
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    struct slurm_order order = {0};
    TRY(lay_out(sprio, &layout, &order, err));
    AUTO_LISTING struct listing listing = {0};
    struct row *rows = NULL;
    size_t count = 0;
    TRY(gather(sprio, &listing, &rows, &count, err));
    if (count == 0 && sprio->selection.given & SELECTION_JOBS)
        return err_set(err, ERR_INVALID,
                       "Unable to find jobs matching user/id(s) specified; only a job that is "
                       "free to start has a place in the order");
    slurm_order_sort(&order, rows, count, sizeof *rows);
    if (sprio->json) {
        table_print_json(&layout, rows, count, sizeof *rows);
        return ERR_NONE;
    }
    AUTO_BUF struct buf out = {0};
    if (!sprio->no_header)
        slurm_layout_add_header(&out, &layout);
    for (size_t i = 0; i < count; i++)
        slurm_layout_add_row(&out, &layout, &rows[i]);
    fputs(buf_text(&out), stdout);
    return ERR_NONE;
}

static enum err_code read_arguments(struct sprio *sprio, int argc, char **argv, struct err *err)
{
    int operand = 0;
    TRY(options_read_environment(&table, argv[0], sprio, err));
    TRY(options_parse(&table, argc, argv, sprio, &operand, err));
    for (; sprio->takes_ids && operand < argc; operand++)
        TRY(selection_add_jobs(&sprio->selection, argv[operand], err));
    return slurm_refuse_operands(argc, argv, operand, err);
}

static void sprio_free(struct sprio *sprio)
{
    selection_free(&sprio->selection);
}

int sprio_main(int argc, char **argv)
{
    __attribute__((cleanup(sprio_free))) struct sprio sprio = {.selection = SELECTION_INIT};
    struct err err;
    int status = EXIT_SUCCESS;
    if (read_arguments(&sprio, argc, argv, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&sprio.common, &table, "[OPTION]...", &status))
        return status;
    if (sprio.weights)
        fputs(no_weights, stdout);
    else if (show(&sprio, &err))
        return slurm_report_failure(NULL, &err);
    return EXIT_SUCCESS;
}
