#include "core/listing/shelf_merge.h"

#include <string.h>

struct head {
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

void shelf_merge_free(struct shelf_merge *merge)
{
    if (merge->heap)
        g_array_unref(merge->heap);
}

static bool advance(const struct shelf_merge *merge, struct head *head)
{
    head->job = (merge->descending ? job_cursor_previous : job_cursor_next)(&head->cursor);
    head->mark.id = head->cursor.passed_id;
    return head->job;
}

void shelf_merge_add(struct shelf_merge *merge, const struct shelf *shelf, struct mark mark)
{
    const struct mark *after = merge->after;
    mark.id = after ? after->id : 0;
    int order = after ? mark_compare(&mark, after, merge->descending) : 1;
    uint64_t start = merge->descending ? UINT64_MAX : 0;
    struct head head = {mark, {&shelf->jobs, order ? start : mark.id}};
    if (order < 0 || !advance(merge, &head))
        return;
    if (!merge->heap)
        merge->heap = g_array_new(false, false, sizeof head);
    g_array_append_val(merge->heap, head);
}

static void sink(const struct shelf_merge *merge, size_t at)
{
    struct head *heap = &g_array_index(merge->heap, struct head, 0);
    for (size_t child = 0; (child = 2 * at + 1) < merge->heap->len; at = child) {
        if (child + 1 < merge->heap->len &&
            mark_compare(&heap[child + 1].mark, &heap[child].mark, merge->descending) < 0)
            child++;
        if (mark_compare(&heap[at].mark, &heap[child].mark, merge->descending) < 0)
            return;
        struct head lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

struct job *shelf_merge_next(struct shelf_merge *merge)
{
    if (!merge->heap || merge->heap->len == 0)
        return NULL;
    for (size_t at = merge->heap->len / 2; !merge->has_begun && at-- > 0;)
        sink(merge, at);
    merge->has_begun = true;

    struct head *leader = &g_array_index(merge->heap, struct head, 0);
    struct job *job = leader->job;
    if (!advance(merge, leader))
        g_array_remove_index_fast(merge->heap, 0);
    sink(merge, 0);
    return job;
}
