/* recover.c - `drover fs backups` and `drover fs recover`: a user's own files in the backups. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/io.h"
#include "fs/backup/unpack.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/root.h"
#include "fs/service.h"
#include "fs/show.h"
#include "sheet/forms.h"

enum {
    SHORT_ID = 8
};

struct settings {
    struct command_line line;
    enum sheet_format format;
    const char *from;
    const char *to;
    bool versions;
    bool overwrites;
};

/* A date stands for its end, and a time for the end of its minute. */
static enum err_code choose_backup(const char *text, FsRequest *request, struct err *err)
{
    static const char *const forms[] = {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M"};
    if (strlen(text) >= SHORT_ID && !text[strspn(text, "0123456789abcdef")]) {
        request->id = (char *)text;
        return ERR_NONE;
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm typed = {.tm_hour = 23, .tm_min = 59, .tm_isdst = -1};
        const char *rest = strptime(text, forms[i], &typed);
        struct tm real = typed;
        request->before_ms = (mktime(&real) + 60) * 1000;
        if (rest && !*rest && real.tm_mday == typed.tm_mday && request->before_ms > 0)
            return ERR_NONE;
    }
    return err_set(err, ERR_INVALID,
                   "--from takes a backup's id, 2031-06-30 or '2031-06-30 09:00', not '%.80s'",
                   text);
}

static enum err_code locate(const struct settings *settings, struct arena *arena, struct root *root,
                            FsRequest *request, struct err *err)
{
    const char *path = settings->line.operand_count ? settings->line.operands[0] : ".";
    if (settings->from)
        TRY(choose_backup(settings->from, request, err));
    FileSystemList *list = NULL;
    TRY(cluster_list_filesystems(arena, &list, err));
    AUTO_FREE char *below = NULL;
    if (root_find(path, root, &below, err) && err->code != ERR_INVALID)
        return err->code;
    for (size_t i = 0; below && root->path && i < list->n_filesystems; i++) {
        const FileSystem *filesystem = list->filesystems[i];
        AUTO_FREE char *top = filesystem->backup ? realpath(filesystem->path, NULL) : NULL;
        if (top && strcmp(top, root->path) == 0) {
            request->filesystem = filesystem->name;
            request->below = arena_strdup(arena, below);
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%.800s' is not on a file system that is backed up", path);
}

/* A backup, or one file in it. */
struct row {
    const char *top;
    char id[SHORT_ID + 1];
    int64_t made_ms;
    const BackupVersion *version; /* these two are lent, and only one is set */
    const BackedFile *file;
};

static const char *type_name(mode_t mode)
{
    return S_ISDIR(mode) ? "folder" : S_ISLNK(mode) ? "link" : "file";
}

static void put_path(struct sheet *sheet, const struct row *row)
{
    AUTO_FREE char *path = xasprintf("%s%s", row->top, row->file->below);
    show_path_cell(sheet, path);
}

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_backup, sheet_text(sheet, row->id))
CELL(add_made, sheet_instant(sheet, row->made_ms))
CELL(add_files, sheet_count(sheet, (int64_t)row->version->files))
CELL(add_all_bytes, sheet_bytes(sheet, row->version->bytes))
CELL(add_last_change, sheet_instant(sheet, row->version->changed_ms))
CELL(add_type, sheet_text(sheet, type_name(row->file->mode)))
CELL(add_bytes, sheet_bytes(sheet, row->file->bytes))
CELL(add_changed, sheet_instant(sheet, row->file->mtime_s * 1000))
CELL(add_path, put_path(sheet, row))

static const struct sheet_column version_columns[] = {
    {"backup", "BACKUP", add_backup},
    {"made", "MADE", add_made},
    {"files", "FILES", add_files},
    {"bytes", "SIZE", add_all_bytes},
    {"changed", "LAST CHANGE", add_last_change},
};

static const struct sheet_column file_columns[] = {
    {"backup", "BACKUP", add_backup},    {"made", "MADE", add_made},
    {"type", "TYPE", add_type},          {"bytes", "SIZE", add_bytes},
    {"changed", "CHANGED", add_changed}, {"path", "PATH", add_path},
};

struct listing {
    struct sheet *sheet;
    bool of_versions;
    struct row backup; /* the last that was named, in which the files that follow are */
};

static enum err_code add_row(void *context, const FsAnswer *answer, UNUSED struct err *err)
{
    struct listing *listing = context;
    struct row row = listing->backup;
    if (answer->body_case == FS_ANSWER__BODY_VERSION) {
        snprintf(row.id, sizeof row.id, "%s", answer->version->id);
        row.made_ms = answer->version->at_ms;
        listing->backup = row;
        row.version = answer->version;
    } else if (answer->body_case == FS_ANSWER__BODY_FILE) {
        row.file = answer->file;
    }
    if (listing->of_versions ? row.version != NULL : row.file != NULL)
        sheet_add_row(listing->sheet, &row);
    return ERR_NONE;
}

static enum err_code list(const void *context, struct err *err)
{
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    AUTO_ROOT struct root root = {0};
    FsRequest request = FS_REQUEST__INIT;
    request.kind = settings->versions ? FS_REQUEST__KIND__VERSIONS : FS_REQUEST__KIND__LIST;
    TRY(locate(settings, &arena, &root, &request, err));
    AUTO_SHEET struct sheet sheet = settings->versions ? (struct sheet)SHEET_OF(version_columns)
                                                       : (struct sheet)SHEET_OF(file_columns);
    struct listing listing = {&sheet, settings->versions, {root.path}};
    TRY(service_ask(&request, add_row, &listing, err));
    sheet_print(&sheet, settings->format, stdout);
    return ERR_NONE;
}

struct recovery {
    struct unpack unpack;
    struct buf source;
};

static enum err_code take(void *context, const FsAnswer *answer, struct err *err)
{
    struct recovery *recovery = context;
    if (answer->body_case != FS_ANSWER__BODY_VERSION)
        return unpack_take(&recovery->unpack, answer, err);
    buf_printf(&recovery->source, " from backup %.*s, of ", SHORT_ID, answer->version->id);
    sheet_add_instant(&recovery->source, answer->version->at_ms);
    return ERR_NONE;
}

static enum err_code conclude(const struct recovery *recovery, struct err *err)
{
    const struct unpack *unpack = &recovery->unpack;
    AUTO_BUF struct buf amount = {0};
    show_files(&amount, unpack->files, unpack->bytes);
    printf("Restored %s%s.\n", buf_text(&amount), buf_text(&recovery->source));
    if (unpack->failed)
        return err_set(err, ERR_SYSTEM, "%" PRIu64 " could not be restored", unpack->failed);
    if (unpack->existing)
        return err_set(err, ERR_EXISTS,
                       "left alone %" PRIu64 " that exist; --overwrite replaces them, and --to "
                       "restores them elsewhere",
                       unpack->existing);
    return ERR_NONE;
}

static enum err_code recover(const void *context, struct err *err)
{
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    AUTO_ROOT struct root root = {0};
    FsRequest request = FS_REQUEST__INIT;
    request.kind = FS_REQUEST__KIND__FETCH;
    TRY(locate(settings, &arena, &root, &request, err));
    const char *target = settings->to ? settings->to : root.path;
    if (settings->to)
        TRY(io_make_folders(target, 0700, err));
    AUTO_CLOSE int top = open(target, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return err_sys(err, "cannot open %.800s", target);
    const char *name = strrchr(request.below, '/');
    size_t dropped_length = settings->to && name ? (size_t)(name - request.below) : 0;
    struct recovery recovery = {{top, target, dropped_length, settings->overwrites}};
    enum err_code code = service_ask(&request, take, &recovery, err);
    unpack_finish(&recovery.unpack);
    if (!code)
        code = conclude(&recovery, err);
    buf_free(&recovery.source);
    return code;
}

/* clang-format off */
#define FROM_OPTION \
    {"from", 0, "BACKUP", option_set_text, offsetof(struct settings, from), \
     "a backup's id; or a date, with a time or without, for the last one by then"}
/* clang-format on */

static const struct option_spec list_options[] = {
    {"versions", 0, NULL, option_set_flag, offsetof(struct settings, versions),
     "list the backups that have it, and not its files"},
    FROM_OPTION,
    SHEET_OPTIONS(struct settings),
    COMMAND_HELP_OPTION,
};

const struct command backups_command = {
    .name = "fs backups",
    .operands = "[PATH]",
    .summary = "list your files in the backups",
    .purpose = "Lists your files at or under a path, by default this folder, in the newest backup\n"
               "that has any.",
    .options = {list_options, COUNT_OF(list_options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = list,
};

static const struct option_spec recover_options[] = {
    FROM_OPTION,
    {"to", 0, "FOLDER", option_set_text, offsetof(struct settings, to),
     "put it in this folder, and not where it was"},
    {"overwrite", 0, NULL, option_set_flag, offsetof(struct settings, overwrites),
     "replace files that exist"},
    COMMAND_HELP_OPTION,
};

const struct command recover_command = {
    .name = "fs recover",
    .operands = "PATH",
    .summary = "bring back your files from a backup",
    .purpose = "Restores your file, or your files under a folder, from the newest backup that has\n"
               "any. For purged files, see 'drover fs restore'.",
    .options = {recover_options, COUNT_OF(recover_options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = 1,
    .run = recover,
};
