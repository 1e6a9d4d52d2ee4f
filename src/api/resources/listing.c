#include "api/resources/listing.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "api/resources/document.h"
#include "base/clock.h"
#include "base/number.h"

/* A page may walk several lists at once. */
enum {
    MOST_KEPT = 4
};

/* A zeroed one is empty. */
struct kept {
    struct listing listing;
    char *question; /* the request, less its paging */
    char *next;     /* the one cursor that it serves: an offset, '-' and a random tag */
    int64_t used_ms;
};

static struct kept all_kept[MOST_KEPT];

static void forget(struct kept *kept)
{
    json_decref(kept->listing.extras);
    arena_free(&kept->listing.arena);
    free(kept->question);
    free(kept->next);
    *kept = (struct kept){0};
}

static char *question_of(const struct api_request *request)
{
    json_auto_t *parameters = json_copy(request->parameters);
    json_object_del(parameters, "cursor");
    json_object_del(parameters, "limit");
    AUTO_FREE char *text = json_dumps(parameters, JSON_COMPACT | JSON_SORT_KEYS);
    return xasprintf("%s %s", request->operation, text ? text : "");
}

/* The one that the cursor goes on with, or else an empty one. */
static struct kept *find(const char *question, const char *cursor, int64_t now_ms)
{
    struct kept *oldest = all_kept;
    for (struct kept *kept = all_kept; kept < all_kept + MOST_KEPT; kept++) {
        if (now_ms - kept->used_ms > LISTING_KEPT_MS)
            forget(kept);
        if (cursor && g_strcmp0(kept->next, cursor) == 0 && g_str_equal(kept->question, question))
            return kept;
        oldest = kept->used_ms < oldest->used_ms ? kept : oldest;
    }
    forget(oldest);
    return oldest;
}

static enum err_code refuse_listing(struct err *err)
{
    return err_set(err, ERR_SYSTEM, "the listing is malformed");
}

static enum err_code take_page(struct kept *kept, size_t first, size_t limit, json_t **page,
                               struct err *err)
{
    const struct listing_rows *rows = &kept->listing.rows;
    size_t end = limit ? LESSER(first + limit, rows->count) : rows->count;
    free(g_steal_pointer(&kept->next));
    json_auto_t *items = json_array();
    for (size_t i = first; i < end; i++)
        if (json_array_append_new(items, rows->describe(rows->source, i)) != 0)
            return refuse_listing(err);
    kept->next = end < rows->count ? xasprintf("%zu-%08" PRIx32, end, g_random_int()) : NULL;
    *page = document_list(json_incref(items), kept->next, (int64_t)rows->count);
    json_object_update(*page, kept->listing.extras);
    return ERR_NONE;
}

static json_t *parse_row(const void *starts, size_t index)
{
    return json_loads(((const char *const *)starts)[index], JSON_DISABLE_EOF_CHECK, NULL);
}

/* Just past the object that begins at `at`, or NULL if it never ends. */
static const char *skip_object(const char *at)
{
    bool is_quoted = false;
    for (size_t depth = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (*at == '{' && !is_quoted)
            depth++;
        else if (*at == '}' && !is_quoted && --depth == 0)
            return at + 1;
    }
    return NULL;
}

enum err_code listing_take_json(struct listing *listing, const char *text, struct err *err)
{
    if (*text != '[')
        return refuse_listing(err);
    const char **starts = NULL;
    size_t count = 0;
    const char *at = arena_strdup(&listing->arena, text + 1);
    while (at && *(at += strspn(at, ", \n")) == '{') {
        ARENA_PUSH(&listing->arena, starts, count, at);
        at = skip_object(at);
    }
    if (!at || *at != ']')
        return refuse_listing(err);
    listing->rows = (struct listing_rows){starts, count, parse_row};
    return ERR_NONE;
}

enum err_code listing_page(const struct api_request *request, listing_fn *make, int64_t now_ms,
                           json_t **page, struct err *err)
{
    const char *cursor = api_text(request, "cursor");
    const char *rest = cursor;
    uint64_t first = 0;
    if (cursor && (!number_scan(&rest, &first) || first > INT32_MAX || (*rest && *rest != '-')))
        return refuse_cursor(err);
    AUTO_FREE char *question = question_of(request);
    struct kept *kept = find(question, cursor, now_ms);
    enum err_code code = ERR_NONE;
    if (!kept->question) {
        kept->question = g_steal_pointer(&question);
        code = make(request, &kept->listing, err);
    }
    kept->used_ms = now_ms;
    if (!code)
        code = take_page(kept, first, (size_t)api_integer(request, "limit"), page, err);
    if (!kept->next)
        forget(kept);
    return code;
}

enum err_code listing_answer(struct api_request *request, listing_fn *make, struct err *err)
{
    json_t *page = NULL;
    TRY(listing_page(request, make, clock_steady_ms(), &page, err));
    return api_answer(request, STATUS_OK, page);
}

enum err_code listing_serve(struct api_request *request, struct err *err)
{
    return listing_answer(request, *(listing_fn *const *)api_detail(request), err);
}
