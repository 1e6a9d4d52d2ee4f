#include "dialect/pbs/paths.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "dialect/pbs/options.h"
#include "dialect/pbs/values.h"
#include "model/job_number.h"

/* The controller fills in paths too, so the matching is bounded. */
enum {
    LONGEST_TRIMMED = 255,
    MOST_TRIMS = 4,
};

/* As a shell does for ${NAME%PATTERN}, with %%, # or ##. */
static void add_trimmed(struct buf *out, const char *value, const char *operation, size_t length)
{
    bool of_end = *operation == '%';
    bool longest = length > 1 && operation[1] == *operation;
    AUTO_FREE char *pattern = xstrndup(operation + 1 + longest, length - 1 - longest);
    size_t size = strlen(value);
    for (size_t i = 0; size <= LONGEST_TRIMMED && i <= size; i++) {
        size_t taken = longest ? size - i : i;
        AUTO_FREE char *piece = xstrndup(value + (of_end ? size - taken : 0), taken);
        if (fnmatch(pattern, piece, 0) == 0) {
            buf_add(out, value + (of_end ? 0 : taken), size - taken);
            return;
        }
    }
    buf_add_text(out, value);
}

void pbs_expand_variables(struct buf *out, const char *text, pbs_look_up_fn *look_up,
                          const void *context)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    size_t trims = 0;
    for (const char *sign = NULL; (sign = strchr(text, '$'));) {
        bool braced = sign[1] == '{';
        size_t length = strspn(sign + 1 + braced, letters);
        const char *end = sign + 1 + braced + length;
        AUTO_FREE char *name = xstrndup(sign + 1 + braced, length);
        bool is_trimmed = braced && (*end == '%' || *end == '#') && trims++ < MOST_TRIMS;
        size_t operation = is_trimmed ? LESSER(strcspn(end, "}"), LONGEST_TRIMMED) : 0;
        const char *value = !braced || end[operation] == '}' ? look_up(context, name) : NULL;
        buf_add(out, text, (size_t)((value ? sign : end) - text));
        if (value && is_trimmed)
            add_trimmed(out, value, end, operation);
        else if (value)
            buf_add_text(out, value);
        text = value ? end + operation + braced : end;
    }
    buf_add_text(out, text);
}

static const char *look_up_fact(const void *context, const char *name)
{
    const struct pbs_path_facts *facts = context;
    const struct {
        const char *name;
        const char *value;
    } known[] = {
        {"PBS_JOBID", facts->id},
        {"PBS_JOBNAME", facts->name},
        {"PBS_ARRAYID", facts->index},
        {"PBS_ARRAY_INDEX", facts->index},
        {"HOME", facts->home},
        {"PBS_O_HOME", facts->home},
        {"USER", facts->user},
        {"LOGNAME", facts->user},
        {"PBS_O_WORKDIR", facts->folder},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(known[i].name, name) == 0)
            return known[i].value;
    return NULL;
}

static void add_with_index(struct buf *out, const char *text, const char *index)
{
    for (const char *at = NULL; index && (at = strstr(text, PBS_INDEX_SYMBOL));) {
        buf_printf(out, "%.*s%s", (int)(at - text), text, index);
        text = at + strlen(PBS_INDEX_SYMBOL);
    }
    buf_add_text(out, text);
}

static void add_default_name(struct buf *out, enum job_stream stream,
                             const struct pbs_path_facts *facts)
{
    for (const char *at = facts->name; *at; at++)
        buf_add(out, *at == '/' ? "_" : at, 1);
    buf_printf(out, ".%c%s", stream == JOB_STDOUT ? 'o' : 'e', facts->number);
}

void pbs_make_path(struct buf *out, const char *typed, enum job_stream stream,
                   const struct pbs_path_facts *facts)
{
    bool is_pro = facts->flavour == DIALECT__PBS_PRO;
    AUTO_BUF struct buf path = {0};
    const char *rest = typed;
    if (text_starts_with(typed, "~/")) {
        buf_add_text(&path, facts->home);
        rest++;
    }
    if (is_pro)
        buf_add_text(&path, rest);
    else
        pbs_expand_variables(&path, rest, look_up_fact, facts);
    if (*buf_text(&path) != '/')
        buf_printf(out, "%s/", strcmp(facts->folder, "/") == 0 ? "" : facts->folder);
    add_with_index(out, buf_text(&path), facts->index);

    bool is_folder = path.len == 0 || path.data[path.len - 1] == '/';
    if (is_folder && is_pro && *typed) {
        buf_printf(out, "%s.%s", facts->id, stream == JOB_STDOUT ? "OU" : "ER");
        return;
    }
    if (is_folder)
        add_default_name(out, stream, facts);
    bool tells_tasks_apart = strstr(typed, PBS_INDEX_SYMBOL) || text_starts_with(typed, "/dev/");
    if (facts->index && (is_folder || (!is_pro && !tells_tasks_apart)))
        buf_printf(out, "%c%s", is_pro ? '.' : '-', facts->index);
}

static const char *lone_task(const Job *job)
{
    const char *tasks = job->array->tasks;
    return tasks[strspn(tasks, "0123456789")] ? NULL : tasks;
}

void pbs_format_job_id(struct buf *out, const Job *job)
{
    const char *server = job->request->batch ? job->request->batch->cluster : "";
    if (job->array)
        pbs_format_id(out, job->array->id, lone_task(job) ? lone_task(job) : "", server);
    else
        pbs_format_id(out, job->id, NULL, server);
}

void pbs_stream_path(struct buf *out, const Job *job, enum job_stream stream)
{
    const Batch *batch = job->request->batch;
    if (stream == JOB_STDIN || job->request->interactive) {
        buf_add_text(out, "/dev/null");
        return;
    }
    const char *join = pbs_attribute(job->request, "Join_Path");
    if (join && *join != 'n')
        stream = *join == 'o' ? JOB_STDOUT : JOB_STDERR;
    AUTO_BUF struct buf id = {0};
    pbs_format_job_id(&id, job);
    AUTO_FREE char *number = xasprintf("%" PRIu64, job_number(job));
    struct pbs_path_facts facts = {batch->dialect,
                                   id.data,
                                   number,
                                   NULL,
                                   job->request->name,
                                   job->owner->user_name,
                                   job->owner->home,
                                   batch->submit_folder};
    if (job->array)
        facts.index = lone_task(job) ? lone_task(job) : PBS_INDEX_SYMBOL;
    const char *keep = pbs_attribute(job->request, "Keep_Files");
    bool stays_home = keep && !strchr(keep, 'd') && strchr(keep, stream == JOB_STDOUT ? 'o' : 'e');
    if (stays_home)
        facts.folder = job->owner->home;
    const char *typed = stream == JOB_STDOUT ? batch->output : batch->error;
    pbs_make_path(out, stays_home ? "" : typed, stream, &facts);
}
