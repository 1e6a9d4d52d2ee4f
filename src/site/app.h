/* app.h - the files that define interactive apps, and the shelf of all that a cluster has.
 *
 * Everything lives in the caller's arena.
 */
#ifndef SITE_APP_H
#define SITE_APP_H

#include <stdint.h>

#include "base/err.h"
#include "model/app.h"

#define APP_VARIABLE_PREFIX "APP_"
#define APP_ALTERNATIVE " or " /* between programs of which one is needed */

struct app_words {
    char **items;
    size_t count;
};

enum app_field_type {
    APP_FIELD_TEXT,
    APP_FIELD_NUMBER,
    APP_FIELD_CHOICE,
    APP_FIELD_FLAG,
};

struct app_field {
    const char *name;
    const char *label;
    const char *help;
    enum app_field_type type;
    struct app_words choices;
    int64_t least;
    int64_t most;
    const char *usual;
    bool required;
};

enum app_resource {
    APP_CPUS,
    APP_MEMORY_MIB,
    APP_GPUS,
    APP_TIME_S,
    APP_RESOURCE_COUNT,
};

#define APP_UNBOUNDED INT64_MAX

struct app_bounds {
    int64_t usual; /* 0 leaves it to the cluster */
    int64_t most;
};

struct app {
    const char *name;
    const char *path;
    const char *title;
    const char *description;
    enum app_kind kind;
    const char *setup;
    const char *command;
    struct app_words needs;
    struct app_words modules;
    struct app_words groups; /* none means everyone */
    struct app_words partitions;
    struct app_words options; /* for sbatch */
    struct app_bounds resources[APP_RESOURCE_COUNT];
    struct app_field *fields;
    size_t field_count;
    bool hidden;
};

/* Gives the app that `extends` names. */
typedef enum err_code app_finder_fn(void *context, const char *name, const struct app **found,
                                    struct err *err);

/* Messages start with the path and the line. */
MUST_USE enum err_code app_load(const char *path, const char *name, app_finder_fn *find,
                                void *context, struct arena *arena, const struct app **app,
                                struct err *err);

const char *app_field_type_name(enum app_field_type type);

/* Checks what was given for a field, or its default if that is NULL, and gives the value of its
 * variable. */
MUST_USE enum err_code app_field_settle(const struct app_field *field, const char *given,
                                        struct arena *arena, const char **value, struct err *err);

NEVER_NULL char *app_field_variable(const struct app_field *field, struct arena *arena);

struct app_shelf {
    const struct app **apps; /* by name, hidden ones too */
    size_t app_count;
    char **problems; /* one for each file that is left out */
    size_t problem_count;
};

/* The folder `apps` beside the cluster's socket. */
NEVER_NULL char *app_shelf_folder(const char *socket_path, struct arena *arena);

/* Drover's own apps, and those in `folder`, which take the place of their namesakes. A missing
 * folder is an empty one. */
struct app_shelf app_shelf_load(const char *folder, struct arena *arena);

/* One file, which may extend its neighbours. */
MUST_USE enum err_code app_shelf_load_one(const char *path, struct arena *arena,
                                          const struct app **app, struct err *err);

#endif
