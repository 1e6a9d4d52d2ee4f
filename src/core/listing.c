#include "core/listing.h"

#include "core/filter.h"
#include "core/jobs.h"
#include "core/lookup.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    MOST_LOOKED_AT = 8000,
    MOST_LISTED = 500,
};

struct listing {
    struct filter *filter;
    bool brief;
    GArray *ids;   /* ascending; NULL if no job was named */
    uint64_t next; /* a position in `ids`, or else an id */
};

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static enum err_code find_named(const struct core *core, const JobFilter *asked, GArray *ids,
                                struct err *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < asked->n_jobs; i++) {
        g_autoptr(GPtrArray) jobs = g_ptr_array_new();
        AUTO_INDEXSET struct indexset tasks = {0};
        if (lookup_jobs(core, asked->jobs[i], jobs, &tasks, err))
            continue;
        for (guint j = 0; j < jobs->len; j++)
            if (g_hash_table_add(seen, jobs->pdata[j]))
                g_array_append_val(ids, ((struct job *)jobs->pdata[j])->record.id);
    }
    g_array_sort(ids, compare_ids);
    return ids->len > 0 ? ERR_NONE : err->code;
}

enum err_code listing_new(const struct core *core, const ListJobs *asked, struct listing **listing,
                          struct err *err)
{
    AUTO_FILTER struct filter *filter = NULL;
    TRY(filter_new(asked->filter, &filter, err));
    g_autoptr(GArray) ids = NULL;
    if (asked->filter && asked->filter->n_jobs > 0) {
        ids = g_array_new(false, false, sizeof(uint64_t));
        TRY(find_named(core, asked->filter, ids, err));
    }
    *listing = xmalloc(sizeof **listing);
    **listing = (struct listing){g_steal_pointer(&filter), asked->brief, g_steal_pointer(&ids)};
    return ERR_NONE;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    filter_free(listing->filter);
    if (listing->ids)
        g_array_unref(listing->ids);
    free(listing);
}

Job *listing_view(const Job *record, const char *tasks, bool brief, struct arena *arena)
{
    Job *view = arena_copy(arena, record, sizeof *record);
    view->payload_hashes = NULL;
    if (*tasks) {
        view->array = arena_copy(arena, record->array, sizeof *record->array);
        view->array->tasks = arena_strdup(arena, tasks);
    }
    if (brief) {
        view->request = arena_copy(arena, record->request, sizeof *record->request);
        view->request->batch = NULL;
        view->owner = arena_copy(arena, record->owner, sizeof *record->owner);
        view->owner->n_groups = 0;
        view->owner->home = "";
        view->owner->shell = "";
    }
    return view;
}

struct slice {
    struct listing *listing;
    struct core *core;
    struct arena *arena;
    JobList *list;
    size_t looked_at;
    size_t bytes;
};

static bool has_room(const struct slice *slice)
{
    return slice->looked_at < MOST_LOOKED_AT && slice->list->n_jobs < MOST_LISTED &&
           slice->bytes < LIMIT_PIECE_BYTES;
}

static void consider(struct slice *slice, struct job *job)
{
    slice->looked_at++;
    AUTO_BUF struct buf tasks = {0};
    if (!job || !filter_admits(slice->listing->filter, &job->record) ||
        !filter_names(slice->listing->filter, job_record(job), &tasks))
        return;
    Job *view = listing_view(&job->record, buf_text(&tasks), slice->listing->brief, slice->arena);
    if (job->entry.position)
        view->reason = slice->core->alarm.code ? REASON__STORE_FULL
                                               : queue_reason(slice->core->queue, &job->entry);
    slice->bytes += job__get_packed_size(view);
    ARENA_PUSH(slice->arena, slice->list->jobs, slice->list->n_jobs, view);
}

static bool list_named(struct slice *slice)
{
    struct listing *listing = slice->listing;
    for (; listing->next < listing->ids->len && has_room(slice); listing->next++)
        consider(slice,
                 job_find(slice->core, g_array_index(listing->ids, uint64_t, listing->next)));
    return listing->next < listing->ids->len;
}

static bool list_all(struct slice *slice)
{
    GTreeNode *node = g_tree_lower_bound(slice->core->jobs, GSIZE_TO_POINTER(slice->listing->next));
    for (; node && has_room(slice); node = g_tree_node_next(node))
        consider(slice, g_tree_node_value(node));
    if (node)
        slice->listing->next = GPOINTER_TO_SIZE(g_tree_node_key(node));
    return node != NULL;
}

Reply *listing_next(struct listing *listing, struct core *core, struct arena *arena)
{
    Reply *reply = wire_new(arena, &reply__descriptor);
    reply->body_case = REPLY__BODY_JOB_LIST;
    reply->job_list = wire_new(arena, &job_list__descriptor);
    struct slice slice = {listing, core, arena, reply->job_list};
    reply->more = listing->ids ? list_named(&slice) : list_all(&slice);
    return reply;
}
