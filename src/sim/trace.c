#include "sim/trace.h"

#include <string.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/text.h"
#include "sim/formats.h"

enum {
    LONGEST_NAME = 200
};

static guint hash_origin(const void *key)
{
    const struct origin *origin = key;
    return g_str_hash(origin->user) + 31 * g_str_hash(origin->account) +
           961 * (g_str_hash(origin->group) + 3 * g_str_hash(origin->partition) +
                  7 * g_str_hash(origin->qos));
}

static gboolean origins_are_equal(const void *left, const void *right)
{
    const struct origin *a = left;
    const struct origin *b = right;
    return g_str_equal(a->user, b->user) && g_str_equal(a->group, b->group) &&
           g_str_equal(a->account, b->account) && g_str_equal(a->partition, b->partition) &&
           g_str_equal(a->qos, b->qos) && g_strcmp0(a->condo, b->condo) == 0;
}

static const struct origin *keep_origin(struct trace *trace, const struct origin *origin)
{
    struct origin *kept = g_hash_table_lookup(trace->origins, origin);
    if (kept)
        return kept;
    kept = xmalloc(sizeof *kept);
    *kept = (struct origin){
        g_string_chunk_insert_const(trace->names, origin->user),
        g_string_chunk_insert_const(trace->names, origin->group),
        g_string_chunk_insert_const(trace->names, origin->account),
        g_string_chunk_insert_const(trace->names, origin->partition),
        g_string_chunk_insert_const(trace->names, origin->qos),
        origin->condo ? g_string_chunk_insert_const(trace->names, origin->condo) : NULL,
    };
    g_hash_table_add(trace->origins, kept);
    return kept;
}

static enum err_code check_names(const struct trace_job *job, struct err *err)
{
    const struct origin *origin = job->origin;
    const char *names[] = {job->id,         origin->user,      origin->group,
                           origin->account, origin->partition, origin->qos};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) > LONGEST_NAME)
            return err_set(err, ERR_TOO_BIG, "'%.20s...' is longer than the limit of %d bytes",
                           names[i], LONGEST_NAME);
    return ERR_NONE;
}

enum err_code trace_add(struct trace *trace, struct trace_job job, struct err *err)
{
    TRY(check_names(&job, err));
    if (trace->count == TRACE_MOST_JOBS)
        return err_set(err, ERR_TOO_BIG, "a trace may have at most %d jobs", TRACE_MOST_JOBS);
    if (GREATER(job.submit_s, job.limit_s > 0 ? job.limit_s : job.run_s) > DURATION_LONGEST_S) {
        skips_add(&trace->skips, "a time of over a century", "job %s", job.id);
        return ERR_NONE;
    }
    if (job.limit_s > 0)
        job.run_s = LESSER(job.run_s, job.limit_s);
    job.run_s = GREATER(job.run_s, 1);
    job.id = g_string_chunk_insert(trace->names, job.id);
    job.origin = keep_origin(trace, job.origin);
    job.position = (uint32_t)trace->count;
    trace->jobs = xgrow(trace->jobs, trace->count, sizeof *trace->jobs);
    trace->jobs[trace->count++] = job;
    progress_update(&trace->reading, trace->count, 0);
    return ERR_NONE;
}

static enum err_code read_lines(struct trace *trace, struct lines *lines, struct err *err)
{
    char *first = NULL;
    TRY(lines_next(lines, &first, err));
    if (!first)
        return err_set(err, ERR_INVALID, "the file is empty");
    if (sacct_begins_with(first))
        return sacct_read(trace, lines, first, err);
    if (swf_begins_with(first))
        return swf_read(trace, lines, first, err);
    return err_set(
        err, ERR_INVALID,
        "'%.40s' begins neither an SWF log nor the output of 'sacct -P', with its header", first);
}

static enum err_code read_text(struct trace *trace, const char *path, struct err *err)
{
    struct lines *lines = NULL;
    TRY(lines_open(path, &lines, err));
    enum err_code code = read_lines(trace, lines, err);
    if (code)
        err_prefix(err, "%s:%zu", path, lines_number(lines));
    lines_close(lines);
    return code;
}

static int compare_arrivals(const void *left, const void *right)
{
    const struct trace_job *a = left;
    const struct trace_job *b = right;
    return a->submit_s != b->submit_s ? COMPARE(a->submit_s, b->submit_s)
                                      : COMPARE(a->position, b->position);
}

enum err_code trace_load(const char *path, struct trace **trace, struct err *err)
{
    struct trace *made = xcalloc(1, sizeof *made);
    made->reading = progress_begin("Reading");
    made->names = g_string_chunk_new(64 << 10);
    made->origins = g_hash_table_new_full(hash_origin, origins_are_equal, free, NULL);
    enum err_code code =
        own_history_is_at(path) ? own_history_read(made, path, err) : read_text(made, path, err);
    progress_end(&made->reading);
    if (code) {
        trace_free(made);
        return code;
    }
    if (made->count > 0)
        qsort(made->jobs, made->count, sizeof *made->jobs, compare_arrivals);
    *trace = made;
    return ERR_NONE;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    free(trace->jobs);
    free(trace->site_path);
    skips_free(&trace->skips);
    g_string_chunk_free(trace->names);
    g_hash_table_destroy(trace->origins);
    free(trace);
}
