#include "core/listing/listing.h"

#include "base/compare.h"
#include "core/jobs/dispatch.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/lookup.h"
#include "core/jobs/user_jobs.h"
#include "core/listing/filter.h"
#include "core/listing/job_folding.h"
#include "core/listing/pager.h"
#include "core/steps/steps.h"
#include "core/why/outlook.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"
#include "sched/queue/causes.h"

enum {
    /* In looks at a job. A piece then takes about a millisecond, which other callers may wait. */
    MOST_WORK = 10000,
    WORK_TO_FOLD = 4,
    WORK_TO_LIST = 50,
    MOST_ESTIMATED_QUICKLY = 5000, /* waiting tasks */
};

struct listing {
    struct filter *filter;
    const ListJobs *asked;
    GArray *ids;                   /* ascending; NULL if no job was named */
    uint64_t next;                 /* a position in `ids`, or else the last id that was passed */
    const struct outlook *outlook; /* NULL unless estimates are wanted */
    bool has_begun;
    uint64_t steps_of; /* the job whose steps are being listed; 0 for none */
    uint32_t attempt;
    uint32_t next_step;
    struct pager *pager;         /* NULL unless a page is wanted */
    struct job_folding *folding; /* NULL unless the listing is folded */
    bool has_page;               /* `ids` is now the page, in its own order */
};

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
    g_array_sort(ids, compare_uint64);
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
    struct pager *pager = NULL;
    if (asked->page)
        TRY(pager_new(asked, &pager, err));
    *listing = xmalloc(sizeof **listing);
    **listing =
        (struct listing){g_steal_pointer(&filter), asked, g_steal_pointer(&ids), .pager = pager};
    if (asked->folded && asked->brief && !asked->with_estimates && !asked->with_ranks)
        (*listing)->folding = job_folding_new();
    return ERR_NONE;
}

void listing_estimate(struct listing *listing, struct core *core, struct outlook *outlook)
{
    if (listing->asked->only_quick_estimates && core->waiting_tasks > MOST_ESTIMATED_QUICKLY)
        return;
    bool any_waits = !listing->ids;
    for (guint i = 0; !any_waits && i < listing->ids->len; i++)
        any_waits = job_find(core, g_array_index(listing->ids, uint64_t, i))->record.state ==
                    JOB_STATE__PENDING;
    if (any_waits)
        outlook_ask(outlook, core);
    listing->outlook = outlook;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    filter_free(listing->filter);
    pager_free(listing->pager);
    job_folding_free(listing->folding);
    if (listing->ids)
        g_array_unref(listing->ids);
    free(listing);
}

Job *listing_view(const Job *record, const char *tasks, bool brief, struct arena *arena)
{
    Job *view = arena_copy(arena, record, sizeof *record);
    view->payload_hashes = NULL;
    view->series = NULL;
    if (*tasks) {
        view->array = arena_copy(arena, record->array, sizeof *record->array);
        view->array->tasks = arena_strdup(arena, tasks);
    }
    if (!brief && record->request->batch && record->request->batch->footprint) {
        view->request = arena_copy(arena, record->request, sizeof *record->request);
        view->request->batch = arena_copy(arena, record->request->batch, sizeof(Batch));
        view->request->batch->footprint = NULL;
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

Step *listing_step_view(const Step *record, struct arena *arena)
{
    Step *view = arena_copy(arena, record, sizeof *record);
    view->key = (ProtobufCBinaryData){0};
    if (!job_state_is_final(record->state))
        view->end_ms = 0;
    view->shares = arena_alloc(arena, record->n_shares * sizeof(StepShare *));
    for (size_t i = 0; i < record->n_shares; i++) {
        view->shares[i] = arena_copy(arena, record->shares[i], sizeof(StepShare));
        view->shares[i]->n_ranks = view->shares[i]->n_cpus = 0;
    }
    return view;
}

static Rank *rank_of(const struct core *core, const struct job *job, struct arena *arena)
{
    struct footing footing = causes_footing(core->queue, &job->entry);
    Rank *rank = wire_new(arena, &rank__descriptor);
    rank->tier = footing.tier;
    rank->over_share = footing.over_share;
    rank->overdue_ms = footing.overdrawn ? 0 : footing.overdue_ms;
    rank->predicted_s = footing.predicted_s;
    return rank;
}

struct slice {
    struct listing *listing;
    struct core *core;
    struct arena *arena;
    JobList *list;
    size_t work;
    size_t bytes;
};

static bool has_room(const struct slice *slice)
{
    const struct job_folding *folding = slice->listing->folding;
    return slice->work < MOST_WORK &&
           slice->bytes + (folding ? job_folding_bytes(folding) : 0) < LIMIT_PIECE_BYTES;
}

/* It leaves the slice with no room, unless it gets to the end of them. */
static void list_steps(struct slice *slice)
{
    struct listing *listing = slice->listing;
    const struct job *job = job_find(slice->core, listing->steps_of);
    for (const struct step *step = NULL; job && job->record.attempt == listing->attempt &&
                                         (step = step_next(job, listing->next_step));) {
        if (!has_room(slice))
            return;
        Step *view = listing_step_view(step->record, slice->arena);
        slice->bytes += step__get_packed_size(view);
        ARENA_PUSH(slice->arena, slice->list->steps, slice->list->n_steps, view);
        listing->next_step = view->id + 1;
    }
    listing->steps_of = 0;
}

/* What a job is listed with, where its record does not say. */
struct position {
    uint32_t priority;
    Reason reason;
};

static struct position position_of(const struct slice *slice, const struct job *job)
{
    struct core *core = slice->core;
    if (!queue_has(&job->entry))
        return (struct position){job->record.priority, job->record.reason};
    if (!slice->listing->has_begun)
        dispatch_refresh_order(core);
    slice->listing->has_begun = true;
    uint32_t priority = queue_listed_priority(core->queue, &job->entry);
    return (struct position){priority, core->alarm.code ? REASON__STORE_FULL
                                                        : queue_reason(core->queue, &job->entry)};
}

static void add_prospects(const struct slice *slice, const struct job *job, Job *view)
{
    struct core *core = slice->core;
    struct listing *listing = slice->listing;
    if (listing->asked->with_ranks && queue_has(&job->entry))
        view->rank = rank_of(core, job, slice->arena);
    const struct estimate *estimate =
        listing->outlook && !view->hold ? outlook_estimate(listing->outlook, view->id) : NULL;
    if (estimate) {
        view->expected_start_ms = GREATER(estimate->start_ms, core->now_ms);
        view->expected_placement = lifecycle_placement(core, &estimate->seating, slice->arena);
    }
}

static void consider(struct slice *slice, struct job *job)
{
    slice->work++;
    AUTO_BUF struct buf tasks = {0};
    if (!job || !filter_admits_as(slice->listing->filter, &job->record, job_name(job)))
        return;
    job_spell_tasks(job);
    if (!filter_names(slice->listing->filter, &job->record, &tasks))
        return;
    struct position position = position_of(slice, job);
    if (slice->listing->folding &&
        job_folding_add(slice->listing->folding, slice->core, job, position.priority,
                        position.reason, slice->arena)) {
        slice->work += WORK_TO_FOLD;
        return;
    }
    slice->work += WORK_TO_LIST;
    bool brief = slice->listing->asked->brief;
    Job *view = listing_view((brief ? job_brief_record : job_record)(job, slice->arena),
                             buf_text(&tasks), brief, slice->arena);
    view->priority = position.priority;
    view->reason = position.reason;
    if (view->state == JOB_STATE__PENDING)
        add_prospects(slice, job, view);
    slice->bytes += job__get_packed_size(view);
    ARENA_PUSH(slice->arena, slice->list->jobs, slice->list->n_jobs, view);
    if (slice->listing->asked->with_steps && job->steps) {
        slice->listing->steps_of = view->id;
        slice->listing->attempt = view->attempt;
        slice->listing->next_step = 0;
        list_steps(slice);
    }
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
    struct listing *listing = slice->listing;
    struct job_cursor cursor = {user_jobs_narrow(slice->core, listing->asked->filter),
                                listing->next};
    for (struct job *job = NULL; (job = job_cursor_next(&cursor));) {
        if (!has_room(slice))
            return true;
        listing->next = job->record.id;
        consider(slice, job);
    }
    listing->next = UINT64_MAX;
    return false;
}

static bool find_page(struct listing *listing, struct core *core)
{
    GArray *page = listing->has_page ? NULL : pager_work(listing->pager, core, listing->ids);
    if (page) {
        if (listing->ids)
            g_array_unref(listing->ids);
        listing->ids = page;
        listing->has_page = true;
    }
    return listing->has_page;
}

Reply *listing_next(struct listing *listing, struct core *core, struct arena *arena)
{
    Reply *reply = wire_new(arena, &reply__descriptor);
    reply->body_case = REPLY__BODY_JOB_LIST;
    reply->job_list = wire_new(arena, &job_list__descriptor);
    reply->more = listing->pager && !find_page(listing, core);
    if (reply->more)
        return reply;
    struct slice slice = {listing, core, arena, reply->job_list};
    list_steps(&slice);
    bool more_jobs = listing->ids ? list_named(&slice) : list_all(&slice);
    reply->more = more_jobs || listing->steps_of;
    if (listing->folding)
        reply->job_list->folded = job_folding_end_piece(listing->folding, arena);
    if (listing->pager && !reply->more)
        reply->job_list->page = pager_facts(listing->pager, arena);
    return reply;
}
