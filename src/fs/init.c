/* init.c - `drover fs init NAME`. Purges, counts and backups all need the mark that it makes. */
#include <sys/statvfs.h>

#include "base/time_units.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/purge/run.h"
#include "net/client.h"

enum {
    RELATIME_LAG_S = DAY_S
};

/* relatime is the default, and moves an access time at most once a day. */
static void warn_if_too_short(const struct root *root, const PurgeRule *rule)
{
    struct statvfs mount;
    if (rule->after_s <= RELATIME_LAG_S && !rule->without_atime &&
        fstatvfs(root->own, &mount) == 0 && (mount.f_flag & ST_RELATIME))
        say_warning("under relatime a read may go unseen for a day, which is no less than 'after'");
}

static enum err_code init(const void *context, struct err *err)
{
    const struct command_line *line = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystem *filesystem = NULL;
    const char *cluster = NULL;
    TRY(cluster_get_filesystem(line->operands[0], &arena, &filesystem, err));
    TRY(cluster_get_name(&arena, &cluster, err));
    bool was_marked = false;
    TRY(root_mark(filesystem, cluster, &was_marked, err));
    if (!was_marked)
        cluster_audit(OUTSIDE_DEED__KIND__FS_INIT, filesystem->name, filesystem->path);
    printf("%s is %s marked as '%s' of the cluster %s.\n", filesystem->path,
           was_marked ? "already" : "now", filesystem->name, cluster);
    if (!filesystem->purge)
        return ERR_NONE;
    AUTO_ROOT struct root root = {0};
    TRY(root_open_checked(filesystem, cluster, &root, err));
    warn_if_too_short(&root, filesystem->purge);
    struct run run = {.filesystem = filesystem, .rule = filesystem->purge, .root = &root};
    if (run_probe_times(&run, err))
        say_warning("no purge will run: %s", err->message);
    else
        printf("To see what a purge would do: drover fs purge %s --dry-run\n", filesystem->name);
    return ERR_NONE;
}

static const struct option_spec options[] = {CLIENT_REASON_OPTION, COMMAND_HELP_OPTION};

const struct command init_command = {
    .name = "fs init",
    .operands = "NAME",
    .summary = "mark a file system as managed, so that it can be purged",
    .purpose =
        "Marks the top of one of the site's file systems as managed. See that it is mounted\n"
        "first: a purge runs only where it finds the mark.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct command_line),
    .least_operands = 1,
    .most_operands = 1,
    .run = init,
};
