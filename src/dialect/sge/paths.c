#include "dialect/sge/paths.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "dialect/sge/record.h"
#include "model/job_number.h"

/* Of "HOST:" at the start of an entry; 0 if there is none. */
static size_t host_length(const char *entry)
{
    size_t length = strcspn(entry, ":/,$");
    return entry[length] == ':' ? length + 1 : 0;
}

char *sge_pick_path(const char *list, const char *host, struct arena *arena)
{
    char *picked = "";
    bool has_hosts = false;
    for (const char *at = list; *at;) {
        size_t skip = host_length(at);
        size_t length = strcspn(at, ",");
        has_hosts |= skip > 0;
        if (skip <= 1)
            picked = arena_strndup(arena, at + skip, length - skip);
        else if (host && strlen(host) == skip - 1 && text_starts_with(at, host))
            return arena_strndup(arena, at + skip, length - skip);
        at += length + (at[length] == ',');
    }
    return has_hosts ? picked : arena_strdup(arena, list);
}

struct symbol {
    const char *name;
    const char *value; /* NULL while it is not known */
};

/* The bytes of $NAME or ${NAME} at `at`; 0 if that is not there. */
static size_t symbol_length(const char *at, const char *name)
{
    size_t length = strlen(name);
    if (text_starts_with(at + 1, name))
        return length + 1;
    return at[1] == '{' && text_starts_with(at + 2, name) && at[length + 2] == '}' ? length + 3 : 0;
}

/* The first symbol is HOME. */
static void expand(struct buf *out, const char *at, const struct symbol *symbols, size_t count)
{
    if (*at == '~' && strchr("/", at[1]) && symbols->value) {
        buf_add_text(out, symbols->value);
        at++;
    }
    while (*at) {
        size_t length = 0;
        for (size_t i = 0; *at == '$' && !length && i < count; i++) {
            length = symbols[i].value ? symbol_length(at, symbols[i].name) : 0;
            if (length)
                buf_add_text(out, symbols[i].value);
        }
        if (!length)
            buf_add_char(out, *at);
        at += GREATER(length, 1);
    }
}

static void add_below(struct buf *out, const char *folder, const char *path)
{
    while (path[0] == '.' && strchr("/", path[1]))
        path += 1 + strspn(path + 1, "/");
    if (*path != '/')
        buf_add_text(out, folder);
    if (*path && *path != '/' && (!*folder || folder[strlen(folder) - 1] != '/'))
        buf_add_char(out, '/');
    buf_add_text(out, path);
}

char *sge_own_path(const char *path, const char *folder, struct arena *arena)
{
    const struct symbol symbols[] = {{"HOME", getenv("HOME")}, {"USER", getenv("USER")}};
    AUTO_BUF struct buf expanded = {0};
    AUTO_BUF struct buf full = {0};
    expand(&expanded, path, symbols, COUNT_OF(symbols));
    if (folder)
        add_below(&full, folder, buf_text(&expanded));
    return arena_strdup(arena, buf_text(folder ? &full : &expanded));
}

static const char *pattern_of(const Job *job, enum job_stream stream, const char *host,
                              struct arena *arena)
{
    const Batch *batch = job->request->batch;
    if (stream == JOB_STDERR && *sge_attribute(job->request, SGE_JOINED))
        stream = JOB_STDOUT;
    const char *lists[] = {batch->input, batch->output, batch->error};
    const char *path = sge_pick_path(lists[stream], host, arena);
    if (stream == JOB_STDIN)
        return *path ? path : "/dev/null";
    if (*path && path[strlen(path) - 1] != '/')
        return path;
    return arena_printf(arena, "%s$JOB_NAME.%c$JOB_ID%s", path, stream == JOB_STDOUT ? 'o' : 'e',
                        job->array ? ".$TASK_ID" : "");
}

void sge_stream_path(struct buf *out, const Job *job, enum job_stream stream)
{
    AUTO_ARENA struct arena arena = {0};
    const char *host = job->placement ? job->placement->shares[0]->node : NULL;
    const char *task = job->array ? job->array->tasks : "0";
    const struct symbol symbols[] = {
        {"HOME", job->owner->home},
        {"USER", job->owner->user_name},
        {"HOSTNAME", host},
        {"JOB_ID", arena_printf(&arena, "%" PRIu64, job_number(job))},
        {"JOB_NAME", job->request->name},
        {"TASK_ID", strpbrk(task, "-,") ? NULL : task},
    };
    AUTO_BUF struct buf path = {0};
    expand(&path, pattern_of(job, stream, host, &arena), symbols, COUNT_OF(symbols));
    add_below(out, job->request->batch->work_folder, buf_text(&path));
}
