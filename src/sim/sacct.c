/* sacct.c - the output of `sacct -P`, whether Slurm's or Drover's. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/number.h"
#include "base/size.h"
#include "model/job.h"
#include "model/limits.h"
#include "sim/formats.h"
#include "sim/sacct_row.h"

struct reading {
    struct trace *trace;
    struct sacct_header header;
    GTimeZone *zone;
    GHashTable *seen; /* each attempt's id and times */
    const char *cells[SACCT_COLUMNS];
};

/* Each is 0 if the log does not give it. */
struct times {
    int64_t submit_s;
    int64_t eligible_s;
    int64_t start_s;
    int64_t end_s;
};

bool sacct_begins_with(const char *first)
{
    return sacct_find_delimiter(first) != 0;
}

static const char *cell(const struct reading *reading, enum sacct_column column)
{
    return reading->cells[column] ? reading->cells[column] : "";
}

static bool is_given(const struct reading *reading, enum sacct_column column)
{
    static const char *const blanks[] = {"", "Unknown", "None", "INVALID", "Partition_Limit"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (g_ascii_strcasecmp(cell(reading, column), blanks[i]) == 0)
            return false;
    return true;
}

static enum err_code blame(enum sacct_column column, enum err_code code, struct err *err)
{
    return code ? err_prefix(err, "%s", sacct_column_names[column]) : ERR_NONE;
}

static enum err_code read_instant(const struct reading *reading, enum sacct_column column,
                                  int64_t *instant_s, struct err *err)
{
    const char *text = cell(reading, column);
    if (!is_given(reading, column))
        return ERR_NONE;
    if (!text[strspn(text, "0123456789")])
        return blame(column, number_parse(text, 0, INT64_MAX / 2, instant_s, err), err);
    g_autoptr(GDateTime) instant = g_date_time_new_from_iso8601(text, reading->zone);
    if (!instant || g_date_time_to_unix(instant) < 0)
        return err_set(err, ERR_INVALID,
                       "%s: '%.40s' is neither a time such as 2030-01-31T16:00:00 nor seconds "
                       "since 1970; run sacct without SLURM_TIME_FORMAT",
                       sacct_column_names[column], text);
    *instant_s = g_date_time_to_unix(instant);
    return ERR_NONE;
}

/* Leaves *seconds alone if neither column gives it. */
static enum err_code read_length(const struct reading *reading, enum sacct_column clock,
                                 enum sacct_column raw, int64_t raw_unit_s, int64_t *seconds,
                                 struct err *err)
{
    enum sacct_column column = is_given(reading, clock) ? clock : raw;
    const char *text = cell(reading, column);
    if (!is_given(reading, column))
        return ERR_NONE;
    if (g_ascii_strcasecmp(text, "UNLIMITED") == 0) {
        *seconds = TIME_UNLIMITED;
        return ERR_NONE;
    }
    if (column == clock)
        return blame(column, duration_parse_clock(text, seconds, err), err);
    TRY(blame(column, number_parse(text, 0, UINT32_MAX, seconds, err), err));
    *seconds *= raw_unit_s;
    return ERR_NONE;
}

/* sacct may round a large count, as in "1.50K". */
static enum err_code parse_count(const char *text, uint32_t *count, struct err *err)
{
    const char *rest = text;
    long double value = 0;
    bool scanned = number_scan_decimal(&rest, &value);
    bool scaled = scanned && (*rest == 'K' || *rest == 'M');
    if (scaled)
        value *= *rest++ == 'K' ? 1 << 10 : 1 << 20;
    if (!scanned || *rest || value > LIMIT_COUNT || (!scaled && value != floorl(value)))
        return err_set(err, ERR_INVALID, "'%.40s' is not a count of at most %d", text, LIMIT_COUNT);
    *count = (uint32_t)llroundl(value);
    return ERR_NONE;
}

/* "billing=4,cpu=4,gres/gpu=1,mem=1.50G,node=2" */
static enum err_code parse_resources(const char *text, struct trace_job *job, struct err *err)
{
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        if (value && strcmp(name, "cpu") == 0)
            TRY(parse_count(value, &job->cpus, err));
        else if (value && strcmp(name, "gres/gpu") == 0)
            TRY(parse_count(value, &job->gpus, err));
        else if (value && strcmp(name, "mem") == 0)
            TRY(size_parse(value, 'M', &job->memory_mib, err));
    }
    return ERR_NONE;
}

/* What it held is preferred to what it asked for, since it may have held whole nodes. */
static enum err_code read_size(const struct reading *reading, struct trace_job *job,
                               struct err *err)
{
    static const enum sacct_column counts[] = {SACCT_REQUESTED_CPUS, SACCT_CPUS,
                                               SACCT_ALLOCATED_CPUS};
    TRY(blame(SACCT_REQUESTED, parse_resources(cell(reading, SACCT_REQUESTED), job, err), err));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (is_given(reading, counts[i]))
            TRY(blame(counts[i], parse_count(cell(reading, counts[i]), &job->cpus, err), err));
    return blame(SACCT_ALLOCATED, parse_resources(cell(reading, SACCT_ALLOCATED), job, err), err);
}

static bool state_is(const struct reading *reading, const char *state)
{
    return g_ascii_strncasecmp(cell(reading, SACCT_STATE), state, strlen(state)) == 0;
}

static bool has_ended(const struct reading *reading, const struct times *times)
{
    static const char *const open[] = {"PENDING", "RUNNING", "SUSPENDED", "COMPLETING",
                                       "CONFIGURING"};
    for (size_t i = 0; i < COUNT_OF(open); i++)
        if (state_is(reading, open[i]))
            return false;
    return times->end_s || !reading->cells[SACCT_END];
}

/* Slurm gives some jobs that never ran a start, equal to their end. */
static bool has_started(const struct reading *reading, const struct times *times,
                        const struct trace_job *job)
{
    if (reading->cells[SACCT_START] && !times->start_s)
        return false;
    if (job->run_s > 0)
        return true;
    if (reading->cells[SACCT_ALLOCATED])
        return *reading->cells[SACCT_ALLOCATED];
    return !state_is(reading, "CANCELLED") && !state_is(reading, "DEADLINE");
}

static const char *find_flaw(struct reading *reading, const struct times *times,
                             const struct trace_job *job)
{
    if (!has_ended(reading, times))
        return SKIP_UNFINISHED;
    if (!has_started(reading, times, job))
        return SKIP_NEVER_STARTED;
    if (!job->submit_s)
        return "no submit time";
    if (!job->cpus)
        return "no number of processors";
    if (job->run_s < 0)
        return "no run time";
    char *key = xasprintf("%s %" PRId64 " %" PRId64, job->id, job->submit_s, times->start_s);
    return g_hash_table_add(reading->seen, key) ? NULL : "listed more than once";
}

/* It arrives when it became eligible, so its holds and dependencies need no replaying. */
static enum err_code read_times(const struct reading *reading, struct times *times,
                                struct trace_job *job, struct err *err)
{
    TRY(read_instant(reading, SACCT_SUBMIT, &times->submit_s, err));
    TRY(read_instant(reading, SACCT_ELIGIBLE, &times->eligible_s, err));
    TRY(read_instant(reading, SACCT_START, &times->start_s, err));
    TRY(read_instant(reading, SACCT_END, &times->end_s, err));
    job->submit_s = GREATER(times->submit_s, times->eligible_s);
    job->run_s = times->start_s && times->end_s ? times->end_s - times->start_s : -1;
    TRY(read_length(reading, SACCT_ELAPSED, SACCT_RAW_ELAPSED, 1, &job->run_s, err));
    return read_length(reading, SACCT_LIMIT, SACCT_RAW_LIMIT, 60, &job->limit_s, err);
}

static enum err_code read_record(struct reading *reading, char *line, size_t number,
                                 struct err *err)
{
    const char *flaw = sacct_row_split(&reading->header, line, reading->cells);
    struct origin origin = {cell(reading, reading->cells[SACCT_USER] ? SACCT_USER : SACCT_UID),
                            cell(reading, SACCT_GROUP), cell(reading, SACCT_ACCOUNT),
                            cell(reading, SACCT_PARTITION), cell(reading, SACCT_QOS)};
    struct trace_job job = {"", &origin};
    if (!flaw) {
        job.id = cell(reading, reading->cells[SACCT_ID] ? SACCT_ID : SACCT_RAW_ID);
        flaw = strchr(job.id, '.') ? "a step of a job" : NULL;
    }
    if (!flaw) {
        struct times times = {0};
        TRY(read_times(reading, &times, &job, err));
        TRY(read_size(reading, &job, err));
        flaw = find_flaw(reading, &times, &job);
    }
    if (!flaw)
        return trace_add(reading->trace, job, err);
    skips_add(&reading->trace->skips, flaw, "line %zu", number);
    return ERR_NONE;
}

/* Outputs that were joined end to end repeat their header. */
enum err_code sacct_read(struct trace *trace, struct lines *lines, const char *first,
                         struct err *err)
{
    g_autofree char *header = g_strdup(first);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    struct reading reading = {trace, .zone = zone, .seen = seen};
    TRY(sacct_header_read(&reading.header, header, err));
    for (;;) {
        char *line = NULL;
        TRY(lines_next(lines, &line, err));
        if (!line)
            return ERR_NONE;
        if (strcmp(line, header) != 0)
            TRY(read_record(&reading, line, lines_number(lines), err));
    }
}
