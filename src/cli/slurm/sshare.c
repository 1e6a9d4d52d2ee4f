/* sshare.c - shows the fair share tree. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/slurm/common.h"
#include "cli/slurm/listing_help.h"
#include "cli/slurm/table.h"
#include "dialect/slurm/account_fields.h"
#include "model/wire.h"
#include "net/people.h"

struct sshare {
    struct slurm_common common;
    struct table_style style;
    struct strlist accounts;
    struct strlist users;
    const char *format;
    bool all_users;
    bool only_users;
    bool long_form;
    bool with_partition;
    bool lists_fields;
};

struct row {
    const struct slurm_tree *tree;
    const struct slurm_branch *branch;
    const FairShare *share;
    size_t indent;
    bool unranked; /* a member through a group who has had no job, and so has no place yet */
};

static const FairShare *share_of(const void *row)
{
    return ((const struct row *)row)->share;
}

static bool is_top(const void *row)
{
    return share_of(row)->depth == 0 && !*share_of(row)->user;
}

static void print_account(struct buf *out, const void *row)
{
    buf_add_repeated(out, ' ', ((const struct row *)row)->indent);
    buf_add_text(out, share_of(row)->account);
}

static void print_cluster(struct buf *out, const void *row)
{
    buf_add_text(out, ((const struct row *)row)->tree->list->cluster);
}

static void print_user(struct buf *out, const void *row)
{
    buf_add_text(out, share_of(row)->user);
}

static void print_raw_shares(struct buf *out, const void *row)
{
    if (!is_top(row))
        buf_printf(out, "%" PRIu32, share_of(row)->raw_shares);
}

static void print_raw_usage(struct buf *out, const void *row)
{
    buf_printf(out, "%.0f", share_of(row)->raw_usage);
}

enum shown_for {
    EVERY_ROW,
    ALL_BUT_THE_TOP,
    USERS,
};

struct fraction {
    size_t offset;
    enum shown_for shown_for;
};

static void print_fraction(struct buf *out, const void *row, const void *detail)
{
    const struct fraction *fraction = detail;
    if (((const struct row *)row)->unranked ||
        (fraction->shown_for == ALL_BUT_THE_TOP && is_top(row)) ||
        (fraction->shown_for == USERS && !*share_of(row)->user))
        return;
    buf_printf(out, "%f", *(const double *)((const char *)share_of(row) + fraction->offset));
}

static const Account *own_account(const void *row)
{
    const struct slurm_branch *branch = ((const struct row *)row)->branch;
    return branch && !*share_of(row)->user ? branch->account : NULL;
}

static void print_budget(struct buf *out, const void *row)
{
    slurm_format_budget(out, own_account(row));
}

static void print_spent(struct buf *out, const void *row)
{
    if (own_account(row) && own_account(row)->budget)
        buf_printf(out, "cpu=%" PRId64, own_account(row)->budget->spent_cpu_s / 60);
}

static void print_run_minutes(struct buf *out, const void *row)
{
    const FairShare *share = share_of(row);
    buf_printf(out, "cpu=%" PRId64 ",mem=%" PRId64 ",node=%" PRId64 ",gres/gpu=%" PRId64,
               share->cpu_run_minutes, share->memory_mib_run_minutes, share->node_run_minutes,
               share->gpu_run_minutes);
}

#define FRACTION(name, columns, member, shown_for) \
    { \
        name, .width = (columns), .print_detail = print_fraction, \
              .detail = &(const struct fraction) \
        { \
            offsetof(FairShare, member), shown_for \
        } \
    }

static const struct slurm_field items[] = {
    {"Account", .width = -20, .print = print_account},
    {"Cluster", .width = 10, .print = print_cluster},
    FRACTION("EffectvUsage", 13, effective_usage, EVERY_ROW),
    FRACTION("FairShare", 10, fair_share, USERS),
    {"GrpTRESMins", .width = 30, .print = print_budget},
    {"GrpTRESRaw", .width = 30, .print = print_spent},
    {"ID", .width = 6},
    FRACTION("LevelFS", 10, level_fs, ALL_BUT_THE_TOP),
    FRACTION("NormShares", 11, norm_shares, EVERY_ROW),
    FRACTION("NormUsage", 11, norm_usage, ALL_BUT_THE_TOP),
    {"Partition", .width = 12},
    {"RawShares", .width = 10, .print = print_raw_shares},
    {"RawUsage", .width = 11, .print = print_raw_usage, .flags = SLURM_FIELD_NEVER_CUT},
    {"TRESRunMins", .width = 30, .print = print_run_minutes},
    {"User", .width = 10, .print = print_user},
};

static const struct slurm_fields fields = {items, COUNT_OF(items)};

static enum err_code add_users(void *settings, UNUSED const struct option_spec *option,
                               const char *value, UNUSED struct err *err)
{
    struct sshare *sshare = settings;
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, value, ",");
    for (size_t i = 0; i < names.count; i++) {
        uint32_t uid = 0;
        struct err unknown;
        sshare->all_users |= strcmp(names.items[i], "-1") == 0;
        strlist_add(&sshare->users, people_parse_user(names.items[i], &uid, &unknown)
                                        ? names.items[i]
                                        : people_user_name(uid));
    }
    return ERR_NONE;
}

#define AT(member) offsetof(struct sshare, member)

static const struct option_spec options[] = {
    {"accounts", 'A', "NAMES", slurm_option_words, AT(accounts), "only these accounts"},
    {"all", 'a', NULL, option_set_flag, AT(all_users), "every user, and not just you"},
    {"users", 'u', "USERS", add_users, 0, "these users, in place of you"},
    {"Users", 'U', NULL, option_set_flag, AT(only_users), "leave out the accounts' own rows"},
    {"format", 'o', "FIELDS", option_set_text, AT(format), "the columns: 'Account,User,LevelFS'"},
    {"helpformat", 'e', NULL, option_set_flag, AT(lists_fields), "list the names of the fields"},
    {"long", 'l', NULL, option_set_flag, AT(long_form), "more columns"},
    {"partition", 'm', NULL, option_set_flag, AT(with_partition),
     "a column of partitions, which is blank: a share holds in all"},
    TABLE_OPTIONS(struct sshare),
    {"noheader", 'h'},
    {"verbose", 'v', .help = "there is no more to tell", .support = OPTION_IGNORED},
    SLURM_COMMON_OPTIONS(struct sshare, 0),
};

static const struct option_table table = {options, COUNT_OF(options)};

struct rows {
    struct row *items;
    size_t count;
    struct arena arena;
};

static void add_row(const struct sshare *sshare, struct rows *rows, struct row row)
{
    /* A step for each of the accounts above it that are listed. */
    const struct slurm_branch *above = row.branch;
    if (above && !*row.share->user)
        above = above->parent;
    for (; above && !sshare->only_users; above = above->parent)
        row.indent += slurm_names_admit(&sshare->accounts, above->account->name);
    ARENA_PUSH(&rows->arena, rows->items, rows->count, row);
}

/* A row for a user who may charge the account of shares[first], but has none under it; or NULL. */
static FairShare *newcomer(const struct row *account, size_t first, char *user,
                           const struct strlist *groups, struct arena *arena)
{
    const AccountList *list = account->tree->list;
    for (size_t i = first + 1; i < list->n_shares && *list->shares[i]->user; i++)
        if (strcmp(list->shares[i]->user, user) == 0)
            return NULL;
    const Member *member = slurm_branch_find_group(account->branch, groups);
    if (!member && (list->configured || groups->count == 0))
        return NULL;
    FairShare *share = wire_new(arena, &fair_share__descriptor);
    share->account = account->share->account;
    share->user = user;
    share->depth = account->share->depth + 1;
    share->raw_shares = member ? GREATER(member->share, 1) : 1;
    return share;
}

static bool is_shown(const struct sshare *sshare, const FairShare *share)
{
    if (!*share->user)
        return !sshare->only_users;
    return sshare->all_users ||
           strings_contain(sshare->users.items, sshare->users.count, share->user);
}

static void choose(const struct sshare *sshare, const struct slurm_tree *tree, struct rows *rows)
{
    size_t named = sshare->all_users ? 0 : sshare->users.count;
    AUTO_FREE struct strlist *groups = xcalloc(named + 1, sizeof *groups);
    for (size_t u = 0; u < named; u++)
        people_groups_of(sshare->users.items[u], &groups[u]);
    for (size_t i = 0; i < tree->list->n_shares; i++) {
        const FairShare *share = tree->list->shares[i];
        struct row row = {tree, slurm_tree_find(tree, share->account), share};
        if (!slurm_names_admit(&sshare->accounts, share->account))
            continue;
        if (is_shown(sshare, share))
            add_row(sshare, rows, row);
        for (size_t u = 0; !*share->user && row.branch && u < named; u++) {
            FairShare *own = newcomer(&row, i, sshare->users.items[u], &groups[u], &rows->arena);
            if (own)
                add_row(sshare, rows, (struct row){tree, row.branch, own, .unranked = true});
        }
    }
    for (size_t u = 0; u < named; u++)
        strlist_free(&groups[u]);
}

static enum err_code fetch(const struct sshare *sshare, struct arena *arena, AccountList **list,
                           struct err *err)
{
    ListAccounts asked = LIST_ACCOUNTS__INIT;
    asked.with_shares = asked.without_named_members = asked.without_users = true;
    if (!sshare->all_users && sshare->users.count == 1)
        asked.shares_of_user = sshare->users.items[0];
    if (sshare->accounts.count == 1)
        asked.shares_of_account = sshare->accounts.items[0];
    return call_list_accounts_as(&asked, arena, list, err);
}

static enum err_code show(struct sshare *sshare, struct err *err)
{
    AUTO_FREE char *usual = xasprintf(
        "Account,User,%sRawShares,NormShares,RawUsage,%s",
        sshare->with_partition ? "Partition," : "",
        sshare->long_form ? "NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,TRESRunMins"
                          : "EffectvUsage,FairShare");
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    TRY(slurm_layout_parse_accounting(&layout, &fields, sshare->format ? sshare->format : usual,
                                      err));
    if (sshare->users.count == 0)
        strlist_add(&sshare->users, people_user_name(getuid()));
    AUTO_ARENA struct arena arena = {0};
    AccountList *list = NULL;
    TRY(fetch(sshare, &arena, &list, err));
    struct slurm_tree tree = slurm_tree_new(list, &arena);
    struct rows rows = {0};
    choose(sshare, &tree, &rows);
    table_print(sshare->style, &layout, rows.items, rows.count, sizeof *rows.items);
    arena_free(&rows.arena);
    return ERR_NONE;
}

static void sshare_free(struct sshare *sshare)
{
    strlist_free(&sshare->accounts);
    strlist_free(&sshare->users);
}

int sshare_main(int argc, char **argv)
{
    __attribute__((cleanup(sshare_free))) struct sshare sshare = {0};
    struct err err;
    int first = 0;
    int status = EXIT_SUCCESS;
    if (options_parse(&table, argc, argv, &sshare, &first, &err) ||
        slurm_refuse_operands(argc, argv, first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&sshare.common, &table, "[OPTION]...", &status))
        return status;
    if (sshare.lists_fields)
        listing_print_field_names(&fields);
    else if (show(&sshare, &err))
        return slurm_report_failure(NULL, &err);
    return EXIT_SUCCESS;
}
