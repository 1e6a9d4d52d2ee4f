/* swf.c - the Standard Workload Format of the Parallel Workloads Archive. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "model/limits.h"
#include "sim/formats.h"

enum field {
    JOB = 0,
    SUBMIT = 1,
    RUN = 3,
    ALLOCATED = 4,
    REQUESTED = 7,
    LIMIT = 8,
    USER = 11,
    GROUP = 12,
    PARTITION = 15,
    FIELDS = 18,
};

#define BLANKS " \t"

/* For a log without UnixStartTime: the start of the year 2000. */
#define USUAL_EPOCH_S 946684800

bool swf_begins_with(const char *first)
{
    first += strspn(first, BLANKS);
    return *first == ';' || (g_ascii_isdigit(*first) && !strchr(first, '|'));
}

/* Reads "; Name: 123 (any remark)", unless an earlier line has given the value. */
static enum err_code read_setting(const char *comment, const char *name, int64_t most,
                                  int64_t *value, struct err *err)
{
    comment += strspn(comment, "; \t");
    if (*value || g_ascii_strncasecmp(comment, name, strlen(name)) != 0)
        return ERR_NONE;
    const char *rest = comment + strlen(name);
    rest += strspn(rest, BLANKS);
    if (*rest != ':')
        return ERR_NONE;
    rest += 1 + strspn(rest + 1, BLANKS);
    g_autofree char *word = g_strndup(rest, strcspn(rest, " \t("));
    if (*word && number_parse(word, -1, most, value, err))
        return err_prefix(err, "%s", name);
    *value = GREATER(*value, 0);
    return ERR_NONE;
}

/* A fraction rounds up, so that what is positive stays so. */
static bool scan_field(const char **cursor, int64_t *value)
{
    bool negative = **cursor == '-';
    *cursor += negative;
    uint64_t whole = 0;
    if (!number_scan(cursor, &whole) || whole >= INT64_MAX)
        return false;
    if (**cursor == '.') {
        size_t digits = strspn(++*cursor, "0123456789");
        whole += strspn(*cursor, "0") < digits;
        *cursor += digits;
    }
    *value = negative ? -(int64_t)whole : (int64_t)whole;
    return !**cursor || **cursor == ';' || strchr(BLANKS, **cursor);
}

static enum err_code split(const char *line, int64_t fields[FIELDS], struct err *err)
{
    int count = 0;
    for (; *line && *line != ';'; line += strspn(line, BLANKS), count++) {
        const char *start = line;
        int64_t value = 0;
        if (!scan_field(&line, &value))
            return err_set(err, ERR_INVALID, "field %d, '%.*s', is not a number", count + 1,
                           (int)LESSER(strcspn(start, " \t"), 40), start);
        if (count < FIELDS)
            fields[count] = value;
    }
    if (count != FIELDS)
        return err_set(err, ERR_INVALID, "the line has %d fields, and an SWF record has %d", count,
                       FIELDS);
    return ERR_NONE;
}

static int64_t width_of(const int64_t fields[FIELDS])
{
    return fields[REQUESTED] > 0 ? fields[REQUESTED] : fields[ALLOCATED];
}

static const char *find_flaw(const struct trace *trace, const int64_t fields[FIELDS])
{
    if (width_of(fields) <= 0)
        return "no number of processors";
    if (trace->max_procs && GREATER(fields[ALLOCATED], fields[REQUESTED]) > trace->max_procs)
        return "more processors than the header's MaxProcs";
    if (fields[RUN] <= 0)
        return "no run time";
    if (fields[LIMIT] <= 0)
        return "no requested time";
    return fields[SUBMIT] < 0 ? "no submit time" : NULL;
}

enum {
    NAME_SIZE = 32
};

static const char *name_number(char name[NAME_SIZE], const char *prefix, int64_t number)
{
    if (number < 0)
        return "";
    snprintf(name, NAME_SIZE, "%s%" PRId64, prefix, number);
    return name;
}

static enum err_code read_record(struct trace *trace, const char *line, size_t number,
                                 struct err *err)
{
    int64_t fields[FIELDS] = {0};
    TRY(split(line, fields, err));
    const char *flaw = find_flaw(trace, fields);
    if (flaw) {
        skips_add(&trace->skips, flaw, "line %zu", number);
        return ERR_NONE;
    }
    char names[4][NAME_SIZE];
    const char *group = name_number(names[0], "group", fields[GROUP]);
    struct origin origin = {name_number(names[1], "user", fields[USER]), group, group,
                            name_number(names[2], "partition", fields[PARTITION]), ""};
    struct trace_job job = {
        .id = name_number(names[3], "", fields[JOB]),
        .origin = &origin,
        .submit_s = fields[SUBMIT],
        .run_s = fields[RUN],
        .limit_s = fields[LIMIT],
        .cpus = (uint32_t)LESSER(width_of(fields), UINT32_MAX),
    };
    return trace_add(trace, job, err);
}

enum err_code swf_read(struct trace *trace, struct lines *lines, char *first, struct err *err)
{
    for (char *line = first; line;) {
        line += strspn(line, BLANKS);
        if (*line == ';') {
            TRY(read_setting(line, "MaxProcs", LIMIT_COUNT, &trace->max_procs, err));
            TRY(read_setting(line, "UnixStartTime", DURATION_LONGEST_S, &trace->epoch_s, err));
        } else {
            TRY(read_record(trace, line, lines_number(lines), err));
        }
        TRY(lines_next(lines, &line, err));
    }
    if (!trace->epoch_s)
        trace->epoch_s = USUAL_EPOCH_S;
    return ERR_NONE;
}
