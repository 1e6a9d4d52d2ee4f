/* sacctmgr_list.c - sacctmgr's listings. */
#include <pwd.h>
#include <string.h>

#include "base/clock.h"
#include "base/duration.h"
#include "base/time_units.h"
#include "cli/calls.h"
#include "cli/slurm/sacctmgr.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/version.h"

#define MAX_LIMITS "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"

enum {
    LABEL_MEMORY_MS = 25 * HOUR_MS, /* all that sacct shows by default, on the longest day */
};

static const struct format {
    enum slurm_entity entity;
    const char *own;
    const char *association; /* what WithAssoc adds */
    const char *limits;
} formats[] = {
    {SLURM_ACCOUNT, "Account,Description,Organization", ",Cluster,ParentName,User",
     ",Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins," MAX_LIMITS},
    {SLURM_USER, "User,DefaultAccount,AdminLevel", ",Cluster,Account,Partition",
     ",Share,Priority," MAX_LIMITS},
    {SLURM_ASSOCIATION, "Cluster,Account,User,Partition", NULL,
     ",Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES,"
     "MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins"},
    {SLURM_CLUSTER, "Cluster,ControlHost,ControlPort,RPC", NULL,
     ",Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS"},
    {SLURM_QOS,
     "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThres,UsageFactor",
     NULL,
     ",GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,"
     "MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES"},
    {SLURM_TRES_TYPES, "Type,Name,ID", NULL, ""},
};

static enum err_code lay_out(const struct slurm_statement *statement,
                             const struct slurm_fields *fields, struct slurm_layout *layout,
                             struct err *err)
{
    const struct slurm_conditions *where = &statement->where;
    AUTO_BUF struct buf text = {0};
    strings_join(&text, where->format.items, where->format.count, ",");
    for (size_t i = 0; !text.len && i < COUNT_OF(formats); i++) {
        const struct format *format = &formats[i];
        if (format->entity != statement->entity)
            continue;
        bool extended = format->association && where->with_associations;
        bool with_limits = (extended || !format->association) && !where->without_limits;
        buf_printf(&text, "%s%s%s%s", format->own, extended ? format->association : "",
                   with_limits ? format->limits : "",
                   format->association && where->with_coordinators ? ",Coordinators" : "");
    }
    TRY(slurm_layout_parse_accounting(layout, fields, buf_text(&text), err));
    if (where->as_tree)
        table_make_room_for_tree(layout, slurm_field_by_name(&slurm_account_fields, "Account"));
    return ERR_NONE;
}

/* Where there are no accounts, a job may name any. Tools take one from sacct, and then look for it
 * among the user's. */
static enum err_code add_labels(struct slurm_statement *statement, struct account_rows *rows,
                                struct err *err)
{
    for (size_t i = 0, count = rows->count; i < count; i++) {
        struct slurm_account_row row = rows->items[i];
        struct passwd *user = row.user ? getpwnam(row.user) : NULL;
        if (!user)
            continue;
        JobFilter filter = JOB_FILTER__INIT;
        filter.uids = &user->pw_uid;
        filter.n_uids = 1;
        int64_t now_ms = clock_wall_ms();
        AUTO_TALLY struct tally tally = {now_ms - LABEL_MEMORY_MS, now_ms, now_ms,
                                         .wants_waiting = true};
        TRY(call_tally_history(&filter, &tally, err));
        for (size_t c = 0; c < tally.count; c++) {
            row.label = arena_strdup(&statement->arena, tally.cells[c].account);
            if (*row.label && strcmp(row.label, ROOT_ACCOUNT) != 0)
                ARENA_PUSH(&statement->arena, rows->items, rows->count, row);
        }
    }
    return ERR_NONE;
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_rows(const void *left, const void *right, void *entity)
{
    const struct slurm_account_row *a = left;
    const struct slurm_account_row *b = right;
    int by_user = compare_texts(a->user, b->user);
    if (by_user && *(enum slurm_entity *)entity == SLURM_USER)
        return by_user;
    if (a->branch == b->branch)
        return by_user ? by_user : compare_texts(a->label, b->label);
    if (*(enum slurm_entity *)entity == SLURM_ASSOCIATION)
        return COMPARE(a->branch, b->branch);
    return strcmp(a->branch->account->name, b->branch->account->name);
}

static struct account_rows choose_associations(struct slurm_statement *statement,
                                               const struct slurm_tree *tree)
{
    const struct slurm_conditions *where = &statement->where;
    struct account_rows rows = sacctmgr_choose_members(statement, tree, true);
    if (statement->entity == SLURM_USER || where->only_defaults ||
        !slurm_names_admit(&where->users, ""))
        return rows;
    struct account_rows accounts = sacctmgr_choose_accounts(statement, tree);
    for (size_t i = 0; i < accounts.count; i++)
        ARENA_PUSH(&statement->arena, rows.items, rows.count, accounts.items[i]);
    return rows;
}

static struct account_rows accounts_of_users(struct slurm_statement *statement,
                                             const struct slurm_tree *tree)
{
    struct account_rows members = choose_associations(statement, tree);
    bool *seen = arena_alloc(&statement->arena, tree->count + 1);
    struct account_rows rows = {0};
    for (size_t i = 0; i < members.count; i++) {
        const struct slurm_branch *branch = members.items[i].branch;
        if (!seen[branch - tree->branches])
            ARENA_PUSH(&statement->arena, rows.items, rows.count,
                       ((struct slurm_account_row){tree, branch}));
        seen[branch - tree->branches] = true;
    }
    return rows;
}

static enum err_code choose(struct slurm_statement *statement, const struct slurm_tree *tree,
                            struct account_rows *rows, struct err *err)
{
    enum slurm_entity entity = statement->entity;
    bool associations = statement->where.with_associations || entity == SLURM_ASSOCIATION;
    if (entity == SLURM_QOS) {
        *rows = sacctmgr_choose_qos(statement, tree);
    } else if (entity == SLURM_CLUSTER) {
        ARENA_PUSH(&statement->arena, rows->items, rows->count,
                   ((struct slurm_account_row){tree, tree->branches}));
    } else if (entity == SLURM_USER && !associations) {
        *rows = sacctmgr_choose_users(statement, tree);
    } else {
        *rows = (associations ? choose_associations : accounts_of_users)(statement, tree);
        if (associations && !tree->list->configured && !statement->where.accounts.count)
            TRY(add_labels(statement, rows, err));
        if (rows->count > 1)
            qsort_r(rows->items, rows->count, sizeof *rows->items, compare_rows, &entity);
    }
    return ERR_NONE;
}

struct tres_row {
    const char *cells[3];
};

static void print_cell(struct buf *out, const void *row, const void *position)
{
    buf_add_text(out, ((const struct tres_row *)row)->cells[*(const int *)position]);
}

static enum err_code list_tres(const struct slurm_statement *statement, struct table_style style,
                               struct err *err)
{
    static const int positions[] = {0, 1, 2};
    static const struct slurm_field fields[] = {
        {"Type", .width = 8, .print_detail = print_cell, .detail = &positions[0]},
        {"Name", .width = 15, .print_detail = print_cell, .detail = &positions[1]},
        {"ID", .width = 6, .print_detail = print_cell, .detail = &positions[2]},
    };
    static const struct tres_row rows[] = {{{"cpu", "", "1"}},
                                           {{"mem", "", "2"}},
                                           {{"node", "", "4"}},
                                           {{"billing", "", "5"}},
                                           {{"gres", "gpu", "1001"}}};
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    TRY(lay_out(statement, &(struct slurm_fields){fields, COUNT_OF(fields)}, &layout, err));
    table_print(style, &layout, rows, COUNT_OF(rows), sizeof *rows);
    return ERR_NONE;
}

static void list_configuration(const AccountList *list)
{
    AUTO_BUF struct buf out = {0};
    buf_add_text(&out, "Configuration data as of ");
    slurm_format_instant(&out, clock_wall_ms(), "");
    buf_printf(&out, "\nAccountsConfigured     = %s\nClusterName            = %s\n",
               list->configured ? "Yes" : "No", list->cluster);
    buf_add_text(&out, "PriorityDecayHalfLife  = ");
    duration_format_full(&out, list->half_life_s);
    buf_printf(&out,
               "\nSLURM_VERSION          = " SLURM_VERSION
               "\nTRESBillingWeights     = CPU=%g,Mem=%gG,GRES/gpu=%g\n",
               list->cpu_weight, list->memory_gib_weight, list->gpu_weight);
    fputs(out.data, stdout);
}

enum err_code sacctmgr_list(struct slurm_statement *statement, const struct slurm_tree *tree,
                            struct table_style style, struct err *err)
{
    if (statement->entity == SLURM_COORDINATOR)
        return err_set(err, ERR_INVALID, "coordinators are shown by 'list account withcoord'");
    if (statement->entity == SLURM_TRES_TYPES)
        return list_tres(statement, style, err);
    if (statement->entity == SLURM_CONFIGURATION) {
        if (style.json)
            return err_set(err, ERR_UNSUPPORTED, "the configuration has no --json");
        list_configuration(tree->list);
        return ERR_NONE;
    }
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    TRY(lay_out(statement, &slurm_account_fields, &layout, err));
    struct account_rows rows = {0};
    if (slurm_names_admit(&statement->where.clusters, tree->list->cluster))
        TRY(choose(statement, tree, &rows, err));
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i].own_limits_only = statement->where.own_limits_only;
        rows.items[i].indented = statement->where.as_tree;
    }
    table_print(style, &layout, rows.items, rows.count, sizeof *rows.items);
    return ERR_NONE;
}
