#include "shepherd/step_ends.h"

#include <string.h>

#include "base/alloc.h"
#include "model/step.h"
#include "model/wire.h"

struct step_end {
    StepEnded *ended;
    struct step_end *older;
    struct step_end *next_unsent;
    bool unsent;
};

void step_ends_free(struct step_ends *ends)
{
    for (size_t i = 0; i < ends->count; i++) {
        free(ends->by_id[i]->ended);
        free(ends->by_id[i]);
    }
    free(ends->by_id);
    *ends = (struct step_ends){0};
}

static size_t position_of(const struct step_ends *ends, uint32_t step)
{
    size_t low = 0;
    for (size_t high = ends->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ends->by_id[middle]->ended->step < step)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct step_end *find(const struct step_ends *ends, uint32_t step)
{
    size_t at = position_of(ends, step);
    return at < ends->count && ends->by_id[at]->ended->step == step ? ends->by_id[at] : NULL;
}

void step_ends_add(struct step_ends *ends, const StepEnded *ended)
{
    struct step_end *end = xmalloc(sizeof *end);
    *end = (struct step_end){wire_clone(ended), ends->newest};
    if (ended->step < FIRST_UNLISTED_STEP)
        ends->newest = end;
    size_t at = position_of(ends, ended->step);
    ends->by_id = xgrow(ends->by_id, ends->count, sizeof(struct step_end *));
    memmove(&ends->by_id[at + 1], &ends->by_id[at], (ends->count - at) * sizeof(struct step_end *));
    ends->by_id[at] = end;
    ends->count++;
    step_ends_repeat(ends, ended->step);
}

const StepEnded *step_ends_find(const struct step_ends *ends, uint32_t step)
{
    const struct step_end *end = find(ends, step);
    return end ? end->ended : NULL;
}

void step_ends_repeat(struct step_ends *ends, uint32_t step)
{
    struct step_end *end = step < FIRST_UNLISTED_STEP ? find(ends, step) : NULL;
    if (!end || end->unsent)
        return;
    end->unsent = true;
    end->next_unsent = NULL;
    *(ends->first_unsent ? &ends->last_unsent->next_unsent : &ends->first_unsent) = end;
    ends->last_unsent = end;
}

StepEnded *step_ends_take_unsent(struct step_ends *ends)
{
    struct step_end *end = ends->first_unsent;
    if (!end)
        return NULL;
    end->unsent = false;
    ends->first_unsent = end->next_unsent;
    return end->ended;
}

void step_ends_attach(struct step_ends *ends, Ended *ended)
{
    ended->steps = ends->latest;
    ended->n_steps = 0;
    for (const struct step_end *end = ends->newest; end && ended->n_steps < STEP_ENDS_LATEST;
         end = end->older)
        ended->steps[ended->n_steps++] = end->ended;
}
