/* backup.c - `drover fs backup NAME`: making a backup, checking it, and only then thinning out the
 * older ones. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "base/pathname.h"
#include "fs/backup/readonly_view.h"
#include "fs/backup/repository.h"
#include "fs/backup/restic.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/renames.h"
#include "fs/show.h"
#include "net/client.h"

/* In the root's own folder. */
#define LAST_COUNT "backup.files"  /* of the last good backup */
#define DAMAGE "backup.unverified" /* there from the start of a verification until one passes */

#define NONE_REMOVED "no older backup was removed"

enum {
    INCOMPLETE_STATUS = 3,
    SUSPECT_SHRINKAGE = 10,
};

struct settings {
    struct command_line line;
    bool init;
    bool verify;
    bool accepts_loss;
};

struct backup {
    const FileSystem *filesystem;
    const struct restic *restic;
    const struct root *root;
    uint64_t files;
};

static enum err_code write_note(const struct root *root, const char *name, const char *text,
                                struct err *err)
{
    AUTO_FREE char *aside = xasprintf("%s.new", name);
    AUTO_BUF struct buf bytes = {0};
    buf_add_text(&bytes, text);
    if (!renames_replace(root->own, aside, name, &bytes, 0600, true))
        return err_sys(err, "cannot write %.800s/" ROOT_OWN_FOLDER "/%s", root->path, name);
    return ERR_NONE;
}

static enum err_code verify(const struct backup *backup, struct err *err)
{
    TRY(write_note(backup->root, DAMAGE, "", err));
    if (restic_run(backup->restic, TOOL_WORDS("check", "--read-data"), err))
        return err_prefix(err, "the backups of '%s' failed their verification",
                          backup->filesystem->name);
    if (unlinkat(backup->root->own, DAMAGE, 0) < 0)
        return err_sys(err, "cannot remove %.800s/" ROOT_OWN_FOLDER "/" DAMAGE, backup->root->path);
    printf("Read all the backups of '%s', and found no damage.\n", backup->filesystem->name);
    return ERR_NONE;
}

/* Files come and go while a tree is read, and one that has gone is no loss. */
static enum err_code check_unread(FILE *errors, struct err *err)
{
    size_t gone = 0;
    size_t unread = 0;
    for (json_t *line; (line = restic_next(errors)); json_decref(line)) {
        const char *path = restic_text(line, "item");
        struct stat status;
        if (strcmp(restic_text(line, "message_type"), "error") != 0)
            continue;
        bool is_named = *path == '/' && !strstr(path, "\xef\xbf\xbd"); /* no byte was replaced */
        if (restic_number(json_object_get(line, "error"), "Err") == ENOENT ||
            (is_named && lstat(path, &status) < 0 && errno == ENOENT))
            gone++;
        else if (unread++ < COMMAND_MOST_WARNINGS)
            command_warn_of_path("left out", path, "restic could not read it");
    }
    if (unread == 0 && gone > 0)
        return ERR_NONE;
    return err_set(err, ERR_SYSTEM, "the backup lacks files that could not be read");
}

/* Its patterns have no plain form, so the top's own characters are escaped. */
static char *own_folder_pattern(const char *top)
{
    struct buf pattern = {0};
    buf_add_text(&pattern, "--exclude=");
    for (const char *at = top; *at; at++)
        buf_printf(&pattern, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
    buf_add_text(&pattern, "/" ROOT_OWN_FOLDER);
    return buf_take(&pattern);
}

static enum err_code take_snapshot(struct backup *backup, const char *cluster, struct err *err)
{
    const BackupRule *rule = backup->filesystem->backup;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, "backup --json --quiet --with-atime", " ");
    strlist_add(&words, backup->restic->tag);
    /* Whichever node runs it, the last snapshot then tells what need not be read again. */
    strlist_adopt(&words, xasprintf("--host=%s", cluster));
    strlist_adopt(&words, own_folder_pattern(backup->root->path));
    for (size_t i = 0; i < rule->n_exclude; i++)
        strlist_adopt(&words, xasprintf("--exclude=%s", rule->exclude[i]));
    strlist_add(&words, backup->root->path);

    AUTO_TOOL struct tool tool = {0};
    TRY(restic_start(backup->restic, (const char *const *)words.items, &tool, err));
    json_auto_t *summary = NULL;
    while (*restic_text(summary, "snapshot_id") == '\0') {
        json_decref(summary);
        if (!(summary = restic_next(tool.output)))
            break;
    }
    if (tool_finish(&tool, err) && tool.status != INCOMPLETE_STATUS)
        return err->code;
    if (!summary)
        return err_set(err, ERR_SYSTEM, "restic named no snapshot");
    backup->files = restic_number(summary, "total_files_processed");
    AUTO_BUF struct buf amount = {0};
    show_files(&amount, backup->files, restic_number(summary, "total_bytes_processed"));
    printf("Backed up %s of '%s' as %.8s; %" PRIu64 " were new and %" PRIu64 " had changed.\n",
           buf_text(&amount), backup->filesystem->name, restic_text(summary, "snapshot_id"),
           restic_number(summary, "files_new"), restic_number(summary, "files_changed"));
    fflush(stdout);
    return tool.status == INCOMPLETE_STATUS ? check_unread(tool.errors, err) : ERR_NONE;
}

static enum err_code check_shrinkage(const struct backup *backup, struct err *err)
{
    AUTO_CLOSE int fd = openat(backup->root->own, LAST_COUNT, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? ERR_NONE : err_sys(err, "cannot open " LAST_COUNT);
    AUTO_BUF struct buf text = {0};
    int64_t before = 0;
    if (io_read_all(fd, LAST_COUNT, BUFSIZ, &text, err) ||
        number_parse(buf_text(&text), 0, INT64_MAX, &before, err))
        return err_prefix(err, LAST_COUNT);
    if (backup->files * SUSPECT_SHRINKAGE >= (uint64_t)before)
        return ERR_NONE;
    return err_set(err, ERR_DAMAGED,
                   "it has %" PRIu64 " files, and the last good backup had %" PRId64
                   "; if that is right, run 'drover fs backup %s --accept-loss'",
                   backup->files, before, backup->filesystem->name);
}

static enum err_code check_repository(const struct backup *backup, struct err *err)
{
    if (faccessat(backup->root->own, DAMAGE, F_OK, 0) == 0 || errno != ENOENT)
        return err_set(err, ERR_DAMAGED,
                       "the last verification did not pass; see 'drover fs backup %s --verify'",
                       backup->filesystem->name);
    return restic_run(backup->restic, TOOL_WORDS("check", "--read-data-subset=2%"), err);
}

static enum err_code thin_out(const struct backup *backup, struct err *err)
{
    const Retention *keep = backup->filesystem->backup->keep;
    AUTO_FREE char *policy =
        xasprintf("forget --prune --group-by= --keep-last=%u --keep-hourly=%u --keep-daily=%u "
                  "--keep-weekly=%u --keep-monthly=%u --keep-yearly=%u",
                  GREATER(keep->last, 1), keep->hourly, keep->daily, keep->weekly, keep->monthly,
                  keep->yearly);
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, policy, " ");
    strlist_add(&words, backup->restic->tag);
    if (restic_run(backup->restic, (const char *const *)words.items, err))
        return err_prefix(err, "the backup is good, but older ones could not be removed");
    return ERR_NONE;
}

static enum err_code back_up(struct backup *backup, const struct settings *settings,
                             const char *cluster, struct err *err)
{
    if (take_snapshot(backup, cluster, err) ||
        (!settings->accepts_loss && check_shrinkage(backup, err)) || check_repository(backup, err))
        return err_prefix(err, NONE_REMOVED);
    AUTO_FREE char *count = xasprintf("%" PRIu64, backup->files);
    TRY(write_note(backup->root, LAST_COUNT, count, err));
    TRY(thin_out(backup, err));
    puts("Checked the repository, and removed what the retention does not keep.");
    return ERR_NONE;
}

static enum err_code run(const void *context, struct err *err)
{
    const struct settings *settings = context;
    if (settings->init + settings->verify + settings->accepts_loss > 1)
        return err_set(err, ERR_INVALID, "give only one of --init, --verify and --accept-loss");
    AUTO_ARENA struct arena arena = {0};
    FileSystem *filesystem = NULL;
    const char *cluster = NULL;
    TRY(cluster_get_filesystem(settings->line.operands[0], &arena, &filesystem, err));
    TRY(cluster_get_name(&arena, &cluster, err));
    if (!filesystem->backup)
        return err_set(err, ERR_INVALID, "'%s' has no 'backup' in the site file", filesystem->name);
    if (pathname_below(filesystem->backup->repository, filesystem->path))
        return err_set(err, ERR_INVALID, "the repository is on the file system that it backs up");
    if (*filesystem->stand_in && strcmp(filesystem->path, filesystem->stand_in) == 0)
        return err_set(err, ERR_UNSUPPORTED,
                       "'%s' is only rehearsed here, and its repository may be the real cluster's",
                       filesystem->name);
    if (settings->init)
        return repository_make(filesystem, cluster, err);

    AUTO_RESTIC struct restic restic = {0};
    TRY(restic_open(filesystem, cluster, &restic, err));
    AUTO_ROOT struct root shared = {0};
    AUTO_CLOSE int lock = -1;
    if (root_open_checked(filesystem, cluster, &shared, err) ||
        root_lock(&shared, "backup", &lock, err))
        return err_prefix(err, "nothing was %s", settings->verify ? "verified" : "backed up");
    /* Only the locks of runs that have died. */
    if (restic_run(&restic, TOOL_WORDS("unlock"), err))
        return err_prefix(err, "cannot open the repository (--init makes a new one)");
    struct backup backup = {filesystem, &restic, &shared};
    if (settings->verify)
        return verify(&backup, err);
    cluster_audit(OUTSIDE_DEED__KIND__FS_BACKUP, filesystem->name,
                  settings->accepts_loss ? "--accept-loss" : "");
    AUTO_ROOT struct root view = {0};
    if (readonly_view_enter(filesystem, cluster, &view, err))
        return err_prefix(err, "nothing was backed up");
    backup.root = &view;
    return back_up(&backup, settings, cluster, err);
}

static const struct option_spec options[] = {
    {"init", 0, NULL, option_set_flag, offsetof(struct settings, init),
     "only make the repository, and the password file if there is none"},
    {"verify", 0, NULL, option_set_flag, offsetof(struct settings, verify),
     "only read all of the repository, and check it"},
    {"accept-loss", 0, NULL, option_set_flag, offsetof(struct settings, accepts_loss),
     "count the backup as good though nine tenths of the files have gone"},
    CLIENT_REASON_OPTION,
    COMMAND_HELP_OPTION,
};

const struct command backup_command = {
    .name = "fs backup",
    .operands = "NAME",
    .summary = "back up a file system, or verify its backups",
    .purpose = "Backs up one of the site's file systems with restic, checks the repository, and\n"
               "then removes the backups that the retention does not keep.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
