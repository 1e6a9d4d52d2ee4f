#include "dialect/pbs/in_sbatch.h"

#include <string.h>

#include "dialect/pbs/paths.h"
#include "model/wire.h"

bool pbs_is_only_dialect(const struct buf *script)
{
    return directives_find(script, PBS_PREFIX, false) &&
           !directives_find(script, "#SBATCH", false) && !directives_find(script, "#SLURM", false);
}

static void fill(char **field, char *value)
{
    if (!**field)
        *field = value;
}

/* Each single field that sbatch's options left unset takes its value in `from`, which is of the
 * same type. So an option of PBS's needs no mention here. */
static void fill_unset(ProtobufCMessage *message, const void *from)
{
    static const char zeros[sizeof(ProtobufCBinaryData)];
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        void *own = (char *)message + field->offset;
        size_t size = wire_element_size(field->type);
        if (field->label != PROTOBUF_C_LABEL_REPEATED &&
            (field->type == PROTOBUF_C_TYPE_STRING ? !**(char **)own
                                                   : memcmp(own, zeros, size) == 0))
            memcpy(own, (const char *)from + field->offset, size);
    }
}

static char *escape_symbols(const char *text, struct arena *arena)
{
    AUTO_BUF struct buf escaped = {0};
    for (; *text; text++)
        buf_add_repeated(&escaped, *text, *text == '%' ? 2 : 1);
    return arena_strdup(arena, buf_text(&escaped));
}

static char *pattern_of(const struct pbs_request *pbs, const Submit *merged, enum job_stream stream)
{
    struct arena *arena = pbs->options->notices.arena;
    const Batch *batch = pbs->submit->request->batch;
    const char *typed = stream == JOB_STDOUT ? batch->output : batch->error;
    const char *home = getenv("HOME");
    bool is_array = *merged->array_tasks;
    struct pbs_path_facts facts = {
        .flavour = DIALECT__TORQUE,
        .id = is_array ? "%A_%a" : "%j",
        .number = is_array ? "%A" : "%j",
        .index = is_array ? "%a" : NULL,
        .name = "%x",
        .user = "%u",
        .home = escape_symbols(home ? home : "~", arena),
        .folder = escape_symbols(pbs->folder, arena),
    };
    AUTO_BUF struct buf pattern = {0};
    if (*typed)
        pbs_make_path(&pattern, escape_symbols(typed, arena), stream, &facts);
    return arena_strdup(arena, buf_text(&pattern));
}

static void merge_streams(const struct pbs_request *pbs, Submit *merged)
{
    Batch *batch = merged->request->batch;
    const char *join = pbs_value(pbs->options, "Join_Path");
    bool into_error = join && strcmp(join, "eo") == 0;
    fill(&batch->output, pattern_of(pbs, merged, into_error ? JOB_STDERR : JOB_STDOUT));
    if (!join || *join == 'n')
        fill(&batch->error, pattern_of(pbs, merged, JOB_STDERR));
}

static void merge_batch(const struct pbs_request *pbs, struct slurm_request *slurm)
{
    const Batch *from = pbs->submit->request->batch;
    Batch *batch = slurm->submit->request->batch;
    batch->written_in = pbs_flavour(pbs->options, DIALECT__TORQUE);
    Batch plain = *from;
    plain.fresh_environment = plain.login = false; /* as PBS starts every job, and Slurm does not */
    plain.output = plain.error = "";               /* their patterns differ */
    fill_unset(&batch->base, &plain);
    if (*from->work_folder && !slurm_option_given(slurm->options, SLURM_OPT_CHDIR))
        batch->work_folder = from->work_folder;
    if (pbs->has_umask)
        batch->umask = from->umask;
    for (size_t i = 0; i < from->n_limits; i++)
        ARENA_PUSH(slurm->options->arena, batch->limits, batch->n_limits, from->limits[i]);
    merge_streams(pbs, slurm->submit);
}

static bool has_shape(const Chunk *chunk)
{
    return chunk->min_nodes || chunk->tasks || chunk->tasks_per_node || chunk->cpus_per_task ||
           chunk->min_cpus_per_node || chunk->tasks_per_gpu || chunk->cpus_per_gpu;
}

/* Each of PBS's chunks takes what sbatch's options ask of every node. */
static void take_chunks(const Resources *from, Resources *resources)
{
    const Chunk *own = resources->chunks[0];
    for (size_t i = 0; i < from->n_chunks; i++) {
        Chunk *chunk = from->chunks[i];
        if (own->memory_basis) {
            chunk->memory_basis = own->memory_basis;
            chunk->memory_mib = own->memory_mib;
        }
        chunk->constraint = own->constraint;
        chunk->prefer = own->prefer;
        chunk->gres = own->gres;
        chunk->n_gres = own->n_gres;
        chunk->tmp_mib = own->tmp_mib;
        chunk->one_thread_per_core = own->one_thread_per_core;
        chunk->sockets_per_node = own->sockets_per_node;
        chunk->cores_per_socket = own->cores_per_socket;
        chunk->tasks_per_socket = own->tasks_per_socket;
        chunk->tasks_per_core = own->tasks_per_core;
    }
    resources->chunks = from->chunks;
    resources->n_chunks = from->n_chunks;
    resources->arrangement = from->arrangement;
}

static bool is_overridden(const NamedResource *resource, const JobRequest *job, const Chunk *own)
{
    switch (resource->usual) {
    case MEANING__MEANS_MEMORY_IN_ALL:
    case MEANING__MEANS_MEMORY_PER_CPU:
        return own->memory_basis;
    case MEANING__MEANS_GPUS:
        return own->n_gres;
    case MEANING__MEANS_QOS:
        return *job->qos;
    default:
        return false;
    }
}

static void merge_resources(const JobRequest *from, JobRequest *job, struct arena *arena)
{
    Resources *resources = job->resources;
    const Chunk *own = resources->chunks[0];
    bool keeps_shape = has_shape(own) || resources->n_chunks > 1;
    for (size_t i = 0; i < from->n_named_resources; i++) {
        NamedResource *resource = from->named_resources[i];
        if (!is_overridden(resource, job, own) && !(keeps_shape && resource->chunk > 1))
            ARENA_PUSH(arena, job->named_resources, job->n_named_resources, resource);
    }
    if (!keeps_shape)
        take_chunks(from->resources, resources);
    Resources plain = *from->resources;
    plain.arrangement = resources->arrangement; /* it goes with the chunks */
    fill_unset(&resources->base, &plain);
    if (resources->n_partitions == 0) {
        resources->partitions = from->resources->partitions;
        resources->n_partitions = from->resources->n_partitions;
    }
}

enum err_code pbs_merge_into_slurm(const struct pbs_request *pbs, struct slurm_request *slurm,
                                   struct err *err)
{
    const JobRequest *from = pbs->submit->request;
    Submit *submit = slurm->submit;
    JobRequest *job = submit->request;
    if (from->interactive || pbs->blocks || pbs->group || pbs->argument_count ||
        pbs->depend.before || pbs->depend.on)
        return err_set(err, ERR_UNSUPPORTED,
                       "#PBS lines with -I, -F, block, group_list, before or on need qsub");
    if (*from->name && !slurm_option_given(slurm->options, SLURM_OPT_JOB_NAME))
        job->name = from->name;
    if (!*submit->array_tasks) {
        submit->array_tasks = pbs->submit->array_tasks;
        submit->array_throttle = pbs->submit->array_throttle;
    }
    submit->hold |= pbs->submit->hold;
    submit->as_user = pbs->submit->as_user;
    if (!slurm_option_given(slurm->options, SLURM_OPT_DEPENDENCY))
        submit->dependencies = pbs->submit->dependencies;
    if (!slurm_option_given(slurm->options, SLURM_OPT_MAIL_TYPE) &&
        pbs_setting(pbs->options, "Mail_Points"))
        job->mail_events = from->mail_events;
    if (!slurm_option_given(slurm->options, SLURM_OPT_REQUEUE))
        job->no_requeue = from->no_requeue;
    JobRequest plain = *from;
    plain.mail_events = job->mail_events; /* for these two, 0 may have been asked for */
    plain.no_requeue = job->no_requeue;
    fill_unset(&job->base, &plain);
    merge_resources(from, job, slurm->options->arena);
    merge_batch(pbs, slurm);
    return ERR_NONE;
}
