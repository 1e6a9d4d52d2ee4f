#include "fs/purge/run.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "fs/commands.h"
#include "fs/purge/vault.h"

enum {
    STRETCH_FILES = 128,
    LOG_BUFFER_BYTES = 256 << 10,
    FREE_ASKING_MS = 30000,
    ASKING_SHARE = 5, /* beyond that, one part in so many of the run */
};

const struct action_words action_words[ACTION_COUNT] = {
    [ACTION_LISTED] = {"listed", "would list"},
    [ACTION_QUARANTINED] = {"quarantined", "would quarantine"},
    [ACTION_DELETED] = {"deleted", "would delete"},
    [ACTION_RETURNED] = {"returned", "would return"},
    [ACTION_GONE] = {"gone", "gone"},
    [ACTION_FAILED] = {"failed", "failed"},
};

bool run_spares(const struct run *run, enum stage stage, unsigned protection_flags,
                int64_t newest_ns)
{
    const PurgeRule *rule = run->rule;
    int64_t least_s = rule->after_s;
    if (protection_flags & PROTECT_FOR_LONGER)
        least_s += rule->after_s + (stage >= STAGE_QUARANTINE ? rule->notice_s : 0) +
                   (stage >= STAGE_DELETE ? rule->quarantine_s : 0);
    /* Nothing is older than 1970 by its ctime, and a longer time would overflow. */
    return (protection_flags & PROTECT_WHOLLY) || least_s > run->now_ns / NS_PER_S ||
           newest_ns > run->now_ns - least_s * NS_PER_S;
}

bool run_spares_file(const struct run *run, enum stage stage, struct protection folder,
                     uint32_t uid, const PurgeFile *file)
{
    unsigned flags = protections_of_file(run->protections, folder, file->name, uid, file->gid);
    return run_spares(run, stage, flags, file->newest_ns);
}

int run_claim(const struct run *run, struct cap_use *cap_use, uint64_t bytes)
{
    if (bytes > run->rule->cap_bytes)
        return EFBIG;
    g_mutex_lock(&cap_use->lock);
    bool fits = cap_use->used.files < run->rule->cap_files &&
                bytes <= run->rule->cap_bytes - cap_use->used.bytes;
    if (fits) {
        cap_use->used.files++;
        cap_use->used.bytes += bytes;
    } else {
        cap_use->is_spent = true;
    }
    g_mutex_unlock(&cap_use->lock);
    return fits ? 0 : EDQUOT;
}

const char *run_why_failed(int error)
{
    if (error == EFBIG)
        return "it alone is over the cap";
    return error == EXDEV ? "it cannot be renamed into the quarantine" : g_strerror(error);
}

enum err_code run_probe_times(struct run *run, struct err *err)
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

enum err_code run_refresh_protections(struct run *run, struct err *err)
{
    int64_t now_ms = clock_steady_ms();
    if (run->asking_ms > FREE_ASKING_MS + (now_ms - run->began_ms) / ASKING_SHARE)
        return ERR_NONE;
    struct protections *fresh = NULL;
    if (protections_fetch(run->filesystem->name, run->root, &fresh, err))
        return err_prefix(err, "stopped, for want of knowing what is in use");
    protections_free(run->protections);
    run->protections = fresh;
    run->asking_ms += clock_steady_ms() - now_ms;
    return ERR_NONE;
}

/* On a full file system the deletions must go on, so their record goes to standard error. */
void run_flush_log(struct run *run)
{
    if (run->lines.len > 0 && !io_write_all(run->log, run->lines.data, run->lines.len))
        fputs(buf_text(&run->lines), stderr);
    buf_truncate(&run->lines, 0);
}

static void start_line(struct run *run, enum action action)
{
    if (run->lines.len > LOG_BUFFER_BYTES)
        run_flush_log(run);
    if (run->lines.len == 0) {
        time_t now = clock_wall_ms() / 1000;
        struct tm parts;
        strftime(run->stamp, sizeof run->stamp, "%FT%TZ", gmtime_r(&now, &parts));
    }
    buf_add_text(&run->lines, run->stamp);
    buf_add_char(&run->lines, '\t');
    buf_add_text(&run->lines, action_words[action].done);
    buf_add_char(&run->lines, '\t');
}

void run_record(struct run *run, enum action action, uint32_t uid, const PurgeList *list,
                const PurgeFile *file, const char *why)
{
    struct tally *tally = &run->tallies[action];
    tally->files++;
    tally->bytes = LESSER(tally->bytes + file->bytes, (uint64_t)INT64_MAX);
    AUTO_FREE char *path = purge_file_path(run->filesystem->path, list, file);
    if (action == ACTION_FAILED && tally->files <= COMMAND_MOST_WARNINGS)
        command_warn_of_path("left", path, why);
    if (run->prints_actions && action != ACTION_GONE && action != ACTION_FAILED) {
        AUTO_BUF struct buf shown = {0};
        show_path(&shown, path);
        printf("%s %s\n", action_words[action].foreseen, buf_text(&shown));
    }
    if (run->is_dry)
        return;
    start_line(run, action);
    number_format(&run->lines, uid, 0);
    buf_add_char(&run->lines, '\t');
    number_format(&run->lines, file->bytes, 0);
    buf_add_char(&run->lines, '\t');
    show_path(&run->lines, path);
    if (why) {
        buf_add_char(&run->lines, '\t');
        show_path(&run->lines, why);
    }
    buf_add_char(&run->lines, '\n');
}

void run_record_failure(struct run *run, const char *message)
{
    if (++run->tallies[ACTION_FAILED].files <= COMMAND_MOST_WARNINGS)
        say_warning("%s", message);
    if (run->is_dry)
        return;
    start_line(run, ACTION_FAILED);
    buf_add_text(&run->lines, "\t\t\t");
    text_add_printable(&run->lines, message);
    buf_add_char(&run->lines, '\n');
    run_flush_log(run);
}

enum err_code run_each_batch(struct run *run, enum batch_kind kind, batch_fn *handle, void *context,
                             struct err *err)
{
    g_autoptr(GArray) owners = NULL;
    TRY(vault_list_owners(run->root, &owners, err));
    for (unsigned i = 0; i < owners->len; i++) {
        uint32_t uid = g_array_index(owners, uint32_t, i);
        AUTO_STRLIST struct strlist names = {0};
        if (batch_list_names(run->root, uid, kind, &names, err))
            run_record_failure(run, err->message);
        for (size_t n = names.count; n-- > 0;) {
            AUTO_BATCH struct batch batch = {0};
            if (batch_open(run->root, uid, names.items[n], &batch, err))
                run_record_failure(run, err->message);
            else
                TRY(handle(run, &batch, context, err));
        }
    }
    return ERR_NONE;
}

bool run_period_is_over(const struct batch *batch, int64_t period_s)
{
    return batch->has_terms &&
           clock_wall_ms() >= GREATER(batch->until_ms, batch->told_ms + period_s * 1000);
}

struct stretch {
    struct task task;
    stretch_fn *handle;
    void *context;
    size_t first;
    size_t end;
};

static void run_stretch(struct task *task)
{
    AUTO_FREE struct stretch *stretch = (struct stretch *)task;
    stretch->handle(stretch->context, stretch->first, stretch->end);
}

void run_share_out(struct run *run, const PurgeList *list, stretch_fn *handle, void *context)
{
    for (size_t end = list->n_files, first = end; end > 0; end = first) {
        while (first > 0 && end - first < STRETCH_FILES &&
               list->files[first - 1]->folder == list->files[end - 1]->folder)
            first--;
        struct stretch *stretch = xmalloc(sizeof *stretch);
        *stretch = (struct stretch){{run_stretch}, handle, context, first, end};
        workers_add(run->workers, &stretch->task);
    }
    workers_finish(run->workers, NULL, NULL);
}
