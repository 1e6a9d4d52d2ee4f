#include "portal/edition.h"

#include <glib.h>

#include "api/sse.h"
#include "cli/own/job_sheet.h"
#include "cli/own/load.h"
#include "model/gpus.h"
#include "model/wire.h"
#include "sheet/forms.h"
#include "sheet/unicode.h"

struct item {
    const JobChange *job;
    const char *text; /* NULL until it is needed */
};

/* Some of the items. A zeroed one is empty. */
struct group {
    struct item **items;
    size_t count;
    const char *event; /* NULL until it is needed */
    bool is_cut;
};

struct edition {
    struct arena arena;
    const Bulletin *bulletin;
    struct group all;
    GHashTable *by_user;
    GHashTable *by_id; /* a job's own, and its array's */
    const char *nodes_event;
};

static void join(struct edition *edition, GHashTable *groups, uint64_t key, struct item *item)
{
    struct group *group = g_hash_table_lookup(groups, GSIZE_TO_POINTER(key));
    if (!group) {
        group = arena_alloc(&edition->arena, sizeof *group);
        g_hash_table_insert(groups, GSIZE_TO_POINTER(key), group);
    }
    ARENA_PUSH(&edition->arena, group->items, group->count, item);
}

struct edition *edition_new(const Bulletin *bulletin)
{
    struct edition *edition = xcalloc(1, sizeof *edition);
    edition->bulletin = wire_copy(&edition->arena, bulletin);
    edition->by_user = g_hash_table_new(NULL, NULL);
    edition->by_id = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < bulletin->n_jobs; i++) {
        struct item *item = arena_alloc(&edition->arena, sizeof *item);
        const JobChange *job = item->job = edition->bulletin->jobs[i];
        ARENA_PUSH(&edition->arena, edition->all.items, edition->all.count, item);
        join(edition, edition->by_user, job->uid, item);
        join(edition, edition->by_id, job->id, item);
        if (job->array_id && job->array_id != job->id)
            join(edition, edition->by_id, job->array_id, item);
    }
    return edition;
}

void edition_free(struct edition *edition)
{
    g_hash_table_destroy(edition->by_user);
    g_hash_table_destroy(edition->by_id);
    arena_free(&edition->arena);
    free(edition);
}

size_t edition_size(const struct edition *edition)
{
    return edition->arena.used;
}

static json_t *text_or_null(const char *text)
{
    return *text ? unicode_json(text) : json_null();
}

static const char *job_text(struct edition *edition, struct item *item)
{
    if (item->text)
        return item->text;
    const JobChange *job = item->job;
    json_auto_t *value = json_pack(
        "{sI so so so so ss so so so so}", "id", (json_int_t)job->id, "job", unicode_json(job->job),
        "array_id", job->array_id ? json_integer((json_int_t)job->array_id) : json_null(), "name",
        unicode_json(job->name), "user", unicode_json(job->user), "state",
        job_sheet_state(job->state), "partition", unicode_json(job->partition), "nodes",
        text_or_null(job->nodes), "started", sheet_instant_json(job->start_ms), "ended",
        sheet_instant_json(job->end_ms));
    AUTO_BUF struct buf text = {0};
    unicode_dump_json(&text, value);
    return item->text = arena_strdup(&edition->arena, text.data);
}

static void begin_list(struct buf *out, const char *event)
{
    sse_begin(out, event);
    buf_add_text(out, "{\"items\":[");
}

static void end_list(struct buf *out, size_t total)
{
    buf_printf(out, "],\"total\":%zu}", total);
    sse_end(out);
}

/* The event up to the end of its items, so that any total can follow. */
static const char *begun_event(struct edition *edition, struct group *group)
{
    if (group->event)
        return group->event;
    AUTO_BUF struct buf text = {0};
    begin_list(&text, "jobs");
    size_t told = 0;
    for (; told < group->count && text.len < EDITION_EVENT_BYTES; told++)
        buf_printf(&text, "%s%s", told ? "," : "", job_text(edition, group->items[told]));
    group->is_cut = told < group->count;
    return group->event = arena_strdup(&edition->arena, text.data);
}

static void add_jobs(struct edition *edition, const struct interest *interest, struct buf *out)
{
    struct group *own = g_hash_table_lookup(edition->by_user, GSIZE_TO_POINTER(interest->uid));
    struct group *group = interest->only_own ? own : &edition->all;
    if (interest->job_id)
        group = g_hash_table_lookup(edition->by_id, GSIZE_TO_POINTER(interest->job_id));
    if (!group || group->count == 0 ||
        (interest->only_own && group->items[0]->job->uid != interest->uid))
        return;
    const char *event = begun_event(edition, group);
    if (group != &edition->all || !group->is_cut)
        buf_add_text(out, event);
    else if (own)
        buf_add_text(out, begun_event(edition, own));
    else
        begin_list(out, "jobs");
    end_list(out, group->count);
}

static const char *nodes_event(struct edition *edition)
{
    if (edition->nodes_event)
        return edition->nodes_event;
    AUTO_BUF struct buf text = {0};
    begin_list(&text, "nodes");
    for (size_t i = 0; i < edition->bulletin->n_nodes && text.len < EDITION_EVENT_BYTES; i++) {
        const NodeInfo *node = edition->bulletin->nodes[i];
        json_auto_t *value = json_pack(
            "{so ss so sI sI sI sI}", "name", unicode_json(node->status->name), "state",
            node_condition_word(node_condition(node)), "reason", text_or_null(node->status->reason),
            "used_cpus", (json_int_t)node->used_cpus, "used_memory_bytes",
            (json_int_t)node->used_memory_mib << 20, "used_gpus",
            (json_int_t)gpu_set_count(node->used_gpus), "jobs", (json_int_t)node->job_count);
        buf_add_text(&text, i ? "," : "");
        unicode_dump_json(&text, value);
    }
    end_list(&text, edition->bulletin->n_nodes);
    return edition->nodes_event = arena_strdup(&edition->arena, text.data);
}

void edition_add(struct edition *edition, const struct interest *interest, struct buf *out)
{
    if (interest->jobs)
        add_jobs(edition, interest, out);
    if (interest->nodes && edition->bulletin->n_nodes > 0)
        buf_add_text(out, nodes_event(edition));
    if (interest->notices && edition->bulletin->notices)
        sse_add(out, "notices", json_object());
    if (interest->maintenance && edition->bulletin->reservations)
        sse_add(out, "maintenance", json_object());
}
