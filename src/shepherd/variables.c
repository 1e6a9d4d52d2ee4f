#include "shepherd/variables.h"

#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/gpu_variables.h"
#include "dialect/slurm/launchers.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

struct vector {
    struct arena *arena;
    char **items;
    size_t count;
};

static void push(struct vector *vector, char *item)
{
    ARENA_PUSH(vector->arena, vector->items, vector->count, item);
}

/* Adds the NUL-ended strings that `unwanted`, if there is one, does not pick out. */
static void push_strings(struct vector *vector, char *bytes, size_t length,
                         bool (*unwanted)(const char *))
{
    for (const char *end = NULL; length > 0 && (end = memchr(bytes, '\0', length));) {
        if (!unwanted || !unwanted(bytes))
            push(vector, bytes);
        size_t taken = (size_t)(end - bytes) + 1;
        bytes += taken;
        length -= taken;
    }
}

/* `name` ends with its equals sign. */
static char **find(const struct vector *vector, const char *name)
{
    for (size_t i = 0; i < vector->count; i++)
        if (text_starts_with(vector->items[i], name))
            return &vector->items[i];
    return NULL;
}

static void push_default(struct vector *vector, const char *name, const char *value)
{
    if (*value && !find(vector, name))
        push(vector, arena_printf(vector->arena, "%s%s", name, value));
}

static bool is_replaced(const char *entry)
{
    return environment_describes_job(entry) || text_starts_with(entry, "PWD=") ||
           text_starts_with(entry, "TMPDIR=") || text_starts_with(entry, "SLURM_TMPDIR=") ||
           text_starts_with(entry, PATHS_SOCKET_VARIABLE "=");
}

static void push_login_defaults(struct vector *vector, const Owner *owner, const struct node *node)
{
    push_default(vector, "HOME=", owner->home);
    push_default(vector, "USER=", owner->user_name);
    push_default(vector, "LOGNAME=", owner->user_name);
    push_default(vector, "SHELL=", *owner->shell ? owner->shell : "/bin/sh");
    push_default(vector,
                 "PATH=", arena_printf(vector->arena, "%s:" DEFAULT_PATH, node->program_folder));
}

/* The path as it was given keeps its symbolic links, but $PWD may hold no "." or "..". */
static void push_working_folder(struct vector *vector, const char *folder)
{
    const char *ended = arena_printf(vector->arena, "%s/", folder);
    bool plain = !strstr(ended, "/./") && !strstr(ended, "/../") && !strstr(ended, "//");
    AUTO_FREE char *resolved = plain ? NULL : getcwd(NULL, 0);
    push(vector, arena_printf(vector->arena, "PWD=%s", resolved ? resolved : folder));
}

char **variables_environment(const Launch *launch, const struct node *node,
                             const struct containment *containment, struct arena *arena)
{
    const Batch *batch = launch->job->request->batch;
    ProtobufCBinaryData inherited = launch->payload->environment;
    struct vector vector = {arena};
    push_strings(&vector, (char *)inherited.data, inherited.len, is_replaced);
    if (batch->fresh_environment)
        push_login_defaults(&vector, launch->job->owner, node);
    push_working_folder(&vector, batch->work_folder);
    push(&vector, arena_printf(arena, PATHS_SOCKET_VARIABLE "=%s/" PATHS_SOCKET, node->folder));
    launchers_point_at(node->program_folder, &vector.items, &vector.count, arena);

    AUTO_BUF struct buf own = {0};
    containment_add_variables(containment, &own);
    environment_add_job_variables(
        &own, &(struct environment_facts){launch->job, launch->cluster, getpid()});
    const Share *share = launch->job->placement->shares[0];
    gpu_set gpus = gpu_set_of(share->gpus, share->n_gpus);
    gpu_variables_add(&own, &(struct gpu_view){launch->confinement, gpus, gpus,
                                               containment_denies_gpus(containment)});
    push_strings(&vector, arena_copy(arena, own.data, own.len), own.len, NULL);
    push(&vector, NULL);
    return vector.items;
}

char **variables_of_node(const struct containment *containment, const struct node *node,
                         const Launch *launch, struct arena *arena, size_t *count)
{
    AUTO_BUF struct buf own = {0};
    buf_printf(&own, PATHS_SOCKET_VARIABLE "=%s/" PATHS_SOCKET "%c", node->folder, '\0');
    containment_add_variables(containment, &own);
    if (launch)
        environment_add_job_variables(&own,
                                      &(struct environment_facts){launch->job, launch->cluster});
    struct vector vector = {arena};
    push_strings(&vector, arena_copy(arena, own.data, own.len), own.len, NULL);
    *count = vector.count;
    push(&vector, NULL);
    return vector.items;
}

char **variables_arguments(const Launch *launch, char *script_path, struct arena *arena)
{
    ProtobufCBinaryData arguments = launch->payload->arguments;
    struct vector vector = {arena};
    push(&vector, script_path);
    push_strings(&vector, (char *)arguments.data, arguments.len, NULL);
    push(&vector, NULL);
    return vector.items;
}
