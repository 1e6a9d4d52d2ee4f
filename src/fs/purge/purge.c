/* purge.c - `drover fs init NAME` and `drover fs purge NAME`. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/time_units.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/purge/stages.h"
#include "net/client.h"

#define LOG_NAME "purge.log"

enum {
    RELATIME_LAG_S = DAY_S
};

struct settings {
    struct command_line line;
    bool is_dry;
    enum sheet_format format;
    unsigned threads;
    bool progress;
};

static enum err_code read_clock_and_check_atime(struct run *run, struct err *err)
{
    run->now_ns = clock_wall_ms() * (NS_PER_S / 1000);
    struct statvfs mount;
    bool keeps_atime = fstatvfs(run->root->own, &mount) < 0 || !(mount.f_flag & ST_NOATIME);
    int64_t its_now_ns = run->now_ns;
    if (!run->is_dry)
        TRY(root_probe(run->root, &keeps_atime, &its_now_ns, err));
    run->now_ns = LESSER(run->now_ns, its_now_ns);
    if (!keeps_atime && !run->rule->without_atime)
        return err_set(err, ERR_UNSUPPORTED,
                       "reading a file on %.600s does not move its access time, so files in daily "
                       "use would look old; mount it with relatime, or if only writes should "
                       "count, set 'without_atime: true' under its 'purge'",
                       run->filesystem->path);
    return ERR_NONE;
}

/* Deletion comes first: it needs no room, and no file is deleted by the run that moved it. */
static enum err_code run_stages(struct run *run, struct err *err)
{
    TRY(run_refresh_protections(run, err));
    TRY(expire_held_files(run, err));
    TRY(quarantine_resume(run, err));
    TRY(quarantine_due_files(run, false, err));
    TRY(survey_tree(run, err));
    if (run->rule->notice_s == 0 && !run->is_dry)
        TRY(quarantine_due_files(run, true, err));
    if (protections_job_at_top(run->protections))
        say_warning("job %" PRIu64
                    " uses the top of '%s', so everyone's files are spared until it ends",
                    protections_job_at_top(run->protections), run->filesystem->name);
    return ERR_NONE;
}

static void print_tallies(const struct run *run, enum sheet_format format)
{
    static const struct sheet_column columns[] = {
        {"action"}, {"words", "ACTION"}, {"files", "FILES"}, {"bytes", "SIZE"}};
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "Nothing is due.";
    for (enum action action = ACTION_LISTED; action < ACTION_COUNT; action++) {
        if (format == SHEET_TABLE && run->tallies[action].files == 0)
            continue;
        const struct action_words *words = &action_words[action];
        sheet_text(&sheet, words->done);
        sheet_text(&sheet, run->is_dry ? words->foreseen : words->done);
        sheet_count(&sheet, (int64_t)run->tallies[action].files);
        sheet_bytes(&sheet, run->tallies[action].bytes);
    }
    sheet_print(&sheet, format, stdout);
}

static enum err_code run_and_report(struct run *run, const struct settings *settings,
                                    struct err *err)
{
    run->began_ms = clock_steady_ms();
    run->workers = workers_new(settings->threads);
    run->progress = progress_start(settings->progress);
    g_mutex_init(&run->moves.lock);
    g_mutex_init(&run->deletions.lock);
    enum err_code code = run_stages(run, err);
    progress_end(&run->progress);
    run_flush_log(run);
    if (!run->is_dry)
        fsync(run->log);
    buf_free(&run->lines);
    protections_free(run->protections);
    workers_free(run->workers);
    g_mutex_clear(&run->moves.lock);
    g_mutex_clear(&run->deletions.lock);
    TRY(code);

    print_tallies(run, settings->format);
    if (run->moves.is_spent || run->deletions.is_spent) {
        AUTO_BUF struct buf cap = {0};
        show_files(&cap, run->rule->cap_files, run->rule->cap_bytes);
        say_warning("a run stops at the cap of %s; the rest waits for the next", buf_text(&cap));
    }
    uint64_t failures = run->tallies[ACTION_FAILED].files;
    if (failures)
        return err_set(err, ERR_SYSTEM,
                       "%" PRIu64 " could not be dealt with; see %.800s/" ROOT_OWN_FOLDER
                       "/" LOG_NAME,
                       failures, run->filesystem->path);
    return ERR_NONE;
}

static enum err_code get_filesystem_and_cluster(const struct command_line *line,
                                                struct arena *arena, FileSystem **filesystem,
                                                const char **cluster, struct err *err)
{
    TRY(cluster_get_filesystem(line->operands[0], arena, filesystem, err));
    return cluster_get_name(arena, cluster, err);
}

static enum err_code purge(const void *context, struct err *err)
{
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystem *filesystem = NULL;
    const char *cluster = NULL;
    if (get_filesystem_and_cluster(&settings->line, &arena, &filesystem, &cluster, err))
        return err_prefix(err, "nothing was purged");
    if (!filesystem->purge)
        return err_set(err, ERR_INVALID, "'%s' has no 'purge' in the site file", filesystem->name);

    AUTO_ROOT struct root root = {0};
    TRY(root_open_checked(filesystem, cluster, &root, err));
    AUTO_CLOSE int lock = -1;
    AUTO_CLOSE int log = -1;
    if (!settings->is_dry) {
        TRY(root_lock(&root, "purge", &lock, err));
        log = openat(root.own, LOG_NAME, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                     0600);
        if (log < 0)
            return err_sys(err, "cannot open %.800s/" ROOT_OWN_FOLDER "/" LOG_NAME, root.path);
    }
    struct run run = {
        .filesystem = filesystem,
        .rule = filesystem->purge,
        .root = &root,
        .is_dry = settings->is_dry,
        .prints_actions = settings->is_dry && settings->format == SHEET_TABLE,
        .log = log,
    };
    TRY(read_clock_and_check_atime(&run, err));
    if (!settings->is_dry)
        cluster_audit(OUTSIDE_DEED__KIND__FS_PURGE, filesystem->name, filesystem->path);
    return run_and_report(&run, settings, err);
}

static const struct option_spec purge_options[] = {
    {"dry-run", 'n', NULL, option_set_flag, offsetof(struct settings, is_dry),
     "list what would be done, and change nothing"},
    SHEET_OPTIONS(struct settings),
    COMMAND_WALK_OPTIONS(struct settings),
    CLIENT_REASON_OPTION,
    COMMAND_HELP_OPTION,
};

const struct command purge_command = {
    .name = "fs purge",
    .operands = "NAME",
    .summary = "run a file system's purge once, now",
    .purpose =
        "Deletes the files whose quarantine is over, moves to quarantine those whose notice\n"
        "is over, and tells owners of those that have become due.",
    .options = {purge_options, COUNT_OF(purge_options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = 1,
    .run = purge,
};

/* relatime is the default, and moves an access time at most once a day. */
static void warn_if_too_short(const struct root *root, const PurgeRule *rule)
{
    struct statvfs mount;
    if (rule->after_s <= RELATIME_LAG_S && !rule->without_atime &&
        fstatvfs(root->own, &mount) == 0 && (mount.f_flag & ST_RELATIME))
        say_warning("under relatime a read may go unseen for a day, which is no less than 'after'");
}

static enum err_code init(const void *line, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    FileSystem *filesystem = NULL;
    const char *cluster = NULL;
    TRY(get_filesystem_and_cluster(line, &arena, &filesystem, &cluster, err));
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
    if (read_clock_and_check_atime(&run, err))
        say_warning("no purge will run: %s", err->message);
    else
        printf("To see what a purge would do: drover fs purge %s --dry-run\n", filesystem->name);
    return ERR_NONE;
}

static const struct option_spec init_options[] = {CLIENT_REASON_OPTION, COMMAND_HELP_OPTION};

const struct command init_command = {
    .name = "fs init",
    .operands = "NAME",
    .summary = "mark a file system as managed, so that it can be purged",
    .purpose =
        "Marks the top of one of the site's file systems as managed. See that it is mounted\n"
        "first: a purge runs only where it finds the mark.",
    .options = {init_options, COUNT_OF(init_options)},
    .settings_size = sizeof(struct command_line),
    .least_operands = 1,
    .most_operands = 1,
    .run = init,
};
