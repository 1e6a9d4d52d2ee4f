#include "joblog/sacct.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "base/size.h"
#include "model/job.h"
#include "model/limits.h"

const char *sacct_cell(const struct sacct_record *record, enum sacct_column column)
{
    return record->cells[column] ? record->cells[column] : "";
}

/* Whether the cell holds more than one of sacct's words for nothing. */
static bool sacct_is_given(const struct sacct_record *record, enum sacct_column column)
{
    static const char *const blanks[] = {"", "Unknown", "None", "INVALID", "Partition_Limit"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (g_ascii_strcasecmp(sacct_cell(record, column), blanks[i]) == 0)
            return false;
    return true;
}

static enum err_code blame(enum sacct_column column, enum err_code code, struct err *err)
{
    return code ? err_prefix(err, "%s", sacct_column_names[column]) : ERR_NONE;
}

static enum err_code read_instant(const struct sacct_record *record, GTimeZone *zone,
                                  enum sacct_column column, int64_t *instant_s, struct err *err)
{
    const char *text = sacct_cell(record, column);
    if (!sacct_is_given(record, column))
        return ERR_NONE;
    if (!text[strspn(text, "0123456789")])
        return blame(column, number_parse(text, 0, INT64_MAX / 2, instant_s, err), err);
    g_autoptr(GDateTime) instant = g_date_time_new_from_iso8601(text, zone);
    if (!instant || g_date_time_to_unix(instant) < 0)
        return err_set(err, ERR_INVALID,
                       "%s: '%.40s' is neither a time such as 2030-01-31T16:00:00 nor seconds "
                       "since 1970; run sacct without SLURM_TIME_FORMAT",
                       sacct_column_names[column], text);
    *instant_s = g_date_time_to_unix(instant);
    return ERR_NONE;
}

/* Leaves *seconds alone if neither column gives it. */
static enum err_code read_length(const struct sacct_record *record, enum sacct_column clock,
                                 enum sacct_column raw, int64_t raw_unit_s, int64_t *seconds,
                                 struct err *err)
{
    enum sacct_column column = sacct_is_given(record, clock) ? clock : raw;
    const char *text = sacct_cell(record, column);
    if (!sacct_is_given(record, column))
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
static enum err_code parse_resources(const char *text, struct sacct_record *record, struct err *err)
{
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        if (value && strcmp(name, "cpu") == 0)
            TRY(parse_count(value, &record->cpus, err));
        else if (value && strcmp(name, "gres/gpu") == 0)
            TRY(parse_count(value, &record->gpus, err));
        else if (value && strcmp(name, "node") == 0)
            TRY(parse_count(value, &record->nodes, err));
        else if (value && strcmp(name, "mem") == 0)
            TRY(size_parse(value, 'M', &record->memory_mib, err));
    }
    return ERR_NONE;
}

/* What it held is preferred to what it asked for, since it may have held whole nodes. */
static enum err_code read_size(struct sacct_record *record, struct err *err)
{
    static const enum sacct_column counts[] = {SACCT_REQUESTED_CPUS, SACCT_CPUS,
                                               SACCT_ALLOCATED_CPUS};
    TRY(blame(SACCT_REQUESTED, parse_resources(sacct_cell(record, SACCT_REQUESTED), record, err),
              err));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (sacct_is_given(record, counts[i]))
            TRY(blame(counts[i], parse_count(sacct_cell(record, counts[i]), &record->cpus, err),
                      err));
    return blame(SACCT_ALLOCATED, parse_resources(sacct_cell(record, SACCT_ALLOCATED), record, err),
                 err);
}

static bool state_is(const struct sacct_record *record, const char *state)
{
    return g_ascii_strncasecmp(sacct_cell(record, SACCT_STATE), state, strlen(state)) == 0;
}

bool sacct_has_ended(const struct sacct_record *record)
{
    static const char *const open[] = {"PENDING", "RUNNING", "SUSPENDED", "COMPLETING",
                                       "CONFIGURING"};
    for (size_t i = 0; i < COUNT_OF(open); i++)
        if (state_is(record, open[i]))
            return false;
    return record->end_s || !record->cells[SACCT_END];
}

/* Slurm gives some jobs that never ran a start, equal to their end. */
bool sacct_has_started(const struct sacct_record *record)
{
    if (record->cells[SACCT_START] && !record->start_s)
        return false;
    if (record->run_s > 0)
        return true;
    if (record->cells[SACCT_ALLOCATED])
        return *record->cells[SACCT_ALLOCATED];
    return !state_is(record, "CANCELLED") && !state_is(record, "DEADLINE");
}

static enum err_code read_times(struct sacct_record *record, GTimeZone *zone, struct err *err)
{
    TRY(read_instant(record, zone, SACCT_SUBMIT, &record->submit_s, err));
    TRY(read_instant(record, zone, SACCT_ELIGIBLE, &record->eligible_s, err));
    TRY(read_instant(record, zone, SACCT_START, &record->start_s, err));
    TRY(read_instant(record, zone, SACCT_END, &record->end_s, err));
    record->run_s = record->start_s && record->end_s ? record->end_s - record->start_s : -1;
    TRY(read_length(record, SACCT_ELAPSED, SACCT_RAW_ELAPSED, 1, &record->run_s, err));
    return read_length(record, SACCT_LIMIT, SACCT_RAW_LIMIT, 60, &record->limit_s, err);
}

/* Gives NULL, or why the line is of no use. */
static const char *split(const struct sacct_header *header, char *line, struct sacct_record *record)
{
    const char *flaw = sacct_row_split(header, line, record->cells);
    if (flaw)
        return flaw;
    record->id = sacct_cell(record, record->cells[SACCT_ID] ? SACCT_ID : SACCT_RAW_ID);
    return strchr(record->id, '.') ? "a step of a job" : NULL;
}

/* Outputs that were joined end to end repeat their header. */
enum err_code sacct_visit(struct lines *lines, const char *first, struct skips *skips,
                          sacct_visit_fn *visit, void *context, struct err *err)
{
    g_autofree char *heading = g_strdup(first);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    struct sacct_header header;
    TRY(sacct_header_read(&header, heading, err));
    for (;;) {
        char *line = NULL;
        TRY(lines_next(lines, &line, err));
        if (!line)
            return ERR_NONE;
        if (strcmp(line, heading) == 0)
            continue;
        struct sacct_record record = {.line = lines_number(lines)};
        const char *flaw = split(&header, line, &record);
        if (flaw) {
            skips_add(skips, flaw, "line %zu", record.line);
            continue;
        }
        TRY(read_times(&record, zone, err));
        TRY(read_size(&record, err));
        TRY(visit(context, &record, err));
    }
}
