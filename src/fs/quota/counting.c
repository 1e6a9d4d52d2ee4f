#include "fs/quota/counting.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "fs/commands.h"
#include "fs/quota/allowance.h"
#include "fs/quota/census.h"
#include "fs/scan/scan.h"
#include "fs/tool.h"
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

static bool is_native(const struct census *census, QuotaRule__Subject subject)
{
    const struct native_driver *driver = census->driver;
    return driver && (!driver->tool || tool_exists(driver->tool)) &&
           (!driver->is_on || driver->is_on(&census->native, subject));
}

static bool is_over(const struct census *census, const Space *space)
{
    return quota_standing(space, quota_find_rule(census->filesystem, space), census->began_ms) !=
           STANDING__WITHIN_QUOTA;
}

static enum err_code measure(const struct census *census, const char *path, struct usage *usage,
                             struct err *err)
{
    struct usage_request request = census->request;
    request.path = path;
    TRY(usage_measure(&request, usage, err));
    if (usage->unreadable)
        return err_set(err, ERR_DENIED, "%" PRIu64 " under %.800s could not be read",
                       usage->unreadable, path);
    return ERR_NONE;
}

/* What can be read is counted, or else one closed folder would lift everyone's quota. */
static enum err_code scan_leniently(struct census *census, const char *path, struct usage *usage,
                                    struct err *err)
{
    if (!measure(census, path, usage, err))
        return ERR_NONE;
    census->failures++;
    return usage->unreadable ? ERR_NONE : err->code;
}

static enum err_code scan_whole(struct census *census, struct err *err)
{
    if (census->has_whole)
        return ERR_NONE;
    census->has_whole = true;
    TRY(scan_leniently(census, census->root.path, &census->whole, err));
    if (census->root.keeper != 0)
        return ERR_NONE;
    AUTO_FREE char *gates =
        xasprintf("%s/" ROOT_OWN_FOLDER "/" ROOT_USERS_FOLDER, census->root.path);
    return scan_leniently(census, gates, &census->gates, err);
}

static GHashTable *owners_in(const struct usage *usage, QuotaRule__Subject subject)
{
    return subject == QUOTA_RULE__SUBJECT__USER ? usage->by_user : usage->by_group;
}

static struct amount share_of(const struct usage *usage, const Space *space)
{
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT)
        return usage->total;
    const struct owner_usage *owner =
        g_hash_table_lookup(owners_in(usage, space->subject), GUINT_TO_POINTER(space->id));
    return owner ? owner->amount : (struct amount){0};
}

/* Users can write beside their quarantined files. Root's share is the purge's own lists. */
static void add_kept_in_gates(struct census *census, const Space *space, struct amount *amount)
{
    if (!census->gates.by_user || space->id == 0)
        return;
    struct amount there = share_of(&census->gates, space);
    struct amount held = there.files ? allowance_of(census, space) : there;
    amount->files += there.files - LESSER(held.files, there.files);
    amount->disk_bytes += there.disk_bytes - LESSER(held.disk_bytes, there.disk_bytes);
}

/* Nothing, if it has no folder. */
static enum err_code scan_folder(struct census *census, const Space *space, struct amount *amount,
                                 struct err *err)
{
    bool is_steady = false;
    const char *folder = census_folder_of(census, space, &is_steady);
    *amount = (struct amount){0};
    if (!folder)
        return ERR_NONE;
    AUTO_USAGE struct usage usage = {0};
    if (measure(census, folder, &usage, err) && !usage.unreadable)
        return err->code;
    *amount = share_of(&usage, space);
    return ERR_NONE;
}

static enum err_code count_by_scan(struct census *census, Space *space, struct err *err)
{
    struct amount all;
    space->is_native = false;
    space->bytes_elsewhere = space->files_elsewhere = 0;
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT) {
        TRY(scan_folder(census, space, &all, err));
    } else {
        TRY(scan_whole(census, err));
        all = share_of(&census->whole, space);
        add_kept_in_gates(census, space, &all);
    }
    space->bytes = LESSER(all.disk_bytes, (uint64_t)INT64_MAX);
    space->files = all.files;
    struct amount own = {0};
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT)
        return ERR_NONE;
    if (is_over(census, space))
        TRY(scan_folder(census, space, &own, err));
    space->bytes_elsewhere = space->bytes - LESSER(own.disk_bytes, space->bytes);
    space->files_elsewhere = space->files - LESSER(own.files, space->files);
    return ERR_NONE;
}

/* A soft limit that is the hard one is as good as none. */
static bool is_same_limit(uint64_t hard, uint64_t soft, uint64_t other_hard, uint64_t other_soft)
{
    return hard == other_hard && (soft ? soft : hard) == (other_soft ? other_soft : other_hard);
}

static bool is_in_force(const struct native_driver *driver, const QuotaRule *wanted,
                        const QuotaRule *found)
{
    bool has_own_grace = !driver->set_grace && (wanted->soft_bytes || wanted->soft_files);
    return is_same_limit(wanted->bytes, wanted->soft_bytes, found->bytes, found->soft_bytes) &&
           (driver->ignores_files ||
            is_same_limit(wanted->files, wanted->soft_files, found->files, found->soft_files)) &&
           (!has_own_grace || wanted->grace_s == found->grace_s);
}

/* Sets is_native only if the file system enforces the whole of the rule. A tool is given a folder
 * only if nobody could swap it for a link to another. */
static enum err_code count_natively(struct census *census, Space *space, struct err *err)
{
    static const QuotaRule no_limits = QUOTA_RULE__INIT;
    const struct native_driver *driver = census->driver;
    const QuotaRule *rule = quota_find_rule(census->filesystem, space);
    bool is_project = space->subject == QUOTA_RULE__SUBJECT__PROJECT;
    bool enrols = is_project && driver->enrol;
    bool is_steady = false;
    struct native_target target = {space->subject, space->id, space->name};
    space->is_native = false;
    if (driver->is_by_folder || (enrols && rule)) {
        target.folder = census_folder_of(census, space, &is_steady);
        if (!target.folder || !is_steady)
            return ERR_NONE;
    }
    if (enrols && rule)
        TRY(driver->enrol(&census->native, &target, err));
    if (enrols && !target.id)
        return ERR_NONE;
    struct native_quota quota = {0};
    TRY(driver->read(&census->native, &target, &quota, err));
    struct amount held = driver->is_by_folder ? (struct amount){0} : allowance_of(census, space);
    QuotaRule limits = allowance_raise(rule ? rule : &no_limits, held);
    if ((rule || space->has_limits_set) && !is_in_force(driver, &limits, &quota.limits)) {
        TRY(driver->set(&census->native, &target, &limits, err));
        TRY(driver->read(&census->native, &target, &quota, err));
    }
    space->id = target.id;
    space->has_limits_set = rule != NULL;
    space->is_native = !(driver->ignores_files && rule && (rule->files || rule->soft_files));
    space->bytes = quota.bytes - LESSER(held.disk_bytes, quota.bytes);
    space->files = quota.files - LESSER(held.files, quota.files);
    space->grace_end_ms = quota.grace_end_ms;
    return ERR_NONE;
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
        TRY(count_natively(census, space, err));
    bool is_wanted = (has_rule || space->subject == QUOTA_RULE__SUBJECT__USER) &&
                     !(natively && has_no_folder_yet(census, space));
    if (!space->is_native && is_wanted && (has_rule || !natively))
        TRY(count_by_scan(census, space, err));
    else if (!space->is_native)
        space->bytes = space->files = 0;
    space->is_gone = !is_wanted || (!has_rule && space->bytes == 0 && space->files == 0);
    g_hash_table_remove(census->uncounted, space);
    return ERR_NONE;
}

static void add_owners_in(struct census *census, const struct usage *usage,
                          QuotaRule__Subject subject)
{
    g_autoptr(GList) ids = usage->by_user ? g_hash_table_get_keys(owners_in(usage, subject)) : NULL;
    for (const GList *at = ids; at; at = at->next)
        if (usage != &census->gates || GPOINTER_TO_UINT(at->data) != 0)
            census_add_id(census, subject, GPOINTER_TO_UINT(at->data));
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
        TRY(scan_whole(census, err));
        add_owners_in(census, &census->whole, subject);
        add_owners_in(census, &census->gates, subject);
    }
    return ERR_NONE;
}

static enum err_code set_grace(const struct census *census, const QuotaRule *first, struct err *err)
{
    const FileSystem *filesystem = census->filesystem;
    const QuotaRule *chosen = first;
    for (size_t i = 0; i < filesystem->n_quotas; i++)
        if (filesystem->quotas[i]->subject == first->subject && !*filesystem->quotas[i]->name)
            chosen = filesystem->quotas[i];
    for (size_t i = 0; i < filesystem->n_quotas; i++) {
        const QuotaRule *rule = filesystem->quotas[i];
        if (rule->subject == first->subject && rule->grace_s != chosen->grace_s &&
            (rule->soft_bytes || rule->soft_files))
            say_warning("the grace of %s is ignored: %s has one for all %ss", rule->name,
                        filesystem_type_name(filesystem->type), quota_subject_name(rule->subject));
    }
    return census->driver->set_grace(&census->native, first->subject, chosen->grace_s, err);
}

/* Users are counted with no rule too, for `drover quota`. */
static enum err_code count_kind(struct census *census, QuotaRule__Subject subject, struct err *err)
{
    const FileSystem *filesystem = census->filesystem;
    const QuotaRule *rule = first_rule(filesystem, subject);
    const struct native_driver *driver = census->driver;
    bool natively = driver && is_native(census, subject);
    if (rule && driver && !natively)
        say_warning("%s enforces no %s quotas here%s, so they are counted by a scan",
                    filesystem_type_name(filesystem->type), quota_subject_name(subject),
                    driver->tool ? " without its tools" : "");
    if (rule && natively && driver->set_grace && set_grace(census, rule, err)) {
        say_warning("the grace of %ss is not set: %s", quota_subject_name(subject), err->message);
        census->failures++;
    }
    size_t first = census->report.n_spaces;
    bool had_limits = false;
    if (rule || subject == QUOTA_RULE__SUBJECT__USER)
        census_add_known(census, subject);
    for (size_t i = 0; i < census->before->n_spaces; i++) {
        const Space *old = census->before->spaces[i];
        if (old->subject != subject)
            continue;
        census_add(census, old)->has_limits_set = old->has_limits_set;
        had_limits |= old->has_limits_set;
    }
    bool reads_users = natively && !driver->is_by_folder;
    natively =
        natively && (rule || had_limits || (subject == QUOTA_RULE__SUBJECT__USER && reads_users));
    if (subject == QUOTA_RULE__SUBJECT__USER || (rule && subject == QUOTA_RULE__SUBJECT__GROUP))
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
    census->has_whole = true;
    enum err_code code = measure(census, census->filesystem->path, &census->whole, err);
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
    if (census.has_whole)
        scan_print_text(&census.whole, filesystem->path);
    size_t counted = 0;
    size_t over = 0;
    for (size_t i = 0; i < census.report.n_spaces; i++) {
        const Space *space = census.report.spaces[i];
        bool is_counted = !space->is_gone && !g_hash_table_contains(census.uncounted, space);
        counted += is_counted;
        over += is_counted && is_over(&census, space);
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
        return is_native(census, space->subject) ? count_one(census, space, true, err) : ERR_NONE;
    if (!is_over(census, space))
        return ERR_NONE;
    struct amount own;
    TRY(scan_folder(census, space, &own, err));
    /* What was not over a limit when it was counted has all of it as being elsewhere. */
    bool is_all_elsewhere = space->files_elsewhere == space->files && space->files > 0;
    if (!is_all_elsewhere) {
        space->bytes = LESSER(own.disk_bytes + space->bytes_elsewhere, (uint64_t)INT64_MAX);
        space->files = own.files + space->files_elsewhere;
        g_hash_table_remove(census->uncounted, space);
    }
    *needs_more |= space->files_elsewhere > 0 && is_over(census, space);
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
