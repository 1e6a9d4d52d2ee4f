/* notices.c - `drover notices`. */
#include <glib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/say.h"
#include "base/strlist.h"
#include "fleet/commands.h"
#include "fleet/pages.h"
#include "model/limits.h"
#include "net/client.h"

struct settings {
    struct page_settings page;
    const char *condos;
    bool administrators;
};

static void format_recipients(struct buf *out, const Notice *notice)
{
    strings_join(out, notice->users, notice->n_users, ", ");
    for (size_t i = 0; i < notice->n_condos; i++)
        buf_printf(out, "%sowners of %s", out->len ? ", " : "", notice->condos[i]);
    if (notice->to_administrators)
        buf_printf(out, "%sadministrators", out->len ? ", " : "");
}

static void list_recipients(struct sheet *sheet, const Notice *notice)
{
    AUTO_BUF struct buf to = {0};
    format_recipients(&to, notice);
    sheet_text(sheet, buf_text(&to));
}

#define CELL(name, statement) SHEET_CELL(name, Notice, statement)

CELL(add_number, sheet_count(sheet, (int64_t)row->number))
CELL(add_time, sheet_instant(sheet, row->at_ms))
CELL(add_topic, sheet_text(sheet, row->topic))
CELL(add_subject, sheet_text(sheet, row->subject))
CELL(add_text, sheet_text(sheet, row->text))
CELL(add_to, list_recipients(sheet, row))

static const struct sheet_column columns[] = {
    {"number", NULL, add_number},   {"time", NULL, add_time}, {"topic", NULL, add_topic},
    {"subject", NULL, add_subject}, {"text", NULL, add_text}, {"to", NULL, add_to},
};

/* A notice is prose of several lines, which no table would hold. */
static void print_letter(const Notice *notice)
{
    g_autoptr(GDateTime) at = g_date_time_new_from_unix_local(notice->at_ms / 1000);
    g_autofree char *time = at ? g_date_time_format(at, "%F %R") : g_strdup("");
    AUTO_BUF struct buf to = {0};
    format_recipients(&to, notice);
    say("%s  %s  (%s, to %s)", time, notice->subject, notice->topic, buf_text(&to));
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, notice->text, "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        say("    %s", lines.items[i]);
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    ArchivePage page = ARCHIVE_PAGE__INIT;
    TRY(pages_read(invocation, CALL__BODY_READ_NOTICES, &page, err));
    bool is_data = invocation->common->format != SHEET_TABLE;
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    for (size_t i = page.n_notices; i > 0; i--) {
        if (is_data)
            sheet_add_row(&sheet, page.notices[i - 1]);
        else
            print_letter(page.notices[i - 1]);
    }
    if (is_data)
        command_print(invocation, &sheet);
    else if (page.n_notices == 0)
        say("There are no notices.");
    return ERR_NONE;
}

static enum err_code send_notice(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    AUTO_STRLIST struct strlist users = {0};
    AUTO_STRLIST struct strlist condos = {0};
    strlist_split(&users, settings->page.user ? settings->page.user : "", ",");
    strlist_split(&condos, settings->condos ? settings->condos : "", ",");
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, invocation->n_operands > 1 ? invocation->operands[1] : "");
    if (g_str_equal(buf_text(&text), "-")) {
        buf_truncate(&text, 0);
        TRY(io_read_all(STDIN_FILENO, "standard input", LIMIT_NOTICE_BYTES, &text, err));
    }
    Notice notice = NOTICE__INIT;
    notice.topic = settings->page.action ? (char *)settings->page.action : "general";
    notice.subject = invocation->operands[0];
    notice.text = (char *)buf_text(&text);
    notice.users = users.items;
    notice.n_users = users.count;
    notice.condos = condos.items;
    notice.n_condos = condos.count;
    notice.to_administrators = settings->administrators;
    SendNotices call = SEND_NOTICES__INIT;
    ARENA_PUSH(invocation->arena, call.notices, call.n_notices, &notice);
    return client_ask(CALL__BODY_SEND_NOTICES, &call, invocation->arena, NULL, err);
}

static const struct option_spec list_options[] = {
    {"topic", 0, "WORD", PAGE_TEXT(action), "only on this, such as warranty or purge"},
    {"user", 'u', "NAME", PAGE_TEXT(user), "those that name this user; for the staff"},
    {"everyone", 0, PAGE_FLAG(everyones), "those to anyone; for the staff"},
    PAGE_OPTIONS,
    HELP_OPTION,
};

static const struct option_spec send_options[] = {
    {"user", 'u', "NAMES", PAGE_TEXT(user), "to these users, with commas"},
    {"condo", 0, "NAMES", option_set_text, offsetof(struct settings, condos),
     "to the owners of these condos"},
    {"administrators", 0, NULL, option_set_flag, offsetof(struct settings, administrators),
     "to the administrators"},
    {"topic", 0, "WORD", PAGE_TEXT(action), "by default, general"},
    REASON_OPTION,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Shows the notices to you."},
    {"send", send_notice, TABLE_OF(send_options),
     "Stores and mails a notice. A TEXT of - is read from standard input.", "SUBJECT [TEXT]", 1, 2},
};

const struct command notices_command = {"notices", sizeof(struct settings), verbs, COUNT_OF(verbs)};
