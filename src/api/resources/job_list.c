/* job_list.c - pages of the live jobs, which the controller makes, and of the history. */
#include <glib.h>
#include <string.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/job_choice.h"
#include "api/resources/job_rows.h"
#include "api/tables.h"
#include "base/clock.h"
#include "base/time_units.h"
#include "cli/calls.h"
#include "dialect/slurm/names.h"
#include "model/job.h"
#include "model/wire.h"
#include "net/client.h"

#define USUAL_HISTORY_MS (7 * DAY_MS)

#define HISTORY_CURSOR 'h'

/* A cursor is a letter for its kind and a packed message, in base64 that is safe in a query. */
static char *cursor_of(char kind, const void *message, struct arena *arena)
{
    AUTO_BUF struct buf bytes = {0};
    buf_add_char(&bytes, kind);
    wire_pack(&bytes, message);
    g_autofree char *text = g_base64_encode((guchar *)bytes.data, bytes.len);
    return arena_strdup(
        arena, g_strdelimit(g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_'), "=", '.'));
}

/* NULL if it is malformed, or of another kind. */
static void *read_cursor(const char *cursor, char kind, const ProtobufCMessageDescriptor *type,
                         struct arena *arena)
{
    char *text = arena_strdup(arena, cursor);
    g_strdelimit(g_strdelimit(g_strdelimit(text, "-", '+'), "_", '/'), ".", '=');
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(text, &length);
    return length > 1 && *bytes == (guchar)kind ? wire_unpack(arena, type, bytes + 1, length - 1)
                                                : NULL;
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
    char kind = (char)(list->page->key * 2 + list->page->descending);
    list->page->after = cursor ? read_cursor(cursor, kind, &page_mark__descriptor, arena) : NULL;
    if (cursor && !list->page->after)
        return refuse_cursor(err);
    Reply *reply = NULL;
    enum err_code code = client_ask(CALL__BODY_LIST_JOBS, list, arena, &reply, err);
    if (code && code != ERR_NO_SUCH_JOB)
        return code;
    const JobList *jobs = code ? wire_new(arena, &job_list__descriptor) : reply->job_list;
    const PageFacts *facts = jobs->page ? jobs->page : wire_new(arena, &page_facts__descriptor);
    json_t *rows = job_rows(jobs->jobs, jobs->n_jobs);
    if (list->with_ranks)
        add_ranks(rows, jobs);
    json_t *page = document_list(rows, facts->next ? cursor_of(kind, facts->next, arena) : NULL,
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

/* The period is counted for its first page, and the cursor carries the counts to the others. */
static enum err_code list_history(struct api_request *request, struct err *err)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    TRY(job_choice_read(request, &selection, err));
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = &selection.filter;
    query.since_ms = selection.filter.n_jobs ? 0 : clock_wall_ms() - USUAL_HISTORY_MS;
    TRY(argument_past(request, "since", &query.since_ms, err));
    TRY(argument_past(request, "until", &query.until_ms, err));
    struct arena *arena = request->arena;
    const char *cursor = api_text(request, "cursor");
    PageFacts *facts =
        cursor ? read_cursor(cursor, HISTORY_CURSOR, &page_facts__descriptor, arena) : NULL;
    if (cursor && (!facts || !facts->next))
        return refuse_cursor(err);
    PageWish wish = PAGE_WISH__INIT;
    wish.limit = (uint32_t)api_integer(request, "limit");
    wish.after = facts ? facts->next : NULL;
    query.page = &wish;
    JobList *jobs = NULL;
    TRY(call_list_history(&query, arena, &jobs, err));
    PageFacts *found = jobs->page ? jobs->page : wire_new(arena, &page_facts__descriptor);
    facts = facts ? facts : found;
    facts->next = found->next;
    json_t *page = document_list(job_rows(jobs->jobs, jobs->n_jobs),
                                 facts->next ? cursor_of(HISTORY_CURSOR, facts, arena) : NULL,
                                 (int64_t)facts->total);
    put(page, "counts", job_counts(facts->by_state, facts->n_by_state));
    return api_answer(request, STATUS_OK, page);
}

const struct api_handler api_job_list_handlers[] = {
    {"list_jobs", list_jobs},
    {"list_priorities", list_priorities},
    {"list_history", list_history},
    {0},
};
