/* exemptions.c - `drover fs exemptions`. */
#include <unistd.h>

#include "base/clock.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "sheet/sheet.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
};

struct row {
    const FileSystem *filesystem;
    const PurgeExemption *exemption;
};

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_filesystem, sheet_text_if_any(sheet, row->filesystem->name))
CELL(add_path, sheet_text_if_any(sheet, row->exemption->path))
CELL(add_user, sheet_text_if_any(sheet, row->exemption->user))
CELL(add_group, sheet_text_if_any(sheet, row->exemption->group))
CELL(add_until, sheet_instant(sheet, row->exemption->until_ms))
CELL(add_in_force, sheet_flag(sheet, row->exemption->until_ms > clock_wall_ms()))
CELL(add_reason, sheet_text(sheet, row->exemption->reason))

static const struct sheet_column columns[] = {
    {"filesystem", "ON", add_filesystem}, {"path", "PATH", add_path},
    {"user", "USER", add_user},           {"group", "GROUP", add_group},
    {"until", "UNTIL", add_until},        {"in_force", "IN FORCE", add_in_force},
    {"reason", "REASON", add_reason},
};

static void add_exemptions(struct sheet *sheet, const FileSystem *filesystem)
{
    for (size_t i = 0; filesystem->purge && i < filesystem->purge->n_exemptions; i++)
        sheet_add_row(sheet, &(struct row){filesystem, filesystem->purge->exemptions[i]});
}

static enum err_code list_exemptions(const void *context, struct err *err)
{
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

static const struct option_spec options[] = {SHEET_OPTIONS(struct settings), COMMAND_HELP_OPTION};

const struct command exemptions_command = {
    .name = "fs exemptions",
    .operands = "[NAME]",
    .summary = "list what is exempt from purges, and until when",
    .purpose = "Lists the site file's exemptions from purges, for administrators.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = list_exemptions,
};
