/* condo.c - `drover condo`. */
#include <pwd.h>
#include <string.h>

#include "base/strlist.h"
#include "fleet/commands.h"
#include "fleet/condo_report.h"
#include "model/preemption.h"
#include "net/client.h"

static enum err_code fetch(const struct invocation *invocation, const CondoList **list,
                           struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_CONDOS, &(Empty)EMPTY__INIT, invocation->arena, &reply, err));
    *list = reply->condo_list;
    return ERR_NONE;
}

static enum err_code find(const CondoList *list, const char *name, const CondoInfo **condo,
                          struct err *err)
{
    if ((*condo = condo_find(list, name)))
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "there is no condo '%.100s'; 'drover condo list' shows them",
                   name);
}

static void add_condo(struct sheet *sheet, const CondoInfo *condo)
{
    AUTO_BUF struct buf owners = {0};
    strings_join(&owners, condo->users, condo->n_users, ",");
    for (size_t i = 0; i < condo->n_groups; i++)
        buf_printf(&owners, "%s@%s", owners.len ? "," : "", condo->groups[i]);
    sheet_text(sheet, condo->name);
    sheet_text(sheet, condo->nodes);
    sheet_count(sheet, condo->node_count);
    sheet_text(sheet, buf_text(&owners));
    sheet_count(sheet, (int64_t)condo->n_members);
    sheet_text(sheet, preempt_mode_name(condo->rule->mode));
    sheet_seconds(sheet, condo->rule->min_run_s);
    sheet_seconds(sheet, condo->rule->grace_s);
    const uint64_t counts[] = {condo->cpus, condo->owners_cpus, condo->guests_cpus,
                               condo->gpus, condo->owners_gpus, condo->guests_gpus};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        sheet_count(sheet, (int64_t)counts[i]);
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    static const struct sheet_column columns[] = {
        {"name", "CONDO"},        {"nodes", "NODES"},
        {"node_count"},           {"owners", "OWNERS"},
        {"members", "MEMBERS"},   {"preempt", "PREEMPT"},
        {"min_run_s", "MIN RUN"}, {"grace_s", "GRACE"},
        {"cpus", "CPUS"},         {"owners_cpus", "OWN USE"},
        {"guests_cpus", "LENT"},  {"gpus", "GPUS"},
        {"owners_gpus"},          {"guests_gpus"},
    };
    const CondoList *all = NULL;
    TRY(fetch(invocation, &all, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "This cluster has no condos.";
    for (size_t i = 0; i < (invocation->n_operands ? invocation->n_operands : all->n_condos); i++) {
        const CondoInfo *condo = invocation->n_operands ? NULL : all->condos[i];
        if (!condo)
            TRY(find(all, invocation->operands[i], &condo, err));
        add_condo(&sheet, condo);
    }
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static void add_declared(struct sheet *sheet, char *const *names, size_t count, const char *kind,
                         const char *role)
{
    for (size_t i = 0; i < count; i++) {
        sheet_text(sheet, names[i]);
        sheet_text(sheet, kind);
        sheet_text(sheet, role);
        sheet_nothing(sheet);
        sheet_nothing(sheet);
    }
}

static enum err_code list_members(const struct invocation *invocation, struct err *err)
{
    static const struct sheet_column columns[] = {
        {"name", "NAME"},         {"kind", "KIND"},   {"role", "ROLE"},
        {"added_by", "ADDED BY"}, {"added", "ADDED"},
    };
    const CondoList *all = NULL;
    const CondoInfo *condo = NULL;
    TRY(fetch(invocation, &all, err));
    TRY(find(all, invocation->operands[0], &condo, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    add_declared(&sheet, condo->users, condo->n_users, "user", "owner");
    add_declared(&sheet, condo->groups, condo->n_groups, "group", "owner");
    add_declared(&sheet, condo->manager_users, condo->n_manager_users, "user", "manager");
    add_declared(&sheet, condo->manager_groups, condo->n_manager_groups, "group", "manager");
    for (size_t i = 0; i < condo->n_members; i++) {
        sheet_text(&sheet, condo->members[i]->user);
        sheet_text(&sheet, "user");
        sheet_text(&sheet, "member");
        sheet_text(&sheet, condo->members[i]->added_by);
        sheet_instant(&sheet, condo->members[i]->added_ms);
    }
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static enum err_code members(const struct invocation *invocation, struct err *err)
{
    if (invocation->n_operands == 1)
        return list_members(invocation, err);
    ChangeCondoMembers change = CHANGE_CONDO_MEMBERS__INIT;
    change.condo = invocation->operands[0];
    change.remove = strcmp(invocation->operands[1], "remove") == 0;
    if (!change.remove && strcmp(invocation->operands[1], "add") != 0)
        return err_set(err, ERR_INVALID,
                       "'%.60s' is neither add nor remove, as in 'drover condo "
                       "members CONDO add USER'",
                       invocation->operands[1]);
    AUTO_STRLIST struct strlist users = {0};
    for (size_t i = 2; i < invocation->n_operands; i++)
        strlist_split(&users, invocation->operands[i], ",");
    for (size_t i = 0; !change.remove && i < users.count; i++) {
        const struct passwd *known = getpwnam(users.items[i]);
        if (!known)
            return err_set(err, ERR_INVALID, "there is no user '%.100s'", users.items[i]);
    }
    change.users = users.items;
    change.n_users = users.count;
    TRY(client_ask(CALL__BODY_CHANGE_CONDO_MEMBERS, &change, invocation->arena, NULL, err));
    return list_members(invocation, err);
}

static enum err_code report(const struct invocation *invocation, struct err *err)
{
    const CondoList *all = NULL;
    TRY(fetch(invocation, &all, err));
    return condo_report(invocation, all, err);
}

#define FIELD(name) offsetof(struct condo_settings, name)
static const struct option_spec report_options[] = {
    {"period", 0, "NAME", option_set_text, FIELD(when.period),
     "as 2030, 2030-Q2 or 2030-04; by default this month"},
    {"since", 0, "TIME", option_set_text, FIELD(when.since),
     "from a date or time, or from so long ago, as 7d"},
    {"until", 0, "TIME", option_set_text, FIELD(when.until),
     "up to, but not including; by default now"},
    {"by", 0, "UNIT", option_set_text, FIELD(when.by),
     "a row for each month, quarter or year; by default of this year"},
    {"gpus", 0, NULL, option_set_flag, FIELD(gpus),
     "GPU-hours in the table, in place of CPU-hours"},
    LISTING_OPTIONS,
    HELP_OPTION,
};
static const struct option_spec options[] = {LISTING_OPTIONS, HELP_OPTION};
static const struct option_spec member_options[] = {REASON_OPTION, LISTING_OPTIONS, HELP_OPTION};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(options),
     "Lists the condos, their terms for guests, and their use now.", "[CONDO]...", 0, ANY_NUMBER},
    {"members", members, TABLE_OF(member_options),
     "Lists a condo's people, or adds or removes members.", "CONDO [add|remove USER...]", 1,
     ANY_NUMBER},
    {"report", report, TABLE_OF(report_options),
     "Shows what owners used, lent and borrowed, their waits, and what guests lost.", "[CONDO]...",
     0, ANY_NUMBER},
};

const struct command condo_command = {"condo", sizeof(struct condo_settings), verbs,
                                      COUNT_OF(verbs)};
