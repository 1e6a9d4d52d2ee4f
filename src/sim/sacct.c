/* sacct.c - a trace from the output of `sacct -P`. */
#include "joblog/sacct.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "sim/formats.h"

struct reading {
    struct trace *trace;
    GHashTable *seen; /* each attempt's id and times */
};

bool sacct_begins_with(const char *first)
{
    return sacct_find_delimiter(first) != 0;
}

static const char *find_flaw(struct reading *reading, const struct sacct_record *record,
                             const struct trace_job *job)
{
    if (!sacct_has_ended(record))
        return SKIP_UNFINISHED;
    if (!sacct_has_started(record))
        return SKIP_NEVER_STARTED;
    if (!job->submit_s)
        return "no submit time";
    if (!job->cpus)
        return "no number of processors";
    if (job->run_s < 0)
        return "no run time";
    char *key = xasprintf("%s %" PRId64 " %" PRId64, job->id, job->submit_s, record->start_s);
    return g_hash_table_add(reading->seen, key) ? NULL : "listed more than once";
}

/* It arrives when it became eligible, so its holds and dependencies need no replaying. */
static enum err_code add_record(void *context, const struct sacct_record *record, struct err *err)
{
    struct reading *reading = context;
    struct origin origin = {sacct_cell(record, record->cells[SACCT_USER] ? SACCT_USER : SACCT_UID),
                            sacct_cell(record, SACCT_GROUP), sacct_cell(record, SACCT_ACCOUNT),
                            sacct_cell(record, SACCT_PARTITION), sacct_cell(record, SACCT_QOS)};
    struct trace_job job = {record->id, &origin};
    job.submit_s = GREATER(record->submit_s, record->eligible_s);
    job.run_s = record->run_s;
    job.limit_s = record->limit_s;
    job.cpus = record->cpus;
    job.gpus = record->gpus;
    job.memory_mib = record->memory_mib;
    const char *flaw = find_flaw(reading, record, &job);
    if (!flaw)
        return trace_add(reading->trace, job, err);
    skips_add(&reading->trace->skips, flaw, "line %zu", record->line);
    return ERR_NONE;
}

enum err_code sacct_read(struct trace *trace, struct lines *lines, const char *first,
                         struct err *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    return sacct_visit(lines, first, &trace->skips, add_record, &(struct reading){trace, seen},
                       err);
}
