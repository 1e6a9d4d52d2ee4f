/* gres_options.c - the options for GPUs, licences and file systems. */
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

SLURM_TRANSLATOR(slurm_add_generic)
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

SLURM_TRANSLATOR(slurm_add_gpus)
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

SLURM_TRANSLATOR(slurm_add_socket_gpus)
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

SLURM_TRANSLATOR(slurm_set_licences)
{
    Resources *resources = request->submit->request->resources;
    return slurm_parse_licences(setting->value, request->options->arena, &resources->licences,
                                &resources->n_licences, err);
}

SLURM_TRANSLATOR(slurm_set_filesystems)
{
    filesystems_ask_for(request->submit->request->resources, setting->value,
                        request->options->arena);
    return ERR_NONE;
}

void slurm_choose_gpu_option(struct slurm_job_options *options)
{
    struct slurm_setting *generic = &options->settings[SLURM_OPT_GRES];
    struct slurm_setting *gpus = &options->settings[SLURM_OPT_GPUS_PER_NODE];
    if (generic->layer > gpus->layer &&
        (strcasestr(generic->value, GRES_GPU) || strcasecmp(generic->value, "none") == 0))
        *gpus = (struct slurm_setting){0};
}
