#include "sim/submitter.h"

#include <string.h>

#include "model/wire.h"

enum {
    SUBMITTER_PEER = 2,
    FIRST_ID = 1000, /* of users and groups, so that none is root */
};

/* An origin, in the site's terms. */
struct sender {
    Owner owner;
    const char *account;
    char **partitions;
    size_t partition_count;
};

struct submitter {
    const struct site *site;
    bool cpus_only;
    GHashTable *senders; /* by origin */
    GHashTable *uids;    /* by name */
    GHashTable *gids;
    struct arena arena;
};

struct submitter *submitter_new(const struct site *site, bool cpus_only)
{
    struct submitter *submitter = xmalloc(sizeof *submitter);
    *submitter = (struct submitter){site, cpus_only, g_hash_table_new(NULL, NULL),
                                    g_hash_table_new(g_str_hash, g_str_equal),
                                    g_hash_table_new(g_str_hash, g_str_equal)};
    return submitter;
}

void submitter_free(struct submitter *submitter)
{
    g_hash_table_destroy(submitter->senders);
    g_hash_table_destroy(submitter->uids);
    g_hash_table_destroy(submitter->gids);
    arena_free(&submitter->arena);
    free(submitter);
}

static uint32_t id_of(GHashTable *ids, const char *name)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, name));
    if (!id) {
        id = FIRST_ID + g_hash_table_size(ids);
        g_hash_table_insert(ids, (char *)name, GUINT_TO_POINTER(id));
    }
    return id;
}

static bool site_has_account(const struct site *site, const char *name)
{
    for (size_t i = 0; i < site->accounting->n_accounts; i++)
        if (strcasecmp(site->accounting->accounts[i]->name, name) == 0)
            return true;
    return false;
}

/* The one that it names, or else the default, or else any. */
static void choose_partitions(struct submitter *submitter, const char *name, struct sender *sender)
{
    const struct site *site = submitter->site;
    size_t chosen = site_find_partition(site, name);
    if (chosen == SITE_NOT_FOUND)
        chosen = site->default_partition;
    for (size_t i = 0; i < site->partition_count; i++)
        if (i == chosen || chosen == SITE_NOT_FOUND)
            ARENA_PUSH(&submitter->arena, sender->partitions, sender->partition_count,
                       (char *)site->partitions[i].name);
}

static const struct sender *sender_of(struct submitter *submitter, const struct origin *origin)
{
    struct sender *sender = g_hash_table_lookup(submitter->senders, origin);
    if (sender)
        return sender;
    sender = arena_alloc(&submitter->arena, sizeof *sender);
    owner__init(&sender->owner);
    sender->owner.user_name = (char *)(*origin->user ? origin->user : "unknown");
    sender->owner.group_name = (char *)(*origin->group ? origin->group : "unknown");
    sender->owner.uid = id_of(submitter->uids, sender->owner.user_name);
    sender->owner.gid = id_of(submitter->gids, sender->owner.group_name);
    sender->account = site_has_account(submitter->site, origin->account) ? origin->account : "";
    choose_partitions(submitter, origin->partition, sender);
    g_hash_table_insert(submitter->senders, (void *)origin, sender);
    return sender;
}

static Chunk *describe_needs(const struct trace_job *job, bool cpus_only, struct arena *arena)
{
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->tasks = job->cpus;
    if (job->memory_mib && !cpus_only) {
        chunk->memory_basis = MEMORY_BASIS__PER_CPU;
        chunk->memory_mib = GREATER(job->memory_mib / job->cpus, 1);
    }
    if (job->gpus && !cpus_only) {
        Gres *gpus = wire_new(arena, &gres__descriptor);
        gpus->name = "gpu";
        gpus->count = job->gpus;
        gpus->basis = GRES_BASIS__IN_ALL;
        ARENA_PUSH(arena, chunk->gres, chunk->n_gres, gpus);
    }
    return chunk;
}

static enum err_code send_request(struct core *core, const Owner *owner, JobRequest *request,
                                  struct arena *arena, uint64_t *id, struct err *err)
{
    Payload payload = PAYLOAD__INIT;
    payload.script = (ProtobufCBinaryData){1, (uint8_t *)":"};
    Submit submit = SUBMIT__INIT;
    submit.request = request;
    submit.payload = &payload;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_SUBMIT;
    call.submit = &submit;

    struct caller caller = {.peer = SUBMITTER_PEER, .identity = owner};
    struct call_needs needs;
    TRY(core_vet_call(core, &caller, &call, arena, &needs, err));
    const Reply *reply = core_answer(core, &caller, &call, NULL, arena);
    if (reply->body_case == REPLY__BODY_FAILURE)
        return err_set(err, reply->failure->code, "%s", reply->failure->message);
    *id = reply->submitted->job_id;
    return ERR_NONE;
}

enum err_code submitter_submit(struct submitter *submitter, struct core *core,
                               const struct trace_job *job, uint64_t *id, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const struct sender *sender = sender_of(submitter, job->origin);
    Chunk *chunk = describe_needs(job, submitter->cpus_only, &arena);
    Resources resources = RESOURCES__INIT;
    resources.chunks = &chunk;
    resources.n_chunks = 1;
    resources.partitions = sender->partitions;
    resources.n_partitions = sender->partition_count;
    Batch batch = BATCH__INIT;
    batch.work_folder = "/";
    JobRequest request = JOB_REQUEST__INIT;
    request.resources = &resources;
    request.batch = &batch;
    request.time_limit_s = job->limit_s;
    request.account = (char *)sender->account;
    return send_request(core, &sender->owner, &request, &arena, id, err);
}
