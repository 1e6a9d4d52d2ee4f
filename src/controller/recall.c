#include "controller/recall.h"

#include "base/clock.h"
#include "controller/history_page.h"
#include "controller/history_sums.h"
#include "core/listing/filter.h"
#include "core/listing/listing.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/trends.h"
#include "model/wire.h"
#include "store/history.h"

/* So that a search that finds little still lets other searches have the threads. */
enum {
    LONGEST_PIECE_MS = 200
};

struct recall {
    const struct store_place *place;
    ListHistory query;
    bool for_core;
    const struct archive_page_query *page; /* in place of jobs */
    const ReadTrends *asked_trends;        /* likewise */
    Trends *trends;
    struct history_sums *sums;
    struct history_page paging; /* if the query asks for a page */
    struct filter *filter;
    struct history *history;
    bool among_steps; /* of the job that was last listed */
    struct arena piece;
};

struct recall *recall_for_listing(const struct store_place *place, const ListHistory *query)
{
    struct recall *recall = xmalloc(sizeof *recall);
    *recall = (struct recall){place, *query};
    return recall;
}

struct recall *recall_for_core(const struct store_place *place, const JobFilter *forgotten)
{
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = (JobFilter *)forgotten;
    struct recall *recall = recall_for_listing(place, &query);
    recall->for_core = true;
    return recall;
}

struct recall *recall_for_archive(const struct store_place *place,
                                  const struct archive_page_query *query)
{
    struct recall *recall = xmalloc(sizeof *recall);
    *recall = (struct recall){place, .page = query};
    return recall;
}

static enum err_code add_capacity(const struct site *site, const ReadTrends *asked, Trends *trends,
                                  struct err *err)
{
    size_t partition = site_find_partition(site, asked->partition);
    const struct site_condo *condo = site_find_condo(site, asked->condo);
    if (*asked->partition && partition == SITE_NOT_FOUND)
        return err_set(err, ERR_INVALID, "there is no partition '%.80s'", asked->partition);
    if (*asked->condo && !condo)
        return err_set(err, ERR_INVALID, "there is no condo '%.80s'", asked->condo);
    for (size_t n = 0; n < site->node_count; n++) {
        if ((condo && site->nodes[n].condo != condo) ||
            (*asked->partition && !bitmap_has(site->partitions[partition].nodes, n)))
            continue;
        trends->cpus += site->nodes[n].cpus;
        trends->gpus += site->nodes[n].hardware->n_gpus;
    }
    return ERR_NONE;
}

enum err_code recall_for_trends(const struct store_place *place, const struct site *site,
                                const ReadTrends *asked, struct arena *arena,
                                struct recall **recall, struct err *err)
{
    Trends *trends = NULL;
    TRY(trends_new(asked, clock_wall_ms(), arena, &trends, err));
    TRY(add_capacity(site, asked, trends, err));
    ListHistory query = LIST_HISTORY__INIT;
    query.since_ms = asked->since_ms;
    query.until_ms = asked->since_ms + asked->step_ms * asked->steps;
    query.every_attempt = query.skips_waiting = true;
    *recall = recall_for_listing(place, &query);
    (*recall)->asked_trends = asked;
    (*recall)->trends = trends;
    return ERR_NONE;
}

void recall_free(struct recall *recall)
{
    if (!recall)
        return;
    filter_free(recall->filter);
    history_close(recall->history);
    history_sums_free(recall->sums);
    arena_free(&recall->piece);
    free(recall);
}

static bool core_wants(const JobFilter *forgotten, const Job *job)
{
    if (!job_state_is_final(job->state))
        return false;
    if (!job->array || core_needs_recalled(job))
        return true;
    for (size_t i = 0; i < forgotten->n_jobs; i++)
        if (forgotten->jobs[i]->id == job->id)
            return true;
    return false;
}

/* Whether a job that the filter admits is listed. If it is only counted, that is done here. */
static bool lists(struct recall *recall, const Job *job)
{
    if (recall->trends)
        trends_add(recall->trends, recall->asked_trends, job);
    else if (recall->sums)
        history_sums_add(recall->sums, job);
    else if (!recall->query.page || history_page_has_room_for(&recall->paging, job))
        return true;
    else
        history_page_add(&recall->paging, job);
    return false;
}

static bool sift(void *context, const Job *gist)
{
    struct recall *recall = context;
    return filter_admits(recall->filter, gist) && lists(recall, gist);
}

static const Job *choose(struct recall *recall, const Job *job, struct arena *arena)
{
    if (recall->for_core)
        return core_wants(recall->query.filter, job) ? job : NULL;
    AUTO_BUF struct buf tasks = {0};
    if (!filter_admits(recall->filter, job) || !filter_names(recall->filter, job, &tasks))
        return NULL;
    Job *view = listing_view(job, buf_text(&tasks), false, arena);
    if (!lists(recall, view))
        return NULL;
    if (recall->query.page)
        history_page_add(&recall->paging, view);
    if (recall->query.with_series)
        view->series = job->series ? job->series : wire_new(arena, &series__descriptor);
    return view;
}

static enum err_code read_job(struct recall *recall, JobList *list, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = NULL;
    TRY(history_try_next(recall->history, &arena, &job, err));
    const Job *chosen = job ? choose(recall, job, &arena) : NULL;
    if (chosen)
        ARENA_PUSH(&recall->piece, list->jobs, list->n_jobs, wire_copy(&recall->piece, chosen));
    recall->among_steps = chosen && recall->query.with_steps && job->step_count > 0;
    return ERR_NONE;
}

static enum err_code read_step(struct recall *recall, JobList *list, struct err *err)
{
    Step *step = NULL;
    TRY(history_next_step(recall->history, &recall->piece, &step, err));
    if (step)
        ARENA_PUSH(&recall->piece, list->steps, list->n_steps,
                   listing_step_view(step, &recall->piece));
    recall->among_steps = step != NULL;
    return ERR_NONE;
}

/* Part of an array could pass for one in which the rest succeeded. */
static enum err_code conclude(struct recall *recall, JobList *list, struct err *err)
{
    if (recall->for_core && !history_was_whole(recall->history))
        return err_set(err, ERR_TRY_LATER, "a job that it refers to is being archived");
    if (recall->query.page)
        list->page = history_page_facts(&recall->paging, &recall->piece);
    list->archived_until_ms = history_archived_until_ms(recall->history);
    return ERR_NONE;
}

static enum err_code begin(struct recall *recall, struct err *err)
{
    ListHistory *query = &recall->query;
    struct history_wish wish = {query, sift, recall};
    if (query->sums)
        TRY(history_sums_new(query->sums, &recall->sums, err));
    if (query->page) {
        history_page_init(&recall->paging, query);
        query->filter = &recall->paging.filter;
        wish.descending = true;
        wish.below_id = query->page->after ? query->page->after->id : 0;
    }
    TRY(filter_new(query->filter, &recall->filter, err));
    return history_open(recall->place, wish, &recall->history, err);
}

static bool has_jobs_left(const struct recall *recall)
{
    return !history_is_over(recall->history) &&
           !(recall->query.page && history_page_is_settled(&recall->paging));
}

static bool give_sum(struct recall *recall, JobList *list)
{
    SumsRow *row = recall->sums ? history_sums_next(recall->sums, &recall->piece) : NULL;
    if (row)
        ARENA_PUSH(&recall->piece, list->sums, list->n_sums, wire_copy(&recall->piece, row));
    return row != NULL;
}

static enum err_code fill(struct recall *recall, Reply *reply, struct err *err)
{
    int64_t deadline_ms = clock_steady_ms() + LONGEST_PIECE_MS;
    if (!recall->history)
        TRY(begin(recall, err));
    while (!reply->more) {
        if (recall->among_steps)
            TRY(read_step(recall, reply->job_list, err));
        else if (has_jobs_left(recall))
            TRY(read_job(recall, reply->job_list, err));
        else if (!give_sum(recall, reply->job_list))
            return conclude(recall, reply->job_list, err);
        reply->more = !recall->for_core && (clock_steady_ms() > deadline_ms ||
                                            recall->piece.used > 4UL * LIMIT_PIECE_BYTES);
    }
    return ERR_NONE;
}

Reply *recall_next(struct recall *recall)
{
    arena_free(&recall->piece);
    if (recall->page)
        return archive_page_read(recall->place, recall->page, &recall->piece);
    Reply *reply = wire_new(&recall->piece, &reply__descriptor);
    reply->body_case = REPLY__BODY_JOB_LIST;
    reply->job_list = wire_new(&recall->piece, &job_list__descriptor);
    struct err err;
    if (fill(recall, reply, &err))
        return core_refusal(&recall->piece, &err);
    history_rest(recall->history);
    if (recall->trends && !reply->more) {
        recall->trends->archived_until_ms = reply->job_list->archived_until_ms;
        reply->body_case = REPLY__BODY_TRENDS;
        reply->trends = recall->trends;
    }
    return reply;
}
