#include "model/changes.h"

#include <endian.h>

#include "model/job.h"

struct archive_name archive_name_of(int64_t at_ms, uint64_t number)
{
    return (struct archive_name){htobe64((uint64_t)GREATER(at_ms, 0)), htobe64(number)};
}

void changes_free(struct changes *changes)
{
    free(changes->items);
    arena_free(&changes->arena);
    *changes = (struct changes){0};
}

static struct change *add(struct changes *changes, enum change_kind kind)
{
    changes->items = xgrow(changes->items, changes->count, sizeof *changes->items);
    struct change *change = &changes->items[changes->count++];
    *change = (struct change){.kind = kind};
    return change;
}

static struct bytes keep(struct changes *changes, struct bytes bytes)
{
    return (struct bytes){arena_copy(&changes->arena, bytes.data, bytes.length), bytes.length};
}

static struct bytes pack(struct changes *changes, const void *message)
{
    uint8_t *packed = arena_alloc(&changes->arena, protobuf_c_message_get_packed_size(message));
    return (struct bytes){packed, protobuf_c_message_pack(message, packed)};
}

/* FNV-1a, of bytes without the bit that tells the cases of ASCII apart. */
uint32_t changes_hash_name(const char *name)
{
    uint32_t hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ ((uint8_t)*name | 0x20U)) * 16777619U;
    return hash;
}

struct job_key changes_job_key(const Job *job)
{
    return (struct job_key){
        .id = job->id,
        .attempt = job->attempt,
        .uid = job->owner->uid,
        .array_id = job->array ? job->array->id : 0,
        .submit_ms = job->submit_ms,
        .end_ms = job->end_ms,
        .state = job->state,
        .account_hash = changes_hash_name(job->request->account),
        .name_hash = changes_hash_name(job->request->name),
        .has_dependencies = job->dependencies && job->dependencies->n_terms > 0,
    };
}

static struct change *add_job(struct changes *changes, enum change_kind kind, const Job *job)
{
    struct change *change = add(changes, kind);
    change->job = changes_job_key(job);
    return change;
}

static struct change *add_record(struct changes *changes, enum change_kind kind,
                                 enum record_kind record_kind, struct bytes name)
{
    struct change *change = add(changes, kind);
    change->record_kind = record_kind;
    change->name = keep(changes, name);
    return change;
}

void changes_put_job(struct changes *changes, const Job *job)
{
    add_job(changes, CHANGE_PUT_JOB, job)->body = pack(changes, job);
}

void changes_put_packed_job(struct changes *changes, struct job_key key, struct bytes packed)
{
    struct change *change = add(changes, CHANGE_PUT_JOB);
    change->job = key;
    change->body = keep(changes, packed);
}

void changes_retire_job(struct changes *changes, const Job *job)
{
    add_job(changes, CHANGE_RETIRE_JOB, job);
}

void changes_drop_job(struct changes *changes, struct job_key key)
{
    add(changes, CHANGE_DROP_JOB)->job = key;
}

void changes_put_step(struct changes *changes, const Step *step)
{
    struct change *change = add(changes, CHANGE_PUT_STEP);
    change->job = (struct job_key){
        .id = step->job_id,
        .attempt = step->attempt,
        .end_ms = job_state_is_final(step->state) ? step->end_ms : 0,
    };
    change->step = step->id;
    change->body = pack(changes, step);
}

void changes_put_bytes(struct changes *changes, enum record_kind kind, struct bytes name,
                       struct bytes body)
{
    add_record(changes, CHANGE_PUT_RECORD, kind, name)->body = keep(changes, body);
}

void changes_put_message(struct changes *changes, enum record_kind kind, struct bytes name,
                         const void *message)
{
    add_record(changes, CHANGE_PUT_RECORD, kind, name)->body = pack(changes, message);
}

void changes_drop_record(struct changes *changes, enum record_kind kind, struct bytes name)
{
    add_record(changes, CHANGE_DROP_RECORD, kind, name);
}

void changes_put_archived(struct changes *changes, const ArchiveMarks *marks, enum record_kind kind,
                          uint64_t number, const void *message)
{
    struct archive_name name = archive_name_of(marks->latest_ms, number);
    changes_put_message(changes, kind, (struct bytes){&name, sizeof name}, message);
    changes_put_message(changes, RECORD_ARCHIVE_MARKS, (struct bytes){"marks", 5}, marks);
}

ProtobufCBinaryData *payload_part(Payload *payload, size_t part)
{
    ProtobufCBinaryData *parts[PAYLOAD_PARTS] = {&payload->script, &payload->environment,
                                                 &payload->arguments};
    return parts[part];
}
