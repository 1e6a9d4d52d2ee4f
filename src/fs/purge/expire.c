/* expire.c - the end of quarantine: the one place where a user's file is deleted. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/commands.h"
#include "fs/purge/open_files.h"
#include "fs/purge/put_back.h"
#include "fs/purge/stages.h"

enum verdict {
    VERDICT_KEPT,
    VERDICT_GONE,
    VERDICT_DELETED,
    VERDICT_USED, /* since its move, so it goes back */
    VERDICT_FAILED,
};

struct result {
    enum verdict verdict;
    int error;
};

struct expiry {
    struct run *run;
    const struct batch *batch;
    uint32_t number;
    PurgeList *list;
    int slots;
    GHashTable *open_files;
    struct protection *by_folder;
    struct result *results;
};

static bool is_open(const struct expiry *expiry, const PurgeFile *file)
{
    if (g_hash_table_size(expiry->open_files) == 0)
        return false;
    AUTO_FREE char *path = xasprintf("%s/%" PRIu32 "/%s", expiry->batch->name, expiry->number,
                                     purge_file_slot(file).text);
    return g_hash_table_contains(expiry->open_files, path);
}

/* The ctime of a file with several names changes as each of the others is moved or deleted. If any
 * is left outside the quarantine, deleting this one loses nothing. */
static bool is_untouched(const struct expiry *expiry, const PurgeFile *file,
                         const struct facts *facts)
{
    return !file->is_stranded && purge_file_matches(file, expiry->batch->uid, facts) &&
           (facts->ctime_ns == file->ctime_ns || file->links > 1) && !is_open(expiry, file);
}

static struct result delete_file(const struct expiry *expiry, const PurgeFile *file, uint64_t bytes)
{
    struct run *run = expiry->run;
    int error = run_claim(run, &run->deletions, bytes);
    if (error == EDQUOT)
        return (struct result){VERDICT_KEPT};
    if (!error && !run->is_dry && unlinkat(expiry->slots, purge_file_slot(file).text, 0) < 0)
        error = errno;
    if (error)
        return (struct result){error == ENOENT ? VERDICT_GONE : VERDICT_FAILED, error};
    return (struct result){VERDICT_DELETED};
}

static bool is_protected(const struct expiry *expiry, const PurgeFile *file)
{
    return run_spares_file(expiry->run, STAGE_DELETE, expiry->by_folder[file->folder],
                           expiry->batch->uid, file);
}

static struct result expire_file(const struct expiry *expiry, const PurgeFile *file)
{
    struct facts facts;
    if (!facts_read_afresh(expiry->slots, purge_file_slot(file).text, &facts))
        return (struct result){errno == ENOENT ? VERDICT_GONE : VERDICT_FAILED, errno};
    if (!is_untouched(expiry, file, &facts))
        return (struct result){VERDICT_USED};
    if (is_protected(expiry, file))
        return (struct result){VERDICT_KEPT};
    return delete_file(expiry, file, file->bytes);
}

static void expire_stretch(void *context, size_t first, size_t end)
{
    const struct expiry *expiry = context;
    for (size_t i = first; i < end && !expiry->run->deletions.is_spent; i++)
        expiry->results[i] = expire_file(expiry, expiry->list->files[i]);
}

static bool has_outlived_every_stage(const struct run *run, const struct facts *facts)
{
    const PurgeRule *rule = run->rule;
    return run->now_ns / NS_PER_S - facts_newest_ns(facts) / NS_PER_S >
           rule->after_s + rule->notice_s + rule->quarantine_s;
}

/* One that cannot go back stays, until it has been unused for as long as any purged file. */
static struct result return_file(const struct expiry *expiry, struct way_back *way,
                                 const PurgeFile *file, struct err *err)
{
    const struct run *run = expiry->run;
    struct facts facts;
    if (!facts_read_afresh(expiry->slots, purge_file_slot(file).text, &facts))
        return (struct result){errno == ENOENT ? VERDICT_GONE : VERDICT_FAILED, errno};
    /* The slots are the user's, who must not get root to carry other things into the tree. */
    bool is_own_file = S_ISREG(facts.mode) && facts.uid == expiry->batch->uid;
    uint64_t obstacle = 0;
    if (!is_own_file && !file->is_stranded)
        return (struct result){VERDICT_GONE};
    if (run->is_dry || !put_back(way, file, &obstacle, err))
        return (struct result){VERDICT_USED};
    if (is_own_file && has_outlived_every_stage(run, &facts) && !is_open(expiry, file) &&
        !is_protected(expiry, file))
        return delete_file(expiry, file, facts.bytes);
    AUTO_FREE char *path = purge_file_path(run->filesystem->path, expiry->list, file);
    command_warn_of_path("used in quarantine, and kept there:", path, err->message);
    return (struct result){VERDICT_KEPT};
}

/* Leaves in the list only the files that are still held. */
static void conclude(const struct expiry *expiry)
{
    static const enum action actions[] = {
        [VERDICT_GONE] = ACTION_GONE,
        [VERDICT_DELETED] = ACTION_DELETED,
        [VERDICT_USED] = ACTION_RETURNED,
        [VERDICT_FAILED] = ACTION_FAILED,
    };
    struct run *run = expiry->run;
    PurgeList *list = expiry->list;
    AUTO_WAY_BACK struct way_back way = {list, expiry->batch->uid, expiry->slots, run->root->fd};
    size_t kept = 0;
    for (size_t i = 0; i < list->n_files; i++) {
        PurgeFile *file = list->files[i];
        struct result result = expiry->results[i];
        struct err err;
        if (result.verdict == VERDICT_USED)
            result = return_file(expiry, &way, file, &err);
        const char *why = result.verdict == VERDICT_FAILED ? run_why_failed(result.error)
                          : result.verdict == VERDICT_USED ? "used in quarantine"
                                                           : NULL;
        if (result.verdict != VERDICT_KEPT)
            run_record(run, actions[result.verdict], expiry->batch->uid, list, file, why);
        if (result.verdict == VERDICT_KEPT || result.verdict == VERDICT_FAILED)
            list->files[kept++] = file;
    }
    list->n_files = kept;
    run_flush_log(run);
    const struct tally *tally = &run->tallies[ACTION_DELETED];
    progress_show(&run->progress, "deleting", tally->files, tally->bytes);
}

static enum err_code expire_list(struct run *run, struct batch *batch, uint32_t number,
                                 GHashTable *open_files, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    PurgeList *list = NULL;
    TRY(batch_read_list(batch, number, &arena, &list, err));
    AUTO_CLOSE int slots = batch_open_slots(batch, number);
    if (slots < 0 && errno != ENOENT)
        return err_sys(err, "cannot open the quarantine of uid %" PRIu32, batch->uid);
    if (list && slots >= 0) {
        size_t count = list->n_files;
        AUTO_FREE struct protection *by_folder = protections_of_folders(run->protections, list);
        AUTO_FREE struct result *results = xcalloc(count + 1, sizeof *results);
        struct expiry expiry = {run, batch, number, list, slots, open_files, by_folder, results};
        run_share_out(run, list, expire_stretch, &expiry);
        conclude(&expiry);
        if (list->n_files > 0)
            return run->is_dry || list->n_files == count
                       ? ERR_NONE
                       : batch_write_list(batch, number, list, err);
    }
    return run->is_dry ? ERR_NONE : batch_clear_list(batch, number, err);
}

static enum err_code expire_batch(struct run *run, struct batch *batch, void *context,
                                  struct err *err)
{
    GHashTable **open_files = context;
    if (!run_period_is_over(batch, run->rule->quarantine_s))
        return ERR_NONE;
    if (!*open_files)
        *open_files = open_files_list();
    for (unsigned i = 0; i < batch->lists->len && !run->deletions.is_spent; i++) {
        TRY(run_refresh_protections(run, err));
        if (expire_list(run, batch, g_array_index(batch->lists, uint32_t, i), *open_files, err))
            run_record_failure(run, err->message);
    }
    if (!run->is_dry)
        batch_remove_if_empty(batch);
    return ERR_NONE;
}

enum err_code expire_held_files(struct run *run, struct err *err)
{
    g_autoptr(GHashTable) open_files = NULL;
    return run_each_batch(run, BATCH_HELD, expire_batch, &open_files, err);
}
