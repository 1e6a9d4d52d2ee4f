/* audit.c - `drover audit`. */
#include "fleet/commands.h"
#include "fleet/pages.h"
#include "net/people.h"

/* The controller goes without a name rather than wait for a directory that is down. */
static const char *user_of(const AuditEntry *entry)
{
    return *entry->user ? entry->user : people_user_name(entry->uid);
}

static void describe_caller(struct sheet *sheet, const AuditEntry *entry)
{
    AUTO_BUF struct buf who = {0};
    buf_printf(&who, "%s%s%s", user_of(entry), *entry->origin ? "@" : "", entry->origin);
    if (*entry->sudo_user)
        buf_printf(&who, " (%s)", entry->sudo_user);
    sheet_text(sheet, who.data);
}

#define CELL(name, statement) SHEET_CELL(name, AuditEntry, statement)

CELL(add_number, sheet_count(sheet, (int64_t)row->number))
CELL(add_time, sheet_instant(sheet, row->at_ms))
CELL(add_who, describe_caller(sheet, row))
CELL(add_user, sheet_text(sheet, user_of(row)))
CELL(add_uid, sheet_count(sheet, row->uid))
CELL(add_sudo_user, sheet_text_if_any(sheet, row->sudo_user))
CELL(add_origin, sheet_text_if_any(sheet, row->origin))
CELL(add_action, sheet_text_if_any(sheet, row->action))
CELL(add_target, sheet_text_if_any(sheet, row->target))
CELL(add_reason, sheet_text_if_any(sheet, row->reason))
CELL(add_detail, sheet_text_if_any(sheet, row->detail))

static const struct sheet_column columns[] = {
    {"number", "NO", add_number},     {"time", "TIME", add_time},
    {"who", "WHO", add_who},          {"user", NULL, add_user},
    {"uid", NULL, add_uid},           {"sudo_user", NULL, add_sudo_user},
    {"origin", NULL, add_origin},     {"action", "ACTION", add_action},
    {"target", "TARGET", add_target}, {"reason", "REASON", add_reason},
    {"detail", "DETAIL", add_detail},
};

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    ArchivePage page = ARCHIVE_PAGE__INIT;
    TRY(pages_read(invocation, CALL__BODY_READ_AUDIT, &page, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "The audit log has nothing that matches.";
    for (size_t i = page.n_entries; i > 0; i--)
        sheet_add_row(&sheet, page.entries[i - 1]);
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static const struct option_spec options[] = {
    {"user", 'u', "USER", PAGE_TEXT(user), "only what this name or uid did"},
    {"action", 0, "WORDS", PAGE_TEXT(action),
     "only actions that start so, as node or 'job cancel'"},
    {"target", 't', "NAME", PAGE_TEXT(target), "only what was done to this node, job or account"},
    PAGE_OPTIONS,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {NULL, list, TABLE_OF(options), "Lists administrative actions: who, when, what and why."},
};

const struct command audit_command = {"audit", sizeof(struct page_settings), verbs,
                                      COUNT_OF(verbs)};
