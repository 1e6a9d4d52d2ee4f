/* step_plan.c - the parts of a plan that wait for the step to be granted. */
#include <string.h>
#include <unistd.h>

#include "dialect/slurm/export.h"
#include "dialect/slurm/step_request.h"
#include "model/wire.h"

static void add_variable(Plan *plan, struct arena *arena, const char *name, const char *value)
{
    if (value && *value)
        ARENA_PUSH(arena, plan->variables, plan->n_variables,
                   arena_printf(arena, "%s=%s", name, value));
}

static void add_variables(const struct slurm_step_request *request)
{
    static const struct {
        enum slurm_option option;
        const char *name;
    } echoes[] = {
        {SLURM_OPT_CPUS_PER_TASK, "SLURM_CPUS_PER_TASK"},
        {SLURM_OPT_JOB_NAME, "SLURM_JOB_NAME"},
        {SLURM_OPT_NTASKS_PER_NODE, "SLURM_NTASKS_PER_NODE"},
    };
    static const char *const preserved[] = {"SLURM_NNODES", "SLURM_NPROCS", "SLURM_NTASKS",
                                            "SLURM_TASKS_PER_NODE"};
    const struct slurm_job_options *options = request->job.options;
    struct arena *arena = options->arena;
    Plan *plan = request->plan;
    for (size_t i = 0; i < COUNT_OF(echoes) && request->step->n_parts <= 1; i++)
        add_variable(plan, arena, echoes[i].name, slurm_option_value(options, echoes[i].option));
    if (request->step->distribution != DISTRIBUTION__ARBITRARY)
        add_variable(plan, arena, "SLURM_DISTRIBUTION",
                     slurm_option_value(options, SLURM_OPT_DISTRIBUTION));
    if (slurm_option_given(options, SLURM_OPT_PRESERVE_ENV))
        for (size_t i = 0; i < COUNT_OF(preserved); i++)
            add_variable(plan, arena, preserved[i], getenv(preserved[i]));
    add_variable(plan, arena, "SLURM_UMASK", arena_printf(arena, "%04o", plan->umask));
}

/* GPUs that were counted by task are bound by task. */
static GpuBinding *implied_gpu_binding(const Chunk *chunk, struct arena *arena)
{
    GpuBinding *binding = wire_new(arena, &gpu_binding__descriptor);
    for (size_t i = 0; i < chunk->n_gres; i++)
        if (chunk->gres[i]->basis == GRES_BASIS__FOR_EACH_TASK)
            binding->count += (uint32_t)chunk->gres[i]->count;
    binding->kind =
        binding->count ? GPU_BINDING_KIND__GPUS_PER_TASK : GPU_BINDING_KIND__GPUS_SINGLE;
    if (!binding->count)
        binding->count = chunk->tasks_per_gpu;
    return binding->count ? binding : NULL;
}

enum err_code slurm_complete_plan(struct slurm_step_request *request, const StepGranted *granted,
                                  struct err *err)
{
    const struct slurm_job_options *options = request->job.options;
    struct arena *arena = options->arena;
    Plan *plan = request->plan;
    AUTO_BUF struct buf environment = {0};
    bool fresh = false;
    TRY(slurm_export(slurm_option_value(options, SLURM_OPT_EXPORT), environ, &environment, &fresh,
                     err));
    plan->fresh_environment = fresh;
    plan->environment = (ProtobufCBinaryData){
        environment.len, arena_copy(arena, buf_text(&environment), environment.len)};
    add_variables(request);

    if (!plan->gpu_binding)
        plan->gpu_binding = implied_gpu_binding(granted->step->request->chunk, arena);
    const Batch *of_job = granted->job->request->batch;
    if (of_job && !slurm_option_given(options, SLURM_OPT_CONTAINER))
        plan->container_image = of_job->container_image;
    if (request->step->launcher && !plan->cpu_binding) {
        plan->cpu_binding = wire_new(arena, &cpu_binding__descriptor);
        plan->cpu_binding->kind = CPU_BINDING_KIND__BIND_NONE;
    }
    return ERR_NONE;
}
