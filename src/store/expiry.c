#include "store/expiry.h"

#include <time.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "store/bundle.h"
#include "store/deletion_lock.h"
#include "store/expired.h"
#include "store/rows.h"

enum {
    FILE_ROWS = 50000, /* but an array is never in two files */
    BATCH_ROWS = 250,
    GUESSED_ROWS = 5, /* of an attempt whose steps were not counted */
};

/* An attempt, or else a record. */
struct deletion {
    struct job_key job;
    enum record_kind kind;
    struct archive_name name;
    size_t rows;
};

struct expiry {
    const struct store_place *place;
    char *folder;
    struct expiry_terms terms;
    const atomic_bool *given_up;
    struct database *db; /* NULL until the first file */
    struct expired expired;
    Horizon horizon;

    struct bundle_writer *writer; /* NULL until there is something to write */
    size_t rows;
    GArray *deletions;
    guint next_deletion;
    int lock; /* held while there are deletions */
};

struct expiry *expiry_new(const struct store_place *place, const char *folder,
                          struct expiry_terms terms, const atomic_bool *given_up)
{
    struct expiry *expiry = xmalloc(sizeof *expiry);
    *expiry = (struct expiry){place,
                              xstrdup(folder),
                              terms,
                              given_up,
                              .expired = {terms.jobs_ms},
                              .horizon = HORIZON__INIT,
                              .deletions = g_array_new(false, false, sizeof(struct deletion)),
                              .lock = -1};
    return expiry;
}

void expiry_free(struct expiry *expiry)
{
    if (!expiry)
        return;
    database_close(&expiry->db);
    bundle_writer_close(&expiry->writer);
    expired_free(&expiry->expired);
    io_close(&expiry->lock);
    g_array_unref(expiry->deletions);
    free(expiry->folder);
    free(expiry);
}

static void sweep_unfinished(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; files && (name = g_dir_read_name(files));) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
        if (strstr(name, BUNDLE_ARCHIVE_SUFFIX BUNDLE_UNFINISHED))
            unlink(path);
    }
}

static enum err_code begin_file(struct expiry *expiry, struct err *err)
{
    TRY(io_make_folders(expiry->folder, 0700, err));
    AUTO_FREE char *parent = xasprintf("%s/..", expiry->folder);
    if (access(parent, R_OK) == 0)
        TRY(io_sync_folder(parent, err));
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y-%m-%dT%H%M%S.%fZ");
    AUTO_FREE char *path =
        xasprintf("%s/%s-%08x" BUNDLE_ARCHIVE_SUFFIX, expiry->folder, stamp, g_random_int());
    return bundle_create(path, BUNDLE_ARCHIVE, &expiry->writer, err);
}

static void plan_deletion(struct expiry *expiry, const struct change *change)
{
    struct deletion deletion = {change->job, change->record_kind, .rows = 1};
    if (change->kind == CHANGE_PUT_STEP) {
        g_array_index(expiry->deletions, struct deletion, expiry->deletions->len - 1).rows++;
        return;
    }
    if (change->kind == CHANGE_PUT_RECORD)
        memcpy(&deletion.name, change->name.data,
               LESSER(change->name.length, sizeof deletion.name));
    g_array_append_val(expiry->deletions, deletion);
    expiry->horizon.end_ms = GREATER(expiry->horizon.end_ms, change->job.end_ms);
    expiry->horizon.job_id = GREATER(expiry->horizon.job_id, change->job.id);
}

static enum err_code keep(void *context, const struct change *change, struct err *err)
{
    struct expiry *expiry = context;
    if (atomic_load(expiry->given_up))
        return err_set(err, ERR_TRY_LATER, "archiving was given up");
    if (change->kind == CHANGE_RETIRE_JOB)
        return ERR_NONE;
    if (!expiry->writer)
        TRY(begin_file(expiry, err));
    plan_deletion(expiry, change);
    expiry->rows++;
    return bundle_add_change(expiry->writer, change, err);
}

static enum err_code keep_jobs(struct expiry *expiry, struct err *err)
{
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(int64_t));
    expired_catch_up(&expiry->expired);
    while (expiry->terms.jobs_ms && expiry->rows < FILE_ROWS) {
        TRY(expired_next(&expiry->expired, expiry->db, keys, err));
        if (keys->len == 0)
            break;
        for (guint i = 0; i < keys->len; i++)
            TRY(transfer_dump_attempt(expiry->db, g_array_index(keys, int64_t, i), keep, expiry,
                                      err));
    }
    return ERR_NONE;
}

static enum err_code keep_records(struct expiry *expiry, enum record_kind kind, int64_t before_ms,
                                  struct err *err)
{
    struct archive_name before = archive_name_of(before_ms, 0);
    if (!before_ms || expiry->rows >= FILE_ROWS)
        return ERR_NONE;
    struct transfer_range range = {kind, {&before, sizeof before}, FILE_ROWS - expiry->rows};
    return transfer_dump_records(expiry->db, range, keep, expiry, err);
}

/* An earlier pass may have been cut off in the middle of an array, which is archived already. */
static enum err_code begin_pass(struct expiry *expiry, struct err *err)
{
    TRY(database_open(expiry->place, DATABASE_READ, &expiry->db, err));
    TRY(rows_get_horizon(expiry->db, &expiry->horizon, err));
    sweep_unfinished(expiry->folder);
    uint64_t array_id = expiry->horizon.leaving_array;
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(int64_t));
    if (array_id)
        TRY(expired_list_array(expiry->db, array_id, keys, err));
    for (guint i = 0; i < keys->len; i++) {
        int64_t key = g_array_index(keys, int64_t, i);
        struct deletion deletion = {{rows_key_id(key), rows_key_attempt(key), .array_id = array_id},
                                    .rows = GUESSED_ROWS};
        g_array_append_val(expiry->deletions, deletion);
    }
    return ERR_NONE;
}

static enum err_code write_file(struct expiry *expiry, struct err *err)
{
    if (!expiry->db)
        TRY(begin_pass(expiry, err));
    if (expiry_has_deletions(expiry))
        return ERR_NONE;
    TRY(keep_jobs(expiry, err));
    guint attempts = expiry->deletions->len;
    TRY(keep_records(expiry, RECORD_AUDIT_ENTRY, expiry->terms.audit_ms, err));
    TRY(keep_records(expiry, RECORD_NOTICE, expiry->terms.notices_ms, err));
    if (!expiry->writer)
        return ERR_NONE;
    TRY(bundle_finish(expiry->writer, err));
    log_info("archived %u attempts of jobs, and %u audit entries and notices, in %s", attempts,
             expiry->deletions->len - attempts, expiry->folder);
    return ERR_NONE;
}

enum err_code expiry_archive(struct expiry *expiry, struct err *err)
{
    expiry->rows = expiry->next_deletion = 0;
    g_array_set_size(expiry->deletions, 0);
    io_close(&expiry->lock);
    enum err_code code = write_file(expiry, err);
    bundle_writer_close(&expiry->writer);
    if (!code && expiry_has_deletions(expiry))
        code = deletion_lock_to_delete(expiry->place, expiry->given_up, &expiry->lock, err);
    if (code)
        g_array_set_size(expiry->deletions, 0);
    return code;
}

bool expiry_has_deletions(const struct expiry *expiry)
{
    return expiry->next_deletion < expiry->deletions->len;
}

void expiry_take_deletions(struct expiry *expiry, struct changes *changes)
{
    const struct deletion *all = (const struct deletion *)expiry->deletions->data;
    uint64_t array_id = 0;
    for (size_t rows = 0; rows < BATCH_ROWS && expiry_has_deletions(expiry);) {
        const struct deletion *deletion = &all[expiry->next_deletion++];
        if (deletion->job.id)
            changes_drop_job(changes, deletion->job);
        else
            changes_drop_record(changes, deletion->kind,
                                (struct bytes){&deletion->name, sizeof deletion->name});
        rows += deletion->rows;
        array_id = deletion->job.array_id;
    }
    bool is_cut =
        expiry_has_deletions(expiry) && all[expiry->next_deletion].job.array_id == array_id;
    expiry->horizon.leaving_array = is_cut ? array_id : 0;
    changes_put_message(changes, RECORD_HORIZON, (struct bytes){"", 0}, &expiry->horizon);
}
