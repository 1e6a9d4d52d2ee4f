/* history_page.h - chooses the jobs of one page of history, as ListHistory.page says, and counts
 * all those of the period for the first. It is given them by descending id.
 */
#ifndef CONTROLLER_HISTORY_PAGE_H
#define CONTROLLER_HISTORY_PAGE_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/call.pb-c.h"

enum {
    HISTORY_PAGE_STATES = JOB_STATE__PREEMPTED + 1
};

struct history_page {
    const PageWish *wish;
    uint32_t wanted_states; /* a bit for each */
    JobFilter filter;       /* for the jobs that it is to be given */
    JobState states[HISTORY_PAGE_STATES];

    uint64_t total;
    uint64_t by_state[HISTORY_PAGE_STATES];
    uint64_t last_id; /* on the page */
};

/* It borrows the query, points into itself, and needs no freeing. */
void history_page_init(struct history_page *page, const ListHistory *query);

/* Whether the job would be on the page, if it were the next to be given. */
bool history_page_has_room_for(const struct history_page *page, const Job *job);

void history_page_add(struct history_page *page, const Job *job);

/* No more jobs need be given. */
bool history_page_is_settled(const struct history_page *page);

/* They live in the arena, and point into the page. */
PageFacts *history_page_facts(struct history_page *page, struct arena *arena);

#endif
