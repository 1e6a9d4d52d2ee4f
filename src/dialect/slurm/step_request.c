#include "dialect/slurm/step_request.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "dialect/slurm/option_rows.h"
#include "dialect/slurm/placing.h"
#include "model/limits.h"
#include "model/wire.h"

SLURM_TRANSLATOR(slurm_set_distribution)
{
    struct slurm_distribution distribution;
    TRY(slurm_parse_distribution(setting->value, &distribution, err));
    int64_t size = distribution.plane_size;
    const char *inherited = getenv("SLURM_DIST_PLANESIZE");
    if (distribution.over_nodes == DISTRIBUTION__PLANE && !size) {
        if (!inherited)
            return err_set(err, ERR_INVALID, "plane needs a size, as in plane=4");
        TRY(number_parse(inherited, 1, LIMIT_COUNT, &size, err));
    }
    slurm_step_of(request)->step->distribution = distribution.over_nodes;
    slurm_step_of(request)->step->plane_size = (uint32_t)size;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_first_node)
{
    int64_t position = 0;
    TRY(number_parse(setting->value, 0, LIMIT_COUNT, &position, err));
    if (slurm_option_given(request->options, SLURM_OPT_NODELIST) ||
        slurm_option_given(request->options, SLURM_OPT_EXCLUDE))
        return err_set(err, ERR_INVALID, "it cannot go with --nodelist or --exclude");
    if (slurm_step_of(request)->job_id)
        slurm_step_of(request)->step->first_node = (uint32_t)position;
    else
        slurm_add_notice(request->options, "--relative is ignored: it is for a step inside a job");
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_cpu_binding)
{
    return slurm_parse_cpu_binding(setting->value, request->options->arena,
                                   &slurm_step_of(request)->plan->cpu_binding, err);
}

SLURM_TRANSLATOR(slurm_set_gpu_binding)
{
    return slurm_parse_gpu_binding(setting->value, request->options->arena,
                                   &slurm_step_of(request)->plan->gpu_binding, err);
}

SLURM_TRANSLATOR(slurm_set_memory_binding)
{
    return slurm_parse_memory_binding(setting->value, request->options->arena,
                                      &slurm_step_of(request)->plan->memory_binding, err);
}

SLURM_TRANSLATOR(slurm_set_kill_on_bad_exit)
{
    int64_t on = 1;
    if (setting->value && strcasecmp(setting->value, "yes") != 0)
        TRY(number_parse(setting->value, 0, INT32_MAX, &on, err));
    slurm_step_of(request)->plan->kill_on_bad_exit = on != 0;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_wait)
{
    return number_parse(setting->value, 0, INT32_MAX, &slurm_step_of(request)->wait_s, err);
}

SLURM_TRANSLATOR(slurm_set_mpi)
{
    const char *type = setting->value;
    if (strcmp(type, "pmix") != 0 && !text_starts_with(type, "pmix_v") &&
        strcmp(type, "pmi2") != 0 && strcmp(type, "none") != 0) {
        request->exit_status = EXIT_FAILURE;
        return err_set(err, ERR_INVALID, "Invalid MPI type '%.60s': it may be pmix, pmi2 or none",
                       type);
    }
    slurm_step_of(request)->plan->mpi = arena_strdup(request->options->arena, type);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_task_hook)
{
    return strcasecmp(setting->value, "none") == 0 ? ERR_NONE
                                                   : slurm_set_text(request, setting, field, err);
}

SLURM_TRANSLATOR(slurm_set_pty)
{
    static const enum slurm_option streams[] = {SLURM_OPT_INPUT, SLURM_OPT_OUTPUT, SLURM_OPT_ERROR};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (request->options->settings[streams[i]].layer == SLURM_FROM_COMMAND_LINE)
            return err_set(err, ERR_INVALID, "it cannot go with --input, --output or --error");
    slurm_step_of(request)->plan->pty = true;
    return ERR_NONE;
}

enum err_code slurm_read_x11(const struct slurm_job_options *options, X11Nodes *nodes,
                             struct err *err)
{
    const char *which = slurm_option_value(options, SLURM_OPT_X11);
    if (!slurm_option_given(options, SLURM_OPT_X11))
        *nodes = X11_NODES__X11_NOWHERE;
    else if (!which || strcasecmp(which, "all") == 0)
        *nodes = X11_NODES__X11_ON_ALL;
    else if (strcasecmp(which, "first") == 0 || strcasecmp(which, "batch") == 0)
        *nodes = X11_NODES__X11_ON_FIRST;
    else if (strcasecmp(which, "last") == 0)
        *nodes = X11_NODES__X11_ON_LAST;
    else
        return err_set(err, ERR_INVALID, "--x11: '%.60s' is not all, first or last", which);
    return ERR_NONE;
}

static uint32_t most_mentions(char **names, size_t count)
{
    hostlist_sort(names, count);
    uint32_t most = 0;
    for (uint32_t i = 0, run = 0; i < count; i++) {
        run = i > 0 && strcmp(names[i], names[i - 1]) == 0 ? run + 1 : 1;
        most = GREATER(most, run);
    }
    return most;
}

/* Task N goes on the Nth name, so the list keeps its order and its repeats. */
static enum err_code follow_node_list(struct slurm_step_request *request, struct err *err)
{
    const struct slurm_setting *settings = request->job.options->settings;
    struct slurm_setting list = settings[SLURM_OPT_NODELIST];
    if (!list.layer || !*list.value)
        return err_set(err, ERR_INVALID,
                       "an arbitrary distribution needs --nodelist or SLURM_HOSTFILE");
    AUTO_STRLIST struct strlist names = {0};
    TRY(slurm_read_node_names(&list, &names, err));
    Chunk *chunk = request->step->chunk;
    if (!chunk->tasks || settings[SLURM_OPT_NTASKS].layer < SLURM_FROM_COMMAND_LINE)
        chunk->tasks = (uint32_t)names.count;
    if (chunk->tasks > names.count)
        return err_set(err, ERR_INVALID, "there are %u tasks, but the list of nodes has %zu names",
                       chunk->tasks, names.count);
    struct arena *arena = request->job.options->arena;
    AUTO_BUF struct buf text = {0};
    strings_join(&text, names.items, chunk->tasks, ",");
    request->step->required_nodes = arena_strdup(arena, buf_text(&text));

    Chunk *of_job = slurm_request_chunk(&request->job);
    of_job->tasks = of_job->min_nodes = of_job->max_nodes = 0;
    of_job->tasks_per_node = most_mentions(names.items, chunk->tasks);
    return ERR_NONE;
}

static void describe_step_of_job(struct slurm_step_request *request)
{
    const struct slurm_job_options *options = request->job.options;
    const JobRequest *asked = request->job.submit->request;
    StepRequest *step = request->step;
    step->required_nodes = asked->resources->required_nodes;
    step->excluded_nodes = asked->resources->excluded_nodes;
    step->time_limit_s = GREATER(asked->time_limit_s, 0);
    step->overlap = slurm_option_given(options, SLURM_OPT_OVERLAP);
    step->exact = (asked->resources->exclusive || slurm_option_given(options, SLURM_OPT_EXACT)) &&
                  !slurm_option_given(options, SLURM_OPT_WHOLE);
    step->launcher = slurm_option_given(options, SLURM_OPT_EXTERNAL_LAUNCHER);
}

/* The step takes its shape and its amounts from the job, unless the job is to be smaller. */
static void describe_only_step(struct slurm_step_request *request)
{
    Chunk *of_job = slurm_request_chunk(&request->job);
    Chunk *chunk = wire_new(request->job.options->arena, &chunk__descriptor);
    request->step->chunk = chunk;
    request->step->exact = slurm_option_given(request->job.options, SLURM_OPT_EXACT);
    chunk->one_thread_per_core = of_job->one_thread_per_core;
    chunk->tasks_per_gpu = of_job->tasks_per_gpu;
    if (request->step->distribution == DISTRIBUTION__PLANE)
        chunk->tasks = of_job->tasks;
    if (!request->step->overcommit && request->step->distribution != DISTRIBUTION__ARBITRARY)
        return;
    chunk->tasks = of_job->tasks;
    chunk->tasks_per_node = of_job->tasks_per_node;
    if (request->step->overcommit)
        of_job->tasks = of_job->tasks_per_node = 0;
}

static void adopt_host_file(struct slurm_job_options *options)
{
    static const struct option_spec file = {"nodefile", 'F', .field = SLURM_OPT_NODELIST};
    static const struct option_spec method = {"distribution", .field = SLURM_OPT_DISTRIBUTION};
    static const char variable[] = "SLURM_HOSTFILE";
    const char *path = getenv(variable);
    if (!path || !*path || slurm_option_given(options, SLURM_OPT_NODELIST) ||
        slurm_option_given(options, SLURM_OPT_EXTERNAL_LAUNCHER))
        return;
    options->settings[SLURM_OPT_NODELIST] =
        (struct slurm_setting){SLURM_FROM_ENVIRONMENT, &file, path, variable};
    if (!slurm_option_given(options, SLURM_OPT_DISTRIBUTION))
        options->settings[SLURM_OPT_DISTRIBUTION] =
            (struct slurm_setting){SLURM_FROM_ENVIRONMENT, &method, "arbitrary", variable};
}

enum err_code slurm_build_step(struct slurm_step_request *request, struct err *err)
{
    struct slurm_job_options *options = request->job.options;
    adopt_host_file(options);
    TRY(slurm_build_request(&request->job, err));
    const JobRequest *asked = request->job.submit->request;
    Plan *plan = request->plan = wire_new(options->arena, &plan__descriptor);
    plan->work_folder = asked->batch->work_folder;
    plan->open_mode = asked->batch->open_mode;
    plan->container_image = asked->batch->container_image;
    plan->software_stack = asked->batch->software_stack;
    plan->limits = asked->batch->limits;
    plan->n_limits = asked->batch->n_limits;

    StepRequest *step = request->step = wire_new(options->arena, &step_request__descriptor);
    step->name = asked->name;
    for (enum slurm_option option = 0; option < SLURM_OPT_COUNT; option++)
        TRY(slurm_translate(&request->job, option, slurm_option_rows[option].step, err));
    if (request->job_id) {
        step->chunk = wire_copy(options->arena, slurm_request_chunk(&request->job));
        describe_step_of_job(request);
        for (size_t i = 0; i < asked->n_named_resources; i++)
            if (options->settings[SLURM_OPT_GRES].layer == SLURM_FROM_COMMAND_LINE)
                slurm_add_notice(options, "--gres=%.60s is ignored: steps divide only GPUs",
                                 asked->named_resources[i]->name);
    } else {
        describe_only_step(request);
    }
    return step->distribution == DISTRIBUTION__ARBITRARY ? follow_node_list(request, err)
                                                         : ERR_NONE;
}
