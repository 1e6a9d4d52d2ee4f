#include "memory_store.h"

#include "model/job.h"
#include "model/wire.h"
#include "unit.h"

struct row {
    Job *job;
    bool live;
};

static int compare_rows(const void *a, const void *b, UNUSED void *context)
{
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

static int compare_records(const void *a, const void *b, UNUSED void *context)
{
    return g_bytes_compare(a, b);
}

static void free_row(void *row)
{
    free(((struct row *)row)->job);
    free(row);
}

void memory_store_init(struct memory_store *store)
{
    GDestroyNotify unref = (GDestroyNotify)g_bytes_unref;
    *store = (struct memory_store){g_tree_new_full(compare_rows, NULL, NULL, free_row),
                                   g_tree_new_full(compare_records, NULL, unref, unref),
                                   g_tree_new_full(compare_rows, NULL, NULL, free)};
}

void memory_store_free(struct memory_store *store)
{
    g_tree_destroy(store->rows);
    g_tree_destroy(store->records);
    g_tree_destroy(store->steps);
}

static GBytes *record_key(enum record_kind kind, struct bytes name)
{
    AUTO_BUF struct buf key = {0};
    buf_add_char(&key, (char)(kind >> 8));
    buf_add_char(&key, (char)kind);
    buf_add(&key, name.data, name.length);
    return g_bytes_new(key.data, key.len);
}

static void change_job(struct memory_store *store, const struct change *change)
{
    void *key = GSIZE_TO_POINTER(change->job.id << 32 | change->job.attempt);
    struct row *row = g_tree_lookup(store->rows, key);
    assert_true(row ? row->live : change->kind == CHANGE_PUT_JOB);
    if (!row) {
        row = xcalloc(1, sizeof *row);
        g_tree_insert(store->rows, key, row);
    }
    row->live = change->kind == CHANGE_PUT_JOB;
    if (!row->live)
        return;
    AUTO_ARENA struct arena arena = {0};
    free(row->job);
    row->job =
        wire_clone(wire_unpack(&arena, &job__descriptor, change->body.data, change->body.length));
}

static void *step_key(uint64_t job_id, uint32_t attempt, uint32_t id)
{
    return GSIZE_TO_POINTER(job_id << 44 | (uint64_t)attempt << 32 | id);
}

const Step *memory_store_step(const struct memory_store *store, uint64_t job_id, uint32_t attempt,
                              uint32_t id)
{
    return g_tree_lookup(store->steps, step_key(job_id, attempt, id));
}

static void change_step(struct memory_store *store, const struct change *change)
{
    const Step *before =
        memory_store_step(store, change->job.id, change->job.attempt, change->step);
    assert_false(before && job_state_is_final(before->state));
    AUTO_ARENA struct arena arena = {0};
    const Step *step =
        wire_unpack(&arena, &step__descriptor, change->body.data, change->body.length);
    assert_int_equal(change->job.end_ms != 0, job_state_is_final(step->state));
    g_tree_insert(store->steps, step_key(step->job_id, step->attempt, step->id), wire_clone(step));
}

static void change_record(struct memory_store *store, const struct change *change)
{
    if (change->record_kind >= RECORD_FIRST_ARCHIVED)
        return;
    g_autoptr(GBytes) key = record_key(change->record_kind, change->name);
    if (change->kind == CHANGE_DROP_RECORD)
        assert_true(g_tree_remove(store->records, key));
    else
        g_tree_insert(store->records, g_bytes_ref(key),
                      g_bytes_new(change->body.data, change->body.length));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is a name to declare. */
#define TREE_FOR_EACH(node, tree) \
    for (GTreeNode *node = g_tree_node_first(tree); (node); (node) = g_tree_node_next(node))
/* NOLINTEND(bugprone-macro-parentheses) */

void memory_store_apply(struct memory_store *store, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change->kind == CHANGE_PUT_JOB || change->kind == CHANGE_RETIRE_JOB)
            change_job(store, change);
        else if (change->kind == CHANGE_PUT_STEP)
            change_step(store, change);
        else
            change_record(store, change);
    }
    uint64_t live = 0;
    TREE_FOR_EACH(node, store->rows)
    {
        const struct row *row = g_tree_node_value(node);
        assert_true(row->job->id < changes->totals.next_job_id);
        live += row->live;
    }
    uint64_t open_steps = 0;
    TREE_FOR_EACH(node, store->steps)
    {
        open_steps += !job_state_is_final(((const Step *)g_tree_node_value(node))->state);
    }
    assert_int_equal(changes->totals.open_steps, open_steps);
    assert_int_equal(changes->totals.live_jobs, live);
    assert_int_equal(changes->totals.records, g_tree_nnodes(store->records));
    assert_true(changes->totals.next_job_id >= store->totals.next_job_id);
    store->totals = changes->totals;
}

void memory_store_load(const struct memory_store *store, struct core *core)
{
    TREE_FOR_EACH(node, store->records)
    {
        gsize key_length = 0;
        gsize length = 0;
        const uint8_t *key = g_bytes_get_data(g_tree_node_key(node), &key_length);
        const void *body = g_bytes_get_data(g_tree_node_value(node), &length);
        assert_succeeds(core_load_record(core, key[0] << 8 | key[1],
                                         (struct bytes){key + 2, key_length - 2},
                                         (struct bytes){body, length}, &err));
    }
    TREE_FOR_EACH(node, store->rows)
    {
        const struct row *row = g_tree_node_value(node);
        if (!row->live)
            continue;
        AUTO_BUF struct buf packed = {0};
        wire_pack(&packed, row->job);
        assert_succeeds(core_load_job(core, (struct bytes){packed.data, packed.len}, &err));
    }
    TREE_FOR_EACH(node, store->steps)
    {
        const Step *step = g_tree_node_value(node);
        if (!job_state_is_final(step->state))
            assert_succeeds(core_load_step(core, step, &err));
    }
    core_finish_loading(core, store->totals.next_job_id);
}

bool memory_store_has_payload(const struct memory_store *store, Payload *hashes)
{
    ProtobufCBinaryData hash = hashes->script.len ? hashes->script : hashes->arguments;
    g_autoptr(GBytes) key = record_key(RECORD_BLOB, (struct bytes){hash.data, hash.len});
    return g_tree_lookup(store->records, key) != NULL;
}

JobList *memory_store_history(const struct memory_store *store, struct arena *arena)
{
    JobList *list = wire_new(arena, &job_list__descriptor);
    TREE_FOR_EACH(node, store->rows)
    {
        Job *job = ((const struct row *)g_tree_node_value(node))->job;
        if (list->n_jobs > 0 && list->jobs[list->n_jobs - 1]->id == job->id)
            list->jobs[list->n_jobs - 1] = job;
        else
            ARENA_PUSH(arena, list->jobs, list->n_jobs, job);
    }
    return list;
}
