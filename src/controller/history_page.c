#include "controller/history_page.h"

#include "base/indexset.h"
#include "model/job.h"
#include "model/wire.h"

static uint32_t bit_of(JobState state)
{
    return (size_t)state < HISTORY_PAGE_STATES ? 1U << state : 0;
}

void history_page_init(struct history_page *page, const ListHistory *query)
{
    *page = (struct history_page){
        query->page, .filter = query->filter ? *query->filter : (JobFilter)JOB_FILTER__INIT};
    JobFilter *filter = &page->filter;
    uint32_t ended = 0;
    for (JobState state = 0; state <= JOB_STATE__PREEMPTED; state++)
        ended |= job_state_is_final(state) ? bit_of(state) : 0;
    for (size_t i = 0; i < filter->n_states; i++)
        page->wanted_states |= bit_of(filter->states[i]);
    if (!page->wanted_states)
        page->wanted_states = ended;
    uint32_t given = page->wanted_states | (page->wish->after ? 0 : ended);
    filter->states = page->states;
    filter->n_states = 0;
    for (JobState state = 0; state <= JOB_STATE__PREEMPTED; state++)
        if (given & bit_of(state))
            filter->states[filter->n_states++] = state;
}

bool history_page_has_room_for(const struct history_page *page, const Job *job)
{
    return page->total < page->wish->limit && page->wanted_states & bit_of(job->state);
}

void history_page_add(struct history_page *page, const Job *job)
{
    if (history_page_has_room_for(page, job))
        page->last_id = job->id;
    page->total += (page->wanted_states & bit_of(job->state)) != 0;
    page->by_state[job->state] += job->array ? indexset_count_listed(job->array->tasks) : 1;
}

bool history_page_is_settled(const struct history_page *page)
{
    return page->wish->after && page->total > page->wish->limit;
}

PageFacts *history_page_facts(struct history_page *page, struct arena *arena)
{
    PageFacts *facts = wire_new(arena, &page_facts__descriptor);
    if (page->total > page->wish->limit) {
        facts->next = wire_new(arena, &page_mark__descriptor);
        facts->next->id = page->last_id;
    }
    if (!page->wish->after) {
        facts->total = page->total;
        facts->by_state = page->by_state;
        facts->n_by_state = HISTORY_PAGE_STATES;
    }
    return facts;
}
