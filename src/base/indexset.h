/* indexset.h - the task numbers of a job array, held as strided runs. A zeroed set is empty. */
#ifndef BASE_INDEXSET_H
#define BASE_INDEXSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/err.h"

enum {
    INDEXSET_LARGEST = 4000000
};

/* first, first + step, ... last. Runs ascend, and their spans never overlap. */
struct index_run {
    uint32_t first;
    uint32_t last;
    uint32_t step;
};

struct indexset {
    struct index_run *runs;
    size_t run_count;
};

void indexset_free(struct indexset *set);
#define AUTO_INDEXSET __attribute__((cleanup(indexset_free)))

/* Fills an empty set from "1,4-6,10-20:5", in any order and with any overlap. */
MUST_USE enum err_code indexset_parse(struct indexset *set, const char *text, struct err *err);
void indexset_format(struct buf *out, const struct indexset *set);

size_t indexset_count(const struct indexset *set);
size_t indexset_count_listed(const char *text); /* 0 if it is malformed */
bool indexset_contains(const struct indexset *set, uint32_t index);
bool indexset_contains_all(const struct indexset *set, const struct indexset *part);

/* `break` does not leave this loop; `return` does. */
#define INDEXSET_FOR_EACH(index, set) \
    for (size_t run_ = 0; run_ < (set)->run_count; run_++) \
        for (uint32_t index = (set)->runs[run_].first; (index) <= (set)->runs[run_].last; \
             (index) += (set)->runs[run_].step)

/* Fills an empty set. */
void indexset_copy(struct indexset *copy, const struct indexset *set);

/* `index` must be above every member. */
void indexset_append(struct indexset *set, uint32_t index);

/* Moves the members that `wanted` also has into the empty set `taken`. */
void indexset_take(struct indexset *set, const struct indexset *wanted, struct indexset *taken);
bool indexset_overlaps(const struct indexset *a, const struct indexset *b);

#endif
