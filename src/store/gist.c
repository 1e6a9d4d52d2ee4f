#include "store/gist.h"

#include <string.h>

#include "model/job.h"
#include "model/wire_fields.h"
#include "store/rows.h"

enum {
    IS_PLACED = 1,
    IS_BILLED = 2,
    HAS_OUTCOME = 4,
    IS_GUEST = 8,
    IS_PARALLEL = 16,
    LONGEST_NUMBER = 10, /* bytes */
};

struct parts {
    Job job;
    Owner owner;
    JobRequest request;
    Resources resources;
    ArrayPart array;
    Placement placement;
    Outcome outcome;
    Billing billing;
    struct job_size size;
    uint64_t asked_cpus;
    char *condo;
    uint32_t flags;
};

struct gist_reader {
    struct parts parts;
    Parallel parallel;
    Chunk chunk;
    Chunk *chunks[1];
    Share **shares;
    size_t share_room;
};

struct field {
    size_t offset;
    size_t size;
};

/* clang-format off */
#define FIELD(member) {offsetof(struct parts, member), sizeof(((struct parts *)NULL)->member)}
/* clang-format on */

/* These are stored in this order, the numbers first, and then the names of the nodes. */
static const struct field numbers[] = {
    FIELD(flags),
    FIELD(job.state),
    FIELD(job.eligible_ms),
    FIELD(job.returned_ms),
    FIELD(job.start_ms),
    FIELD(job.suspended_for_ms),
    FIELD(job.steps_user_cpu_us),
    FIELD(job.steps_system_cpu_us),
    FIELD(owner.gid),
    FIELD(array.id),
    FIELD(outcome.run_ms),
    FIELD(outcome.user_cpu_us),
    FIELD(outcome.system_cpu_us),
    FIELD(billing.rate),
    FIELD(size.nodes),
    FIELD(size.tasks),
    FIELD(size.cpus),
    FIELD(size.memory_mib),
    FIELD(size.gpus),
    FIELD(asked_cpus),
};

static const struct field texts[] = {
    FIELD(owner.user_name),       FIELD(owner.group_name),     FIELD(request.name),
    FIELD(request.account),       FIELD(request.qos),          FIELD(request.wckey),
    FIELD(resources.reservation), FIELD(array.tasks),          FIELD(placement.partition),
    FIELD(placement.environment), FIELD(placement.home_condo), FIELD(condo),
};

static struct bytes take_bytes(struct bytes *in, size_t length)
{
    struct bytes taken = {in->data, LESSER(length, in->length)};
    *in = (struct bytes){(const char *)in->data + taken.length, in->length - taken.length};
    return taken;
}

static uint64_t take_number(struct bytes *in)
{
    const uint8_t *bytes = in->data;
    uint64_t number = 0;
    size_t length = 0;
    for (bool more = true; more && length < LESSER(in->length, LONGEST_NUMBER); length++) {
        number |= (uint64_t)(bytes[length] & 0x7f) << (7 * length);
        more = bytes[length] & 0x80;
    }
    take_bytes(in, length);
    return number;
}

static char *take_text(struct bytes *in)
{
    const char *end = memchr(in->data, '\0', in->length);
    return end ? (char *)take_bytes(in, (size_t)(end - (const char *)in->data) + 1).data : "";
}

static uint64_t get_number(const struct parts *parts, struct field field)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    if (field.size == sizeof narrow)
        memcpy(&narrow, (const char *)parts + field.offset, sizeof narrow);
    else
        memcpy(&wide, (const char *)parts + field.offset, sizeof wide);
    return wide | narrow;
}

static void set_number(struct parts *parts, struct field field, uint64_t wide)
{
    uint32_t narrow = (uint32_t)wide;
    if (field.size == sizeof narrow)
        memcpy((char *)parts + field.offset, &narrow, sizeof narrow);
    else
        memcpy((char *)parts + field.offset, &wide, sizeof wide);
}

static char **text_at(struct parts *parts, struct field field)
{
    return (char **)((char *)parts + field.offset);
}

static bool is_plain(const Job *job)
{
    const Resources *resources = job->request->resources;
    if (job->request->errand || resources->n_licences || resources->n_components ||
        job->preemption || job->last_preemption || job->suspend_ms ||
        job_requested_size(resources).cpus > UINT32_MAX)
        return false;
    if (!job->placement)
        return resources->n_partitions == 1;
    Share *const *shares = job->placement->shares;
    for (size_t i = 1; i < job->placement->n_shares; i++)
        if (shares[i]->as_guest != shares[0]->as_guest ||
            strcmp(shares[i]->condo, shares[0]->condo) != 0)
            return false;
    struct job_size size = job_size(job);
    return size.nodes > 0 && GREATER(size.cpus, size.tasks) <= UINT32_MAX;
}

static struct parts parts_of(const Job *job)
{
    struct parts parts = {
        *job,
        *job->owner,
        *job->request,
        *job->request->resources,
        job->array ? *job->array : (ArrayPart)ARRAY_PART__INIT,
        job->placement ? *job->placement : (Placement)PLACEMENT__INIT,
        job->outcome ? *job->outcome : (Outcome)OUTCOME__INIT,
        job->billing ? *job->billing : (Billing)BILLING__INIT,
        job_size(job),
        job_requested_size(job->request->resources).cpus,
        "",
        (job->billing ? IS_BILLED : 0) | (job->outcome ? HAS_OUTCOME : 0) |
            (job->request->resources->parallel ? IS_PARALLEL : 0),
    };
    if (job->placement) {
        parts.condo = job->placement->shares[0]->condo;
        parts.flags |= IS_PLACED | (job->placement->shares[0]->as_guest ? IS_GUEST : 0);
    } else {
        parts.placement.partition = parts.resources.partitions[0];
    }
    return parts;
}

static void pack_rest(struct buf *out, const Job *job)
{
    struct parts parts = parts_of(job);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        wire_put_varint(out, get_number(&parts, numbers[i]));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buf_add_with_nul(out, *text_at(&parts, texts[i]));
    for (size_t i = 0; i < parts.placement.n_shares; i++)
        buf_add_with_nul(out, parts.placement.shares[i]->node);
}

void gist_pack(struct buf *run, const Job *job)
{
    AUTO_BUF struct buf rest = {0};
    if (is_plain(job))
        pack_rest(&rest, job);
    wire_put_varint(run, job->id);
    wire_put_varint(run, job->attempt);
    wire_put_varint(run, job->owner->uid);
    wire_put_varint(run, (uint64_t)job->submit_ms);
    wire_put_varint(run, (uint64_t)job->end_ms);
    wire_put_varint(run, rest.len);
    buf_add(run, buf_text(&rest), rest.len);
}

bool gist_next(struct bytes *run, struct gist *gist)
{
    if (run->length == 0)
        return false;
    gist->all = *run;
    uint64_t id = take_number(run);
    gist->key = rows_job_key(id, (uint32_t)take_number(run));
    gist->uid = (uint32_t)take_number(run);
    gist->submit_ms = (int64_t)take_number(run);
    gist->end_ms = (int64_t)take_number(run);
    gist->rest = take_bytes(run, take_number(run));
    gist->all.length -= run->length;
    return true;
}

struct gist_reader *gist_reader_new(void)
{
    struct gist_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct gist_reader){
        {JOB__INIT, OWNER__INIT, JOB_REQUEST__INIT, RESOURCES__INIT, ARRAY_PART__INIT,
         PLACEMENT__INIT, OUTCOME__INIT, BILLING__INIT},
        PARALLEL__INIT,
        CHUNK__INIT,
        {&reader->chunk},
    };
    struct parts *parts = &reader->parts;
    parts->job.owner = &parts->owner;
    parts->job.request = &parts->request;
    parts->request.resources = &parts->resources;
    parts->resources.chunks = reader->chunks;
    parts->resources.partitions = &parts->placement.partition;
    parts->resources.n_chunks = parts->resources.n_partitions = 1;
    return reader;
}

void gist_reader_free(struct gist_reader *reader)
{
    for (size_t i = 0; i < reader->share_room; i++)
        free(reader->shares[i]);
    free(reader->shares);
    free(reader);
}

static void read_shares(struct gist_reader *reader, struct bytes names)
{
    struct parts *parts = &reader->parts;
    size_t count = GREATER(LESSER(parts->size.nodes, names.length), 1);
    for (; reader->share_room < count; reader->share_room++) {
        reader->shares = xgrow(reader->shares, reader->share_room, sizeof(Share *));
        reader->shares[reader->share_room] = xmalloc(sizeof(Share));
        share__init(reader->shares[reader->share_room]);
    }
    for (size_t i = 0; i < count; i++) {
        reader->shares[i]->node = take_text(&names);
        reader->shares[i]->condo = parts->condo;
        reader->shares[i]->as_guest = (parts->flags & IS_GUEST) != 0;
    }
    Share *first = reader->shares[0];
    first->tasks = (uint32_t)parts->size.tasks;
    first->cpus = (uint32_t)parts->size.cpus;
    first->memory_mib = parts->size.memory_mib;
    first->n_gpus = parts->size.gpus; /* only their number is there */
    parts->placement.shares = reader->shares;
    parts->placement.n_shares = count;
}

const Job *gist_read(struct gist_reader *reader, const struct gist *gist)
{
    struct bytes rest = gist->rest;
    if (rest.length == 0)
        return NULL;
    struct parts *parts = &reader->parts;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        set_number(parts, numbers[i], take_number(&rest));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *text_at(parts, texts[i]) = take_text(&rest);
    if (parts->flags & IS_PLACED)
        read_shares(reader, rest);
    reader->chunk.tasks = (uint32_t)parts->asked_cpus;
    parts->resources.parallel = parts->flags & IS_PARALLEL ? &reader->parallel : NULL;
    parts->owner.uid = gist->uid;
    Job *job = &parts->job;
    job->id = rows_key_id(gist->key);
    job->attempt = rows_key_attempt(gist->key);
    job->submit_ms = gist->submit_ms;
    job->end_ms = gist->end_ms;
    job->array = parts->array.id ? &parts->array : NULL;
    job->placement = parts->flags & IS_PLACED ? &parts->placement : NULL;
    job->outcome = parts->flags & HAS_OUTCOME ? &parts->outcome : NULL;
    job->billing = parts->flags & IS_BILLED ? &parts->billing : NULL;
    return job;
}
