#include "admin/store/intake.h"

#include <glib.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/store/home.h"
#include "base/clock.h"
#include "model/wire.h"
#include "store/removal.h"

void intake_close(struct intake *intake)
{
    transfer_fill_close(g_steal_pointer(&intake->fill));
}

static bool has_bytes(const char *folder, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

/* SQLite would delete a log that it found without its database. */
static enum err_code clear_the_way(const char *folder, struct err *err)
{
    TRY(removal_set_aside(folder, err));
    if (!has_bytes(folder, STORE_SQLITE_FILE) && has_bytes(folder, STORE_SQLITE_FILE "-wal"))
        return err_set(err, ERR_EXISTS, "%s/" STORE_SQLITE_FILE "-wal holds part of a store",
                       folder);
    return ERR_NONE;
}

enum err_code intake_open(struct intake *intake, struct err *err)
{
    const struct store_place *place = &intake->place;
    intake->marks = (ArchiveMarks)ARCHIVE_MARKS__INIT;
    if ((place->database || !clear_the_way(place->folder, err)) &&
        !transfer_fill_open(place, &intake->fill, err))
        return ERR_NONE;
    if (err->code != ERR_EXISTS && err->code != ERR_DAMAGED)
        return err->code;
    struct err cause = *err;
    return err_set(err, cause.code, "%s, and is never overwritten; %s", cause.message,
                   place->database ? "use another database, or rename its schema drover"
                                   : "move " STORE_SQLITE_FILE "* out of that folder first");
}

bool intake_is_removal(const struct change *change)
{
    return change->record_kind == RECORD_DEPARTURE || change->record_kind == RECORD_ARRIVAL;
}

enum err_code intake_add(struct intake *intake, const struct change *change, struct err *err)
{
    if (change->record_kind != RECORD_ARCHIVE_MARKS)
        return transfer_fill_add(intake->fill, change, err);
    AUTO_ARENA struct arena arena = {0};
    const ArchiveMarks *marks =
        wire_unpack(&arena, &archive_marks__descriptor, change->body.data, change->body.length);
    if (!marks)
        return err_set(err, ERR_DAMAGED, "the counts of the audit log and notices are malformed");
    intake->marks = *marks;
    intake->marks.base.n_unknown_fields = 0;
    return ERR_NONE;
}

static void add_entry(struct changes *changes, ArchiveMarks *marks, const char *action,
                      const char *detail)
{
    const struct passwd *user = getpwuid(getuid());
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.number = ++marks->entries;
    entry.at_ms = clock_wall_ms();
    entry.uid = getuid();
    entry.user = user ? user->pw_name : "";
    entry.action = (char *)action;
    entry.detail = (char *)detail;
    marks->latest_ms = GREATER(marks->latest_ms, entry.at_ms);
    changes_put_archived(changes, marks, RECORD_AUDIT_ENTRY, entry.number, &entry);
}

enum err_code intake_round_off(struct intake *intake, const Manifest *manifest, const char *action,
                               const char *detail, struct err *err)
{
    __attribute__((cleanup(changes_free))) struct changes changes = {0};
    add_entry(&changes, &intake->marks, action, detail);
    for (size_t i = 0; i < changes.count; i++)
        TRY(transfer_fill_add(intake->fill, &changes.items[i], err));
    return intake->place.database ? home_give_heirlooms(manifest, intake->fill, err) : ERR_NONE;
}
