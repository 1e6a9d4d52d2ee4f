/* tidying.h - forgetting ended jobs and old answers.
 *
 * They fall due in thousands at a time, so that an idle controller seldom wakes. Nobody waits for
 * them, so a live core adds to each commit only three for every four other changes of the last one.
 * That keeps up, since a job takes at least two changes, and an answer comes with another.
 */
#ifndef CORE_TIDYING_H
#define CORE_TIDYING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct core;

/* Zeroed at first. */
struct tidying {
    size_t done;          /* for the next commit */
    size_t changes;       /* that this has added to it */
    size_t other_changes; /* in the last commit */
};

/* Whether it should be called again at once. */
bool tidying_work(struct core *core);

/* 0 if nothing can fall due before the next commit. */
int64_t tidying_next_due_ms(const struct core *core);

void tidying_note_commit(struct tidying *tidying, size_t changes);

#endif
