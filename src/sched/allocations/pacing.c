#include "sched/allocations/pacing.h"

#include "base/macros.h"

static bool has_come(int64_t due_ms, int64_t longest_ms, int64_t now_ms)
{
    return due_ms <= now_ms || due_ms > now_ms + longest_ms;
}

bool pacing_may_ask(const struct pacing *pacing, int64_t now_ms)
{
    return has_come(pacing->retry_ms, pacing->pause_ms, now_ms);
}

void pacing_failed(struct pacing *pacing, int64_t now_ms)
{
    int64_t pause_ms = GREATER(pacing->pause_ms * 2, PACING_FIRST_PAUSE_MS);
    pacing->pause_ms = LESSER(pause_ms, PACING_LONGEST_PAUSE_MS);
    pacing->retry_ms = now_ms + pacing->pause_ms;
}

void pacing_succeeded(struct pacing *pacing)
{
    pacing->pause_ms = 0;
    pacing->retry_ms = 0;
}

bool pacing_poll_is_due(const struct pacing *pacing, int64_t now_ms)
{
    return has_come(pacing->poll_ms, PACING_LONGEST_GAP_MS, now_ms);
}

void pacing_polled(struct pacing *pacing, int64_t now_ms)
{
    int64_t gap_ms = GREATER(pacing->gap_ms * 2, PACING_FIRST_GAP_MS);
    pacing->gap_ms = LESSER(gap_ms, PACING_LONGEST_GAP_MS);
    pacing->polled_ms = now_ms;
    pacing->poll_ms = now_ms + pacing->gap_ms;
}

void pacing_expect_news(struct pacing *pacing, int64_t at_ms)
{
    pacing->gap_ms = 0;
    pacing->poll_ms = GREATER(at_ms, pacing->polled_ms + PACING_FIRST_GAP_MS);
}
