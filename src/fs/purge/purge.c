/* purge.c - `drover fs purge NAME`: one run through the stages. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/purge/stages.h"
#include "net/client.h"

#define LOG_NAME "purge.log"

struct settings {
    struct command_line line;
    bool is_dry;
    enum sheet_format format;
    unsigned threads;
    bool progress;
};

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

struct row {
    const struct action_words *words;
    struct tally tally;
    bool is_dry;
};

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_action, sheet_text(sheet, row->words->done))
CELL(add_words, sheet_text(sheet, row->is_dry ? row->words->foreseen : row->words->done))
CELL(add_files, sheet_count(sheet, (int64_t)row->tally.files))
CELL(add_bytes, sheet_bytes(sheet, row->tally.bytes))

static const struct sheet_column columns[] = {
    {"action", NULL, add_action},
    {"words", "ACTION", add_words},
    {"files", "FILES", add_files},
    {"bytes", "SIZE", add_bytes},
};

static void print_tallies(const struct run *run, enum sheet_format format)
{
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "Nothing is due.";
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        struct row row = {&action_words[action], run->tallies[action], run->is_dry};
        if (format != SHEET_TABLE || row.tally.files > 0)
            sheet_add_row(&sheet, &row);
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

static enum err_code purge(const void *context, struct err *err)
{
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystem *filesystem = NULL;
    const char *cluster = NULL;
    if (cluster_get_filesystem(settings->line.operands[0], &arena, &filesystem, err) ||
        cluster_get_name(&arena, &cluster, err))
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
    TRY(run_probe_times(&run, err));
    if (!settings->is_dry)
        cluster_audit(OUTSIDE_DEED__KIND__FS_PURGE, filesystem->name, filesystem->path);
    return run_and_report(&run, settings, err);
}

static const struct option_spec options[] = {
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
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = 1,
    .run = purge,
};
