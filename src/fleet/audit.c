/* audit.c - `drover audit`. */
#include "fleet/commands.h"
#include "fleet/pages.h"
#include "net/people.h"

static const struct sheet_column columns[] = {
    {"number", "NO"},
    {"time", "TIME"},
    {"who", "WHO"},
    {"user"},
    {"uid"},
    {"sudo_user"},
    {"origin"},
    {"action", "ACTION"},
    {"target", "TARGET"},
    {"reason", "REASON"},
    {"detail", "DETAIL"},
};

static void add_row(struct sheet *sheet, const AuditEntry *entry)
{
    /* The controller goes without a name rather than wait for a directory that is down. */
    const char *user = *entry->user ? entry->user : people_user_name(entry->uid);
    AUTO_BUF struct buf who = {0};
    buf_printf(&who, "%s%s%s", user, *entry->origin ? "@" : "", entry->origin);
    if (*entry->sudo_user)
        buf_printf(&who, " (%s)", entry->sudo_user);
    sheet_count(sheet, (int64_t)entry->number);
    sheet_instant(sheet, entry->at_ms);
    sheet_text(sheet, who.data);
    sheet_text(sheet, user);
    sheet_count(sheet, entry->uid);
    const char *texts[] = {entry->sudo_user, entry->origin, entry->action,
                           entry->target,    entry->reason, entry->detail};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sheet_text_if_any(sheet, texts[i]);
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    ArchivePage page = ARCHIVE_PAGE__INIT;
    TRY(pages_read(invocation, CALL__BODY_READ_AUDIT, &page, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "The audit log has nothing that matches.";
    for (size_t i = page.n_entries; i > 0; i--)
        add_row(&sheet, page.entries[i - 1]);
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
