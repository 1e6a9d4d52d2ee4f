#include "fs/quota/counting.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "fs/commands.h"
#include "fs/quota/enforced.h"
#include "fs/quota/scanned.h"
#include "fs/scan/scan.h"
#include "model/quota.h"
#include "sheet/forms.h"

enum {
    /* After a long scan of everything, users may ask for no other for so many times its length. */
    REST_FACTOR = 4,
    SHORT_SCAN_MS = 60 * 1000,
    RECOUNT_PATIENCE_MS = 30 * 1000,
    RECOUNT_PAUSE_MS = 100,
};

static const QuotaRule *first_rule(const FileSystem *filesystem, QuotaRule__Subject subject)
{
    for (size_t i = 0; i < filesystem->n_quotas; i++)
        if (filesystem->quotas[i]->subject == subject)
            return filesystem->quotas[i];
    return NULL;
}

/* Where quotas are on folders, one who could have a folder and has none is not worth a scan. */
static bool has_no_folder_yet(struct census *census, const Space *space)
{
    bool is_steady = false;
    return census->driver->is_by_folder && *census_folders(census, space->subject) &&
           !census_folder_of(census, space, &is_steady);
}

static enum err_code count_one(struct census *census, Space *space, bool natively, struct err *err)
{
    bool has_rule = quota_find_rule(census->filesystem, space) != NULL;
    space->is_native = false;
    if (natively)
        TRY(enforced_count(census, space, err));
    bool is_wanted = (has_rule || space->subject == QUOTA_RULE__SUBJECT__USER) &&
                     !(natively && has_no_folder_yet(census, space));
    if (!space->is_native && is_wanted && (has_rule || !natively))
        TRY(scanned_count(census, space, err));
    else if (!space->is_native)
        space->bytes = space->files = 0;
    space->is_gone = !is_wanted || (!has_rule && space->bytes == 0 && space->files == 0);
    g_hash_table_remove(census->uncounted, space);
    return ERR_NONE;
}

static enum err_code add_owners(struct census *census, QuotaRule__Subject subject, bool natively,
                                struct err *err)
{
    if (natively && census->driver->list) {
        g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
        TRY(census->driver->list(&census->native, subject, ids, err));
        for (guint i = 0; i < ids->len; i++)
            census_add_id(census, subject, g_array_index(ids, uint32_t, i));
    } else if (!natively || !*census_folders(census, subject)) {
        TRY(scanned_add_owners(census, subject, err));
    }
    return ERR_NONE;
}

/* Gives whether Drover had set limits in the file system for any of them. */
static bool add_those_counted_before(struct census *census, QuotaRule__Subject subject)
{
    bool had_limits = false;
    for (size_t i = 0; i < census->before->n_spaces; i++) {
        const Space *old = census->before->spaces[i];
        if (old->subject != subject)
            continue;
        census_add(census, old)->has_limits_set = old->has_limits_set;
        had_limits |= old->has_limits_set;
    }
    return had_limits;
}

/* Users are counted with no rule too, for `drover quota`. */
static enum err_code count_kind(struct census *census, QuotaRule__Subject subject, struct err *err)
{
    const FileSystem *filesystem = census->filesystem;
    const QuotaRule *rule = first_rule(filesystem, subject);
    const struct native_driver *driver = census->driver;
    bool is_enforced = driver && enforced_is_on(census, subject);
    bool of_users = subject == QUOTA_RULE__SUBJECT__USER;
    if (rule && driver && !is_enforced)
        say_warning("%s enforces no %s quotas here%s, so they are counted by a scan",
                    filesystem_type_name(filesystem->type), quota_subject_name(subject),
                    driver->tool ? " without its tools" : "");
    if (rule && is_enforced && driver->set_grace && enforced_set_grace(census, rule, err)) {
        say_warning("the grace of %ss is not set: %s", quota_subject_name(subject), err->message);
        census->failures++;
    }
    size_t first = census->report.n_spaces;
    if (rule || of_users)
        census_add_known(census, subject);
    bool had_limits = add_those_counted_before(census, subject);
    bool natively = is_enforced && (rule || had_limits || (of_users && !driver->is_by_folder));
    if (of_users || (rule && subject == QUOTA_RULE__SUBJECT__GROUP))
        TRY(add_owners(census, subject, natively, err));
    for (size_t i = first; i < census->report.n_spaces; i++) {
        Space *space = census->report.spaces[i];
        if (count_one(census, space, natively, err) && census->failures++ < COMMAND_MOST_WARNINGS)
            say_warning("%s %s: %s", quota_subject_name(subject), space->name, err->message);
    }
    return ERR_NONE;
}

/* The lock file's mtime is when users may next ask for a scan of everything. */
static enum err_code count_all(struct census *census, int lock, struct err *err)
{
    for (QuotaRule__Subject subject = 0; subject <= QUOTA_RULE__SUBJECT__PROJECT; subject++)
        TRY(count_kind(census, subject, err));
    int64_t took_ms = clock_wall_ms() - census->began_ms;
    int64_t next_ms = took_ms > SHORT_SCAN_MS ? clock_wall_ms() + took_ms * REST_FACTOR : 0;
    futimens(lock, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = next_ms / 1000}});
    return census_send(census, err);
}

static enum err_code await_lock(const struct census *census, int *lock, struct err *err)
{
    int64_t deadline_ms = clock_steady_ms() + RECOUNT_PATIENCE_MS;
    while (root_lock(&census->root, "count", lock, err)) {
        io_close(lock);
        if (err->code != ERR_TRY_LATER || clock_steady_ms() > deadline_ms)
            return err->code;
        clock_sleep_ms(RECOUNT_PAUSE_MS);
    }
    return ERR_NONE;
}

/* Where there is no mark, and no quota that needs one. `err` has the cause. */
static enum err_code only_scan(struct census *census, struct err *err)
{
    say_warning("'drover quota' will not show these figures: %s", err->message);
    enum err_code code = scanned_measure(census, census->filesystem->path, &census->whole, err);
    progress_end(census->request.progress);
    if (!code || census->whole.unreadable)
        scan_print_text(&census->whole, census->filesystem->path);
    return code;
}

enum err_code count_filesystem(const FileSystem *filesystem, unsigned threads,
                               struct progress *progress, struct err *err)
{
    AUTO_CENSUS struct census census = {
        .request = {.folder_depth = 1, .threads = threads, .progress = progress}};
    AUTO_CLOSE int lock = -1;
    enum err_code code = census_open(filesystem, &census, err);
    if (code == ERR_INVALID && filesystem->n_quotas == 0)
        return only_scan(&census, err);
    if (code || await_lock(&census, &lock, err))
        return err_prefix(err, "nothing was counted");
    code = count_all(&census, lock, err);
    progress_end(progress);
    TRY(code);
    if (census.is_scanned && !census.scan_failure.code)
        scan_print_text(&census.whole, filesystem->path);
    size_t counted = 0;
    size_t over = 0;
    for (size_t i = 0; i < census.report.n_spaces; i++) {
        const Space *space = census.report.spaces[i];
        bool is_counted = !space->is_gone && !g_hash_table_contains(census.uncounted, space);
        counted += is_counted;
        over += is_counted && census_is_over(&census, space);
    }
    printf("Users, groups and projects counted on '%s': %zu. Over a limit: %zu.\n",
           filesystem->name, counted, over);
    return census.failures
               ? err_set(err, ERR_SYSTEM, "not all could be counted, or given its quota")
               : ERR_NONE;
}

static enum err_code recount_everything(const FileSystem *filesystem, struct err *err)
{
    AUTO_CENSUS struct census census = {0};
    AUTO_CLOSE int lock = -1;
    struct facts facts = {0};
    TRY(census_open(filesystem, &census, err));
    TRY(await_lock(&census, &lock, err));
    census.began_ms = clock_wall_ms();
    if (!facts_read_afresh(lock, "", &facts) || facts.mtime_ns / 1000000 <= census.began_ms + 1000)
        return count_all(&census, lock, err);
    AUTO_BUF struct buf when = {0};
    sheet_add_instant(&when, facts.mtime_ns / 1000000);
    return err_set(err, ERR_TRY_LATER,
                   "only your own folders were counted again; the rest can be from %s",
                   buf_text(&when));
}

static enum err_code recount_one(struct census *census, Space *space, bool *needs_more,
                                 struct err *err)
{
    if (space->is_native)
        return enforced_is_on(census, space->subject) ? count_one(census, space, true, err)
                                                      : ERR_NONE;
    if (!census_is_over(census, space))
        return ERR_NONE;
    struct amount own;
    TRY(scanned_in_folder(census, space, &own, err));
    /* What was not over a limit when it was counted has all of it as being elsewhere. */
    bool is_all_elsewhere = space->files_elsewhere == space->files && space->files > 0;
    if (!is_all_elsewhere) {
        space->bytes = LESSER(own.disk_bytes + space->bytes_elsewhere, (uint64_t)INT64_MAX);
        space->files = own.files + space->files_elsewhere;
        g_hash_table_remove(census->uncounted, space);
    }
    *needs_more |= space->files_elsewhere > 0 && census_is_over(census, space);
    return ERR_NONE;
}

enum err_code count_again_for(const FileSystem *filesystem, const Owner *person, struct err *err)
{
    AUTO_CENSUS struct census census = {0};
    TRY(census_open(filesystem, &census, err));
    bool needs_more = false;
    for (size_t i = 0; i < census.before->n_spaces; i++)
        if (quota_concerns(census.before->spaces[i], person))
            TRY(recount_one(&census, census_add(&census, census.before->spaces[i]), &needs_more,
                            err));
    TRY(census_send(&census, err));
    return needs_more ? recount_everything(filesystem, err) : ERR_NONE;
}
