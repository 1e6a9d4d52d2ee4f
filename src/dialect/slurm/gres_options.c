/* gres_options.c - the options for GPUs, licences, file systems and temporary space. */
#include <inttypes.h>
#include <string.h>

#include "dialect/slurm/gres.h"
#include "dialect/slurm/translate.h"
#include "dialect/slurm/values.h"
#include "model/filesystem.h"
#include "model/limits.h"
#include "model/wire.h"

/* What any resource but a GPU means is the site's to say. */
static void name_for_site(const Gres *gres, JobRequest *job, struct arena *arena)
{
    NamedResource *named = wire_new(arena, &named_resource__descriptor);
    named->name = gres->name;
    named->value = arena_printf(arena, "%" PRIu64, gres->count);
    named->mib = gres->count >> 20;
    named->chunk = 1;
    ARENA_PUSH(arena, job->named_resources, job->n_named_resources, named);
}

static enum err_code add_generic(struct slurm_request *request, const struct slurm_setting *setting,
                                 struct err *err)
{
    struct slurm_job_options *options = request->options;
    Chunk *chunk = slurm_request_chunk(request);
    const struct slurm_setting *rival = &options->settings[SLURM_OPT_GPUS_PER_NODE];
    bool is_overruled = rival->layer >= setting->layer && rival->value && *rival->value;
    Gres **list = NULL;
    size_t count = 0;
    TRY(slurm_parse_gres(setting->value, GRES_BASIS__ON_EACH_NODE, true, options->arena, &list,
                         &count, err));
    for (size_t i = 0; i < count; i++) {
        if (strcmp(list[i]->name, GRES_GPU) != 0)
            name_for_site(list[i], request->submit->request, options->arena);
        else if (!is_overruled)
            ARENA_PUSH(options->arena, chunk->gres, chunk->n_gres, list[i]);
        else if (rival->layer == setting->layer)
            slurm_add_notice(options,
                             "--gres is ignored: --gpus-per-node gives the GPUs on each node");
    }
    chunk->no_gres = count == 0;
    return ERR_NONE;
}

static enum err_code add_gres(struct slurm_request *request, const struct slurm_setting *setting,
                              struct err *err)
{
    static const GresBasis bases[] = {
        [SLURM_OPT_GPUS_PER_NODE] = GRES_BASIS__ON_EACH_NODE,
        [SLURM_OPT_GPUS_PER_TASK] = GRES_BASIS__FOR_EACH_TASK,
        [SLURM_OPT_GPUS] = GRES_BASIS__IN_ALL,
    };
    size_t option = setting->option->field;
    Chunk *chunk = slurm_request_chunk(request);
    TRY(slurm_parse_gres(setting->value, bases[option], false, request->options->arena,
                         &chunk->gres, &chunk->n_gres, err));
    chunk->no_gres = chunk->n_gres == 0;
    return ERR_NONE;
}

static enum err_code add_socket_gpus(struct slurm_request *request,
                                     const struct slurm_setting *setting, struct err *err)
{
    Chunk *chunk = slurm_request_chunk(request);
    size_t first = chunk->n_gres;
    if (!chunk->sockets_per_node)
        return err_set(
            err, ERR_NO_SUCH_GRES,
            "--gpus-per-socket needs a job's --sockets-per-node; or use --gpus-per-node");
    if (slurm_option_given(request->options, SLURM_OPT_GRES) ||
        slurm_option_given(request->options, SLURM_OPT_GPUS_PER_NODE))
        return err_set(err, ERR_NO_SUCH_GRES,
                       "--gpus-per-socket cannot go with --gres or --gpus-per-node");
    TRY(slurm_parse_gres(setting->value, GRES_BASIS__ON_EACH_NODE, false, request->options->arena,
                         &chunk->gres, &chunk->n_gres, err));
    for (size_t i = first; i < chunk->n_gres; i++)
        chunk->gres[i]->count =
            LESSER(chunk->gres[i]->count, LIMIT_COUNT) * chunk->sockets_per_node;
    return ERR_NONE;
}

static enum err_code set_per_gpu(struct slurm_request *request, const struct slurm_setting *setting,
                                 struct err *err)
{
    Chunk *chunk = slurm_request_chunk(request);
    bool cpus = setting->option->field == SLURM_OPT_CPUS_PER_GPU;
    return slurm_translate_count(request, setting,
                                 cpus ? &chunk->cpus_per_gpu : &chunk->tasks_per_gpu, err);
}

static enum err_code set_memory(struct slurm_request *request, const struct slurm_setting *setting,
                                struct err *err)
{
    Chunk *chunk = slurm_request_chunk(request);
    TRY(slurm_parse_memory(setting->value, &chunk->memory_mib, err));
    chunk->memory_basis = chunk->memory_mib ? MEMORY_BASIS__PER_GPU : MEMORY_BASIS__WHOLE_NODE;
    return ERR_NONE;
}

static enum err_code set_tmp(struct slurm_request *request, const struct slurm_setting *setting,
                             struct err *err)
{
    return slurm_parse_memory(setting->value, &slurm_request_chunk(request)->tmp_mib, err);
}

static enum err_code set_licences(struct slurm_request *request,
                                  const struct slurm_setting *setting, struct err *err)
{
    Resources *resources = request->submit->request->resources;
    return slurm_parse_licences(setting->value, request->options->arena, &resources->licences,
                                &resources->n_licences, err);
}

static enum err_code set_filesystems(struct slurm_request *request,
                                     const struct slurm_setting *setting, UNUSED struct err *err)
{
    filesystems_ask_for(request->submit->request->resources, setting->value,
                        request->options->arena);
    return ERR_NONE;
}

/* Two ways to say one thing must not add up, so the one from the lower layer is forgotten. */
static void choose_node_option(struct slurm_job_options *options)
{
    struct slurm_setting *generic = &options->settings[SLURM_OPT_GRES];
    struct slurm_setting *gpus = &options->settings[SLURM_OPT_GPUS_PER_NODE];
    if (generic->layer > gpus->layer &&
        (strcasestr(generic->value, GRES_GPU) || strcasecmp(generic->value, "none") == 0))
        *gpus = (struct slurm_setting){0};
}

enum err_code slurm_translate_gres(struct slurm_request *request, struct err *err)
{
    static const struct slurm_translation translations[] = {
        {SLURM_OPT_GRES, add_generic},
        {SLURM_OPT_GPUS, add_gres},
        {SLURM_OPT_GPUS_PER_NODE, add_gres},
        {SLURM_OPT_GPUS_PER_TASK, add_gres},
        {SLURM_OPT_GPUS_PER_SOCKET, add_socket_gpus},
        {SLURM_OPT_CPUS_PER_GPU, set_per_gpu},
        {SLURM_OPT_NTASKS_PER_GPU, set_per_gpu},
        {SLURM_OPT_MEM_PER_GPU, set_memory},
        {SLURM_OPT_TMP, set_tmp},
        {SLURM_OPT_LICENSES, set_licences},
        {SLURM_OPT_FILESYSTEM, set_filesystems},
    };
    choose_node_option(request->options);
    TRY(slurm_translate(request, translations, COUNT_OF(translations), err));
    return gpus_settle(slurm_request_chunk(request), request->options->arena, err);
}
