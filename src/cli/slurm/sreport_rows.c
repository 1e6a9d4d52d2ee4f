/* sreport_rows.c - the rows of each report. */
#include <inttypes.h>
#include <string.h>

#include "base/compare.h"
#include "base/number.h"
#include "cli/slurm/sreport.h"

enum {
    GROUP_WIDTH = 13,
    SHARE_WIDTH = 12,
};

/* A cell of the tally, with its place in the tree. An account that is not there, because it was
 * deleted or is only a label, stands straight below root, after the others. */
struct use {
    const struct slurm_branch *branch; /* NULL if it is not there */
    const char *account;
    const struct tally_cell *cell;
};

struct uses {
    struct use *items;
    size_t count;
};

static struct arena *arena_of(struct usage_report *report)
{
    return &report->selection.arena;
}

static int by_place(const void *left, const void *right)
{
    const struct use *a = left;
    const struct use *b = right;
    if (a->branch != b->branch)
        return a->branch && b->branch ? COMPARE(a->branch, b->branch) : a->branch ? -1 : 1;
    int order = strcmp(a->account, b->account);
    return order ? order : strcmp(a->cell->user, b->cell->user);
}

/* An account that is asked for brings all that is below it. */
static bool is_asked_for(const struct usage_report *report, const struct slurm_branch *branch,
                         const char *account)
{
    return slurm_names_admit(&report->accounts, account) ||
           slurm_branch_is_within(branch ? branch : report->tree.branches, &report->accounts);
}

static struct uses find_uses(struct usage_report *report)
{
    struct uses uses = {0};
    for (size_t i = 0; i < report->tally.count; i++) {
        const struct tally_cell *cell = &report->tally.cells[i];
        const char *account = *cell->account ? cell->account : ROOT_ACCOUNT;
        const struct slurm_branch *branch = slurm_tree_find(&report->tree, account);
        if (cell->sum.attempts && is_asked_for(report, branch, account))
            ARENA_PUSH(arena_of(report), uses.items, uses.count,
                       ((struct use){branch, branch ? branch->account->name : account, cell}));
    }
    if (uses.count > 1)
        qsort(uses.items, uses.count, sizeof *uses.items, by_place);
    return uses;
}

/* Adds to the last row, if that is for the same account and user. */
static void add_row(struct usage_report *report, const char *account, const char *user,
                    size_t depth, const struct tally_sum *sum)
{
    struct slurm_report_row *last = report->count ? &report->rows[report->count - 1] : NULL;
    if (last && strcmp(last->account, account) == 0 && strcmp(last->user, user) == 0)
        tally_sum_add(&last->sum, sum);
    else
        ARENA_PUSH(
            arena_of(report), report->rows, report->count,
            ((struct slurm_report_row){"", account, user, report->as_tree ? depth : 0, *sum}));
}

enum err_code sreport_utilization(struct usage_report *report, UNUSED struct err *err)
{
    add_row(report, "", "", 0, &(struct tally_sum){0});
    for (size_t i = 0; i < report->tally.count; i++)
        add_row(report, "", "", 0, &report->tally.cells[i].sum);
    return ERR_NONE;
}

static void add_strays(struct usage_report *report, struct uses uses, size_t first,
                       bool with_totals)
{
    for (size_t end = first; first < uses.count; first = end) {
        const char *account = uses.items[first].account;
        for (; end < uses.count && strcmp(uses.items[end].account, account) == 0; end++)
            if (with_totals)
                add_row(report, account, "", 1, &uses.items[end].cell->sum);
        for (size_t i = first; i < end; i++)
            add_row(report, account, uses.items[i].cell->user, 2, &uses.items[i].cell->sum);
    }
}

enum err_code sreport_accounts_by_user(struct usage_report *report, UNUSED struct err *err)
{
    const struct slurm_tree *tree = &report->tree;
    struct uses uses = find_uses(report);
    struct tally_sum *totals = arena_alloc(arena_of(report), (tree->count + 1) * sizeof *totals);
    for (size_t i = 0; i < uses.count; i++) {
        const struct slurm_branch *at = uses.items[i].branch;
        for (at = at ? at : tree->branches; at; at = at->parent)
            tally_sum_add(&totals[at - tree->branches], &uses.items[i].cell->sum);
    }
    /* With only some users' jobs, an account's total would not be its own. */
    bool with_totals = !(report->selection.given & SELECTION_USERS);
    size_t next = 0;
    for (size_t b = 0; tree->branches && b < tree->count; b++) {
        const struct slurm_branch *branch = &tree->branches[b];
        const char *name = branch->account->name;
        if (with_totals && totals[b].attempts && is_asked_for(report, branch, name))
            add_row(report, name, "", branch->depth, &totals[b]);
        for (; next < uses.count && uses.items[next].branch == branch; next++)
            add_row(report, name, uses.items[next].cell->user, branch->depth + 1,
                    &uses.items[next].cell->sum);
    }
    add_strays(report, uses, next, with_totals);
    return ERR_NONE;
}

static int by_use(const void *left, const void *right, void *measure)
{
    const struct slurm_report_row *a = left;
    const struct slurm_report_row *b = right;
    enum tally_measure which = *(enum tally_measure *)measure;
    int order = COMPARE(b->sum.seconds[which], a->sum.seconds[which]);
    if (!order)
        order = strcmp(a->user, b->user);
    return order ? order : strcmp(a->account, b->account);
}

static int by_user(const void *left, const void *right)
{
    const struct slurm_report_row *a = left;
    const struct slurm_report_row *b = right;
    int order = strcmp(a->user, b->user);
    return order ? order : strcmp(a->account, b->account);
}

static void merge_accounts(struct usage_report *report)
{
    qsort(report->rows, report->count, sizeof *report->rows, by_user);
    size_t kept = 1;
    for (size_t i = 1; i < report->count; i++) {
        struct slurm_report_row *last = &report->rows[kept - 1];
        if (strcmp(last->user, report->rows[i].user) != 0) {
            report->rows[kept++] = report->rows[i];
            continue;
        }
        last->account =
            arena_printf(arena_of(report), "%s, %s", last->account, report->rows[i].account);
        tally_sum_add(&last->sum, &report->rows[i].sum);
    }
    report->count = kept;
}

enum err_code sreport_users_by_account(struct usage_report *report, UNUSED struct err *err)
{
    struct uses uses = find_uses(report);
    for (size_t i = 0; i < uses.count; i++)
        add_row(report, uses.items[i].account, uses.items[i].cell->user, 0,
                &uses.items[i].cell->sum);
    if (report->count < 2)
        return ERR_NONE;
    if (report->groups_accounts)
        merge_accounts(report);
    qsort_r(report->rows, report->count, sizeof *report->rows, by_use, &report->measure);
    return ERR_NONE;
}

enum err_code sreport_top_users(struct usage_report *report, struct err *err)
{
    TRY(sreport_users_by_account(report, err));
    report->count = LESSER(report->count, (size_t)report->top_count);
    return ERR_NONE;
}

/* The least size of each column. */
struct sizes {
    uint64_t *least;
    size_t count;
    bool individual;
};

static enum err_code choose_sizes(struct usage_report *report, struct uses uses,
                                  struct sizes *sizes, struct err *err)
{
    struct arena *arena = arena_of(report);
    const char *grouping = report->grouping ? report->grouping : "50,250,500,1000";
    AUTO_STRLIST struct strlist words = {0};
    sizes->individual = slurm_word_is(grouping, "individual", 3);
    if (!sizes->individual) {
        strlist_split(&words, grouping, ",");
        ARENA_PUSH(arena, sizes->least, sizes->count, 0);
    }
    for (size_t i = 0; sizes->individual && i < uses.count; i++)
        ARENA_PUSH(arena, sizes->least, sizes->count, uses.items[i].cell->cpus);
    for (size_t i = 0; i < words.count; i++) {
        int64_t cpus = 0;
        if (number_parse(words.items[i], 0, INT32_MAX, &cpus, err))
            return err_prefix(err, "Grouping");
        ARENA_PUSH(arena, sizes->least, sizes->count, (uint64_t)cpus);
    }
    if (sizes->count > 1)
        qsort(sizes->least, sizes->count, sizeof *sizes->least, compare_uint64);
    size_t kept = 0;
    for (size_t i = 0; i < sizes->count; i++)
        if (i == 0 || sizes->least[i] != sizes->least[kept - 1])
            sizes->least[kept++] = sizes->least[i];
    sizes->count = kept;
    return ERR_NONE;
}

static void print_cell(struct buf *out, const void *row, const void *position)
{
    buf_add_text(out, ((const struct slurm_report_row *)row)->cells[*(const size_t *)position]);
}

static void add_column(struct usage_report *report, const char *name, int width)
{
    struct slurm_field field = {
        name, .width = width, .flags = SLURM_FIELD_NEVER_CUT, .print_detail = print_cell,
        .detail = arena_copy(arena_of(report), &report->column_count, sizeof(size_t))};
    ARENA_PUSH(arena_of(report), report->columns, report->column_count, field);
}

static void add_size_columns(struct usage_report *report, const struct sizes *sizes)
{
    struct arena *arena = arena_of(report);
    for (size_t i = 0; i < sizes->count; i++) {
        uint64_t least = sizes->least[i];
        const char *name =
            arena_printf(arena, "%s%" PRIu64 " CPUs", sizes->individual ? "" : ">= ", least);
        if (!sizes->individual && i + 1 < sizes->count)
            name =
                arena_printf(arena, "%" PRIu64 "-%" PRIu64 " CPUs", least, sizes->least[i + 1] - 1);
        add_column(report, name, GROUP_WIDTH);
    }
    add_column(report, "% of cluster", SHARE_WIDTH);
}

/* The account on whose line a use is shown. */
static const char *line_of(const struct usage_report *report, const struct use *use)
{
    const struct strlist *named = &report->accounts;
    const char *below = use->account;
    const struct slurm_branch *at = use->branch ? use->branch : report->tree.branches;
    if (report->flat || strings_contain_any_case(named->items, named->count, use->account))
        return use->account;
    for (; at->parent && !strings_contain_any_case(named->items, named->count, at->account->name);
         at = at->parent)
        below = at->account->name;
    return report->accounts_as_parents ? below : at->account->name;
}

static int by_account(const void *a, const void *b)
{
    return strcmp(((const struct use *)a)->account, ((const struct use *)b)->account);
}

static void add_size_row(struct usage_report *report, struct uses line, const struct sizes *sizes,
                         double all_s)
{
    struct arena *arena = arena_of(report);
    AUTO_FREE struct tally_sum *sums = xcalloc(sizes->count + 1, sizeof *sums);
    for (size_t i = 0; i < line.count; i++) {
        size_t column = 0;
        while (column + 1 < sizes->count && sizes->least[column + 1] <= line.items[i].cell->cpus)
            column++;
        tally_sum_add(&sums[column], &line.items[i].cell->sum);
        add_row(report, line.items[i].account, "", 0, &line.items[i].cell->sum);
    }
    struct slurm_report_row *row = &report->rows[report->count - 1];
    double own_s = row->sum.seconds[report->measure];
    const char **cells = arena_alloc(arena, (sizes->count + 1) * sizeof *cells);
    for (size_t i = 0; i < sizes->count; i++) {
        AUTO_BUF struct buf cell = {0};
        if (report->counts_jobs)
            number_format(&cell, sums[i].attempts, 0);
        else
            slurm_report_format_amount(&cell, report->unit, sums[i].seconds[report->measure],
                                       own_s);
        cells[i] = arena_strdup(arena, buf_text(&cell));
    }
    cells[sizes->count] = arena_printf(arena, "%.2f%%", all_s > 0 ? own_s / all_s * 100 : 0);
    row->cells = cells;
}

enum err_code sreport_sizes(struct usage_report *report, struct err *err)
{
    struct uses uses = find_uses(report);
    struct sizes sizes = {0};
    TRY(choose_sizes(report, uses, &sizes, err));
    add_size_columns(report, &sizes);
    double all_s = 0;
    for (size_t i = 0; i < uses.count; i++) {
        uses.items[i].account = line_of(report, &uses.items[i]);
        all_s += uses.items[i].cell->sum.seconds[report->measure];
    }
    if (uses.count > 1)
        qsort(uses.items, uses.count, sizeof *uses.items, by_account);
    for (size_t first = 0, end = 0; first < uses.count; first = end) {
        while (end < uses.count && by_account(&uses.items[first], &uses.items[end]) == 0)
            end++;
        add_size_row(report, (struct uses){&uses.items[first], end - first}, &sizes, all_s);
    }
    return ERR_NONE;
}
