#include "dialect/slurm/components.h"

#include <string.h>

#include "base/indexset.h"
#include "dialect/slurm/option_rows.h"
#include "model/components.h"
#include "model/limits.h"
#include "model/wire.h"

#define SETTINGS_BYTES (SLURM_OPT_COUNT * sizeof(struct slurm_setting))

size_t slurm_component_count(const struct slurm_job_options *options)
{
    return GREATER(options->component_count, 1);
}

static void turn_to(struct slurm_job_options *options, size_t position)
{
    if (position == options->component)
        return;
    while (options->component_count <= position)
        ARENA_PUSH(options->arena, options->components, options->component_count,
                   arena_alloc(options->arena, SETTINGS_BYTES));
    memcpy(options->components[options->component], options->settings, SETTINGS_BYTES);
    memcpy(options->settings, options->components[position], SETTINGS_BYTES);
    options->component = position;
}

enum err_code slurm_turn_to_component(struct slurm_job_options *options, size_t position,
                                      struct err *err)
{
    if (position >= LIMIT_COMPONENTS)
        return err_set(err, ERR_TOO_BIG, "a heterogeneous job may have at most %d components",
                       LIMIT_COMPONENTS);
    turn_to(options, position);
    return ERR_NONE;
}

void slurm_turn_to_first(struct slurm_job_options *options)
{
    turn_to(options, 0);
}

static bool says_the_same(const struct slurm_setting *a, const struct slurm_setting *b)
{
    return a->layer && strcmp(a->option->name, b->option->name) == 0 &&
           strcmp(a->value ? a->value : "", b->value ? b->value : "") == 0;
}

static enum err_code share_option(struct slurm_job_options *options, enum slurm_option option,
                                  struct err *err)
{
    struct slurm_setting *first = &options->settings[option];
    for (size_t i = 1; i < options->component_count; i++) {
        const struct slurm_setting *later = &options->components[i][option];
        if (later->layer < first->layer || !later->layer || says_the_same(first, later))
            continue;
        if (slurm_option_rows[option].scope != SLURM_OF_FIRST && later->layer > first->layer)
            *first = *later;
        else if (slurm_option_rows[option].scope == SLURM_OF_ANY_ONCE)
            slurm_add_notice(options,
                             "--%s is ignored for component %zu: the whole job has one, %.200s",
                             later->option->name, i, first->value ? first->value : "");
        else
            return err_set(err, ERR_UNSUPPORTED,
                           "--%s is not supported for component %zu alone: give it once, for the "
                           "first, and it holds for all",
                           later->option->name, i);
    }
    for (size_t i = 1; i < options->component_count; i++)
        options->components[i][option] = *first;
    return ERR_NONE;
}

enum err_code slurm_share_options(struct slurm_job_options *options, struct err *err)
{
    for (size_t option = 0; options->component_count > 1 && option < SLURM_OPT_COUNT; option++)
        if (slurm_option_rows[option].scope != SLURM_OF_COMPONENT)
            TRY(share_option(options, option, err));
    return ERR_NONE;
}

/* A component with no name has that of the one before it. */
static void join(Submit *submit, const Submit *other, struct arena *arena)
{
    Resources *resources = submit->request->resources;
    const Resources *own = other->request->resources;
    Component *component = wire_new(arena, &component__descriptor);
    component->name = other->request->name;
    if (!*component->name && resources->n_components > 0)
        component->name = resources->components[resources->n_components - 1]->name;
    component->partitions = own->partitions;
    component->n_partitions = own->n_partitions;
    component->required_nodes = own->required_nodes;
    component->excluded_nodes = own->excluded_nodes;
    component->exclusive = own->exclusive;
    component->contiguous = own->contiguous;
    component->fewest_nodes = own->fewest_nodes;
    component->spread = own->spread;
    ARENA_PUSH(arena, resources->components, resources->n_components, component);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, own->chunks[0]);
    for (size_t i = 0; i < other->request->n_named_resources; i++) {
        NamedResource *named = other->request->named_resources[i];
        named->chunk = (uint32_t)resources->n_chunks;
        ARENA_PUSH(arena, submit->request->named_resources, submit->request->n_named_resources,
                   named);
    }
}

static enum err_code blame(struct slurm_request *request, const struct slurm_request *other,
                           struct err *err)
{
    size_t position = request->options->component;
    request->exit_status = other->exit_status;
    slurm_turn_to_first(request->options);
    return err_prefix(err, "component %zu", position);
}

enum err_code slurm_build_components(struct slurm_request *request, struct err *err)
{
    struct slurm_job_options *options = request->options;
    TRY(slurm_build_request(request, err));
    slurm_translate_overcommit(request);
    for (size_t i = 1; i < options->component_count; i++) {
        struct slurm_request other = {options, request->now_ms, request->folder};
        turn_to(options, i);
        if (slurm_build_request(&other, err))
            return blame(request, &other, err);
        slurm_translate_overcommit(&other);
        join(request->submit, other.submit, options->arena);
    }
    slurm_turn_to_first(options);
    return ERR_NONE;
}

/* `own` is the step that the current component's options describe. */
static enum err_code add_parts(struct slurm_step_request *request, const StepRequest *own,
                               struct err *err)
{
    struct slurm_job_options *options = request->job.options;
    const char *named = slurm_option_value(options, SLURM_OPT_HET_GROUP);
    if (named && !request->job_id)
        return err_set(err, ERR_INVALID, "--het-group is for a step inside a heterogeneous job");
    AUTO_INDEXSET struct indexset groups = {0};
    const char *text = named ? named : arena_printf(options->arena, "%zu", options->component);
    if (indexset_parse(&groups, text, err) || indexset_count(&groups) > LIMIT_COMPONENTS)
        return err_set(err, ERR_INVALID,
                       "Invalid --het-group specification: '%.60s' is not a list of components, "
                       "such as 0,2-3",
                       text);
    StepRequest *step = request->step;
    for (const struct index_run *run = groups.runs; run < groups.runs + groups.run_count; run++) {
        for (uint32_t group = run->first; group <= run->last; group += GREATER(run->step, 1)) {
            StepPart *part = step_part_new(own, group, options->arena);
            part->is_named = named != NULL;
            part->command = (uint32_t)options->component;
            ARENA_PUSH(options->arena, step->parts, step->n_parts, part);
        }
    }
    return ERR_NONE;
}

/* The variables of a job describe only its first component. */
static enum err_code build_part(struct slurm_step_request *request, struct slurm_step_request *own,
                                struct err *err)
{
    if (own != request)
        TRY(slurm_find_step_job(own, err));
    if (request->job_id)
        slurm_forget_job_variables(request->job.options);
    TRY(slurm_build_step(own, err));
    if (own != request)
        join(request->job.submit, own->job.submit, request->job.options->arena);
    return add_parts(request, own->step, err);
}

enum err_code slurm_build_step_parts(struct slurm_step_request *request, struct err *err)
{
    struct slurm_job_options *options = request->job.options;
    if (options->component_count <= 1 && !slurm_option_given(options, SLURM_OPT_HET_GROUP))
        return slurm_build_step(request, err);
    TRY(build_part(request, request, err));
    for (size_t i = 1; i < options->component_count; i++) {
        struct slurm_step_request other = {{options, request->job.now_ms, request->job.folder}};
        turn_to(options, i);
        if (build_part(request, &other, err))
            return blame(&request->job, &other.job, err);
    }
    slurm_turn_to_first(options);
    if (request->step->n_parts > 1 && slurm_option_given(options, SLURM_OPT_MULTI_PROG))
        return err_set(err, ERR_UNSUPPORTED,
                       "--multi-prog is not supported for a step in several components");
    return ERR_NONE;
}
