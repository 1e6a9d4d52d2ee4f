#include "core/listing/change_feed.h"

#include "core/jobs/jobs.h"
#include "core/listing/node_list.h"
#include "core/nodes/nodes.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    MOST_BULLETIN_BYTES = 4 << 20
};

struct change_feed {
    GPtrArray *readers;
    uint64_t noted;
    uint64_t ring[CHANGE_FEED_RING_ENTRIES];
};

struct change_feed_reader {
    struct core *core;
    uint32_t uid;
    bool has_read;
    uint64_t next;
};

void change_feed_note(struct core *core, enum change_feed_topic topic, uint64_t which)
{
    struct change_feed *change_feed = core->change_feed;
    if (change_feed)
        change_feed->ring[change_feed->noted++ % CHANGE_FEED_RING_ENTRIES] =
            which * CHANGE_FEED_TOPICS + topic;
}

enum err_code change_feed_subscribe(struct core *core, uint32_t uid,
                                    struct change_feed_reader **reader, struct err *err)
{
    if (!core->change_feed) {
        core->change_feed = xcalloc(1, sizeof *core->change_feed);
        core->change_feed->readers = g_ptr_array_new();
    }
    GPtrArray *readers = core->change_feed->readers;
    size_t own = 0;
    for (guint i = 0; i < readers->len; i++)
        own += ((const struct change_feed_reader *)readers->pdata[i])->uid == uid;
    if (own >= CHANGE_FEED_READERS_A_USER)
        return err_set(err, ERR_TRY_LATER, "a user may follow the cluster only %d times at once",
                       CHANGE_FEED_READERS_A_USER);
    *reader = xmalloc(sizeof **reader);
    **reader = (struct change_feed_reader){core, uid};
    g_ptr_array_add(readers, *reader);
    return ERR_NONE;
}

void change_feed_leave(struct change_feed_reader *reader)
{
    if (!reader)
        return;
    struct core *core = reader->core;
    g_ptr_array_remove_fast(core->change_feed->readers, reader);
    free(reader);
    if (core->change_feed->readers->len > 0)
        return;
    g_ptr_array_unref(core->change_feed->readers);
    free(g_steal_pointer(&core->change_feed));
}

bool change_feed_has_news(const struct change_feed_reader *reader)
{
    return !reader->has_read || reader->next != reader->core->change_feed->noted;
}

static void tell_of_job(struct job *job, change_feed_label_fn *label, Bulletin *bulletin,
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

static void tell(struct core *core, uint64_t entry, change_feed_label_fn *label, Bulletin *bulletin,
                 struct arena *arena)
{
    uint64_t topic = entry % CHANGE_FEED_TOPICS;
    uint64_t which = entry / CHANGE_FEED_TOPICS;
    bulletin->notices |= topic == CHANGE_FEED_NOTICES;
    bulletin->reservations |= topic == CHANGE_FEED_RESERVATIONS;
    if (topic == CHANGE_FEED_JOB)
        tell_of_job(job_find(core, which), label, bulletin, arena);
    if (topic != CHANGE_FEED_NODE)
        return;
    NodeInfo *node = node_describe(core, which, arena);
    ARENA_PUSH(arena, bulletin->nodes, bulletin->n_nodes, node);
}

/* False if it is too much. */
static bool tell_all(const struct change_feed_reader *reader, change_feed_label_fn *label,
                     Bulletin *bulletin, struct arena *arena)
{
    const struct change_feed *change_feed = reader->core->change_feed;
    if (!reader->has_read || change_feed->noted - reader->next > CHANGE_FEED_RING_ENTRIES)
        return false;
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (uint64_t at = reader->next; at < change_feed->noted; at++) {
        uint64_t entry = change_feed->ring[at % CHANGE_FEED_RING_ENTRIES];
        if (g_hash_table_add(told, GSIZE_TO_POINTER(entry)))
            tell(reader->core, entry, label, bulletin, arena);
        if (bulletin->n_jobs + bulletin->n_nodes > CHANGE_FEED_MOST_TOLD ||
            arena->used > MOST_BULLETIN_BYTES)
            return false;
    }
    return true;
}

Bulletin *change_feed_read(struct change_feed_reader *reader, change_feed_label_fn *label,
                           struct arena *arena)
{
    Bulletin *bulletin = wire_new(arena, &bulletin__descriptor);
    if (!tell_all(reader, label, bulletin, arena)) {
        bulletin__init(bulletin);
        bulletin->missed = true;
    }
    reader->has_read = true;
    reader->next = reader->core->change_feed->noted;
    return bulletin;
}
