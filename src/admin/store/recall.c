/* recall.c - answers `sacct --file` from archives, as the controller would from the store. */
#include <glib.h>
#include <unistd.h>

#include "admin/store/archives.h"
#include "admin/store/commands.h"
#include "base/io.h"
#include "core/listing/filter.h"
#include "core/listing/listing.h"
#include "model/limits.h"
#include "model/wire.h"
#include "store/rows.h"

/* Packed JobLists, end to end, are one JobList. */
struct recall {
    const ListHistory *query;
    struct filter *filter;
    GTree *found;        /* of GByteArray, by key; a later copy or attempt replaces an earlier */
    GByteArray *current; /* that of the job whose steps follow, if they are wanted */
};

static int compare_keys(const void *a, const void *b, UNUSED void *context)
{
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

static void append(GByteArray *out, const JobList *list)
{
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, list);
    g_byte_array_append(out, (const guint8 *)packed.data, (guint)packed.len);
}

static enum err_code take_job(struct recall *recall, const struct change *change, struct err *err)
{
    const ListHistory *query = recall->query;
    recall->current = NULL;
    if (change->job.end_ms < query->since_ms ||
        (query->until_ms && change->job.submit_ms > query->until_ms))
        return ERR_NONE;
    AUTO_ARENA struct arena arena = {0};
    const Job *job = wire_unpack(&arena, &job__descriptor, change->body.data, change->body.length);
    if (!job || !rows_job_is_sound(job))
        return err_set(err, ERR_DAMAGED, "an archived job is malformed");
    void *key = GSIZE_TO_POINTER(rows_job_key(job->id, query->every_attempt ? job->attempt : 0));
    g_tree_remove(recall->found, key);
    AUTO_BUF struct buf tasks = {0};
    if (!filter_admits(recall->filter, job) || !filter_names(recall->filter, job, &tasks))
        return ERR_NONE;
    JobList list = JOB_LIST__INIT;
    ARENA_PUSH(&arena, list.jobs, list.n_jobs, listing_view(job, buf_text(&tasks), false, &arena));
    GByteArray *packed = g_byte_array_new();
    append(packed, &list);
    g_tree_insert(recall->found, key, packed);
    recall->current = query->with_steps && job->step_count > 0 ? packed : NULL;
    return ERR_NONE;
}

static enum err_code take(void *context, const struct change *change, struct err *err)
{
    struct recall *recall = context;
    if (change->kind == CHANGE_PUT_JOB)
        return take_job(recall, change, err);
    if (change->kind != CHANGE_PUT_STEP || !recall->current)
        return ERR_NONE;
    AUTO_ARENA struct arena arena = {0};
    const Step *step =
        wire_unpack(&arena, &step__descriptor, change->body.data, change->body.length);
    if (!step || !step->request)
        return err_set(err, ERR_DAMAGED, "an archived step is malformed");
    JobList list = JOB_LIST__INIT;
    ARENA_PUSH(&arena, list.steps, list.n_steps, listing_step_view(step, &arena));
    append(recall->current, &list);
    return ERR_NONE;
}

enum err_code store_recall_run(const struct store_arguments *arguments, struct err *err)
{
    AUTO_BUF struct buf asked = {0};
    AUTO_ARENA struct arena arena = {0};
    TRY(io_read_all(STDIN_FILENO, "the query", LIMIT_FRAME_BYTES, &asked, err));
    const ListHistory *query =
        wire_unpack(&arena, &list_history__descriptor, asked.data, asked.len);
    if (!query)
        return err_set(err, ERR_INVALID, "the query is malformed");
    AUTO_FILTER struct filter *filter = NULL;
    TRY(filter_new(query->filter, &filter, err));
    g_autoptr(GTree) found =
        g_tree_new_full(compare_keys, NULL, NULL, (GDestroyNotify)g_byte_array_unref);
    TRY(archives_read(arguments->operand, take, &(struct recall){query, filter, found}, err));
    for (GTreeNode *node = g_tree_node_first(found); node; node = g_tree_node_next(node)) {
        const GByteArray *packed = g_tree_node_value(node);
        fwrite(packed->data, 1, packed->len, stdout);
    }
    return ERR_NONE;
}
