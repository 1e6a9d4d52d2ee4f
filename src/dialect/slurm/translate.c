#include "dialect/slurm/translate.h"

#include "base/number.h"
#include "base/words.h"
#include "dialect/slurm/errors.h"
#include "dialect/slurm/values.h"
#include "model/limits.h"

static enum err_code explain(struct slurm_request *request, const struct slurm_setting *setting,
                             struct err *err)
{
    const char *look_alike = setting->value ? words_find_look_alike(setting->value) : NULL;
    if (look_alike)
        err_prefix(err, "the value has %s", look_alike);
    if (setting->origin)
        err_prefix(err, "%s", setting->origin);
    if (request->exit_status)
        return err->code;
    /* Failures that have a phrase are those that Slurm leaves to its controller. */
    if (slurm_error_phrase(err->code)) {
        request->exit_status = EXIT_FAILURE;
        return err->code;
    }
    request->exit_status = SLURM_EXIT_BAD_OPTION;
    return err_prefix(err, "Invalid --%s specification", setting->option->name);
}

static void *find_message(struct slurm_request *request, enum slurm_message message)
{
    switch (message) {
    case SLURM_IN_JOB:
        return request->submit->request;
    case SLURM_IN_BATCH:
        return request->submit->request->batch;
    case SLURM_IN_RESOURCES:
        return request->submit->request->resources;
    case SLURM_IN_CHUNK:
        return slurm_request_chunk(request);
    case SLURM_IN_STEP:
        return slurm_step_of(request)->step;
    case SLURM_IN_PLAN:
        return slurm_step_of(request)->plan;
    default:
        return request->submit;
    }
}

enum err_code slurm_translate(struct slurm_request *request, enum slurm_option option,
                              struct slurm_meaning meaning, struct err *err)
{
    const struct slurm_setting *setting = &request->options->settings[option];
    if (!meaning.translate || !slurm_setting_counts(setting))
        return ERR_NONE;
    void *field =
        meaning.offset ? (char *)find_message(request, meaning.message) + meaning.offset : NULL;
    return meaning.translate(request, setting, field, err) ? explain(request, setting, err)
                                                           : ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_flag)
{
    *(protobuf_c_boolean *)field = true;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_text)
{
    *(char **)field = arena_strdup(request->options->arena, setting->value);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_size)
{
    return slurm_parse_memory(setting->value, field, err);
}

SLURM_TRANSLATOR(slurm_set_count)
{
    int64_t number = 0;
    if (number_parse(setting->value, 1, LIMIT_COUNT, &number, err)) {
        request->exit_status = EXIT_FAILURE;
        return err_set(err, ERR_INVALID,
                       "Invalid numeric value \"%.60s\" for --%s. It takes a whole number from 1 "
                       "to %d",
                       setting->value, setting->option->name, LIMIT_COUNT);
    }
    *(uint32_t *)field = (uint32_t)number;
    return ERR_NONE;
}
