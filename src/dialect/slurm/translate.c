#include "dialect/slurm/translate.h"

#include "base/number.h"
#include "base/words.h"
#include "dialect/slurm/errors.h"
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

enum err_code slurm_translate(struct slurm_request *request, const struct slurm_translation *rows,
                              size_t count, struct err *err)
{
    for (size_t i = 0; i < count; i++) {
        const struct slurm_setting *setting = &request->options->settings[rows[i].option];
        if (!setting->layer || (setting->value && !*setting->value))
            continue;
        if (rows[i].translate(request, setting, err))
            return explain(request, setting, err);
    }
    return ERR_NONE;
}

enum err_code slurm_translate_count(struct slurm_request *request,
                                    const struct slurm_setting *setting, uint32_t *count,
                                    struct err *err)
{
    int64_t number = 0;
    if (number_parse(setting->value, 1, LIMIT_COUNT, &number, err)) {
        request->exit_status = EXIT_FAILURE;
        return err_set(err, ERR_INVALID,
                       "Invalid numeric value \"%.60s\" for --%s. It takes a whole number from 1 "
                       "to %d",
                       setting->value, setting->option->name, LIMIT_COUNT);
    }
    *count = (uint32_t)number;
    return ERR_NONE;
}
