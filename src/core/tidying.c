#include "core/tidying.h"

#include "base/time_units.h"
#include "core/answers.h"
#include "core/jobs/review.h"
#include "core/jobs/watch.h"

enum {
    MOST_A_SLICE = 256,
    FEWEST_A_COMMIT = 16,
};

static bool must_await_commit(const struct core *core)
{
    const struct tidying *tidying = &core->tidying;
    size_t most =
        tidying->other_changes ? FEWEST_A_COMMIT + tidying->other_changes * 3 / 4 : MOST_A_SLICE;
    return core->sink.is_live && tidying->changes > 0 && tidying->done >= most;
}

static int64_t answers_due_ms(const struct core *core)
{
    return review_chore_time_ms(answers_next_expiry_ms(core->answers));
}

/* The one that is the longer overdue, so that neither kind starves the other. */
static bool forget_one(struct core *core)
{
    int64_t job_due_ms = 0;
    struct job *job = review_first_ended(core, &job_due_ms);
    int64_t due_ms = sooner_ms(job_due_ms, answers_due_ms(core));
    if (!due_ms || due_ms > core->now_ms)
        return false;
    if (due_ms == job_due_ms) {
        review_wake(core, job);
        watches_settle(core->watches, core);
    } else {
        answers_drop_oldest(core->answers, &core->changes);
    }
    return true;
}

bool tidying_work(struct core *core)
{
    for (size_t count = 0; count < MOST_A_SLICE; count++) {
        size_t changes = core->changes.count;
        if (must_await_commit(core) || !forget_one(core))
            return false;
        core->tidying.done++;
        core->tidying.changes += core->changes.count - changes;
    }
    return true;
}

int64_t tidying_next_due_ms(const struct core *core)
{
    int64_t job_due_ms = 0;
    review_first_ended(core, &job_due_ms);
    return must_await_commit(core) ? 0 : sooner_ms(job_due_ms, answers_due_ms(core));
}

void tidying_note_commit(struct tidying *tidying, size_t changes)
{
    *tidying = (struct tidying){.other_changes = changes - tidying->changes};
}
