#include "dialect/slurm/account_fields.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "base/strlist.h"
#include "dialect/slurm/keywords.h"
#include "model/preemption.h"

enum {
    SHORTEST_LIMIT_WORD = 4
};

static const struct slurm_account_row *row_of(const void *row)
{
    return row;
}

static const Account *account_of(const void *row)
{
    return row_of(row)->branch ? row_of(row)->branch->account : NULL;
}

/* NULL in the row of one of its members. */
static const Account *own_account(const void *row)
{
    return row_of(row)->user ? NULL : account_of(row);
}

static void add_if_any(struct buf *out, const char *text)
{
    buf_add_text(out, text ? text : "");
}

static void print_account(struct buf *out, const void *cells)
{
    const struct slurm_account_row *row = cells;
    if (!row->branch)
        return;
    if (row->indented)
        buf_add_repeated(out, ' ', row->branch->depth + (row->user != NULL));
    buf_add_text(out, row->label ? row->label : row->branch->account->name);
}

static void print_cluster(struct buf *out, const void *row)
{
    buf_add_text(out, row_of(row)->tree->list->cluster);
}

static void print_user(struct buf *out, const void *row)
{
    add_if_any(out, row_of(row)->user);
}

static void print_default_account(struct buf *out, const void *row)
{
    add_if_any(out, row_of(row)->default_account);
}

static void print_name(struct buf *out, const void *row)
{
    if (row_of(row)->qos)
        buf_add_text(out, row_of(row)->qos->name);
    else if (row_of(row)->user)
        print_user(out, row);
    else
        print_account(out, row);
}

static void print_description(struct buf *out, const void *row)
{
    if (row_of(row)->qos)
        buf_add_text(out, row_of(row)->qos->description);
    else if (account_of(row))
        buf_add_text(out, account_of(row)->description);
}

static void print_organization(struct buf *out, const void *row)
{
    if (account_of(row))
        buf_add_text(out, account_of(row)->organization);
}

static void print_parent(struct buf *out, const void *row)
{
    if (own_account(row) && row_of(row)->branch->parent)
        buf_add_text(out, row_of(row)->branch->parent->account->name);
}

static void print_share(struct buf *out, const void *row)
{
    if (row_of(row)->member)
        number_format(out, GREATER(row_of(row)->member->share, 1), 0);
    else if (account_of(row))
        number_format(out, own_account(row) ? GREATER(account_of(row)->share, 1) : 1, 0);
}

static void add_once_each(struct buf *out, struct strlist *names)
{
    strlist_sort_unique(names);
    strings_join(out, names->items, names->count, ",");
}

static bool coordinates(const char *user, const struct slurm_branch *branch)
{
    for (; branch; branch = branch->parent)
        if (strings_contain(branch->account->coordinators, branch->account->n_coordinators, user))
            return true;
    return false;
}

/* An account's coordinators, or the accounts that a user coordinates. */
static void print_coordinators(struct buf *out, const void *cells)
{
    const struct slurm_account_row *row = cells;
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; row->user && i < row->tree->count; i++)
        if (coordinates(row->user, &row->tree->branches[i]))
            strlist_add(&names, row->tree->branches[i].account->name);
    for (const struct slurm_branch *at = row->branch; at && !row->user; at = at->parent) {
        for (size_t i = 0; i < at->account->n_coordinators; i++)
            strlist_add(&names, at->account->coordinators[i]);
        for (size_t i = 0; i < at->account->n_coordinator_groups; i++)
            strlist_adopt(&names,
                          xasprintf("%c%s", SLURM_GROUP_MARK, at->account->coordinator_groups[i]));
    }
    add_once_each(out, &names);
}

size_t slurm_row_qos(const struct slurm_account_row *row, char *const **names)
{
    static char *const usual[] = {NORMAL_QOS};
    if (row->member && row->member->n_qos) {
        *names = row->member->qos;
        return row->member->n_qos;
    }
    for (const struct slurm_branch *at = row->branch; at; at = at->parent) {
        *names = at->account->qos;
        if (at->account->n_qos)
            return at->account->n_qos;
    }
    *names = usual;
    return row->branch && slurm_tree_find_qos(row->tree, NORMAL_QOS);
}

const char *slurm_row_default_qos(const struct slurm_account_row *row)
{
    const char *name = row->member ? row->member->default_qos : "";
    for (const struct slurm_branch *at = row->branch; at && !*name; at = at->parent)
        name = at->account->default_qos;
    return name;
}

static void print_qos(struct buf *out, const void *row)
{
    AUTO_STRLIST struct strlist sorted = {0};
    char *const *names = NULL;
    for (size_t i = slurm_row_qos(row, &names); i > 0; i--)
        strlist_add(&sorted, names[i - 1]);
    if (row_of(row)->qos)
        strlist_add(&sorted, row_of(row)->qos->name);
    add_once_each(out, &sorted);
}

static void print_default_qos(struct buf *out, const void *row)
{
    buf_add_text(out, slurm_row_default_qos(row));
}

static void print_priority(struct buf *out, const void *row)
{
    if (row_of(row)->qos)
        number_format(out, row_of(row)->qos->priority, 0);
}

static void print_grace(struct buf *out, const void *row)
{
    if (row_of(row)->qos)
        duration_format_full(out, row_of(row)->qos->grace_s);
}

static void print_preempts(struct buf *out, const void *row)
{
    if (row_of(row)->qos)
        strings_join(out, row_of(row)->qos->preempts, row_of(row)->qos->n_preempts, ",");
}

static void print_min_run(struct buf *out, const void *row)
{
    if (row_of(row)->qos && row_of(row)->qos->min_run_s)
        duration_format_full(out, row_of(row)->qos->min_run_s);
}

static void print_preempt_mode(struct buf *out, const void *row)
{
    if (row_of(row)->qos)
        buf_add_text(out, preempt_mode_name(row_of(row)->qos->preempt_mode));
}

static void print_usage_factor(struct buf *out, const void *row)
{
    const Qos *qos = row_of(row)->qos;
    if (qos)
        buf_printf(out, "%f", qos->has_usage_factor ? qos->usage_factor : 1);
}

void slurm_format_budget(struct buf *out, const Account *account)
{
    if (account && account->budget)
        buf_printf(out, "cpu=%" PRId64, account->budget->cpu_s / 60);
}

static void print_budget(struct buf *out, const void *row)
{
    slurm_format_budget(out, own_account(row));
}

static void print_budget_minutes(struct buf *out, const void *row)
{
    if (own_account(row) && own_account(row)->budget)
        buf_printf(out, "%" PRId64, own_account(row)->budget->cpu_s / 60);
}

static void print_origin(struct buf *out, const void *cells)
{
    const struct slurm_account_row *row = cells;
    const protobuf_c_boolean *declared = own_account(row) ? &own_account(row)->declared : NULL;
    if (row->qos)
        declared = &row->qos->declared;
    if (row->member)
        declared = &row->member->declared;
    if (declared)
        buf_add_text(out, *declared ? "yes" : "no");
}

static void gather(struct slurm_limits *limits, Limit **items, size_t count, struct arena *arena)
{
    for (size_t i = 0; i < count; i++)
        ARENA_PUSH(arena, limits->items, limits->count, items[i]);
}

/* A limit on each job or user binds everything below the account that has it. */
static void print_limit(struct buf *out, const void *cells, const void *detail)
{
    const struct slurm_account_row *row = cells;
    const struct slurm_limit_word *word = detail;
    AUTO_ARENA struct arena arena = {0};
    struct slurm_limits limits = {0};
    bool inherits = word->scope != LIMIT_SCOPE__IN_TOTAL && !row->own_limits_only;
    if (row->qos)
        gather(&limits, row->qos->limits, row->qos->n_limits, &arena);
    if (row->member)
        gather(&limits, row->member->limits, row->member->n_limits, &arena);
    for (const struct slurm_branch *at = row->branch; at; at = at->parent)
        if (inherits || (at == row->branch && !row->user))
            gather(&limits, at->account->limits, at->account->n_limits, &arena);
    slurm_limits_format(out, word, limits);
}

#define LIMIT_FIELD(name, header, columns, scope, form, kind) \
    { \
        name, 0, header, .width = (columns), .print_detail = print_limit, \
                         .detail = &(const struct slurm_limit_word) \
        { \
            LIMIT_SCOPE__##scope, SLURM_LIMIT_##form, LIMIT_KIND__LIMIT_##kind \
        } \
    }
#define PLAIN(name, header, width, scope, kind) LIMIT_FIELD(name, header, width, scope, PLAIN, kind)
#define TRES(name, header, scope) LIMIT_FIELD(name, header, 13, scope, TRES, CPUS)
#define MINUTES(name, header, scope) LIMIT_FIELD(name, header, 13, scope, TRES_MINUTES, CPU_MINUTES)

/* The start of a name means the first field that starts so. */
static const struct slurm_field fields[] = {
    {"Account", .width = 10, .print = print_account},
    {"Accounts", 0, "Account", .width = 10, .print = print_account},
    {"Acct", 0, "Account", .width = 10, .print = print_account},
    {"AdminLevel", 0, "Admin", .width = 9},
    {"Cluster", .width = 10, .print = print_cluster},
    {"Clusters", 0, "Cluster", .width = 10, .print = print_cluster},
    {"Classification", 0, "Class", .width = 9},
    {"Coordinators", 0, "Coord Accounts", .width = 20, .print = print_coordinators},
    {"ControlHost", .width = 15},
    {"ControlPort", .width = 12},
    {"DefaultAccount", 0, "Def Acct", .width = 10, .print = print_default_account},
    {"DefaultQOS", 0, "Def QOS", .width = 9, .print = print_default_qos},
    {"DefaultWCKey", 0, "Def WCKey", .width = 9},
    {"Description", 0, "Descr", .width = 20, .print = print_description},
    {"Declared", .width = 8, .print = print_origin},
    {"Fairshare", 0, "Share", .width = 9, .print = print_share},
    {"Features", .width = 20},
    {"Federation", .width = 10},
    {"FedState", .width = 12},
    {"FedStateRaw", .width = 11},
    {"Flags", .width = 40},
    {"GraceTime", .width = 10, .print = print_grace},
    PLAIN("GrpCPUs", NULL, 8, IN_TOTAL, CPUS),
    {"GrpCPUMins", .width = 11, .print = print_budget_minutes},
    PLAIN("GrpCPURunMins", NULL, 13, IN_TOTAL, CPU_MINUTES),
    PLAIN("GrpJobs", NULL, 7, IN_TOTAL, RUNNING_JOBS),
    {"GrpJobsAccrue", .width = 13},
    PLAIN("GrpMemory", "GrpMem", 7, IN_TOTAL, MEMORY_MIB),
    PLAIN("GrpNodes", NULL, 8, IN_TOTAL, NODES),
    PLAIN("GrpSubmitJobs", "GrpSubmit", 9, IN_TOTAL, QUEUED_JOBS),
    TRES("GrpTRES", NULL, IN_TOTAL),
    {"GrpTRESMins", .width = 13, .print = print_budget},
    MINUTES("GrpTRESRunMins", NULL, IN_TOTAL),
    {"GrpWall", .width = 11},
    {"ID", .width = 6},
    {"LFT", .width = 6},
    {"LimitFactor", .width = 11},
    PLAIN("MaxCPUsPerJob", "MaxCPUs", 8, FOR_EACH_JOB, CPUS),
    PLAIN("MaxCPUMinsPerJob", "MaxCPUMins", 11, FOR_EACH_JOB, CPU_MINUTES),
    PLAIN("MaxCPUsPerUser", "MaxCPUsPU", 9, FOR_EACH_USER, CPUS),
    PLAIN("MaxCPUsPU", NULL, 9, FOR_EACH_USER, CPUS),
    PLAIN("MaxJobs", NULL, 7, FOR_EACH_USER, RUNNING_JOBS),
    {"MaxJobsAccrue", .width = 13},
    {"MaxJobsAccruePA", .width = 15},
    {"MaxJobsAccruePerAccount", 0, "MaxJobsAccruePA", .width = 15},
    {"MaxJobsAccruePU", .width = 15},
    {"MaxJobsAccruePerUser", 0, "MaxJobsAccruePU", .width = 15},
    PLAIN("MaxJobsPerUser", "MaxJobsPU", 9, FOR_EACH_USER, RUNNING_JOBS),
    PLAIN("MaxJobsPU", NULL, 9, FOR_EACH_USER, RUNNING_JOBS),
    PLAIN("MaxJobsPerAccount", "MaxJobsPA", 9, FOR_EACH_ACCOUNT, RUNNING_JOBS),
    PLAIN("MaxJobsPA", NULL, 9, FOR_EACH_ACCOUNT, RUNNING_JOBS),
    PLAIN("MaxNodesPerJob", "MaxNodes", 8, FOR_EACH_JOB, NODES),
    PLAIN("MaxNodesPerUser", "MaxNodesPU", 10, FOR_EACH_USER, NODES),
    PLAIN("MaxNodesPU", NULL, 10, FOR_EACH_USER, NODES),
    PLAIN("MaxSubmitJobs", "MaxSubmit", 9, FOR_EACH_USER, QUEUED_JOBS),
    PLAIN("MaxSubmitJobsPerUser", "MaxSubmitPU", 11, FOR_EACH_USER, QUEUED_JOBS),
    PLAIN("MaxSubmitJobsPU", "MaxSubmitPU", 11, FOR_EACH_USER, QUEUED_JOBS),
    PLAIN("MaxSubmitPU", NULL, 11, FOR_EACH_USER, QUEUED_JOBS),
    PLAIN("MaxSubmitJobsPerAccount", "MaxSubmitPA", 11, FOR_EACH_ACCOUNT, QUEUED_JOBS),
    PLAIN("MaxSubmitJobsPA", "MaxSubmitPA", 11, FOR_EACH_ACCOUNT, QUEUED_JOBS),
    PLAIN("MaxSubmitPA", NULL, 11, FOR_EACH_ACCOUNT, QUEUED_JOBS),
    TRES("MaxTRES", NULL, FOR_EACH_JOB),
    TRES("MaxTRESPerJob", "MaxTRES", FOR_EACH_JOB),
    MINUTES("MaxTRESMinsPerJob", "MaxTRESMins", FOR_EACH_JOB),
    {"MaxTRESPerNode", .width = 14},
    TRES("MaxTRESPerUser", "MaxTRESPU", FOR_EACH_USER),
    TRES("MaxTRESPU", NULL, FOR_EACH_USER),
    TRES("MaxTRESPerAccount", "MaxTRESPA", FOR_EACH_ACCOUNT),
    TRES("MaxTRESPA", NULL, FOR_EACH_ACCOUNT),
    MINUTES("MaxTRESRunMinsPerUser", "MaxTRESRunMinsPU", FOR_EACH_USER),
    MINUTES("MaxTRESRunMinsPU", NULL, FOR_EACH_USER),
    MINUTES("MaxTRESRunMinsPerAccount", "MaxTRESRunMinsPA", FOR_EACH_ACCOUNT),
    MINUTES("MaxTRESRunMinsPA", NULL, FOR_EACH_ACCOUNT),
    PLAIN("MaxWallDurationPerJob", "MaxWall", 11, FOR_EACH_JOB, TIME_S),
    PLAIN("MinCPUsPerJob", "MinCPUs", 8, LEAST_FOR_A_JOB, CPUS),
    {"MinPrioThreshold", 0, "MinPrioThres", .width = 12},
    TRES("MinTRESPerJob", "MinTRES", LEAST_FOR_A_JOB),
    {"Name", .width = 10, .print = print_name},
    {"NodeCount", .width = 9},
    {"NodeNames", .width = -20},
    {"Organization", 0, "Org", .width = 20, .print = print_organization},
    {"ParentName", .width = 10, .print = print_parent},
    {"ParentID", .width = 8},
    {"Partition", .width = 10},
    {"PluginIDSelect", .width = 14},
    {"Preempt", .width = 10, .print = print_preempts},
    {"PreemptExemptTime", .width = 19, .print = print_min_run},
    {"PreemptMode", .width = 11, .print = print_preempt_mode},
    {"Priority", .width = 10, .print = print_priority},
    {"QOS", .width = 20, .print = print_qos},
    {"QOSLevel", 0, "QOS", .width = 20, .print = print_qos},
    {"QOSRaw", 0, "QOS_RAW", .width = 10},
    {"RGT", .width = 6},
    {"RPC", .width = 5},
    {"Shares", 0, "Share", .width = 9, .print = print_share},
    {"TRES", .width = 20},
    {"User", .width = 10, .print = print_user},
    {"Users", 0, "User", .width = 10, .print = print_user},
    {"UsageFactor", .width = 11, .print = print_usage_factor},
    {"UsageThreshold", 0, "UsageThres", .width = 10},
    {"WCKeys", 0, "WCKey", .width = 10},
};

const struct slurm_fields slurm_account_fields = {fields, COUNT_OF(fields)};

const struct slurm_field *slurm_limit_field(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (slurm_word_is(word, fields[i].name, SHORTEST_LIMIT_WORD))
            return fields[i].print_detail ? &fields[i] : NULL;
    return NULL;
}
