/* own_history.c - the jobs in a Drover cluster's store, which is only read. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "model/job.h"
#include "model/preemption.h"
#include "sim/formats.h"
#include "store/history.h"

bool own_history_is_at(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_file_test(path, G_FILE_TEST_IS_DIR) || strcmp(name, STORE_SQLITE_FILE) == 0;
}

/* The caller frees it. */
static char *find_store(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_path_get_dirname(path);
    g_autofree char *inner = g_build_filename(path, PATHS_STORE, NULL);
    return g_strdup(g_file_test(inner, G_FILE_TEST_IS_DIR) ? inner : path);
}

static enum err_code check_store(const char *folder, struct err *err)
{
    AUTO_FREE char *file = xasprintf("%s/" STORE_SQLITE_FILE, folder);
    if (access(file, R_OK) != 0)
        return err_sys(err, "cannot read a cluster's history from %s", file);
    return ERR_NONE;
}

static enum err_code add_attempt(struct trace *trace, const Job *record, struct arena *arena,
                                 struct err *err)
{
    const char *id = record->array ? arena_printf(arena, "%" PRIu64 "_%.40s", record->array->id,
                                                  record->array->tasks)
                                   : arena_printf(arena, "%" PRIu64, record->id);
    bool ended = job_state_is_final(record->state);
    if (!ended || !record->placement) {
        skips_add(&trace->skips, ended ? SKIP_NEVER_STARTED : SKIP_UNFINISHED, "job %s", id);
        return ERR_NONE;
    }
    if (preemption_loses_work(record->preemption) &&
        record->preemption->mode == PREEMPT_MODE__PREEMPT_REQUEUE) {
        skips_add(&trace->skips, "preempted, and its next attempt stands for it", "job %s", id);
        return ERR_NONE;
    }
    struct job_size size = job_size(record);
    struct origin origin = {record->owner->user_name, record->owner->group_name,
                            record->request->account, record->placement->partition,
                            record->request->qos,     record->placement->home_condo};
    struct trace_job job = {
        .id = id,
        .origin = &origin,
        .submit_s = GREATER(record->submit_ms, record->eligible_ms) / 1000,
        .run_s = job_run_ms(record, record->end_ms) / 1000,
        .limit_s = record->request->time_limit_s,
        .cpus = (uint32_t)size.cpus,
        .memory_mib = size.memory_mib,
        .gpus = (uint32_t)size.gpus,
    };
    return trace_add(trace, job, err);
}

static enum err_code add_all(struct trace *trace, struct history *history, struct err *err)
{
    for (;;) {
        AUTO_ARENA struct arena arena = {0};
        Job *record = NULL;
        TRY(history_next(history, &arena, &record, err));
        if (!record)
            return ERR_NONE;
        TRY(add_attempt(trace, record, &arena, err));
    }
}

enum err_code own_history_read(struct trace *trace, const char *path, struct err *err)
{
    g_autofree char *folder = find_store(path);
    TRY(check_store(folder, err));
    AUTO_FREE char *site = xasprintf("%s/../" PATHS_SITE_IN_FORCE, folder);
    if (access(site, F_OK) == 0)
        trace->site_path = realpath(site, NULL);

    ListHistory query = LIST_HISTORY__INIT;
    query.every_attempt = true;
    struct history *history = NULL;
    struct store_place place = {folder};
    TRY(history_open(&place, (struct history_wish){&query}, &history, err));
    enum err_code code = add_all(trace, history, err);
    history_close(history);
    return code;
}
