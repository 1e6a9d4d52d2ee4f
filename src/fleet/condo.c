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
    TRY(client_ask(CALL__BODY_LIST_CONDOS, NULL, invocation->arena, &reply, err));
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

static void list_owners(struct sheet *sheet, const CondoInfo *condo)
{
    AUTO_BUF struct buf owners = {0};
    strings_join(&owners, condo->users, condo->n_users, ",");
    for (size_t i = 0; i < condo->n_groups; i++)
        buf_printf(&owners, "%s@%s", owners.len ? "," : "", condo->groups[i]);
    sheet_text(sheet, buf_text(&owners));
}

#define CONDO_CELL(name, statement) SHEET_CELL(name, CondoInfo, statement)

CONDO_CELL(add_name, sheet_text(sheet, row->name))
CONDO_CELL(add_nodes, sheet_text(sheet, row->nodes))
CONDO_CELL(add_node_count, sheet_count(sheet, row->node_count))
CONDO_CELL(add_owners, list_owners(sheet, row))
CONDO_CELL(add_members, sheet_count(sheet, (int64_t)row->n_members))
CONDO_CELL(add_preempt, sheet_text(sheet, preempt_mode_name(row->rule->mode)))
CONDO_CELL(add_min_run_s, sheet_seconds(sheet, row->rule->min_run_s))
CONDO_CELL(add_grace_s, sheet_seconds(sheet, row->rule->grace_s))
CONDO_CELL(add_cpus, sheet_count(sheet, (int64_t)row->cpus))
CONDO_CELL(add_owners_cpus, sheet_count(sheet, (int64_t)row->owners_cpus))
CONDO_CELL(add_guests_cpus, sheet_count(sheet, (int64_t)row->guests_cpus))
CONDO_CELL(add_gpus, sheet_count(sheet, (int64_t)row->gpus))
CONDO_CELL(add_owners_gpus, sheet_count(sheet, (int64_t)row->owners_gpus))
CONDO_CELL(add_guests_gpus, sheet_count(sheet, (int64_t)row->guests_gpus))

static const struct sheet_column condo_columns[] = {
    {"name", "CONDO", add_name},
    {"nodes", "NODES", add_nodes},
    {"node_count", NULL, add_node_count},
    {"owners", "OWNERS", add_owners},
    {"members", "MEMBERS", add_members},
    {"preempt", "PREEMPT", add_preempt},
    {"min_run_s", "MIN RUN", add_min_run_s},
    {"grace_s", "GRACE", add_grace_s},
    {"cpus", "CPUS", add_cpus},
    {"owners_cpus", "OWN USE", add_owners_cpus},
    {"guests_cpus", "LENT", add_guests_cpus},
    {"gpus", "GPUS", add_gpus},
    {"owners_gpus", NULL, add_owners_gpus},
    {"guests_gpus", NULL, add_guests_gpus},
};

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    const CondoList *all = NULL;
    TRY(fetch(invocation, &all, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(condo_columns);
    sheet.if_empty = "This cluster has no condos.";
    for (size_t i = 0; invocation->n_operands == 0 && i < all->n_condos; i++)
        sheet_add_row(&sheet, all->condos[i]);
    for (size_t i = 0; i < invocation->n_operands; i++) {
        const CondoInfo *condo = NULL;
        TRY(find(all, invocation->operands[i], &condo, err));
        sheet_add_row(&sheet, condo);
    }
    command_print(invocation, &sheet);
    return ERR_NONE;
}

struct person {
    const char *name;
    const char *kind;
    const char *role;
    const char *added_by; /* NULL for those that the site file names */
    int64_t added_ms;
};

#define PERSON_CELL(name, statement) SHEET_CELL(name, struct person, statement)

PERSON_CELL(add_person_name, sheet_text(sheet, row->name))
PERSON_CELL(add_person_kind, sheet_text(sheet, row->kind))
PERSON_CELL(add_person_role, sheet_text(sheet, row->role))
PERSON_CELL(add_person_added_by, sheet_text(sheet, row->added_by))
PERSON_CELL(add_person_added, sheet_instant(sheet, row->added_ms))

static const struct sheet_column person_columns[] = {
    {"name", "NAME", add_person_name},    {"kind", "KIND", add_person_kind},
    {"role", "ROLE", add_person_role},    {"added_by", "ADDED BY", add_person_added_by},
    {"added", "ADDED", add_person_added},
};

static void add_declared(struct sheet *sheet, char *const *names, size_t count, const char *kind,
                         const char *role)
{
    for (size_t i = 0; i < count; i++)
        sheet_add_row(sheet, &(struct person){names[i], kind, role});
}

static enum err_code list_members(const struct invocation *invocation, struct err *err)
{
    const CondoList *all = NULL;
    const CondoInfo *condo = NULL;
    TRY(fetch(invocation, &all, err));
    TRY(find(all, invocation->operands[0], &condo, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(person_columns);
    add_declared(&sheet, condo->users, condo->n_users, "user", "owner");
    add_declared(&sheet, condo->groups, condo->n_groups, "group", "owner");
    add_declared(&sheet, condo->manager_users, condo->n_manager_users, "user", "manager");
    add_declared(&sheet, condo->manager_groups, condo->n_manager_groups, "group", "manager");
    for (size_t i = 0; i < condo->n_members; i++) {
        const CondoMember *member = condo->members[i];
        sheet_add_row(&sheet, &(struct person){member->user, "user", "member", member->added_by,
                                               member->added_ms});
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
    for (size_t i = 0; !change.remove && i < users.count; i++)
        if (!getpwnam(users.items[i]))
            return err_set(err, ERR_INVALID, "there is no user '%.100s'", users.items[i]);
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
