/* job_options.h - the options that describe a job, gathered from all the places that give them.
 *
 * Reading only records each option's text and where it came from, so the places may be read in
 * any order. request.h gives the values their meaning. All text is borrowed, or in the arena.
 */
#ifndef DIALECT_SLURM_JOB_OPTIONS_H
#define DIALECT_SLURM_JOB_OPTIONS_H

#include "base/arena.h"
#include "base/options.h"

/* A later layer overrides an earlier one. Within a layer, the last mention counts. */
enum slurm_layer {
    SLURM_NOT_GIVEN,
    SLURM_FROM_SCRIPT,
    SLURM_FROM_ENVIRONMENT,
    SLURM_FROM_COMMAND_LINE,
};

enum slurm_option {
#define OPTION(key, ...) SLURM_OPT_##key,
#include "dialect/slurm/job_option_table.h"
#undef OPTION
    SLURM_OPT_COUNT,
};

struct slurm_setting {
    enum slurm_layer layer;
    const struct option_spec *option;
    const char *value;  /* NULL if it was given without one */
    const char *origin; /* "job.sh:3" or a variable's name; NULL on the command line */

    /* Of a list. */
    unsigned mentions;
    unsigned lower_length; /* of the start of the value that came from a lower layer */
};

/* A command's settings must start with this, since the rows below take them for it. */
struct slurm_job_options {
    struct arena *arena;
    enum slurm_layer layer; /* the one being read */
    const char *line;       /* "job.sh:3", while a script is being read */
    struct slurm_setting settings[SLURM_OPT_COUNT];
    char **notices; /* for the command to show */
    size_t notice_count;

    /* Of a heterogeneous job; see components.h. */
    struct slurm_setting **components;
    size_t component_count;
    size_t component; /* the one that `settings` are of */
};

/* For rows whose `field` is an enum slurm_option. Every mention of a list adds to it. */
option_fn slurm_record;
option_fn slurm_record_in_list;

/* --tres-per-task and --tres-bind, which stand for other options. */
option_fn slurm_record_per_task;
option_fn slurm_record_binding;

/* The value, or NULL if there is none. */
const char *slurm_option_value(const struct slurm_job_options *options, enum slurm_option option);
bool slurm_option_given(const struct slurm_job_options *options, enum slurm_option option);

void slurm_add_notice(struct slurm_job_options *options, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a notice for each word such as "-mem=4G", which is read as -m with the value "em=4G". */
void slurm_notice_single_dashes(struct slurm_job_options *options, const struct option_table *table,
                                char *const *words, size_t count);

#endif
