/* listings.c - `drover fs due`, `drover fs quarantine` and `drover fs exemptions`. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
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

/* Of one user's files, which come together. */
struct sum {
    uint32_t uid;
    uint64_t files;
    uint64_t bytes;
    int64_t soonest_ms;
};

struct listing {
    const struct settings *settings;
    enum batch_kind kind;
    uint32_t uid;
    struct sheet sheet;
    const char *top;
    struct sum sum;
};

static const struct sheet_column file_columns[][5] = {
    [BATCH_DUE] = {{"user", "USER"},
                   {"bytes", "SIZE"},
                   {"last_used", "LAST USED"},
                   {"until", "SAFE UNTIL"},
                   {"path", "PATH"}},
    [BATCH_HELD] = {{"user", "USER"},
                    {"bytes", "SIZE"},
                    {"quarantined", "QUARANTINED"},
                    {"until", "KEPT UNTIL"},
                    {"path", "PATH"}},
};

static const struct sheet_column sum_columns[] = {
    {"user", "USER"}, {"files", "FILES"}, {"bytes", "SIZE"}, {"until", "SOONEST"}, {"path", "ON"}};

static void end_sum(struct listing *listing)
{
    const struct sum *sum = &listing->sum;
    if (sum->files == 0)
        return;
    sheet_text(&listing->sheet, people_user_name(sum->uid));
    sheet_count(&listing->sheet, (int64_t)sum->files);
    sheet_bytes(&listing->sheet, sum->bytes);
    sheet_instant(&listing->sheet, sum->soonest_ms);
    show_path_cell(&listing->sheet, listing->top);
    listing->sum = (struct sum){0};
}

static void add_to_sum(void *context, const struct holding *holding)
{
    struct listing *listing = context;
    struct sum *sum = &listing->sum;
    if (sum->uid != holding->batch->uid)
        end_sum(listing);
    sum->uid = holding->batch->uid;
    sum->files++;
    sum->bytes += holding->file->bytes;
    int64_t until_ms = holding->batch->until_ms;
    if (until_ms && (!sum->soonest_ms || until_ms < sum->soonest_ms))
        sum->soonest_ms = until_ms;
}

static void add_file(void *context, const struct holding *holding)
{
    struct listing *listing = context;
    const PurgeFile *file = holding->file;
    AUTO_BUF struct buf path = {0};
    buf_add_text(&path, listing->top);
    purge_list_add_path(&path, holding->list, file->folder, file->name);
    sheet_text(&listing->sheet, people_user_name(holding->batch->uid));
    sheet_bytes(&listing->sheet, file->bytes);
    sheet_instant(&listing->sheet, listing->kind == BATCH_DUE ? file->newest_ns / (NS_PER_S / 1000)
                                                              : holding->batch->told_ms);
    sheet_instant(&listing->sheet, holding->batch->until_ms);
    show_path_cell(&listing->sheet, buf_text(&path));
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
    listing.sheet = settings->sums ? (struct sheet)SHEET_OF(sum_columns)
                                   : (struct sheet)SHEET_OF(file_columns[kind]);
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

static const struct option_spec file_options[] = {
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
    .options = {file_options, COUNT_OF(file_options)},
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
    .options = {file_options, COUNT_OF(file_options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = list_held,
};

static void add_exemptions(struct sheet *sheet, const FileSystem *filesystem)
{
    for (size_t i = 0; filesystem->purge && i < filesystem->purge->n_exemptions; i++) {
        const PurgeExemption *exemption = filesystem->purge->exemptions[i];
        const char *texts[] = {filesystem->name, exemption->path, exemption->user,
                               exemption->group};
        for (size_t n = 0; n < COUNT_OF(texts); n++)
            sheet_text_if_any(sheet, texts[n]);
        sheet_instant(sheet, exemption->until_ms);
        sheet_flag(sheet, exemption->until_ms > clock_wall_ms());
        sheet_text(sheet, exemption->reason);
    }
}

static enum err_code list_exemptions(const void *context, struct err *err)
{
    static const struct sheet_column columns[] = {
        {"filesystem", "ON"}, {"path", "PATH"},         {"user", "USER"},    {"group", "GROUP"},
        {"until", "UNTIL"},   {"in_force", "IN FORCE"}, {"reason", "REASON"}};
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystemList *all = NULL;
    FileSystem *chosen = NULL;
    TRY(cluster_list_filesystems(&arena, &all, err));
    if (settings->line.operand_count)
        TRY(cluster_pick_filesystem(all, settings->line.operands[0], &chosen, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = geteuid() == 0 ? "There are no exemptions."
                                    : "There are no exemptions, or you are not an administrator.";
    for (size_t i = 0; i < all->n_filesystems; i++)
        if (!chosen || all->filesystems[i] == chosen)
            add_exemptions(&sheet, all->filesystems[i]);
    sheet_print(&sheet, settings->format, stdout);
    return ERR_NONE;
}

static const struct option_spec exemption_options[] = {SHEET_OPTIONS(struct settings),
                                                       COMMAND_HELP_OPTION};

const struct command exemptions_command = {
    .name = "fs exemptions",
    .operands = "[NAME]",
    .summary = "list what is exempt from purges, and until when",
    .purpose = "Lists the site file's exemptions from purges, for administrators.",
    .options = {exemption_options, COUNT_OF(exemption_options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = list_exemptions,
};
