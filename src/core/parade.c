#include "core/parade.h"

#include <string.h>

struct marcher {
    struct mark mark;
    struct job_cursor cursor;
    struct job *job;
};

int mark_compare(const struct mark *a, const struct mark *b, bool descending)
{
    int order = a->text == b->text ? 0 : g_ascii_strcasecmp(a->text, b->text);
    order = order ? order : COMPARE(a->number, b->number);
    order = order ? order : COMPARE(a->id, b->id);
    return descending ? -order : order;
}

void parade_free(struct parade *parade)
{
    if (parade->heap)
        g_array_unref(parade->heap);
}

static bool advance(const struct parade *parade, struct marcher *marcher)
{
    marcher->job = (parade->descending ? job_cursor_previous : job_cursor_next)(&marcher->cursor);
    marcher->mark.id = marcher->cursor.passed_id;
    return marcher->job;
}

void parade_add(struct parade *parade, const struct shelf *shelf, struct mark mark)
{
    const struct mark *after = parade->after;
    mark.id = after ? after->id : 0;
    int order = after ? mark_compare(&mark, after, parade->descending) : 1;
    uint64_t start = parade->descending ? UINT64_MAX : 0;
    struct marcher marcher = {mark, {&shelf->jobs, order ? start : mark.id}};
    if (order < 0 || !advance(parade, &marcher))
        return;
    if (!parade->heap)
        parade->heap = g_array_new(false, false, sizeof marcher);
    g_array_append_val(parade->heap, marcher);
}

static void sink(const struct parade *parade, size_t at)
{
    struct marcher *heap = &g_array_index(parade->heap, struct marcher, 0);
    for (size_t child = 0; (child = 2 * at + 1) < parade->heap->len; at = child) {
        if (child + 1 < parade->heap->len &&
            mark_compare(&heap[child + 1].mark, &heap[child].mark, parade->descending) < 0)
            child++;
        if (mark_compare(&heap[at].mark, &heap[child].mark, parade->descending) < 0)
            return;
        struct marcher lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

struct job *parade_next(struct parade *parade)
{
    if (!parade->heap || parade->heap->len == 0)
        return NULL;
    for (size_t at = parade->heap->len / 2; !parade->has_begun && at-- > 0;)
        sink(parade, at);
    parade->has_begun = true;

    struct marcher *leader = &g_array_index(parade->heap, struct marcher, 0);
    struct job *job = leader->job;
    if (!advance(parade, leader))
        g_array_remove_index_fast(parade->heap, 0);
    sink(parade, 0);
    return job;
}
