/* translate.h - the inside of request.h and step_request.h: the meanings that a row of
 * job_option_table.h can give its option. */
#ifndef DIALECT_SLURM_TRANSLATE_H
#define DIALECT_SLURM_TRANSLATE_H

#include "base/strlist.h"
#include "dialect/slurm/step_request.h"

/* `setting` counts, but its value is NULL if the option needs none. `field` is the member that the
 * row names, if it names one. */
typedef enum err_code slurm_translate_fn(struct slurm_request *request,
                                         const struct slurm_setting *setting, void *field,
                                         struct err *err);

#define SLURM_TRANSLATOR(name) \
    enum err_code name(UNUSED struct slurm_request *request, \
                       UNUSED const struct slurm_setting *setting, UNUSED void *field, \
                       UNUSED struct err *err)

enum slurm_message {
    SLURM_IN_SUBMIT,
    SLURM_IN_JOB,
    SLURM_IN_BATCH,
    SLURM_IN_RESOURCES,
    SLURM_IN_CHUNK,
    SLURM_IN_STEP, /* this and the next are only for a row's .step */
    SLURM_IN_PLAN,
};

struct slurm_meaning {
    slurm_translate_fn *translate; /* NULL if there is none */
    enum slurm_message message;
    size_t offset; /* 0 if it names no member */
};

/* An empty value, as a template leaves for what is unset, cancels an option. */
static inline bool slurm_setting_counts(const struct slurm_setting *setting)
{
    return setting->layer && (!setting->value || *setting->value);
}

/* Does nothing unless the option's setting counts. A failure names the option and its origin. */
MUST_USE enum err_code slurm_translate(struct slurm_request *request, enum slurm_option option,
                                       struct slurm_meaning meaning, struct err *err);

/* For any member: a switch, text, a count of at least 1, and a size in MiB. */
slurm_translate_fn slurm_set_flag;
slurm_translate_fn slurm_set_text;
slurm_translate_fn slurm_set_count;
slurm_translate_fn slurm_set_size;

/* request.c */
slurm_translate_fn slurm_set_name;
slurm_translate_fn slurm_set_file;
slurm_translate_fn slurm_set_work_folder;
slurm_translate_fn slurm_set_stack;
slurm_translate_fn slurm_set_container;
slurm_translate_fn slurm_set_open_mode;
slurm_translate_fn slurm_set_time_limit;
slurm_translate_fn slurm_set_least_time;
slurm_translate_fn slurm_set_login;
slurm_translate_fn slurm_set_instant;
slurm_translate_fn slurm_set_nice;
slurm_translate_fn slurm_set_priority;
slurm_translate_fn slurm_set_requeue;
slurm_translate_fn slurm_set_dependencies;
slurm_translate_fn slurm_set_dependency_failure;
slurm_translate_fn slurm_set_warning;
slurm_translate_fn slurm_add_staging;
slurm_translate_fn slurm_set_array;
slurm_translate_fn slurm_set_mail_events;
slurm_translate_fn slurm_set_limits;

/* resources.c */
slurm_translate_fn slurm_set_nodes;
slurm_translate_fn slurm_set_required_nodes;
slurm_translate_fn slurm_set_excluded_nodes;
slurm_translate_fn slurm_set_partitions;
slurm_translate_fn slurm_set_features;
slurm_translate_fn slurm_set_fewest_nodes;
slurm_translate_fn slurm_set_island_wait;
slurm_translate_fn slurm_set_switches;
slurm_translate_fn slurm_set_exclusive;
slurm_translate_fn slurm_check_distribution;
slurm_translate_fn slurm_check_gpu_binding;
slurm_translate_fn slurm_check_memory_binding;
slurm_translate_fn slurm_set_memory;

/* gres_options.c */
slurm_translate_fn slurm_add_generic;
slurm_translate_fn slurm_add_gpus;
slurm_translate_fn slurm_add_socket_gpus;
slurm_translate_fn slurm_set_licences;
slurm_translate_fn slurm_set_filesystems;

/* sockets.c */
slurm_translate_fn slurm_set_node_layout;
slurm_translate_fn slurm_set_hints;
slurm_translate_fn slurm_set_threads;

/* step_request.c */
slurm_translate_fn slurm_set_distribution;
slurm_translate_fn slurm_set_first_node;
slurm_translate_fn slurm_set_cpu_binding;
slurm_translate_fn slurm_set_gpu_binding;
slurm_translate_fn slurm_set_memory_binding;
slurm_translate_fn slurm_set_kill_on_bad_exit;
slurm_translate_fn slurm_set_wait;
slurm_translate_fn slurm_set_mpi;
slurm_translate_fn slurm_set_task_hook;
slurm_translate_fn slurm_set_pty;

/* Before the rows. Of the ways to ask for memory, or for a node's GPUs, only that of the highest
 * layer is kept. */
MUST_USE enum err_code slurm_choose_memory_option(struct slurm_request *request, struct err *err);
void slurm_choose_gpu_option(struct slurm_job_options *options);

/* After the rows: the threads and tasks that sockets and cores imply. */
MUST_USE enum err_code slurm_settle_sockets(struct slurm_request *request, struct err *err);

/* Comes last, and not for srun, whose step has the tasks. */
void slurm_translate_overcommit(struct slurm_request *request);

/* The names of --nodelist or --exclude, as they are written. A value with a slash is a file. */
MUST_USE enum err_code slurm_read_node_names(const struct slurm_setting *setting,
                                             struct strlist *names, struct err *err);

static inline Chunk *slurm_request_chunk(const struct slurm_request *request)
{
    return request->submit->request->resources->chunks[0];
}

/* For a row's .step, whose request is the first member of a step's. */
static inline struct slurm_step_request *slurm_step_of(struct slurm_request *request)
{
    return (struct slurm_step_request *)request;
}

#endif
