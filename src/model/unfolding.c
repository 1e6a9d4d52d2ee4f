#include "model/unfolding.h"

#include <string.h>

/* NULL if there is no more. */
static char *take_text(ProtobufCBinaryData *rest)
{
    char *text = (char *)rest->data;
    size_t length = rest->len ? strnlen(text, rest->len) : 0;
    if (length == rest->len)
        return NULL;
    *rest = (ProtobufCBinaryData){rest->len - length - 1, rest->data + length + 1};
    return text;
}

static Job *unfold_job(const Job *model, const FoldedJobs *folded, size_t row,
                       ProtobufCBinaryData *texts, struct arena *arena)
{
    char *name = take_text(texts);
    char *comment = take_text(texts);
    if (!comment || !model->request || row >= folded->n_ids)
        return NULL;
    Job *job = arena_copy(arena, model, sizeof *job);
    job->id = folded->ids[row];
    job->submit_ms = (int64_t)((uint64_t)model->submit_ms + (uint64_t)folded->submit_ms[row]);
    job->eligible_ms = (int64_t)((uint64_t)model->eligible_ms + (uint64_t)folded->eligible_ms[row]);
    job->priority = folded->priorities[row];
    job->reason = (Reason)folded->reasons[row];
    if (strcmp(name, job->request->name) != 0 || strcmp(comment, job->request->comment) != 0) {
        job->request = arena_copy(arena, job->request, sizeof *job->request);
        job->request->name = name;
        job->request->comment = comment;
    }
    return job;
}

static bool are_equal(const size_t *lengths, size_t count)
{
    return memcmp(lengths, lengths + 1, (count - 1) * sizeof *lengths) == 0;
}

bool unfold_jobs(JobList *piece, struct job_models *models, struct arena *arena)
{
    const FoldedJobs *folded = piece->folded;
    if (!folded)
        return true;
    const size_t lengths[] = {folded->n_ids, folded->n_submit_ms, folded->n_eligible_ms,
                              folded->n_priorities, folded->n_reasons};
    if (!are_equal(lengths, COUNT_OF(lengths)))
        return false;
    Job **jobs = arena_alloc(arena, folded->n_models * sizeof(Job *));
    ProtobufCBinaryData texts = folded->texts;
    for (size_t i = 0, whole = 0; i < folded->n_models; i++) {
        uint32_t model = folded->models[i];
        if (model == 0 && whole < piece->n_jobs) {
            jobs[i] = piece->jobs[whole++];
            ARENA_PUSH(arena, models->jobs, models->count, jobs[i]);
        } else if (model > 0 && model <= models->count) {
            jobs[i] = unfold_job(models->jobs[model - 1], folded, i - whole, &texts, arena);
        }
        if (!jobs[i])
            return false;
    }
    piece->jobs = jobs;
    piece->n_jobs = folded->n_models;
    piece->folded = NULL;
    return true;
}

bool node_reader_init(struct node_reader *reader, const ClusterInfo *cluster, struct arena *arena)
{
    const FoldedNodes *folded = cluster->folded;
    *reader = (struct node_reader){cluster, folded ? folded->n_models : cluster->n_nodes};
    if (!folded)
        return true;
    const size_t lengths[] = {folded->n_models,    folded->n_used_cpus,  folded->n_used_memory_mib,
                              folded->n_used_gpus, folded->n_job_counts, folded->n_guest_cpus};
    if (!are_equal(lengths, COUNT_OF(lengths)))
        return false;
    reader->names = arena_alloc(arena, reader->count * sizeof *reader->names);
    ProtobufCBinaryData names = folded->names;
    for (size_t i = 0; i < reader->count; i++) {
        reader->names[i] = take_text(&names);
        if (!reader->names[i] || folded->models[i] >= cluster->n_nodes ||
            !cluster->nodes[folded->models[i]]->status)
            return false;
    }
    return true;
}

const NodeInfo *node_reader_lend(const struct node_reader *reader, size_t position)
{
    const FoldedNodes *folded = reader->cluster->folded;
    if (!folded)
        return reader->cluster->nodes[position];
    NodeInfo *node = reader->cluster->nodes[folded->models[position]];
    node->status->name = reader->names[position];
    node->used_cpus = folded->used_cpus[position];
    node->used_memory_mib = folded->used_memory_mib[position];
    node->used_gpus = folded->used_gpus[position];
    node->job_count = folded->job_counts[position];
    node->guest_cpus = folded->guest_cpus[position];
    return node;
}

NodeInfo *node_reader_copy(const struct node_reader *reader, size_t position, struct arena *arena)
{
    NodeInfo *node = arena_copy(arena, node_reader_lend(reader, position), sizeof *node);
    node->status = arena_copy(arena, node->status, sizeof *node->status);
    return node;
}

bool unfold_nodes(ClusterInfo *cluster, struct arena *arena)
{
    struct node_reader reader;
    if (!cluster->folded)
        return true;
    if (!node_reader_init(&reader, cluster, arena))
        return false;
    NodeInfo **nodes = arena_alloc(arena, reader.count * sizeof(NodeInfo *));
    for (size_t i = 0; i < reader.count; i++)
        nodes[i] = node_reader_copy(&reader, i, arena);
    cluster->nodes = nodes;
    cluster->n_nodes = reader.count;
    cluster->folded = NULL;
    return true;
}
