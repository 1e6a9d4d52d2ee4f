/* step_inherit.c - which job a step belongs to, and which of that job's variables shape it. */
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/option_rows.h"
#include "dialect/slurm/step_request.h"

static const enum slurm_option gpu_counts[] = {SLURM_OPT_GPUS, SLURM_OPT_GPUS_PER_NODE,
                                               SLURM_OPT_GPUS_PER_TASK, SLURM_OPT_GRES};
static const enum slurm_option for_each_gpu[] = {SLURM_OPT_CPUS_PER_GPU, SLURM_OPT_MEM_PER_GPU,
                                                 SLURM_OPT_NTASKS_PER_GPU};

static bool is_typed(const struct slurm_job_options *options, enum slurm_option option)
{
    return options->settings[option].layer == SLURM_FROM_COMMAND_LINE;
}

static bool forget_inherited(struct slurm_job_options *options, enum slurm_option option)
{
    if (options->settings[option].layer != SLURM_FROM_ENVIRONMENT)
        return false;
    options->settings[option] = (struct slurm_setting){0};
    return true;
}

static bool forget_each(struct slurm_job_options *options, const enum slurm_option *list,
                        size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= forget_inherited(options, list[i]);
    return any;
}

bool slurm_forget_inherited_amounts(struct slurm_job_options *options)
{
    bool any = forget_inherited(options, SLURM_OPT_MEM);
    any |= forget_inherited(options, SLURM_OPT_MEM_PER_CPU);
    any |= forget_each(options, gpu_counts, COUNT_OF(gpu_counts));
    return forget_each(options, for_each_gpu, COUNT_OF(for_each_gpu)) || any;
}

void slurm_forget_job_variables(struct slurm_job_options *options)
{
    for (size_t i = 0; i < SLURM_OPT_COUNT; i++) {
        const char *variable = options->settings[i].origin;
        if (variable && environment_describes_job(arena_printf(options->arena, "%s=", variable)))
            forget_inherited(options, i);
    }
}

static void forget_overridden_gpus(struct slurm_job_options *options)
{
    enum slurm_layer highest = SLURM_NOT_GIVEN;
    for (size_t i = 0; i < COUNT_OF(gpu_counts); i++)
        highest = GREATER(highest, options->settings[gpu_counts[i]].layer);
    if (highest == SLURM_FROM_COMMAND_LINE)
        forget_each(options, gpu_counts, COUNT_OF(gpu_counts));
    if (highest != SLURM_FROM_ENVIRONMENT)
        forget_each(options, for_each_gpu, COUNT_OF(for_each_gpu));
}

static void forget_overridden(struct slurm_job_options *options)
{
    static const struct {
        enum slurm_option typed;
        enum slurm_option inherited;
    } overrides[] = {
        {SLURM_OPT_CPUS_PER_TASK, SLURM_OPT_CPUS_PER_GPU},
        {SLURM_OPT_EXCLUDE, SLURM_OPT_NODES},
        {SLURM_OPT_EXCLUSIVE, SLURM_OPT_OVERLAP},
        {SLURM_OPT_EXTERNAL_LAUNCHER, SLURM_OPT_DISTRIBUTION},
        {SLURM_OPT_EXTERNAL_LAUNCHER, SLURM_OPT_CPU_BIND},
        {SLURM_OPT_EXTERNAL_LAUNCHER, SLURM_OPT_EXPORT},
        {SLURM_OPT_EXTERNAL_LAUNCHER, SLURM_OPT_GPU_BIND},
        {SLURM_OPT_EXTERNAL_LAUNCHER, SLURM_OPT_LABEL},
        {SLURM_OPT_EXTERNAL_LAUNCHER, SLURM_OPT_MEM_BIND},
        {SLURM_OPT_NTASKS, SLURM_OPT_NTASKS_PER_GPU},
        {SLURM_OPT_NTASKS_PER_GPU, SLURM_OPT_NTASKS},
        {SLURM_OPT_NTASKS_PER_NODE, SLURM_OPT_NTASKS},
        {SLURM_OPT_OVERLAP, SLURM_OPT_EXCLUSIVE},
        {SLURM_OPT_RELATIVE, SLURM_OPT_NODES},
    };
    for (size_t i = 0; i < COUNT_OF(overrides); i++)
        if (is_typed(options, overrides[i].typed))
            forget_inherited(options, overrides[i].inherited);
    forget_overridden_gpus(options);
}

static void notice_job_options(struct slurm_job_options *options, uint64_t job_id)
{
    for (size_t i = 0; i < SLURM_OPT_COUNT; i++) {
        struct slurm_setting *setting = &options->settings[i];
        if (!setting->layer || !slurm_option_rows[i].not_of_steps)
            continue;
        if (is_typed(options, i))
            slurm_add_notice(options,
                             "--%s is ignored: it describes a job, and this is a step of job "
                             "%" PRIu64,
                             setting->option->name, job_id);
        *setting = (struct slurm_setting){0};
    }
}

static SLURM_TRANSLATOR(set_job_id)
{
    int64_t id = 0;
    TRY(number_parse(setting->value, 1, INT64_MAX, &id, err));
    slurm_step_of(request)->job_id = (uint64_t)id;
    return ERR_NONE;
}

enum err_code slurm_find_step_job(struct slurm_step_request *request, struct err *err)
{
    struct slurm_job_options *options = request->job.options;
    TRY(slurm_translate(&request->job, SLURM_OPT_JOB_ID, (struct slurm_meaning){set_job_id}, err));
    if (slurm_option_given(options, SLURM_OPT_TEST_ONLY))
        request->job_id = 0;
    const char *around = getenv("SLURM_JOB_ID");
    if (around && is_typed(options, SLURM_OPT_JOB_ID) &&
        strcmp(around, slurm_option_value(options, SLURM_OPT_JOB_ID)) != 0)
        slurm_forget_job_variables(options);
    forget_overridden(options);
    if (!request->job_id)
        return ERR_NONE;
    forget_inherited(options, SLURM_OPT_JOB_NAME);
    /* Steps that share a node would each claim all the job's memory there, and so take turns. */
    if (slurm_option_given(options, SLURM_OPT_EXACT) ||
        slurm_option_given(options, SLURM_OPT_EXCLUSIVE) ||
        slurm_option_given(options, SLURM_OPT_CPUS_PER_TASK))
        forget_inherited(options, SLURM_OPT_MEM);
    notice_job_options(options, request->job_id);
    return ERR_NONE;
}
