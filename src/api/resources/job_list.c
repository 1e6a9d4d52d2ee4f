/* job_list.c - pages of the live jobs, which the controller makes, and of the history. */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/job_choice.h"
#include "api/resources/job_rows.h"
#include "api/tables.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/indexset.h"
#include "base/number.h"
#include "dialect/slurm/names.h"
#include "model/job.h"
#include "model/wire.h"
#include "net/client.h"

#define USUAL_HISTORY_MS (INT64_C(7) * 24 * 3600 * 1000)

enum {
    STATE_COUNT = JOB_STATE__PREEMPTED + 1
};

/* A cursor is its order and a packed PageMark, in base64 that is safe in a query. */
static char *cursor_of(const PageWish *wish, const PageMark *mark, struct arena *arena)
{
    AUTO_BUF struct buf bytes = {0};
    buf_add_char(&bytes, (char)(wish->key * 2 + wish->descending));
    wire_pack(&bytes, mark);
    g_autofree char *text = g_base64_encode((guchar *)bytes.data, bytes.len);
    return arena_strdup(
        arena, g_strdelimit(g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_'), "=", '.'));
}

static enum err_code read_cursor(const char *cursor, PageWish *wish, struct arena *arena,
                                 struct err *err)
{
    char *text = arena_strdup(arena, cursor);
    g_strdelimit(g_strdelimit(g_strdelimit(text, "-", '+'), "_", '/'), ".", '=');
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(text, &length);
    if (length > 1 && *bytes == wish->key * 2 + wish->descending)
        wish->after = wire_unpack(arena, &page_mark__descriptor, bytes + 1, length - 1);
    return wish->after ? ERR_NONE : refuse_cursor(err);
}

static void add_ranks(json_t *rows, const JobList *jobs)
{
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        json_t *row = json_array_get(rows, i);
        const Rank *rank = jobs->jobs[i]->rank;
        put(row, "tier", rank ? json_integer(rank->tier) : NULL);
        put(row, "over_share", rank ? json_boolean(rank->over_share) : NULL);
        put_instant(row, "overdue", rank ? rank->overdue_ms : 0);
        put_count_if_any(row, "predicted_s", rank ? rank->predicted_s : 0);
    }
}

static enum err_code answer_live(struct api_request *request, ListJobs *list, struct err *err)
{
    struct arena *arena = request->arena;
    const char *cursor = api_text(request, "cursor");
    list->brief = true;
    list->page->limit = (uint32_t)api_integer(request, "limit");
    if (cursor)
        TRY(read_cursor(cursor, list->page, arena, err));
    Reply *reply = NULL;
    enum err_code code = client_ask(CALL__BODY_LIST_JOBS, list, arena, &reply, err);
    if (code && code != ERR_NO_SUCH_JOB)
        return code;
    const JobList *jobs = code ? wire_new(arena, &job_list__descriptor) : reply->job_list;
    const PageFacts *facts = jobs->page ? jobs->page : wire_new(arena, &page_facts__descriptor);
    json_t *rows = job_rows(jobs->jobs, jobs->n_jobs);
    if (list->with_ranks)
        add_ranks(rows, jobs);
    json_t *page =
        document_list(rows, facts->next ? cursor_of(list->page, facts->next, arena) : NULL,
                      (int64_t)facts->total);
    put(page, "counts", job_counts(facts->by_state, facts->n_by_state));
    return api_answer(request, STATUS_OK, page);
}

static enum err_code list_jobs(struct api_request *request, struct err *err)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    TRY(job_choice_read(request, &selection, err));
    PageWish wish = PAGE_WISH__INIT;
    const char *sort = api_text(request, "sort");
    const ProtobufCEnumDescriptor *keys = &page_wish__key__descriptor;
    for (size_t i = 0; sort && i < keys->n_values; i++)
        if (strcasecmp(sort, keys->values[i].name) == 0)
            wish.key = (PageWish__Key)keys->values[i].value;
    wish.descending = g_strcmp0(api_text(request, "order"), "asc") != 0;
    ListJobs list = LIST_JOBS__INIT;
    list.filter = &selection.filter;
    list.page = &wish;
    return answer_live(request, &list, err);
}

static enum err_code list_priorities(struct api_request *request, struct err *err)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    TRY(job_choice_read(request, &selection, err));
    selection_set_states(&selection, SLURM_STATE_BIT(JOB_STATE__PENDING));
    PageWish wish = PAGE_WISH__INIT;
    wish.key = PAGE_WISH__KEY__PRIORITY;
    wish.descending = true;
    ListJobs list = LIST_JOBS__INIT;
    list.filter = &selection.filter;
    list.page = &wish;
    list.with_ranks = true;
    return answer_live(request, &list, err);
}

/* History comes in order of id, so the page is the last of it that lies below the cursor. */
struct latest {
    uint32_t states;
    uint64_t below;
    size_t limit;
    Job **ring; /* of clones */
    uint64_t seen;
    uint64_t total;
    uint64_t counts[STATE_COUNT];
};

static void forget_all(void *context)
{
    struct latest *latest = context;
    for (size_t i = 0; i < latest->limit; i++)
        free(g_steal_pointer(&latest->ring[i]));
    *latest = (struct latest){latest->states, latest->below, latest->limit, latest->ring};
}

static void keep_latest(void *context, const JobList *piece)
{
    struct latest *latest = context;
    for (size_t i = 0; i < piece->n_jobs; i++) {
        const Job *job = piece->jobs[i];
        if ((size_t)job->state >= STATE_COUNT)
            continue;
        latest->counts[job->state] += job->array ? indexset_count_listed(job->array->tasks) : 1;
        if (!(latest->states & SLURM_STATE_BIT(job->state)))
            continue;
        latest->total++;
        if (job->id >= latest->below)
            continue;
        Job **slot = &latest->ring[latest->seen++ % latest->limit];
        free(*slot);
        *slot = wire_clone(job);
    }
}

static json_t *page_of(const struct latest *latest, struct arena *arena)
{
    size_t count = LESSER(latest->seen, latest->limit);
    Job **jobs = arena_alloc(arena, latest->limit * sizeof(Job *));
    for (size_t i = 0; i < count; i++)
        jobs[i] = latest->ring[(latest->seen - 1 - i) % latest->limit];
    const char *next =
        latest->seen > count ? arena_printf(arena, "%" PRIu64, jobs[count - 1]->id) : NULL;
    json_t *page = document_list(job_rows(jobs, count), next, (int64_t)latest->total);
    put(page, "counts", job_counts(latest->counts, STATE_COUNT));
    return page;
}

static enum err_code list_history(struct api_request *request, struct err *err)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    TRY(job_choice_read(request, &selection, err));
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = &selection.filter;
    query.since_ms = selection.filter.n_jobs ? 0 : clock_wall_ms() - USUAL_HISTORY_MS;
    TRY(argument_past(request, "since", &query.since_ms, err));
    TRY(argument_past(request, "until", &query.until_ms, err));
    const char *cursor = api_text(request, "cursor");
    int64_t below = INT64_MAX;
    if (cursor && number_parse(cursor, 1, INT64_MAX, &below, err))
        return refuse_cursor(err);

    uint32_t ended = 0;
    for (JobState state = 0; state <= JOB_STATE__PREEMPTED; state++)
        ended |= job_state_is_final(state) ? SLURM_STATE_BIT(state) : 0;
    struct latest latest = {selection.states ? selection.states : ended, (uint64_t)below,
                            (size_t)api_integer(request, "limit")};
    latest.ring = arena_alloc(request->arena, latest.limit * sizeof(Job *));
    selection_set_states(&selection, latest.states | ended);
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_HISTORY;
    call.list_history = &query;
    enum err_code code =
        client_call_in_pieces(&call, &(struct client_taker){forget_all, keep_latest, &latest}, err);
    json_t *page = code ? NULL : page_of(&latest, request->arena);
    forget_all(&latest);
    return code ? code : api_answer(request, STATUS_OK, page);
}

const struct api_handler api_job_list_handlers[] = {
    {"list_jobs", list_jobs},
    {"list_priorities", list_priorities},
    {"list_history", list_history},
    {0},
};
