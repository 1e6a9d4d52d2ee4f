#include "dialect/slurm/report_fields.h"

#include <pwd.h>
#include <string.h>

#include "base/strlist.h"

enum {
    AMOUNT = SLURM_FIELD_OWN_FLAG,
    AMOUNT_WIDTH = 8,
    PERCENTAGE_WIDTH = 9,
};

static const struct slurm_report_unit units[] = {
    {{"SecPer", 4}, "Seconds/Percentage of Total", 1, true},
    {{"MinPer", 4}, "Minutes/Percentage of Total", 60, true},
    {{"HourPer", 5}, "Hours/Percentage of Total", 3600, true},
    {{"Seconds", 1}, "Seconds", 1},
    {{"Minutes", 1}, "Minutes", 60},
    {{"Hours", 1}, "Hours", 3600},
    {{"Percent", 1}, "Percentage of Total", 0, true},
};

static const struct slurm_report_tres known[] = {
    {"cpu", TALLY_CPUS},        {"mem", TALLY_MEMORY_MIB}, {"node", TALLY_NODES},
    {"billing", TALLY_BILLING}, {"gres/gpu", TALLY_GPUS},
};

const struct slurm_report_unit *slurm_report_unit(const char *word)
{
    return SLURM_KEYWORD_FIND(units, word);
}

enum err_code slurm_report_parse_tres(const char *text, struct arena *arena,
                                      struct slurm_report_tres **items, size_t *count,
                                      struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, text, ", ");
    for (size_t n = 0; n < names.count; n++) {
        size_t before = *count;
        for (size_t i = 0; i < COUNT_OF(known); i++)
            if (strcasecmp(names.items[n], known[i].name) == 0 ||
                strcasecmp(names.items[n], "all") == 0)
                ARENA_PUSH(arena, *items, *count, known[i]);
        if (*count == before)
            return err_set(err, ERR_INVALID,
                           "'%.80s' is not counted; cpu, mem, node, billing and gres/gpu are",
                           names.items[n]);
    }
    return names.count ? ERR_NONE : err_set(err, ERR_INVALID, "No valid TRES given");
}

void slurm_report_format_amount(struct buf *out, const struct slurm_report_unit *unit,
                                double seconds, double whole)
{
    if (unit->seconds)
        buf_printf(out, "%.0f", seconds / unit->seconds);
    if (unit->with_percentage && whole > 0)
        buf_printf(out, "%s%.2f%%%s", unit->seconds ? "(" : "", seconds / whole * 100,
                   unit->seconds ? ")" : "");
}

static const struct slurm_report_row *row_of(const void *row)
{
    return row;
}

static void print_cluster(struct buf *out, const void *row)
{
    buf_add_text(out, row_of(row)->cluster);
}

static void print_account(struct buf *out, const void *row)
{
    buf_add_repeated(out, ' ', row_of(row)->indent);
    buf_add_text(out, row_of(row)->account);
}

static void print_login(struct buf *out, const void *row)
{
    buf_add_text(out, row_of(row)->user);
}

static void print_proper_name(struct buf *out, const void *row)
{
    const struct passwd *user = *row_of(row)->user ? getpwnam(row_of(row)->user) : NULL;
    /* Users may choose their own, and a bar in it would forge a field. */
    if (user && user->pw_gecos)
        buf_add(out, user->pw_gecos, strcspn(user->pw_gecos, ",|"));
}

static void print_tres_name(struct buf *out, const void *row)
{
    buf_add_text(out, row_of(row)->tres.name);
}

static void print_tres_count(struct buf *out, const void *row)
{
    if (row_of(row)->capacity > 0)
        buf_printf(out, "%.0f", row_of(row)->capacity);
}

static double used_s(const struct slurm_report_row *row)
{
    return row->sum.seconds[row->tres.measure];
}

static double whole_s(const struct slurm_report_row *row)
{
    return row->capacity * row->period_s;
}

static void print_used(struct buf *out, const void *row)
{
    slurm_report_format_amount(out, row_of(row)->unit, used_s(row), whole_s(row));
}

/* Jobs that share a node each count it, so nodes have no idle time. */
static void print_idle(struct buf *out, const void *row)
{
    if (row_of(row)->capacity > 0 && row_of(row)->tres.measure != TALLY_NODES)
        slurm_report_format_amount(out, row_of(row)->unit, GREATER(whole_s(row) - used_s(row), 0),
                                   whole_s(row));
}

static void print_reported(struct buf *out, const void *row)
{
    if (row_of(row)->capacity > 0)
        slurm_report_format_amount(out, row_of(row)->unit, whole_s(row), whole_s(row));
}

static const struct slurm_field fields[] = {
    {"Accounts", 0, "Account", print_account, .width = 15},
    {"Allocated", .print = print_used, .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"Clusters", 0, "Cluster", print_cluster, .width = 9},
    {"Down", .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"Energy", .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"Idle", .print = print_idle, .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"Login", .print = print_login, .width = 9},
    {"OverCommitted", 0, "Over Comm", .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"Planned", .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"PlannedDown", 0, "PLND Down", .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"ProperName", 0, "Proper Name", print_proper_name, .width = 15},
    {"Reported", .print = print_reported, .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"Reserved", 0, "Planned", .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"TresCount", 0, "TRES Count", print_tres_count, .width = 10},
    {"TresName", 0, "TRES Name", print_tres_name, .width = 14},
    {"Used", .print = print_used, .width = AMOUNT_WIDTH, .flags = AMOUNT},
    {"User", 0, "Login", print_login, .width = 9},
};

const struct slurm_fields slurm_report_fields = {fields, COUNT_OF(fields)};

void slurm_report_fit(struct slurm_layout *layout, const struct slurm_report_row *rows,
                      size_t count, const struct slurm_report_unit *unit)
{
    AUTO_BUF struct buf cell = {0};
    for (size_t c = 0; c < layout->count; c++) {
        struct slurm_column *column = &layout->columns[c];
        if (!(column->field->flags & AMOUNT) || column->width != AMOUNT_WIDTH)
            continue;
        if (unit->seconds && unit->with_percentage)
            column->width += PERCENTAGE_WIDTH;
        for (size_t i = 0; i < count; i++) {
            buf_truncate(&cell, 0);
            slurm_field_print(&cell, column->field, &rows[i]);
            column->width = GREATER(column->width, cell.len);
        }
    }
}
