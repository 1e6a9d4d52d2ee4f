/* listings.c - `drover store audit` and `notices`, which list what was archived. */
#include <glib.h>

#include "admin/store/archives.h"
#include "admin/store/commands.h"
#include "admin/store/home.h"
#include "base/paths.h"
#include "base/strlist.h"
#include "model/archive.pb-c.h"
#include "model/wire.h"
#include "site/site.h"

struct listing {
    enum record_kind kind;
    const ProtobufCMessageDescriptor *type;
    struct sheet *sheet;
    GHashTable *seen; /* names */
};

static enum err_code list_record(void *context, const struct change *change, struct err *err)
{
    const struct listing *listing = context;
    if (change->record_kind != listing->kind ||
        !g_hash_table_add(listing->seen, g_bytes_new(change->name.data, change->name.length)))
        return ERR_NONE;
    AUTO_ARENA struct arena arena = {0};
    const void *message =
        wire_unpack(&arena, listing->type, change->body.data, change->body.length);
    if (!message)
        return err_set(err, ERR_DAMAGED, "an archived record is malformed");
    sheet_add_row(listing->sheet, message);
    return ERR_NONE;
}

static enum err_code find_archives(struct home *home, const char *folder, const char **path,
                                   struct err *err)
{
    Manifest manifest = MANIFEST__INIT;
    struct site *site = NULL;
    TRY(home_find(home, folder, err));
    TRY(home_read(home, &manifest, err));
    TRY(site_parse("the site file", (const char *)manifest.site.data, manifest.site.len, &site,
                   err));
    *path = site->retention.folder ? arena_strdup(&home->arena, site->retention.folder)
                                   : home_file(home, PATHS_ARCHIVES);
    site_free(site);
    return ERR_NONE;
}

static enum err_code list(const struct store_arguments *arguments, struct listing listing,
                          struct err *err)
{
    AUTO_HOME struct home home = HOME_INIT;
    const char *path = arguments->operand;
    if (!path)
        TRY(find_archives(&home, arguments->folder, &path, err));
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    listing.seen = seen;
    TRY(archives_read(path, list_record, &listing, err));
    listing.sheet->if_empty = "None are archived.";
    sheet_print(listing.sheet, arguments->format, stdout);
    return ERR_NONE;
}

#define ENTRY_CELL(name, statement) SHEET_CELL(name, AuditEntry, statement)

ENTRY_CELL(add_entry_number, sheet_count(sheet, (int64_t)row->number))
ENTRY_CELL(add_entry_time, sheet_instant(sheet, row->at_ms))
ENTRY_CELL(add_entry_uid, sheet_count(sheet, row->uid))
ENTRY_CELL(add_entry_user, sheet_text(sheet, row->user))
ENTRY_CELL(add_entry_sudo_user, sheet_text(sheet, row->sudo_user))
ENTRY_CELL(add_entry_origin, sheet_text(sheet, row->origin))
ENTRY_CELL(add_entry_action, sheet_text(sheet, row->action))
ENTRY_CELL(add_entry_target, sheet_text(sheet, row->target))
ENTRY_CELL(add_entry_detail, sheet_text(sheet, row->detail))
ENTRY_CELL(add_entry_reason, sheet_text(sheet, row->reason))

static const struct sheet_column entry_columns[] = {
    {"number", NULL, add_entry_number},
    {"time", "TIME", add_entry_time},
    {"uid", NULL, add_entry_uid},
    {"user", "USER", add_entry_user},
    {"sudo_user", NULL, add_entry_sudo_user},
    {"origin", NULL, add_entry_origin},
    {"action", "ACTION", add_entry_action},
    {"target", "TARGET", add_entry_target},
    {"detail", "DETAIL", add_entry_detail},
    {"reason", "REASON", add_entry_reason},
};

enum err_code store_audit_run(const struct store_arguments *arguments, struct err *err)
{
    AUTO_SHEET struct sheet sheet = SHEET_OF(entry_columns);
    return list(arguments, (struct listing){RECORD_AUDIT_ENTRY, &audit_entry__descriptor, &sheet},
                err);
}

static void add_names(struct sheet *sheet, char *const *names, size_t count)
{
    AUTO_BUF struct buf joined = {0};
    strings_join(&joined, names, count, ",");
    sheet_text(sheet, buf_text(&joined));
}

#define NOTICE_CELL(name, statement) SHEET_CELL(name, Notice, statement)

NOTICE_CELL(add_notice_number, sheet_count(sheet, (int64_t)row->number))
NOTICE_CELL(add_notice_time, sheet_instant(sheet, row->at_ms))
NOTICE_CELL(add_notice_topic, sheet_text(sheet, row->topic))
NOTICE_CELL(add_notice_users, add_names(sheet, row->users, row->n_users))
NOTICE_CELL(add_notice_condos, add_names(sheet, row->condos, row->n_condos))
NOTICE_CELL(add_notice_administrators, sheet_flag(sheet, row->to_administrators))
NOTICE_CELL(add_notice_subject, sheet_text(sheet, row->subject))
NOTICE_CELL(add_notice_text, sheet_text(sheet, row->text))

static const struct sheet_column notice_columns[] = {
    {"number", NULL, add_notice_number},        {"time", "TIME", add_notice_time},
    {"topic", "TOPIC", add_notice_topic},       {"users", "USERS", add_notice_users},
    {"condos", "CONDOS", add_notice_condos},    {"administrators", NULL, add_notice_administrators},
    {"subject", "SUBJECT", add_notice_subject}, {"text", NULL, add_notice_text},
};

enum err_code store_notices_run(const struct store_arguments *arguments, struct err *err)
{
    AUTO_SHEET struct sheet sheet = SHEET_OF(notice_columns);
    return list(arguments, (struct listing){RECORD_NOTICE, &notice__descriptor, &sheet}, err);
}
