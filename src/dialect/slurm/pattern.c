#include "dialect/slurm/pattern.h"

#include <string.h>

#include "base/number.h"
#include "model/job_number.h"

enum {
    WIDEST_PADDING = 10
};

/* What Slurm puts for %a in anything but one task of an array. */
static const uint64_t no_task = UINT32_MAX - 1;

static uint64_t task_number(const Job *job)
{
    const char *cursor = job->array ? job->array->tasks : "";
    uint64_t task = 0;
    return number_scan(&cursor, &task) && !*cursor ? task : no_task;
}

static const char *text_for(char letter, const Job *job, const struct pattern_task *task)
{
    switch (letter) {
    case '%':
        return "%";
    case 's':
        return task ? NULL : "batch";
    case 'u':
        return job->owner->user_name;
    case 'x':
        return job->request->name;
    case 'N':
        if (task)
            return task->node_name;
        return job->placement && job->placement->n_shares ? job->placement->shares[0]->node : NULL;
    default:
        return NULL;
    }
}

static bool number_for(char letter, const Job *job, const struct pattern_task *task,
                       uint64_t *number)
{
    switch (letter) {
    case 'j':
    case 'J':
        *number = job->id;
        return true;
    case 'A':
        *number = job_number(job);
        return true;
    case 'a':
        *number = task_number(job);
        return true;
    case 'n':
        *number = task ? task->node : 0;
        return true;
    case 't':
        *number = task ? task->rank : 0;
        return true;
    case 's':
        *number = task ? task->step : 0;
        return true;
    default:
        return false;
    }
}

/* `symbol` points at a percent sign. Returns where the pattern goes on. */
static const char *expand_symbol(struct buf *out, const char *symbol, const Job *job,
                                 const struct pattern_task *task)
{
    const char *letter = symbol + 1;
    uint64_t width = 0;
    if (!number_scan(&letter, &width))
        width = 0;
    uint64_t number = 0;
    const char *text = text_for(*letter, job, task);
    if (text) {
        buf_add_text(out, text);
    } else if (number_for(*letter, job, task, &number)) {
        number_format(out, number, (unsigned)LESSER(width, WIDEST_PADDING));
        if (task && *letter == 'J')
            buf_printf(out, ".%u", task->step);
    } else {
        buf_add_char(out, '%');
        return symbol + 1;
    }
    return letter + 1;
}

static void add_unescaped(struct buf *out, const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && !*++at)
            return;
        buf_add_char(out, *at);
    }
}

bool pattern_has_symbol(const char *pattern, const char *letters)
{
    if (strchr(pattern, '\\'))
        return false;
    for (const char *at = strchr(pattern, '%'); at; at = strchr(at + 1, '%')) {
        at += 1 + strspn(at + 1, "0123456789");
        if (!*at || strchr(letters, *at))
            return *at;
    }
    return false;
}

void pattern_expand(struct buf *out, const char *pattern, const Job *job)
{
    pattern_expand_for_task(out, pattern, job, NULL);
}

void pattern_expand_for_task(struct buf *out, const char *pattern, const Job *job,
                             const struct pattern_task *task)
{
    /* One backslash anywhere turns every symbol off. */
    if (strchr(pattern, '\\')) {
        add_unescaped(out, pattern);
        return;
    }
    for (const char *at = pattern; *at;) {
        size_t plain = strcspn(at, "%");
        buf_add(out, at, plain);
        at = at[plain] ? expand_symbol(out, at + plain, job, task) : at + plain;
    }
}

static const char *stream_pattern(const Job *job, enum job_stream stream)
{
    const Batch *batch = job->request->batch;
    if (stream == JOB_STDIN)
        return *batch->input ? batch->input : "/dev/null";
    if (stream == JOB_STDERR && *batch->error)
        return batch->error;
    if (*batch->output)
        return batch->output;
    return job->array ? "slurm-%A_%a.out" : "slurm-%j.out";
}

void pattern_stream_path(struct buf *out, const Job *job, enum job_stream stream)
{
    if (!job->request->batch)
        return;
    const char *pattern = stream_pattern(job, stream);
    const char *folder = job->request->batch->work_folder;
    if (*pattern != '/') {
        buf_add_text(out, folder);
        if (!*folder || folder[strlen(folder) - 1] != '/')
            buf_add_char(out, '/');
    }
    pattern_expand(out, pattern, job);
}
