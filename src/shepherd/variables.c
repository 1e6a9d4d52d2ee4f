#include "shepherd/variables.h"

#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/gpu_variables.h"
#include "dialect/slurm/launchers.h"

static bool is_replaced(const char *entry)
{
    return environment_describes_job(entry) || text_starts_with(entry, "TMPDIR=") ||
           text_starts_with(entry, "SLURM_TMPDIR=");
}

static void add_node_variables(struct buf *out, const struct containment *containment,
                               const struct node *node)
{
    buf_printf(out, PATHS_SOCKET_VARIABLE "=%s/" PATHS_SOCKET "%c", node->folder, '\0');
    containment_add_variables(containment, out);
}

static void add_gpus(struct buf *out, const Launch *launch, const struct containment *containment)
{
    const Share *share = launch->job->placement->shares[launch->position];
    gpu_set gpus = gpu_set_of(share->gpus, share->n_gpus);
    gpu_variables_add(out, &(struct gpu_view){launch->confinement, gpus, gpus,
                                              containment_denies_gpus(containment)});
}

void variables_of_script(const Launch *launch, const struct node *node,
                         const struct containment *containment, struct variables *variables)
{
    const Batch *batch = launch->job->request->batch;
    ProtobufCBinaryData inherited = launch->payload->environment;
    variables_append_strings(variables, (char *)inherited.data, inherited.len);
    variables_drop(variables, is_replaced);
    if (batch->fresh_environment)
        environment_add_login_defaults(variables, launch->job->owner, node->program_folder);
    environment_set_working_folder(variables, batch->work_folder);
    launchers_point_at(node->program_folder, &variables->items, &variables->count,
                       variables->arena);

    AUTO_BUF struct buf own = {0};
    add_node_variables(&own, containment, node);
    environment_add_job_variables(
        &own, &(struct environment_facts){launch->job, launch->cluster, getpid()});
    add_gpus(&own, launch, containment);
    variables_put_strings(variables, own.data, own.len);
}

char **variables_of_node(const struct containment *containment, const struct node *node,
                         const Launch *launch, struct arena *arena, size_t *count)
{
    AUTO_BUF struct buf own = {0};
    add_node_variables(&own, containment, node);
    if (launch) {
        environment_add_job_variables(
            &own, &(struct environment_facts){launch->job, launch->cluster, 0, FOR_ALLOCATION});
        add_gpus(&own, launch, containment);
    }
    struct variables variables = {arena};
    variables_put_strings(&variables, own.data, own.len);
    *count = variables.count;
    return variables_vector(&variables);
}

char **variables_arguments(const Launch *launch, char *script_path, struct arena *arena)
{
    ProtobufCBinaryData arguments = launch->payload->arguments;
    struct variables words = {arena};
    ARENA_PUSH(arena, words.items, words.count, script_path);
    variables_append_strings(&words, (char *)arguments.data, arguments.len);
    return variables_vector(&words);
}
