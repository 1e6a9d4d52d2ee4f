/* rows.h - the inside of job_options.h: what its tables of options are written with. */
#ifndef DIALECT_SLURM_ROWS_H
#define DIALECT_SLURM_ROWS_H

#include "dialect/slurm/job_options.h"

static inline enum err_code record(void *settings, const struct option_spec *option,
                                   const char *value, UNUSED struct err *err)
{
    struct slurm_job_options *options = settings;
    struct slurm_setting *setting = &options->settings[option->field];
    bool from_variable = options->layer == SLURM_FROM_ENVIRONMENT;
    if (options->layer >= setting->layer)
        *setting = (struct slurm_setting){options->layer, option, value,
                                          from_variable ? option->environment : options->line};
    return ERR_NONE;
}

option_fn slurm_record_per_task;

/* clang-format off */
#define IGNORED(name, letter, value, why, variable) \
    {name, letter, value, NULL, 0, why, variable, OPTION_IGNORED}
#define REFUSED(name, letter, value, why, variable) \
    {name, letter, value, NULL, 0, why, variable, OPTION_REFUSED}
/* clang-format on */

#endif
