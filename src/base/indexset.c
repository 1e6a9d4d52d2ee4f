#include "base/indexset.h"

#include <string.h>

#include "base/alloc.h"
#include "base/bitmap.h"
#include "base/number.h"

/* Overlapping runs are merged member by member, so their total bounds the work. */
enum {
    MOST_MEMBERS_LISTED = 4 * INDEXSET_LARGEST
};

void indexset_free(struct indexset *set)
{
    free(set->runs);
    *set = (struct indexset){0};
}

static size_t run_length(const struct index_run *run)
{
    return (run->last - run->first) / run->step + 1;
}

static void push_run(struct indexset *set, struct index_run run)
{
    set->runs = xgrow(set->runs, set->run_count, sizeof run);
    set->runs[set->run_count++] = run;
}

void indexset_copy(struct indexset *copy, const struct indexset *set)
{
    for (size_t r = 0; r < set->run_count; r++)
        push_run(copy, set->runs[r]);
}

void indexset_append(struct indexset *set, uint32_t index)
{
    struct index_run *end = set->run_count ? &set->runs[set->run_count - 1] : NULL;
    if (end && index - end->last == end->step) {
        end->last = index;
        return;
    }
    /* Three evenly spaced members make a stride; two could be chance. */
    struct index_run *before = set->run_count > 1 ? end - 1 : NULL;
    if (before && run_length(before) == 1 && run_length(end) == 1 &&
        index - end->first == end->first - before->first) {
        *before = (struct index_run){before->first, index, index - end->first};
        set->run_count--;
        return;
    }
    push_run(set, (struct index_run){index, index, 1});
}

static enum err_code scan_run(const char **cursor, struct index_run *run, struct err *err)
{
    const char *start = *cursor;
    uint64_t first = 0;
    uint64_t step = 1;
    bool sound = number_scan(cursor, &first);
    uint64_t last = first;
    if (sound && **cursor == '-') {
        ++*cursor;
        sound = number_scan(cursor, &last);
        if (sound && **cursor == ':') {
            ++*cursor;
            sound = number_scan(cursor, &step);
        }
    }
    int shown = (int)LESSER(strcspn(start, ","), 60);
    if (!sound || (**cursor && **cursor != ','))
        return err_set(err, ERR_BAD_ARRAY, "'%.*s' is not of the form 7, 1-9 or 1-9:2", shown,
                       start);
    if (last < first || step == 0)
        return err_set(err, ERR_BAD_ARRAY, "'%.*s' does not count upwards", shown, start);
    if (last > INDEXSET_LARGEST)
        return err_set(err, ERR_BAD_ARRAY, "'%.*s' passes the largest task number, %d", shown,
                       start, INDEXSET_LARGEST);
    last -= (last - first) % step;
    *run = (struct index_run){(uint32_t)first, (uint32_t)last, first == last ? 1 : (uint32_t)step};
    return ERR_NONE;
}

static enum err_code merge_runs(struct indexset *set, const struct indexset *listed,
                                struct err *err)
{
    if (indexset_count(listed) > MOST_MEMBERS_LISTED)
        return err_set(err, ERR_BAD_ARRAY, "the ranges overlap and list over %d task numbers",
                       MOST_MEMBERS_LISTED);
    uint32_t largest = 0;
    for (size_t r = 0; r < listed->run_count; r++)
        largest = GREATER(largest, listed->runs[r].last);
    AUTO_FREE struct bitmap *members = bitmap_new((size_t)largest + 1);
    INDEXSET_FOR_EACH (i, listed)
        bitmap_set(members, i, true);
    BITMAP_FOR_EACH (index, members)
        indexset_append(set, (uint32_t)index);
    return ERR_NONE;
}

enum err_code indexset_parse(struct indexset *set, const char *text, struct err *err)
{
    AUTO_INDEXSET struct indexset listed = {0};
    do {
        struct index_run run = {0};
        TRY(scan_run(&text, &run, err));
        push_run(&listed, run);
    } while (*text++ == ',');
    if (listed.run_count > 1)
        return merge_runs(set, &listed, err);
    push_run(set, listed.runs[0]);
    return ERR_NONE;
}

void indexset_format(struct buf *out, const struct indexset *set)
{
    for (size_t r = 0; r < set->run_count; r++) {
        const struct index_run *run = &set->runs[r];
        if (r > 0)
            buf_add_char(out, ',');
        number_format(out, run->first, 0);
        if (run->last == run->first)
            continue;
        bool pair = run->step > 1 && run_length(run) == 2;
        buf_add_char(out, pair ? ',' : '-');
        number_format(out, run->last, 0);
        if (run->step > 1 && !pair)
            buf_printf(out, ":%u", run->step);
    }
}

size_t indexset_count(const struct indexset *set)
{
    size_t count = 0;
    for (size_t r = 0; r < set->run_count; r++)
        count += run_length(&set->runs[r]);
    return count;
}

static int compare_to_span(const void *key, const void *element)
{
    uint32_t index = *(const uint32_t *)key;
    const struct index_run *run = element;
    return index < run->first ? -1 : index > run->last;
}

static struct index_run *run_holding(const struct indexset *set, uint32_t index)
{
    if (set->run_count == 0)
        return NULL;
    struct index_run *run =
        bsearch(&index, set->runs, set->run_count, sizeof *run, compare_to_span);
    return run && (index - run->first) % run->step == 0 ? run : NULL;
}

size_t indexset_count_listed(const char *text)
{
    AUTO_INDEXSET struct indexset set = {0};
    struct err malformed;
    return indexset_parse(&set, text, &malformed) ? 0 : indexset_count(&set);
}

bool indexset_contains(const struct indexset *set, uint32_t index)
{
    return run_holding(set, index) != NULL;
}

bool indexset_contains_all(const struct indexset *set, const struct indexset *part)
{
    INDEXSET_FOR_EACH (index, part)
        if (!indexset_contains(set, index))
            return false;
    return true;
}

/* Replaces the run by its parts on either side of `index`. */
static void cut_run(struct indexset *set, size_t position, uint32_t index)
{
    struct index_run run = set->runs[position];
    struct index_run parts[2];
    size_t part_count = 0;
    if (index > run.first)
        parts[part_count++] = (struct index_run){run.first, index - run.step, run.step};
    if (index < run.last)
        parts[part_count++] = (struct index_run){index + run.step, run.last, run.step};
    if (part_count == 2)
        set->runs = xgrow(set->runs, set->run_count, sizeof run);
    struct index_run *at = set->runs + position;
    memmove(at + part_count, at + 1, (set->run_count - position - 1) * sizeof run);
    memcpy(at, parts, part_count * sizeof run);
    set->run_count = set->run_count + part_count - 1;
}

void indexset_take(struct indexset *set, const struct indexset *wanted, struct indexset *taken)
{
    /* Starting a task takes one member, and must not cost a walk over a million. */
    if (wanted->run_count == 1 && run_length(wanted->runs) == 1) {
        uint32_t index = wanted->runs->first;
        struct index_run *run = run_holding(set, index);
        if (run) {
            cut_run(set, (size_t)(run - set->runs), index);
            indexset_append(taken, index);
        }
        return;
    }
    struct indexset kept = {0};
    INDEXSET_FOR_EACH (i, set)
        indexset_append(indexset_contains(wanted, i) ? taken : &kept, i);
    indexset_free(set);
    *set = kept;
}

bool indexset_overlaps(const struct indexset *a, const struct indexset *b)
{
    const struct indexset *small = indexset_count(a) <= indexset_count(b) ? a : b;
    const struct indexset *large = small == a ? b : a;
    INDEXSET_FOR_EACH (i, small)
        if (indexset_contains(large, i))
            return true;
    return false;
}
