#include "core/jobs/crontabs.h"

#include <inttypes.h>

#include "core/jobs/cron_times.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/reservations/reservations.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

struct crontabs {
    GHashTable *by_uid;
};

struct table {
    Crontab *record; /* a clone */
    GTimeZone *zone;
};

static void free_table(void *pointer)
{
    struct table *table = pointer;
    g_time_zone_unref(table->zone);
    free(table->record);
    free(table);
}

struct crontabs *crontabs_new(void)
{
    struct crontabs *crontabs = xmalloc(sizeof *crontabs);
    crontabs->by_uid = g_hash_table_new_full(NULL, NULL, NULL, free_table);
    return crontabs;
}

void crontabs_free(struct crontabs *crontabs)
{
    g_hash_table_destroy(crontabs->by_uid);
    free(crontabs);
}

size_t crontabs_count(const struct crontabs *crontabs)
{
    return g_hash_table_size(crontabs->by_uid);
}

static const struct table *table_of(const struct core *core, uint32_t uid)
{
    return g_hash_table_lookup(core->crontabs->by_uid, GUINT_TO_POINTER(uid));
}

static void keep(struct core *core, const Crontab *record)
{
    struct table *table = xmalloc(sizeof *table);
    *table = (struct table){wire_clone(record), reservations_site_zone(core, record->time_zone)};
    g_hash_table_replace(core->crontabs->by_uid, GUINT_TO_POINTER(record->uid), table);
}

enum err_code crontabs_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Crontab *record = wire_unpack(&arena, &crontab__descriptor, body.data, body.length);
    if (!record)
        return err_set(err, ERR_DAMAGED, "a stored table of recurring jobs is malformed");
    keep(core, record);
    return ERR_NONE;
}

static const CronEntry *entry_of(const struct table *table, uint64_t job_id)
{
    for (size_t i = 0; table && i < table->record->n_entries; i++)
        if (table->record->entries[i]->job_id == job_id)
            return table->record->entries[i];
    return NULL;
}

int64_t crontabs_next_ms(const struct core *core, const struct job *job)
{
    const struct table *table = table_of(core, job->record.owner->uid);
    const CronEntry *entry = entry_of(table, job->record.id);
    return entry ? cron_next_ms(entry->times, table->zone, core->now_ms) : 0;
}

static enum err_code check_entry(const struct core *core, uint32_t uid, const CronEntry *entry,
                                 GTimeZone *zone, struct err *err)
{
    const struct job *job = job_find(core, entry->job_id);
    if (!job || job->record.owner->uid != uid || job->record.state != JOB_STATE__PENDING ||
        job->record.hold != HOLD__BY_USER || entry_of(table_of(core, uid), entry->job_id))
        return err_set(err, ERR_INVALID, "job %" PRIu64 " is not a new, held job of yours",
                       entry->job_id);
    if (job->member || job->record.request->interactive || job->record.request->deadline_ms)
        return err_set(err, ERR_UNSUPPORTED,
                       "a job that recurs cannot be an array, be interactive or have a deadline");
    if (!entry->times || !cron_next_ms(entry->times, zone, core->now_ms))
        return err_set(err, ERR_INVALID, "there is no such date");
    return ERR_NONE;
}

static enum err_code check(const struct core *core, const Crontab *record, struct err *err)
{
    if (record->text.len > LIMIT_CRONTAB_BYTES || record->n_entries > LIMIT_CRONTAB_ENTRIES ||
        crontab__get_packed_size(record) > (size_t)2 * LIMIT_CRONTAB_BYTES)
        return err_set(err, ERR_TOO_BIG, "a table may have at most %d bytes and %d entries",
                       LIMIT_CRONTAB_BYTES, LIMIT_CRONTAB_ENTRIES);
    if (record->text.len == 0 && record->n_entries > 0)
        return err_set(err, ERR_INVALID, "the table has entries, but no text");
    g_autoptr(GTimeZone) zone = NULL;
    if (record->n_entries > 0 && *record->time_zone && !core->site->time_zone)
        TRY(reservations_zone(core, record->time_zone, &zone, err));
    else
        zone = reservations_site_zone(core, NULL);
    for (size_t i = 0; i < record->n_entries; i++)
        if (check_entry(core, record->uid, record->entries[i], zone, err))
            return err_prefix(err, "line %u", record->entries[i]->line);
    return ERR_NONE;
}

static void cancel_waiting(struct core *core, const Crontab *record)
{
    for (size_t i = 0; i < record->n_entries; i++) {
        struct job *job = job_find(core, record->entries[i]->job_id);
        if (!job || job->record.state != JOB_STATE__PENDING)
            continue;
        job_explain(job, "its owner's table of recurring jobs was changed");
        lifecycle_end(core, job, JOB_STATE__CANCELLED, REASON__NO_REASON);
    }
}

static void arm(struct core *core, struct job *job)
{
    job_unindex(core, job);
    job_set_begin(core, job, crontabs_next_ms(core, job));
    job->record.hold = HOLD__NOT_HELD;
    job_index(core, job);
}

enum err_code crontabs_replace(struct core *core, const struct caller *caller, const Crontab *table,
                               struct err *err)
{
    Crontab record = *table;
    record.uid = caller->identity->uid;
    TRY(check(core, &record, err));
    const struct table *earlier = table_of(core, record.uid);
    if (earlier)
        cancel_waiting(core, earlier->record);
    AUTO_FREE char *digits = xasprintf("%u", record.uid);
    struct bytes name = {digits, strlen(digits)};
    if (record.text.len > 0) {
        changes_put_message(&core->changes, RECORD_CRONTAB, name, &record);
        keep(core, &record);
    } else if (g_hash_table_remove(core->crontabs->by_uid, GUINT_TO_POINTER(record.uid))) {
        changes_drop_record(&core->changes, RECORD_CRONTAB, name);
    }
    for (size_t i = 0; i < record.n_entries; i++)
        arm(core, job_find(core, record.entries[i]->job_id));
    return ERR_NONE;
}

Crontab *crontabs_read(const struct core *core, const struct caller *caller, struct arena *arena)
{
    const struct table *table = table_of(core, caller->identity->uid);
    Crontab *copy = table ? wire_copy(arena, table->record) : wire_new(arena, &crontab__descriptor);
    for (size_t i = 0; i < copy->n_entries; i++) {
        const struct job *job = job_find(core, copy->entries[i]->job_id);
        copy->entries[i]->stopped = !job || job_state_is_final(job->record.state);
    }
    return copy;
}
