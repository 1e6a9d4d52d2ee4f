/* file_list.c - a page of a folder, in one pass that holds no more than the page.
 *
 * A cursor is the last entry's place in the order, so files that come and go shift nothing.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "api/file.h"
#include "api/tables.h"
#include "base/number.h"

struct place {
    bool is_folder;
    uint64_t measure; /* the size or the time, if the order is by one */
    char name[NAME_MAX + 1];
};

struct page {
    const char *sort;
    bool is_descending;
    bool has_hidden;
    char *match; /* folded */
    size_t limit;
    struct place after; /* with no name on the first page */
    GSequence *places;  /* up to one more than the limit */
    size_t held;
    size_t total;
};

static void fold(const char *name, char *folded)
{
    while ((*folded++ = g_ascii_tolower(*name++)))
        continue;
}

/* Case aside, and with job-9 before job-10. */
static int compare_names(const char *left, const char *right)
{
    char a[NAME_MAX + 1];
    char b[NAME_MAX + 1];
    fold(left, a);
    fold(right, b);
    int order = strverscmp(a, b);
    return order ? order : strcmp(left, right);
}

static int compare_places(const void *left, const void *right, void *page)
{
    const struct place *a = left;
    const struct place *b = right;
    if (a->is_folder != b->is_folder)
        return a->is_folder ? -1 : 1;
    int order = a->measure != b->measure ? COMPARE(a->measure, b->measure)
                                         : compare_names(a->name, b->name);
    return ((struct page *)page)->is_descending ? -order : order;
}

static char *cursor_of(const struct place *place, struct arena *arena)
{
    return arena_printf(arena, "%d/%" PRIu64 "/%s", place->is_folder, place->measure,
                        file_name_to_text(arena, place->name));
}

static enum err_code read_cursor(const char *cursor, struct place *place, struct arena *arena,
                                 struct err *err)
{
    uint64_t is_folder = 0;
    if (!number_scan(&cursor, &is_folder) || *cursor++ != '/' ||
        !number_scan(&cursor, &place->measure) || *cursor++ != '/' || !*cursor ||
        g_strlcpy(place->name, file_name_of_text(arena, cursor), sizeof place->name) > NAME_MAX)
        return err_set(err, ERR_INVALID, "the cursor is not one that a listing of files gave");
    place->is_folder = is_folder;
    return ERR_NONE;
}

static bool is_wanted(const struct page *page, const char *name)
{
    if (name[0] == '.' && (!page->has_hidden || g_str_equal(name, ".") || g_str_equal(name, "..")))
        return false;
    if (!*page->match)
        return true;
    AUTO_ARENA struct arena arena = {0};
    g_autofree char *folded = g_utf8_casefold(file_name_to_text(&arena, name), -1);
    return strstr(folded, page->match);
}

/* By name, the folder itself mostly tells enough; on a parallel file system a stat is dear. */
static struct place place_of(const struct page *page, DIR *folder, const struct dirent *entry)
{
    struct place place = {entry->d_type == DT_DIR};
    g_strlcpy(place.name, entry->d_name, sizeof place.name);
    struct statx facts;
    if ((g_str_equal(page->sort, "name") && entry->d_type != DT_LNK &&
         entry->d_type != DT_UNKNOWN) ||
        !file_look(dirfd(folder), entry->d_name, &facts))
        return place;
    place.is_folder = S_ISDIR(facts.stx_mode);
    if (g_str_equal(page->sort, "size") && S_ISREG(facts.stx_mode))
        place.measure = facts.stx_size;
    if (g_str_equal(page->sort, "modified") && facts.stx_mtime.tv_sec > 0)
        place.measure = (uint64_t)facts.stx_mtime.tv_sec * 1000 + facts.stx_mtime.tv_nsec / 1000000;
    return place;
}

static void offer(struct page *page, const struct place *place)
{
    page->total++;
    if (*page->after.name && compare_places(place, &page->after, page) <= 0)
        return;
    if (page->held > page->limit) {
        GSequenceIter *last = g_sequence_iter_prev(g_sequence_get_end_iter(page->places));
        if (compare_places(place, g_sequence_get(last), page) >= 0)
            return;
        g_sequence_remove(last);
        page->held--;
    }
    g_sequence_insert_sorted(page->places, g_memdup2(place, sizeof *place), compare_places, page);
    page->held++;
}

static enum err_code fill(struct page *page, const char *path, struct err *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return file_fail("list", path, err);
    for (const struct dirent *entry = NULL; (errno = 0, entry = readdir(folder));) {
        if (!is_wanted(page, entry->d_name))
            continue;
        struct place place = place_of(page, folder, entry);
        offer(page, &place);
    }
    enum err_code code = errno ? file_fail("list", path, err) : ERR_NONE;
    closedir(folder);
    return code;
}

static enum err_code list_files(struct api_request *request, struct err *err)
{
    struct arena *arena = request->arena;
    const char *path = file_path_of_text(arena, api_text(request, "path"));
    const char *match = api_text(request, "match");
    const char *cursor = api_text(request, "cursor");
    g_autofree char *folded = g_utf8_casefold(match ? match : "", -1);
    g_autoptr(GSequence) places = g_sequence_new(g_free);
    struct page page = {
        .sort = api_text(request, "sort"),
        .is_descending = api_flag(request, "descending"),
        .has_hidden = api_flag(request, "hidden"),
        .match = folded,
        .limit = (size_t)api_integer(request, "limit"),
        .places = places,
    };
    if (cursor && *cursor)
        TRY(read_cursor(cursor, &page.after, arena, err));
    TRY(fill(&page, path, err));

    json_t *items = json_array();
    const struct place *last = NULL;
    GSequenceIter *at = g_sequence_get_begin_iter(places);
    for (size_t i = 0; i < LESSER(page.held, page.limit); i++, at = g_sequence_iter_next(at)) {
        last = g_sequence_get(at);
        json_array_append_new(
            items, file_describe(arena_printf(arena, "%s/%s", path[1] ? path : "", last->name)));
    }
    const char *next = last && page.held > page.limit ? cursor_of(last, arena) : NULL;
    return api_answer(request, 200,
                      json_pack("{so sb so ss? sI}", "path", file_name_json(path), "writable",
                                access(path, W_OK | X_OK) == 0, "items", items, "next", next,
                                "total", (json_int_t)page.total));
}

static enum err_code get_file_entry(struct api_request *request, struct err *err)
{
    const char *path = file_path_of_text(request->arena, api_text(request, "path"));
    if (lstat(path, &(struct stat){0}) < 0)
        return file_fail("look at", path, err);
    return api_answer(request, 200, file_describe(path));
}

const struct api_handler api_file_list_handlers[] = {
    {"list_files", list_files},
    {"get_file_entry", get_file_entry},
    {0},
};
