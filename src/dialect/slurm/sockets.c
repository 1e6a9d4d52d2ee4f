/* sockets.c - the options that put tasks on sockets, cores and threads, or many on one CPU. */
#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "dialect/slurm/translate.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

static const struct {
    const char *name;
    bool one_thread_per_core;
} hints[] = {
    {"compute_bound", true},
    {"memory_bound", true},
    {"multithread", false},
    {"nomultithread", true},
};

static enum err_code apply_hint(Chunk *chunk, const char *word, struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (strcasecmp(word, hints[i].name) == 0) {
            chunk->one_thread_per_core = hints[i].one_thread_per_core;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID,
                   "'%.60s' is not compute_bound, memory_bound, multithread or nomultithread",
                   word);
}

SLURM_TRANSLATOR(slurm_set_hints)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, setting->value, ",;");
    for (size_t i = 0; i < words.count; i++)
        TRY(apply_hint(slurm_request_chunk(request), words.items[i], err));
    return ERR_NONE;
}

/* Of this and --hint the later layer counts, and this within a layer. */
SLURM_TRANSLATOR(slurm_set_threads)
{
    uint32_t threads = 0;
    TRY(slurm_set_count(request, setting, &threads, err));
    if (setting->layer >= request->options->settings[SLURM_OPT_HINT].layer)
        slurm_request_chunk(request)->one_thread_per_core = threads == 1;
    return ERR_NONE;
}

static bool says_how_to_use_threads(const struct slurm_job_options *options)
{
    return slurm_option_given(options, SLURM_OPT_HINT) ||
           slurm_option_given(options, SLURM_OPT_THREADS_PER_CORE);
}

/* "2:8:1", where "*" is any number. Gives 0 for that, and for what is left out. */
static enum err_code read_layout(const char *text, int64_t counts[3], struct err *err)
{
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, text, ":");
    if (parts.count > 3)
        return err_set(err, ERR_INVALID, "'%.60s' is not SOCKETS[:CORES[:THREADS]]", text);
    for (size_t i = 0; i < parts.count; i++)
        if (strcmp(parts.items[i], "*") != 0)
            TRY(number_parse(parts.items[i], 1, UINT16_MAX, &counts[i], err));
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_node_layout)
{
    int64_t counts[3] = {0};
    TRY(read_layout(setting->value, counts, err));
    Chunk *chunk = slurm_request_chunk(request);
    chunk->sockets_per_node = (uint32_t)counts[0];
    chunk->cores_per_socket = (uint32_t)counts[1];
    if (counts[2] && !says_how_to_use_threads(request->options))
        chunk->one_thread_per_core = counts[2] == 1;
    return ERR_NONE;
}

/* As in Slurm, a job of a set number of nodes that counts no tasks has one for each CPU that the
 * layout names. */
static enum err_code imply_tasks(struct slurm_request *request, struct err *err)
{
    Chunk *chunk = slurm_request_chunk(request);
    const char *layout = slurm_option_value(request->options, SLURM_OPT_NODE_LAYOUT);
    bool has_layout = layout && *layout;
    if (chunk->tasks || chunk->tasks_per_node || chunk->min_nodes != chunk->max_nodes ||
        !(chunk->sockets_per_node || chunk->cores_per_socket) || !(chunk->min_nodes || has_layout))
        return ERR_NONE;
    int64_t counts[3] = {0};
    if (has_layout)
        TRY(read_layout(layout, counts, err));
    int64_t factors[] = {chunk->min_nodes, chunk->sockets_per_node, chunk->cores_per_socket,
                         counts[2]};
    int64_t tasks = 1;
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        tasks = LESSER(tasks * GREATER(factors[i], 1), LIMIT_COUNT);
    chunk->tasks = (uint32_t)tasks;
    return ERR_NONE;
}

enum err_code slurm_settle_sockets(struct slurm_request *request, struct err *err)
{
    Chunk *chunk = slurm_request_chunk(request);
    /* A task of several CPUs fills its cores already. */
    if (chunk->tasks_per_core == 1 && chunk->cpus_per_task <= 1 &&
        !says_how_to_use_threads(request->options))
        chunk->one_thread_per_core = true;
    return imply_tasks(request, err);
}

static bool counts_gpus_by_task(const Chunk *chunk)
{
    for (size_t i = 0; i < chunk->n_gres; i++)
        if (chunk->gres[i]->basis == GRES_BASIS__FOR_EACH_TASK)
            return true;
    return chunk->tasks_per_gpu != 0;
}

void slurm_translate_overcommit(struct slurm_request *request)
{
    Chunk *chunk = slurm_request_chunk(request);
    if (!slurm_option_given(request->options, SLURM_OPT_OVERCOMMIT))
        return;
    if (counts_gpus_by_task(chunk)) {
        slurm_add_notice(request->options,
                         "--overcommit is ignored: tasks that count GPUs get CPUs of their own");
        return;
    }
    if (chunk->tasks && chunk->tasks_per_node)
        chunk->min_nodes = (uint32_t)job_chunk_size(chunk).nodes;
    chunk->crowd = wire_new(request->options->arena, &crowd__descriptor);
    chunk->crowd->tasks = chunk->tasks;
    chunk->crowd->tasks_per_node = chunk->tasks_per_node;
    chunk->tasks = chunk->tasks_per_node = 0;
}
