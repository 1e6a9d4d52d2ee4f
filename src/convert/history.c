#include "convert/history.h"

#include <glib.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>

#include "base/nobody.h"
#include "base/number.h"
#include "base/say.h"
#include "base/text.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "joblog/sacct.h"
#include "model/limits.h"
#include "model/past.h"
#include "model/wire.h"
#include "net/past_jobs.h"

#define TYPED_GPUS "gres/gpu:"

struct import {
    struct arena arena; /* of the batch */
    ImportHistory batch;
    size_t batch_nodes;
    GHashTable *uids; /* by name; NULL for one that is unknown here, and else the id plus 1 */
    GHashTable *gids;
    struct skips skips;
    size_t added;
    size_t known;
    size_t strays;
    uint64_t next_job_id;
};

static enum err_code send_batch(struct import *import, struct err *err)
{
    const HistoryImported *done = NULL;
    TRY(past_jobs_send(&import->batch, &import->arena, &done, err));
    import->added += done->added;
    import->known += done->known;
    import->strays += done->strays;
    import->next_job_id = done->next_job_id;
    for (size_t i = 0; i < done->n_clashes; i++)
        skips_add(&import->skips, "one of this cluster's own jobs has the id", "job %" PRIu64,
                  done->clashes[i]);
    arena_free(&import->arena);
    import->batch.jobs = NULL;
    import->batch.n_jobs = import->batch_nodes = 0;
    return ERR_NONE;
}

static size_t find_uid(const char *name)
{
    const struct passwd *entry = getpwnam(name);
    return entry ? (size_t)entry->pw_uid + 1 : 0;
}

static size_t find_gid(const char *name)
{
    const struct group *entry = getgrnam(name);
    return entry ? (size_t)entry->gr_gid + 1 : 0;
}

static uint32_t id_of(GHashTable *known, size_t (*find)(const char *name), const char *name,
                      uint32_t otherwise)
{
    void *found = NULL;
    if (!g_hash_table_lookup_extended(known, name, NULL, &found))
        g_hash_table_insert(known, g_strdup(name), found = GSIZE_TO_POINTER(find(name)));
    return found ? (uint32_t)(GPOINTER_TO_SIZE(found) - 1) : otherwise;
}

/* Listings choose users by this machine's ids, so those come before the log's. */
static Owner *owner_of(struct import *import, const struct sacct_record *record,
                       struct arena *arena)
{
    Owner *owner = wire_new(arena, &owner__descriptor);
    const char *digits = sacct_cell(record, SACCT_UID);
    const char *user = sacct_cell(record, SACCT_USER);
    owner->user_name = (char *)(*user ? user : digits);
    owner->group_name = (char *)sacct_cell(record, SACCT_GROUP);
    uint64_t uid = 0;
    if (!number_scan(&digits, &uid) || uid >= UINT32_MAX)
        uid = NOBODY_ID;
    owner->uid = id_of(import->uids, find_uid, user, (uint32_t)uid);
    owner->gid = id_of(import->gids, find_gid, owner->group_name, NOBODY_ID);
    return owner;
}

static enum err_code read_ids(const struct sacct_record *record, struct arena *arena, PastJob *past,
                              struct err *err)
{
    struct slurm_job_id id;
    TRY(slurm_parse_job_id(record->id, arena, &id, err));
    past->id = id.ref->id;
    if (*id.ref->tasks) {
        past->array_id = id.ref->id;
        past->tasks = id.ref->tasks;
    }
    int64_t raw = 0;
    if (record->cells[SACCT_RAW_ID])
        TRY(number_parse(record->cells[SACCT_RAW_ID], 1, PAST_LARGEST_ID, &raw, err));
    else if (past->array_id)
        return err_set(err, ERR_INVALID, "a task of an array needs the column JobIDRaw");
    past->id = raw ? (uint64_t)raw : past->id + GREATER(id.ref->component, 1) - 1;
    return ERR_NONE;
}

static bool read_state(const char *text, PastJob *past)
{
    static const struct {
        const char *name;
        JobState state;
    } others[] = {{"BOOT_FAIL", JOB_STATE__NODE_FAIL},
                  {"REVOKED", JOB_STATE__CANCELLED},
                  {"RESIZING", JOB_STATE__REQUEUED},
                  {"SPECIAL_EXIT", JOB_STATE__REQUEUED}};
    const char *by = strstr(text, " by ");
    uint64_t uid = 0;
    past->cancelled_by_user = by && number_scan(&(const char *){by + strlen(" by ")}, &uid);
    past->cancelled_by_uid = (uint32_t)uid;
    for (JobState state = JOB_STATE__COMPLETED; state <= JOB_STATE__PREEMPTED; state++)
        if (text_starts_with(text, slurm_state_name(state)))
            past->state = state;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(text, others[i].name) == 0)
            past->state = others[i].state;
    return past->state != JOB_STATE__PENDING;
}

static void read_exit_code(const char *text, PastJob *past)
{
    uint64_t number = 0;
    if (number_scan(&text, &number))
        past->exit_status = (uint8_t)number;
    if (*text++ == ':' && number_scan(&text, &number) && past->state == JOB_STATE__FAILED)
        past->signal = (uint8_t)number;
}

/* Empty unless all the job's GPUs are of one named type. */
static char *gpu_type_in(const char *resources, struct arena *arena)
{
    const char *type = strstr(resources, TYPED_GPUS);
    if (!type || strstr(type + 1, TYPED_GPUS))
        return "";
    type += strlen(TYPED_GPUS);
    return arena_strndup(arena, type, strcspn(type, "=,"));
}

static void read_run(const struct sacct_record *record, struct arena *arena, PastJob *past)
{
    const char *nodes = sacct_cell(record, SACCT_NODES);
    if (!sacct_has_started(record) || strcmp(nodes, "None assigned") == 0)
        return;
    past->start_ms = record->start_s * 1000;
    past->run_ms = LESSER(record->run_s, record->end_s - record->start_s) * 1000;
    past->nodes =
        *nodes ? (char *)nodes : arena_printf(arena, "unknown[1-%u]", GREATER(record->nodes, 1));
}

/* Gives NULL, or why it is left out. */
static const char *describe(struct import *import, const struct sacct_record *record,
                            struct arena *arena, PastJob *past)
{
    if (!sacct_has_ended(record))
        return "not finished";
    if (!read_state(sacct_cell(record, SACCT_STATE), past))
        return "an unknown state";
    int64_t latest_s = GREATER(GREATER(record->submit_s, record->eligible_s),
                               GREATER(record->start_s, record->end_s));
    if (latest_s > INT64_MAX / 1000)
        return "a time that cannot be";
    read_exit_code(sacct_cell(record, SACCT_EXIT_CODE), past);
    past->owner = owner_of(import, record, arena);
    past->name = arena_printf(arena, "%.*s", LIMIT_NAME_BYTES, sacct_cell(record, SACCT_NAME));
    past->account = (char *)sacct_cell(record, SACCT_ACCOUNT);
    past->qos = (char *)sacct_cell(record, SACCT_QOS);
    past->partition = (char *)sacct_cell(record, SACCT_PARTITION);
    past->time_limit_s = record->limit_s;
    past->submit_ms = (record->submit_s ? record->submit_s : record->eligible_s) * 1000;
    past->eligible_ms =
        (record->cells[SACCT_ELIGIBLE] ? record->eligible_s : record->submit_s) * 1000;
    past->end_ms = record->end_s * 1000;
    past->node_count = record->nodes;
    past->cpus = record->cpus;
    past->memory_mib = record->memory_mib;
    past->gpus = record->gpus;
    past->gpu_type = gpu_type_in(sacct_cell(record, SACCT_ALLOCATED), arena);
    read_run(record, arena, past);
    return NULL;
}

static enum err_code check_columns(const struct sacct_record *record, struct err *err)
{
    static const enum sacct_column needed[] = {SACCT_START, SACCT_END, SACCT_STATE, SACCT_USER};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!record->cells[needed[i]])
            return err_set(err, ERR_INVALID, "the header has no column %s; see 'drover import -h'",
                           sacct_column_names[needed[i]]);
    return ERR_NONE;
}

static enum err_code add_record(void *context, const struct sacct_record *record, struct err *err)
{
    struct import *import = context;
    AUTO_ARENA struct arena arena = {0};
    PastJob past = PAST_JOB__INIT;
    TRY(check_columns(record, err));
    TRY(read_ids(record, &arena, &past, err));
    const char *flaw = describe(import, record, &arena, &past);
    size_t nodes = 0;
    struct err why;
    if (flaw) {
        skips_add(&import->skips, flaw, "line %zu", record->line);
    } else if (past_check(&past, &nodes, &why)) {
        skips_add(&import->skips, "not sound", "line %zu: %s", record->line, why.message);
    } else {
        if (import->batch.n_jobs == PAST_MOST_JOBS ||
            import->batch_nodes + nodes > PAST_MOST_NODES ||
            import->arena.used > LIMIT_FRAME_BYTES / 8)
            TRY(send_batch(import, err));
        ARENA_PUSH(&import->arena, import->batch.jobs, import->batch.n_jobs,
                   wire_copy(&import->arena, &past));
        import->batch_nodes += nodes;
    }
    if (past.id <= PAST_LARGEST_ID)
        import->batch.next_job_id = GREATER(import->batch.next_job_id, past.id + 1);
    return ERR_NONE;
}

static enum err_code read_log(struct import *import, struct lines *lines, struct err *err)
{
    char *first = NULL;
    TRY(lines_next(lines, &first, err));
    if (!first || !sacct_find_delimiter(first))
        return err_set(err, ERR_INVALID, "this is not the output of sacct -P, with its header");
    return sacct_visit(lines, first, &import->skips, add_record, import, err);
}

static void report(const struct import *import, const char *path)
{
    for (size_t i = 0; i < import->skips.count; i++) {
        const struct skip *skip = &import->skips.items[i];
        say_to(stderr, "%s: left out %zu: %s (first, %s)", path, skip->count, skip->cause,
               skip->first);
    }
    if (import->strays)
        say_warning("%zu job%s of accounts that this cluster lacks went to root's fair share",
                    import->strays, PLURAL(import->strays));
    say("Imported %zu job%s; %zu had been already. The next job id is %" PRIu64 ".", import->added,
        PLURAL(import->added), import->known, import->next_job_id);
}

enum err_code history_import(const char *path, uint64_t next_job_id, struct err *err)
{
    struct lines *lines = NULL;
    TRY(lines_open(path, &lines, err));
    g_autoptr(GHashTable) uids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) gids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct import import = {.batch = IMPORT_HISTORY__INIT, .uids = uids, .gids = gids};
    import.batch.next_job_id = next_job_id;
    enum err_code code = read_log(&import, lines, err);
    if (code)
        err_prefix(err, "%s:%zu", path, lines_number(lines));
    else
        code = send_batch(&import, err);
    if (!code || import.added)
        report(&import, path);
    skips_free(&import.skips);
    arena_free(&import.arena);
    lines_close(lines);
    return code;
}
