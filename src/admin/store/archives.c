/* archives.c - reading archive files, and `drover store audit` and `notices`. */
#include "admin/store/archives.h"

#include <dirent.h>
#include <glib.h>

#include "admin/store/commands.h"
#include "admin/store/home.h"
#include "base/paths.h"
#include "base/strlist.h"
#include "model/archive.pb-c.h"
#include "model/wire.h"
#include "site/site.h"
#include "store/bundle.h"

static enum err_code read_file(const char *path, transfer_fn *visit, void *context, struct err *err)
{
    AUTO_BUNDLE struct bundle bundle = BUNDLE_INIT;
    TRY(bundle_open(&bundle, path, BUNDLE_ARCHIVE, err));
    return bundle_read(&bundle, visit, context, err);
}

static int is_archive(const struct dirent *entry)
{
    return g_str_has_suffix(entry->d_name, BUNDLE_ARCHIVE_SUFFIX);
}

enum err_code archives_read(const char *path, transfer_fn *visit, void *context, struct err *err)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_file(path, visit, context, err);
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_archive, alphasort);
    if (count < 0)
        return err_sys(err, "cannot list %s", path);
    enum err_code code = count ? ERR_NONE : err_set(err, ERR_INVALID, "%s has no archives", path);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *file = xasprintf("%s/%s", path, entries[i]->d_name);
        free(entries[i]);
        if (!code)
            code = read_file(file, visit, context, err);
    }
    return code;
}

struct listing {
    enum record_kind kind;
    const ProtobufCMessageDescriptor *type;
    void (*add_row)(struct sheet *sheet, const void *message);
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
    listing->add_row(listing->sheet, message);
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

static void add_entry(struct sheet *sheet, const void *message)
{
    const AuditEntry *entry = message;
    sheet_count(sheet, (int64_t)entry->number);
    sheet_instant(sheet, entry->at_ms);
    sheet_count(sheet, entry->uid);
    const char *texts[] = {entry->user,   entry->sudo_user, entry->origin, entry->action,
                           entry->target, entry->detail,    entry->reason};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sheet_text(sheet, texts[i]);
}

enum err_code store_audit_run(const struct store_arguments *arguments, struct err *err)
{
    static const struct sheet_column columns[] = {
        {"number"},           {"time", "TIME"},     {"uid"},
        {"user", "USER"},     {"sudo_user"},        {"origin"},
        {"action", "ACTION"}, {"target", "TARGET"}, {"detail", "DETAIL"},
        {"reason", "REASON"},
    };
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    return list(arguments,
                (struct listing){RECORD_AUDIT_ENTRY, &audit_entry__descriptor, add_entry, &sheet},
                err);
}

static void add_names(struct sheet *sheet, char *const *names, size_t count)
{
    AUTO_BUF struct buf joined = {0};
    strings_join(&joined, names, count, ",");
    sheet_text(sheet, buf_text(&joined));
}

static void add_notice(struct sheet *sheet, const void *message)
{
    const Notice *notice = message;
    sheet_count(sheet, (int64_t)notice->number);
    sheet_instant(sheet, notice->at_ms);
    sheet_text(sheet, notice->topic);
    add_names(sheet, notice->users, notice->n_users);
    add_names(sheet, notice->condos, notice->n_condos);
    sheet_flag(sheet, notice->to_administrators);
    sheet_text(sheet, notice->subject);
    sheet_text(sheet, notice->text);
}

enum err_code store_notices_run(const struct store_arguments *arguments, struct err *err)
{
    static const struct sheet_column columns[] = {
        {"number"},           {"time", "TIME"},   {"topic", "TOPIC"},     {"users", "USERS"},
        {"condos", "CONDOS"}, {"administrators"}, {"subject", "SUBJECT"}, {"text"},
    };
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    return list(arguments, (struct listing){RECORD_NOTICE, &notice__descriptor, add_notice, &sheet},
                err);
}
