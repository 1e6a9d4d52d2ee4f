#include "core/gazette.h"

#include "core/jobs.h"
#include "core/nodes.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    MOST_BULLETIN_BYTES = 4 << 20
};

struct gazette {
    GPtrArray *readers;
    uint64_t noted;
    uint64_t ring[GAZETTE_RING_ENTRIES];
};

struct gazette_reader {
    struct core *core;
    uint32_t uid;
    bool has_read;
    uint64_t next;
};

void gazette_note(struct core *core, enum gazette_topic topic, uint64_t which)
{
    struct gazette *gazette = core->gazette;
    if (gazette)
        gazette->ring[gazette->noted++ % GAZETTE_RING_ENTRIES] = which * GAZETTE_TOPICS + topic;
}

enum err_code gazette_subscribe(struct core *core, uint32_t uid, struct gazette_reader **reader,
                                struct err *err)
{
    if (!core->gazette) {
        core->gazette = xcalloc(1, sizeof *core->gazette);
        core->gazette->readers = g_ptr_array_new();
    }
    GPtrArray *readers = core->gazette->readers;
    size_t own = 0;
    for (guint i = 0; i < readers->len; i++)
        own += ((const struct gazette_reader *)readers->pdata[i])->uid == uid;
    if (own >= GAZETTE_READERS_A_USER)
        return err_set(err, ERR_TRY_LATER, "a user may follow the cluster only %d times at once",
                       GAZETTE_READERS_A_USER);
    *reader = xmalloc(sizeof **reader);
    **reader = (struct gazette_reader){core, uid};
    g_ptr_array_add(readers, *reader);
    return ERR_NONE;
}

void gazette_leave(struct gazette_reader *reader)
{
    if (!reader)
        return;
    struct core *core = reader->core;
    g_ptr_array_remove_fast(core->gazette->readers, reader);
    free(reader);
    if (core->gazette->readers->len > 0)
        return;
    g_ptr_array_unref(core->gazette->readers);
    free(g_steal_pointer(&core->gazette));
}

bool gazette_has_news(const struct gazette_reader *reader)
{
    return !reader->has_read || reader->next != reader->core->gazette->noted;
}

static void tell_of_job(struct job *job, gazette_label_fn *label, Bulletin *bulletin,
                        struct arena *arena)
{
    if (!job)
        return;
    const Job *record = job_brief_record(job, arena);
    JobChange *change = wire_new(arena, &job_change__descriptor);
    change->id = record->id;
    change->array_id = record->array ? record->array->id : 0;
    change->uid = record->owner->uid;
    change->user = record->owner->user_name;
    change->name = arena_strdup(arena, record->request->name);
    change->state = record->state;
    change->start_ms = record->placement ? record->start_ms : 0;
    change->end_ms = job_state_is_final(record->state) ? record->end_ms : 0;
    label(record, change, arena);
    ARENA_PUSH(arena, bulletin->jobs, bulletin->n_jobs, change);
}

static void tell(struct core *core, uint64_t entry, gazette_label_fn *label, Bulletin *bulletin,
                 struct arena *arena)
{
    uint64_t topic = entry % GAZETTE_TOPICS;
    uint64_t which = entry / GAZETTE_TOPICS;
    bulletin->notices |= topic == GAZETTE_NOTICES;
    bulletin->reservations |= topic == GAZETTE_RESERVATIONS;
    if (topic == GAZETTE_JOB)
        tell_of_job(job_find(core, which), label, bulletin, arena);
    if (topic != GAZETTE_NODE)
        return;
    NodeInfo *node = node_describe(core, which, arena);
    ARENA_PUSH(arena, bulletin->nodes, bulletin->n_nodes, node);
}

/* False if it is too much. */
static bool tell_all(const struct gazette_reader *reader, gazette_label_fn *label,
                     Bulletin *bulletin, struct arena *arena)
{
    const struct gazette *gazette = reader->core->gazette;
    if (!reader->has_read || gazette->noted - reader->next > GAZETTE_RING_ENTRIES)
        return false;
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (uint64_t at = reader->next; at < gazette->noted; at++) {
        uint64_t entry = gazette->ring[at % GAZETTE_RING_ENTRIES];
        if (g_hash_table_add(told, GSIZE_TO_POINTER(entry)))
            tell(reader->core, entry, label, bulletin, arena);
        if (bulletin->n_jobs + bulletin->n_nodes > GAZETTE_MOST_TOLD ||
            arena->used > MOST_BULLETIN_BYTES)
            return false;
    }
    return true;
}

Bulletin *gazette_read(struct gazette_reader *reader, gazette_label_fn *label, struct arena *arena)
{
    Bulletin *bulletin = wire_new(arena, &bulletin__descriptor);
    if (!tell_all(reader, label, bulletin, arena)) {
        bulletin__init(bulletin);
        bulletin->missed = true;
    }
    reader->has_read = true;
    reader->next = reader->core->gazette->noted;
    return bulletin;
}
