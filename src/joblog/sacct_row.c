#include "joblog/sacct_row.h"

#include <glib.h>
#include <string.h>

const char *const sacct_column_names[SACCT_COLUMNS] = {
    [SACCT_ID] = "JobID",
    [SACCT_RAW_ID] = "JobIDRaw",
    [SACCT_USER] = "User",
    [SACCT_UID] = "UID",
    [SACCT_GROUP] = "Group",
    [SACCT_ACCOUNT] = "Account",
    [SACCT_PARTITION] = "Partition",
    [SACCT_QOS] = "QOS",
    [SACCT_SUBMIT] = "Submit",
    [SACCT_ELIGIBLE] = "Eligible",
    [SACCT_START] = "Start",
    [SACCT_END] = "End",
    [SACCT_ELAPSED] = "Elapsed",
    [SACCT_RAW_ELAPSED] = "ElapsedRaw",
    [SACCT_LIMIT] = "Timelimit",
    [SACCT_RAW_LIMIT] = "TimelimitRaw",
    [SACCT_STATE] = "State",
    [SACCT_CPUS] = "NCPUS",
    [SACCT_ALLOCATED_CPUS] = "AllocCPUS",
    [SACCT_REQUESTED_CPUS] = "ReqCPUS",
    [SACCT_ALLOCATED] = "AllocTRES",
    [SACCT_REQUESTED] = "ReqTRES",
    [SACCT_NODES] = "NodeList",
    [SACCT_EXIT_CODE] = "ExitCode",
    [SACCT_NAME] = "JobName",
};

static bool is_free_text(const char *name)
{
    static const char *const names[] = {"JobName",   "Comment",    "AdminComment", "SystemComment",
                                        "Container", "SubmitLine", "Constraints",  "WorkDir",
                                        "WCKey",     "Extra",      "StdIn",        "StdOut",
                                        "StdErr"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static enum err_code check_needs(const size_t *has, struct err *err)
{
    const struct {
        bool met;
        const char *name;
    } needs[] = {
        {has[SACCT_ID] || has[SACCT_RAW_ID], "JobID"},
        {has[SACCT_SUBMIT] || has[SACCT_ELIGIBLE], "Submit"},
        {has[SACCT_ELAPSED] || has[SACCT_RAW_ELAPSED] || (has[SACCT_START] && has[SACCT_END]),
         "Elapsed"},
        {has[SACCT_END] || has[SACCT_STATE], "State"},
        {has[SACCT_LIMIT] || has[SACCT_RAW_LIMIT], "Timelimit"},
        {has[SACCT_CPUS] || has[SACCT_ALLOCATED_CPUS] || has[SACCT_REQUESTED_CPUS] ||
             has[SACCT_ALLOCATED] || has[SACCT_REQUESTED],
         "NCPUS"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (!needs[i].met)
            return err_set(err, ERR_INVALID,
                           "the header has no column %s; make the log with: sacct -aXP -S DATE -o "
                           "JobID,User,Group,Account,Partition,QOS,Submit,Eligible,Start,End,"
                           "Elapsed,Timelimit,State,AllocTRES",
                           needs[i].name);
    return ERR_NONE;
}

char sacct_find_delimiter(const char *line)
{
    line += strspn(line, " \"");
    if (!g_ascii_isalpha(*line))
        return 0;
    line += strcspn(line, "|\t;,");
    return *line;
}

/* Where the field that begins here ends. A spreadsheet quotes what holds the delimiter. */
static char *end_of_field(const char *field, char delimiter)
{
    if (*field == '"') {
        const char *last = strchr(field + 1, '"');
        while (last && last[1] == '"')
            last = strchr(last + 2, '"');
        if (last && (last[1] == delimiter || !last[1]))
            return (char *)last + 1;
    }
    return strchrnul(field, delimiter);
}

/* Like strsep, but without blanks and quotes around the field, which holds `inner` delimiters. */
static char *cut_field(char **rest, char delimiter, size_t inner)
{
    char *field = *rest;
    char *end = end_of_field(field, delimiter);
    for (; inner && *end; inner--)
        end = end_of_field(end + 1, delimiter);
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    if (*field == '"' && end - field > 1 && end[-1] == '"') {
        end[-1] = '\0';
        field++;
    }
    return g_strchomp(field + strspn(field, " "));
}

enum err_code sacct_header_read(struct sacct_header *header, const char *line, struct err *err)
{
    *header = (struct sacct_header){sacct_find_delimiter(line)};
    g_autofree char *copy = g_strdup(line);
    for (char *rest = copy; rest;) {
        const char *name = cut_field(&rest, header->delimiter, 0);
        header->count++;
        for (size_t i = 0; i < SACCT_COLUMNS; i++)
            if (g_ascii_strcasecmp(name, sacct_column_names[i]) == 0)
                header->positions[i] = header->count;
        if (is_free_text(name)) {
            header->last_free_text = header->count;
            if (!header->first_free_text)
                header->first_free_text = header->count;
        }
    }
    return check_needs(header->positions, err);
}

/* sacct does not quote, so a value with the delimiter in it shifts the columns after it. Too many
 * columns hold commas to tell which one did. */
static bool shift_positions(const struct sacct_header *header, size_t extra, size_t *positions)
{
    for (size_t i = 0; i < SACCT_COLUMNS; i++) {
        positions[i] = header->positions[i];
        if (positions[i] > header->last_free_text)
            positions[i] += extra;
        else if (extra && i != SACCT_NAME && positions[i] > header->first_free_text)
            return false;
    }
    return !extra || (header->first_free_text && header->delimiter != ',');
}

const char *sacct_row_split(const struct sacct_header *header, char *line,
                            const char *cells[SACCT_COLUMNS])
{
    memset(cells, 0, SACCT_COLUMNS * sizeof *cells);
    size_t count = 1;
    for (const char *end = line; *(end = end_of_field(end, header->delimiter)); end++)
        count++;
    if (count < header->count)
        return "fewer fields than the header has";
    size_t positions[SACCT_COLUMNS];
    if (!shift_positions(header, count - header->count, positions))
        return "more fields than the header has";

    for (size_t position = 1; line; position++) {
        size_t inner = position == header->last_free_text ? count - header->count : 0;
        char *cell = cut_field(&line, header->delimiter, inner);
        for (size_t i = 0; i < SACCT_COLUMNS; i++)
            if (positions[i] == position)
                cells[i] = cell;
        position += inner;
    }
    return NULL;
}
