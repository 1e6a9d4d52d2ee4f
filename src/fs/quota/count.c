/* count.c - `drover fs count NAME`, which gives `drover quota` its figures. */
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/quota/counting.h"

struct settings {
    struct command_line line;
    unsigned threads;
    bool progress;
};

static enum err_code count(const void *context, struct err *err)
{
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystem *filesystem = NULL;
    TRY(cluster_get_filesystem(settings->line.operands[0], &arena, &filesystem, err));
    struct progress progress = progress_start(settings->progress);
    return count_filesystem(filesystem, settings->threads, &progress, err);
}

static const struct option_spec options[] = {
    COMMAND_WALK_OPTIONS(struct settings),
    COMMAND_HELP_OPTION,
};

const struct command count_command = {
    .name = "fs count",
    .operands = "NAME",
    .summary = "record everyone's usage of a file system, and apply its quotas",
    .purpose = "Sets and reads the file system's own quotas, or scans it where it has none, and\n"
               "records the figures that 'drover quota' shows and that hold jobs.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = 1,
    .run = count,
};
