/* listings.c - `drover fs due` and `drover fs quarantine`. */
#include <fcntl.h>
#include <string.h>

#include "base/io.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/purge/holdings.h"
#include "fs/show.h"
#include "net/people.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
    const char *user;
    bool sums;
};

/* One file, or the sum of one user's. */
struct row {
    uint32_t uid;
    uint64_t files;
    uint64_t bytes;
    int64_t last_used_ms; /* these two only of one file */
    int64_t told_ms;
    int64_t until_ms; /* the soonest */
    const char *path; /* of a sum, the file system's */
};

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_user, sheet_text(sheet, people_user_name(row->uid)))
CELL(add_files, sheet_count(sheet, (int64_t)row->files))
CELL(add_bytes, sheet_bytes(sheet, row->bytes))
CELL(add_last_used, sheet_instant(sheet, row->last_used_ms))
CELL(add_told, sheet_instant(sheet, row->told_ms))
CELL(add_until, sheet_instant(sheet, row->until_ms))
CELL(add_path, show_path_cell(sheet, row->path))

static const struct sheet_column due_columns[] = {
    {"user", "USER", add_user},
    {"bytes", "SIZE", add_bytes},
    {"last_used", "LAST USED", add_last_used},
    {"until", "SAFE UNTIL", add_until},
    {"path", "PATH", add_path},
};

static const struct sheet_column held_columns[] = {
    {"user", "USER", add_user},
    {"bytes", "SIZE", add_bytes},
    {"quarantined", "QUARANTINED", add_told},
    {"until", "KEPT UNTIL", add_until},
    {"path", "PATH", add_path},
};

static const struct sheet_column sum_columns[] = {
    {"user", "USER", add_user},      {"files", "FILES", add_files}, {"bytes", "SIZE", add_bytes},
    {"until", "SOONEST", add_until}, {"path", "ON", add_path},
};

struct listing {
    const struct settings *settings;
    enum batch_kind kind;
    uint32_t uid;
    struct sheet sheet;
    const char *top;
    struct row sum; /* so far, since each user's files come together */
};

static void end_sum(struct listing *listing)
{
    if (listing->sum.files > 0)
        sheet_add_row(&listing->sheet, &listing->sum);
    listing->sum = (struct row){0};
}

static void add_to_sum(void *context, const struct holding *holding)
{
    struct listing *listing = context;
    struct row *sum = &listing->sum;
    if (sum->uid != holding->batch->uid)
        end_sum(listing);
    sum->uid = holding->batch->uid;
    sum->files++;
    sum->bytes += holding->file->bytes;
    sum->until_ms = sooner_ms(sum->until_ms, holding->batch->until_ms);
    sum->path = listing->top;
}

static void add_file(void *context, const struct holding *holding)
{
    struct listing *listing = context;
    AUTO_FREE char *path = purge_file_path(listing->top, holding->list, holding->file);
    struct row row = {
        .uid = holding->batch->uid,
        .files = 1,
        .bytes = holding->file->bytes,
        .last_used_ms = holding->file->newest_ns / (NS_PER_S / 1000),
        .told_ms = holding->batch->told_ms,
        .until_ms = holding->batch->until_ms,
        .path = path,
    };
    sheet_add_row(&listing->sheet, &row);
}

static enum err_code add_root(struct listing *listing, const struct root *root, const char *top,
                              const char *below, struct err *err)
{
    listing->top = top;
    struct holdings_query query = {
        root, listing->kind, listing->uid, below, listing->settings->sums ? add_to_sum : add_file,
        NULL, listing};
    enum err_code code = holdings_each(&query, err);
    end_sum(listing);
    return code;
}

static enum err_code add_filesystem(struct listing *listing, const FileSystem *filesystem,
                                    struct err *err)
{
    AUTO_ROOT struct root root = {0};
    TRY(root_open(filesystem->path, &root, err));
    return add_root(listing, &root, filesystem->path, "", err);
}

/* A rehearsal's stand-in is not, until someone marks it, and that is no fault. */
static bool is_purged(const FileSystem *filesystem)
{
    if (!filesystem->purge || strcmp(filesystem->path, filesystem->stand_in) != 0)
        return filesystem->purge != NULL;
    AUTO_CLOSE int top = open(filesystem->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return top >= 0 && root_is_marked(top);
}

static enum err_code add_all(struct listing *listing, struct err *err)
{
    const struct command_line *line = &listing->settings->line;
    const char *asked = line->operand_count ? line->operands[0] : NULL;
    if (asked && (strchr(asked, '/') || *asked == '.')) {
        AUTO_ROOT struct root root = {0};
        AUTO_FREE char *below = NULL;
        TRY(root_find(asked, &root, &below, err));
        return add_root(listing, &root, root.path, below, err);
    }
    AUTO_ARENA struct arena arena = {0};
    FileSystemList *all = NULL;
    TRY(cluster_list_filesystems(&arena, &all, err));
    if (asked) {
        FileSystem *filesystem = NULL;
        TRY(cluster_pick_filesystem(all, asked, &filesystem, err));
        return add_filesystem(listing, filesystem, err);
    }
    /* This host need not reach them all. */
    for (size_t i = 0; i < all->n_filesystems; i++)
        if (is_purged(all->filesystems[i]) && add_filesystem(listing, all->filesystems[i], err))
            say_warning("%s", err->message);
    return ERR_NONE;
}

static enum err_code list(const struct settings *settings, enum batch_kind kind, struct err *err)
{
    struct listing listing = {settings, kind};
    TRY(holdings_choose_user(settings->user, &listing.uid, err));
    if (settings->sums)
        listing.sheet = (struct sheet)SHEET_OF(sum_columns);
    else if (kind == BATCH_DUE)
        listing.sheet = (struct sheet)SHEET_OF(due_columns);
    else
        listing.sheet = (struct sheet)SHEET_OF(held_columns);
    listing.sheet.if_empty = kind == BATCH_DUE ? "Nothing is due." : "Nothing is in quarantine.";
    enum err_code code = add_all(&listing, err);
    if (!code || listing.sheet.cell_count > 0)
        sheet_print(&listing.sheet, settings->format, stdout);
    sheet_free(&listing.sheet);
    return code;
}

static enum err_code list_due(const void *settings, struct err *err)
{
    return list(settings, BATCH_DUE, err);
}

static enum err_code list_held(const void *settings, struct err *err)
{
    return list(settings, BATCH_HELD, err);
}

static const struct option_spec options[] = {
    {"user", 'u', "USER", option_set_text, offsetof(struct settings, user),
     "for root: only this user's files; by default everyone's"},
    {"summary", 's', NULL, option_set_flag, offsetof(struct settings, sums),
     "a row for each user, in place of each file"},
    SHEET_OPTIONS(struct settings),
    COMMAND_HELP_OPTION,
};

const struct command due_command = {
    .name = "fs due",
    .operands = "[NAME | PATH]",
    .summary = "list your files that are about to be purged",
    .purpose = "Lists the files of which you have had notice, and that you have not used since.\n"
               "A PATH, which has a '/' in it or is '.', needs no cluster.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = list_due,
};

const struct command quarantine_command = {
    .name = "fs quarantine",
    .operands = "[NAME | PATH]",
    .summary = "list your purged files that can still be restored",
    .purpose = "Lists your files that are in quarantine, by the paths that they had.\n"
               "A PATH, which has a '/' in it or is '.', needs no cluster.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = list_held,
};
