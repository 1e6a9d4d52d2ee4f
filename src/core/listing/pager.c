#include "core/listing/pager.h"

#include "core/jobs/dispatch.h"
#include "core/jobs/jobs.h"
#include "core/listing/filter.h"
#include "core/listing/shelf_merge.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    MOST_IN_A_SLICE = 16000,
    MOST_ON_A_PAGE = 10000,
    STATE_COUNT = JOB_STATE__PREEMPTED + 1,
};

struct pager {
    const PageWish *wish;
    struct mark after;
    bool states[STATE_COUNT];
    JobFilter of_shelves; /* the part of the filter that a whole shelf passes or fails */
    JobFilter of_jobs;    /* the rest, but for the states */
    struct filter *shelf_filter;
    struct filter *job_filter;

    bool has_read;
    uint64_t last_read; /* an id, or how many of those named */
    uint64_t total;
    uint64_t counts[STATE_COUNT];
    GArray *best; /* marks, which own their text */
    bool is_full; /* nothing behind best[limit] can be on the page */
};

static void clear_mark(void *mark)
{
    free((char *)((struct mark *)mark)->text);
}

void pager_free(struct pager *pager)
{
    if (!pager)
        return;
    filter_free(pager->shelf_filter);
    filter_free(pager->job_filter);
    g_array_unref(pager->best);
    free(pager);
}

static void split_filter(struct pager *pager, const JobFilter *asked)
{
    JobFilter *coarse = &pager->of_shelves;
    JobFilter *fine = &pager->of_jobs;
    *coarse = (JobFilter)JOB_FILTER__INIT;
    *fine = asked ? *asked : *coarse;
    for (size_t state = 0; state < STATE_COUNT; state++)
        pager->states[state] = fine->n_states == 0;
    for (size_t i = 0; i < fine->n_states; i++)
        if ((size_t)fine->states[i] < STATE_COUNT)
            pager->states[fine->states[i]] = true;
    coarse->uids = fine->uids;
    coarse->n_uids = fine->n_uids;
    coarse->partitions = fine->partitions;
    coarse->n_partitions = fine->n_partitions;
    coarse->accounts = fine->accounts;
    coarse->n_accounts = fine->n_accounts;
    coarse->qos = fine->qos;
    coarse->n_qos = fine->n_qos;
    fine->n_states = fine->n_uids = fine->n_partitions = fine->n_accounts = fine->n_qos = 0;
}

enum err_code pager_new(const ListJobs *asked, struct pager **pager, struct err *err)
{
    const PageWish *wish = asked->page;
    if (wish->limit == 0 || wish->limit > MOST_ON_A_PAGE)
        return err_set(err, ERR_INVALID, "a page has from 1 to %d jobs", MOST_ON_A_PAGE);
    if ((unsigned)wish->key > PAGE_WISH__KEY__TIME_LIMIT || asked->with_steps ||
        asked->with_estimates)
        return err_set(err, ERR_UNSUPPORTED, "the controller cannot make such a page");
    struct pager *made = xcalloc(1, sizeof *made);
    made->wish = wish;
    if (wish->after)
        made->after = (struct mark){wish->after->text, wish->after->number, wish->after->id};
    made->best = g_array_new(false, false, sizeof(struct mark));
    g_array_set_clear_func(made->best, clear_mark);
    split_filter(made, asked->filter);
    if (filter_new(&made->of_shelves, &made->shelf_filter, err) ||
        filter_new(&made->of_jobs, &made->job_filter, err)) {
        pager_free(made);
        return err->code;
    }
    *pager = made;
    return ERR_NONE;
}

static const char *first_partition(const Job *job)
{
    const Resources *resources = job->request->resources;
    if (job->placement)
        return job->placement->partition;
    return resources->n_partitions ? resources->partitions[0] : "";
}

static struct mark mark_of(const struct core *core, const struct job *job, PageWish__Key key)
{
    const Job *record = &job->record;
    struct mark mark = {"", 0, record->id};
    if (key == PAGE_WISH__KEY__NAME)
        mark.text = job_name(job);
    else if (key == PAGE_WISH__KEY__USER)
        mark.text = record->owner->user_name;
    else if (key == PAGE_WISH__KEY__PARTITION)
        mark.text = first_partition(record);
    else if (key == PAGE_WISH__KEY__STATE)
        mark.number = record->state;
    else if (key == PAGE_WISH__KEY__PRIORITY && queue_has(&job->entry))
        mark.number = queue_listed_priority(core->queue, &job->entry);
    else if (key == PAGE_WISH__KEY__PRIORITY)
        mark.number = record->priority;
    else if (key == PAGE_WISH__KEY__STARTED)
        mark.number = record->placement ? record->start_ms : 0;
    else if (key == PAGE_WISH__KEY__CPUS)
        mark.number = (int64_t)job_size(record).cpus;
    else if (key == PAGE_WISH__KEY__TIME_LIMIT)
        mark.number = time_rank(record->request->time_limit_s);
    /* Of equal priorities the older goes first, as in the queue. */
    if (key == PAGE_WISH__KEY__PRIORITY)
        mark.id = ~mark.id;
    return mark;
}

static int compare_marks(const void *a, const void *b, void *pager)
{
    return mark_compare(a, b, ((struct pager *)pager)->wish->descending);
}

/* One more than the page is kept, which tells whether there is another. */
static void trim(struct pager *pager)
{
    g_array_sort_with_data(pager->best, compare_marks, pager);
    pager->is_full = pager->best->len > pager->wish->limit;
    if (pager->is_full)
        g_array_set_size(pager->best, pager->wish->limit + 1);
}

static void offer(struct pager *pager, struct mark mark)
{
    size_t limit = pager->wish->limit;
    if ((pager->wish->after && compare_marks(&mark, &pager->after, pager) <= 0) ||
        (pager->is_full &&
         compare_marks(&mark, &g_array_index(pager->best, struct mark, limit), pager) > 0))
        return;
    mark.text = xstrdup(mark.text);
    g_array_append_val(pager->best, mark);
    if (pager->best->len > 2 * limit + 1)
        trim(pager);
}

static void read_job(struct pager *pager, const struct core *core, struct job *job)
{
    AUTO_BUF struct buf tasks = {0};
    job_spell_tasks(job);
    if (!filter_admits_as(pager->job_filter, &job->record, job_name(job)) ||
        !filter_names(pager->job_filter, &job->record, &tasks))
        return;
    pager->counts[job->record.state] +=
        tasks.len ? indexset_count_listed(tasks.data) : job_task_count(job);
    if (!pager->states[job->record.state])
        return;
    pager->total++;
    offer(pager, mark_of(core, job, pager->wish->key));
}

static bool read_named(struct pager *pager, const struct core *core, const GArray *named)
{
    uint64_t end = LESSER(pager->last_read + MOST_IN_A_SLICE, named->len);
    for (; pager->last_read < end; pager->last_read++) {
        struct job *job = job_find(core, g_array_index(named, uint64_t, pager->last_read));
        if (job && filter_admits(pager->shelf_filter, &job->record))
            read_job(pager, core, job);
    }
    return end == named->len;
}

/* The next shelf that passes, and one of its jobs. */
static const struct shelf *next_shelf(const struct pager *pager, GTreeNode **shelves,
                                      const struct job **sample)
{
    while (*shelves) {
        const struct shelf *shelf = g_tree_node_value(*shelves);
        *shelves = g_tree_node_next(*shelves);
        *sample = job_cursor_next(&(struct job_cursor){&shelf->jobs});
        if (filter_admits(pager->shelf_filter, &(*sample)->record))
            return shelf;
    }
    return NULL;
}

static bool read_shelves(struct pager *pager, const struct core *core)
{
    struct mark last = {"", 0, pager->last_read};
    AUTO_SHELF_MERGE struct shelf_merge merge = {pager->wish->descending,
                                                 pager->has_read ? &last : NULL};
    GTreeNode *shelves = shelves_first(core);
    const struct job *sample = NULL;
    for (const struct shelf *shelf = NULL; (shelf = next_shelf(pager, &shelves, &sample));)
        shelf_merge_add(&merge, shelf, last);
    pager->has_read = true;
    for (size_t i = 0; i < MOST_IN_A_SLICE; i++) {
        struct job *job = shelf_merge_next(&merge);
        if (!job)
            return true;
        pager->last_read = job->record.id;
        read_job(pager, core, job);
    }
    return false;
}

static void take_from_shelves(struct pager *pager, const struct core *core)
{
    const PageWish *wish = pager->wish;
    AUTO_SHELF_MERGE struct shelf_merge merge = {wish->descending,
                                                 wish->after ? &pager->after : NULL};
    GTreeNode *shelves = shelves_first(core);
    const struct job *job = NULL;
    for (const struct shelf *shelf = NULL; (shelf = next_shelf(pager, &shelves, &job));) {
        pager->counts[job->record.state] += shelf->task_count;
        if (!pager->states[job->record.state])
            continue;
        pager->total += shelf->jobs.count;
        shelf_merge_add(&merge, shelf, mark_of(core, job, wish->key));
    }
    while (pager->best->len <= wish->limit && (job = shelf_merge_next(&merge)))
        offer(pager, mark_of(core, job, wish->key));
}

static bool follows_from_shelves(const struct pager *pager)
{
    PageWish__Key key = pager->wish->key;
    return job_filter__get_packed_size(&pager->of_jobs) == 0 &&
           (key == PAGE_WISH__KEY__ID || key == PAGE_WISH__KEY__USER ||
            key == PAGE_WISH__KEY__STATE || key == PAGE_WISH__KEY__PARTITION);
}

static bool search(struct pager *pager, struct core *core, const GArray *named)
{
    bool by_priority = pager->wish->key == PAGE_WISH__KEY__PRIORITY;
    if (by_priority && pager->last_read == 0)
        dispatch_refresh_order(core);
    if (named)
        return read_named(pager, core, named);
    if (!shelves_fill(core, MOST_IN_A_SLICE))
        return false;
    if (!follows_from_shelves(pager))
        return read_shelves(pager, core);
    take_from_shelves(pager, core);
    return true;
}

GArray *pager_work(struct pager *pager, struct core *core, const GArray *named)
{
    if (!search(pager, core, named))
        return NULL;
    trim(pager);
    GArray *ids = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < LESSER(pager->best->len, pager->wish->limit); i++) {
        uint64_t id = g_array_index(pager->best, struct mark, i).id;
        id = pager->wish->key == PAGE_WISH__KEY__PRIORITY ? ~id : id;
        g_array_append_val(ids, id);
    }
    return ids;
}

PageFacts *pager_facts(struct pager *pager, struct arena *arena)
{
    PageFacts *facts = wire_new(arena, &page_facts__descriptor);
    facts->by_state = pager->counts;
    facts->n_by_state = STATE_COUNT;
    facts->total = pager->total;
    if (pager->is_full) {
        const struct mark *last = &g_array_index(pager->best, struct mark, pager->wish->limit - 1);
        facts->next = wire_new(arena, &page_mark__descriptor);
        facts->next->text = (char *)last->text;
        facts->next->number = last->number;
        facts->next->id = last->id;
    }
    return facts;
}
