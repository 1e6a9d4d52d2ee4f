#include "shepherd/variables.h"

#include "base/paths.h"
#include "base/text.h"
#include "dialect/dialect.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/gpu_variables.h"
#include "shepherd/storage.h"

static bool is_replaced(const char *entry)
{
    return dialect_describes_job(entry) || text_starts_with(entry, "TMPDIR=") ||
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

static bool is_slurms(const char *entry)
{
    return text_starts_with(entry, "SLURM_") && is_replaced(entry);
}

/* Adds what the node and the job give. `script_path` is NULL for a login. */
static struct dialect_facts add_own(const Launch *launch, const struct node *node,
                                    const struct containment *containment, const char *script_path,
                                    struct variables *variables)
{
    AUTO_BUF struct buf own = {0};
    add_node_variables(&own, containment, node);
    add_gpus(&own, launch, containment);
    storage_add_variables(&own, launch);
    variables_put_strings(variables, own.data, own.len);
    if (dialect_of(launch->job) != DIALECT__SLURM)
        variables_drop(variables, is_slurms);
    struct dialect_facts facts = {launch->job, launch->cluster, node->program_folder,
                                  launch->position, script_path};
    dialect_add_variables(&facts, variables);
    return facts;
}

enum err_code variables_of_script(const Launch *launch, const struct node *node,
                                  const struct containment *containment, const char *script_path,
                                  struct variables *variables, struct err *err)
{
    const Batch *batch = launch->job->request->batch;
    ProtobufCBinaryData inherited = launch->payload->environment;
    variables_append_strings(variables, (char *)inherited.data, inherited.len);
    variables_drop(variables, is_replaced);
    if (launch->settings && launch->settings->in_allocation)
        environment_hide_outer_slurm(variables, node->program_folder);
    if (batch->fresh_environment)
        environment_add_login_defaults(variables, launch->job->owner, node->program_folder);
    environment_set_working_folder(variables, batch->work_folder);
    struct dialect_facts facts = add_own(launch, node, containment, script_path, variables);
    return dialect_write_files(&facts, variables, err);
}

char **variables_of_node(const struct containment *containment, const struct node *node,
                         const Launch *launch, struct arena *arena, size_t *count)
{
    struct variables variables = {arena};
    if (launch) {
        add_own(launch, node, containment, NULL, &variables);
    } else {
        AUTO_BUF struct buf own = {0};
        add_node_variables(&own, containment, node);
        variables_put_strings(&variables, own.data, own.len);
    }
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
