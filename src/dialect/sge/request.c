#include "dialect/sge/request.h"

#include <signal.h>
#include <string.h>

#include "base/variables.h"
#include "dialect/sge/paths.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    SOFT_LIMIT_GRACE_S = 60 /* from s_rt to the kill, where there is no h_rt */
};

static void set_times(struct sge_options *options, struct arena *arena)
{
    JobRequest *request = &options->request;
    int64_t soft_s = options->soft_time_s ? options->soft_time_s : sge_soft_time_s(request);
    if (options->hard_time_s)
        request->time_limit_s = options->hard_time_s;
    else if (options->soft_time_s > 0 && request->time_limit_s <= soft_s)
        request->time_limit_s = soft_s + SOFT_LIMIT_GRACE_S;
    if (soft_s == 0)
        return;
    request->batch->warning = NULL;
    if (soft_s > 0 && request->time_limit_s == TIME_UNLIMITED)
        request->time_limit_s = soft_s + SOFT_LIMIT_GRACE_S;
    if (soft_s < 0 || soft_s >= request->time_limit_s)
        return;
    WarningSignal *warning = request->batch->warning = wire_new(arena, &warning_signal__descriptor);
    warning->signal = SIGUSR1;
    warning->seconds_before = (uint32_t)(request->time_limit_s - soft_s);
    warning->to_every_process = true;
}

/* A job keeps its lists among its attributes. Queues that are given take the place of its own. */
static enum err_code keep_lists(struct sge_options *options, struct arena *arena, struct err *err)
{
    const struct {
        const char *name;
        struct sge_list *list;
        bool is_of_queues;
    } kept[] = {
        {SGE_HARD_RESOURCES, &options->hard.resources},
        {SGE_SOFT_RESOURCES, &options->soft.resources},
        {SGE_HARD_QUEUES, &options->hard.queues, true},
        {SGE_SOFT_QUEUES, &options->soft.queues, true},
        {SGE_MASTER_QUEUES, &options->master_queues, true},
        {SGE_CONTEXT, &options->context},
    };
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        if (kept[i].is_of_queues && kept[i].list->count == 0)
            TRY(sge_list_add(kept[i].list, sge_attribute(&options->request, kept[i].name), ",",
                             arena, err));
        sge_set_attribute(&options->batch, kept[i].name, sge_list_text(kept[i].list, arena), arena);
    }
    return ERR_NONE;
}

enum err_code sge_settle_request(struct sge_options *options, const char *folder, struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    set_times(options, arena);
    if (options->work_folder)
        options->batch.work_folder = sge_own_path(options->work_folder, folder, arena);
    return keep_lists(options, arena, err);
}

enum err_code sge_build_submit(struct sge_options *options, const char *folder, const char *name,
                               Submit **submit, struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    const struct sge_range *range = &options->range;
    if (options->submit.array_throttle && !range->tasks)
        return err_set(err, ERR_BAD_ARRAY, "invalid \"task concurrency\": -tc needs -t");
    if (!*options->request.name)
        options->request.name = arena_strndup(arena, name, LIMIT_NAME_BYTES);
    TRY(sge_settle_request(options, folder, err));
    TRY(sge_build_resources(options, err));
    if (range->tasks) {
        options->submit.array_tasks = range->tasks;
        sge_set_attribute(&options->batch, SGE_LAST_TASK, arena_printf(arena, "%u", range->last),
                          arena);
    }
    *submit = wire_copy(arena, &options->submit);
    return ERR_NONE;
}

void sge_export(const struct sge_options *options, char **own, struct buf *out)
{
    static const char *const described[] = {"HOME", "LOGNAME", "MAIL", "PATH", "SHELL", "TZ"};
    struct arena *arena = options->reading.notices.arena;
    struct variables source = {arena, own};
    struct variables sent = {arena};
    for (; own[source.count]; source.count++)
        if (options->all_variables ||
            (options->inherit && strncmp(own[source.count], "SGE_O_", 6) == 0))
            ARENA_PUSH(arena, sent.items, sent.count, own[source.count]);
    for (size_t i = 0; !options->inherit && i < COUNT_OF(described); i++) {
        const char *value = variables_get(&source, described[i]);
        if (value)
            variables_set(&sent, arena_printf(arena, "SGE_O_%s", described[i]), value);
    }
    for (size_t i = 0; i < options->variables.count; i++) {
        char *entry = options->variables.items[i];
        const char *value = variables_get(&source, entry);
        if (strchr(entry, '='))
            variables_put(&sent, entry);
        else
            variables_set(&sent, entry, value ? value : "");
    }
    for (size_t i = 0; i < sent.count; i++)
        buf_add_with_nul(out, sent.items[i]);
}
