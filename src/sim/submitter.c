#include "sim/submitter.h"

#include <string.h>

#include "core/access/roster.h"
#include "model/wire.h"

enum {
    SUBMITTER_PEER = 2,
    FIRST_ID = 1000, /* of users and groups, so that none is root */
};

/* An origin, in the site's terms. */
struct sender {
    Owner owner;
    const char *account;
    const char *qos;
    char **partitions;
    size_t partition_count;
};

struct known_account {
    const char *name;
    uint32_t *groups; /* that are its members */
    size_t group_count;
};

struct submitter {
    struct core *core;
    const struct site *site;
    bool cpus_only;
    bool is_dealt;
    struct roster *roster;
    GHashTable *senders;  /* by origin */
    GHashTable *accounts; /* by name, in lower case */
    struct arena arena;
};

/* Every name has a number of its own, and none is looked up. */
static uint32_t id_of(const char *name)
{
    return FIRST_ID + g_quark_from_string(name);
}

static enum roster_finding look_up(const char *name, UNUSED bool is_group, uint32_t *id)
{
    *id = id_of(name);
    return ROSTER_FOUND;
}

static void index_accounts(struct submitter *submitter)
{
    const AccountList *declared = submitter->site->accounting;
    for (size_t i = 0; i < declared->n_accounts; i++) {
        struct known_account *account = arena_alloc(&submitter->arena, sizeof *account);
        account->name = declared->accounts[i]->name;
        g_hash_table_insert(submitter->accounts, g_ascii_strdown(account->name, -1), account);
    }
    for (size_t i = 0; i < declared->n_members; i++) {
        const Member *member = declared->members[i];
        g_autofree char *lower = g_ascii_strdown(member->account, -1);
        struct known_account *account = g_hash_table_lookup(submitter->accounts, lower);
        if (account && member->is_group)
            ARENA_PUSH(&submitter->arena, account->groups, account->group_count,
                       id_of(member->name));
    }
}

struct submitter *submitter_new(struct core *core, const struct machine *machine)
{
    struct submitter *submitter = xmalloc(sizeof *submitter);
    *submitter = (struct submitter){core,
                                    machine->site,
                                    machine->is_pool,
                                    machine->is_dealt,
                                    roster_new(core),
                                    g_hash_table_new(NULL, NULL),
                                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    index_accounts(submitter);
    roster_resolve(submitter->roster, look_up);
    return submitter;
}

void submitter_free(struct submitter *submitter)
{
    roster_free(submitter->roster);
    g_hash_table_destroy(submitter->senders);
    g_hash_table_destroy(submitter->accounts);
    arena_free(&submitter->arena);
    free(submitter);
}

/* A log gives only one group of a user's. Having charged the account shows that they had its. */
static void choose_account(struct submitter *submitter, const char *name, struct sender *sender)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const struct known_account *account = g_hash_table_lookup(submitter->accounts, lower);
    sender->account = account ? account->name : "";
    if (account) {
        sender->owner.groups = account->groups;
        sender->owner.n_groups = account->group_count;
    }
}

static const char *choose_qos(const AccountList *declared, const char *name)
{
    for (size_t i = 0; i < declared->n_qos; i++)
        if (strcasecmp(declared->qos[i]->name, name) == 0)
            return declared->qos[i]->name;
    return "";
}

/* The one that it names, or else none, for which the core takes the default ones, or else any. */
static void choose_partitions(struct submitter *submitter, const char *name, struct sender *sender)
{
    const struct site *site = submitter->site;
    size_t named = site_find_partition(site, name);
    if (submitter->is_dealt && site_find_condo(site, name))
        named = SITE_NOT_FOUND;
    if (named == SITE_NOT_FOUND && site->default_partition != SITE_NOT_FOUND)
        return;
    for (size_t i = 0; i < site->partition_count; i++)
        if (i == named || named == SITE_NOT_FOUND)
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
    sender->owner.user_name = (char *)trace_name(origin->user);
    sender->owner.group_name = (char *)trace_name(origin->group);
    sender->owner.uid = id_of(sender->owner.user_name);
    sender->owner.gid = id_of(sender->owner.group_name);
    sender->qos = choose_qos(submitter->site->accounting, origin->qos);
    choose_account(submitter, origin->account, sender);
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

static enum err_code send_request(const struct submitter *submitter, const Owner *owner,
                                  JobRequest *request, struct arena *arena, uint64_t *id,
                                  struct err *err)
{
    Payload payload = PAYLOAD__INIT;
    payload.script = (ProtobufCBinaryData){1, (uint8_t *)":"};
    Submit submit = SUBMIT__INIT;
    submit.request = request;
    submit.payload = &payload;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_SUBMIT;
    call.submit = &submit;

    struct caller caller = {.peer = SUBMITTER_PEER, .identity = owner, .roster = submitter->roster};
    struct call_needs needs;
    TRY(core_vet_call(submitter->core, &caller, &call, arena, &needs, err));
    const Reply *reply = core_answer(submitter->core, &caller, &call, NULL, arena);
    if (reply->body_case == REPLY__BODY_FAILURE)
        return err_set(err, reply->failure->code, "%s", reply->failure->message);
    *id = reply->submitted->job_id;
    return ERR_NONE;
}

enum err_code submitter_submit(struct submitter *submitter, const struct trace_job *job,
                               uint64_t *id, struct err *err)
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
    request.qos = (char *)sender->qos;
    return send_request(submitter, &sender->owner, &request, &arena, id, err);
}
