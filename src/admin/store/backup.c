/* backup.c - `drover store backup` and `verify`. */
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "admin/store/archives.h"
#include "admin/store/commands.h"
#include "admin/store/home.h"
#include "admin/store/intake.h"
#include "base/clock.h"
#include "base/say.h"
#include "store/bundle.h"

struct backup {
    struct home *home;
    struct store_place place;
    struct bundle_writer *writer;
    Manifest manifest;
};

static enum err_code add(void *context, const struct change *change, struct err *err)
{
    struct backup *backup = context;
    if (intake_is_removal(change) || home_take_heirloom(backup->home, &backup->manifest, change))
        return ERR_NONE;
    backup->manifest.attempts += change->kind == CHANGE_PUT_JOB;
    return bundle_add_change(backup->writer, change, err);
}

static enum err_code dump(void *context, struct err *err)
{
    struct backup *backup = context;
    struct totals totals = {0};
    backup->manifest.taken_ms = clock_wall_ms();
    TRY(transfer_dump(&backup->place, add, backup, &totals, err));
    backup->manifest.next_job_id = GREATER(totals.next_job_id, 1);
    return bundle_add_manifest(backup->writer, &backup->manifest, err);
}

static void describe(const char *path, const Manifest *manifest)
{
    g_autoptr(GDateTime) taken = g_date_time_new_from_unix_local(manifest->taken_ms / 1000);
    g_autofree char *when = taken ? g_date_time_format(taken, "%F %T") : NULL;
    say("%s is a whole backup, taken at %s, with %" PRIu64 " record%s of jobs%s.", path,
        when ? when : "an unknown time", manifest->attempts, PLURAL(manifest->attempts),
        manifest->authority_key.len ? " and the certificate authority" : "");
}

enum err_code store_backup_run(const struct store_arguments *arguments, struct err *err)
{
    const char *path = arguments->operand;
    if (access(path, F_OK) == 0 && !bundle_is_kind(path, BUNDLE_BACKUP))
        return err_set(err, ERR_EXISTS, "%s exists and is not a backup, so it is not replaced",
                       path);
    AUTO_HOME struct home home = HOME_INIT;
    struct backup backup = {&home, .manifest = MANIFEST__INIT};
    TRY(home_find(&home, arguments->folder, err));
    TRY(home_read(&home, &backup.manifest, err));
    TRY(home_find_store(&home, backup.manifest.site, &backup.place, err));
    AUTO_BUNDLE_WRITER struct bundle_writer *writer = NULL;
    TRY(bundle_create(path, BUNDLE_BACKUP, &writer, err));
    backup.writer = writer;
    TRY(home_as_controller(&home, dump, &backup, err));
    TRY(bundle_finish(writer, err));
    describe(path, &backup.manifest);
    return ERR_NONE;
}

static enum err_code count(void *context, const struct change *change, UNUSED struct err *err)
{
    uint64_t *attempts = context;
    *attempts += change->kind == CHANGE_PUT_JOB;
    return ERR_NONE;
}

enum err_code store_verify_run(const struct store_arguments *arguments, struct err *err)
{
    const char *path = arguments->operand;
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || bundle_is_kind(path, BUNDLE_ARCHIVE)) {
        uint64_t attempts = 0;
        TRY(archives_read(path, count, &attempts, err));
        say("%s is whole, with %" PRIu64 " archived record%s of jobs.", path, attempts,
            PLURAL(attempts));
        return ERR_NONE;
    }
    AUTO_BUNDLE struct bundle bundle = BUNDLE_INIT;
    AUTO_ARENA struct arena arena = {0};
    Manifest *manifest = NULL;
    TRY(bundle_open(&bundle, path, BUNDLE_BACKUP, err));
    TRY(bundle_read_manifest(&bundle, &arena, &manifest, err));
    describe(path, manifest);
    return ERR_NONE;
}
