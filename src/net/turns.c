#include "net/turns.h"

#include <search.h>

#include "base/alloc.h"

enum {
    SHARES = 4,
    CREDIT_US = 30000,   /* so that a short burst does not rest */
    OVERDRAFT_US = 4000, /* so that many calls still share a commit */
    LONGEST_REST_US = 50000,
    CROWDED_US = 2 * LONGEST_REST_US,
    COMPANY_US = 1000000, /* for which a caller is expected to call again */
};

struct line {
    uint32_t uid;
    struct turns *turns;
    int64_t rested_us;
    int64_t crowded_until_us; /* it has lately had several calls at once */
    size_t under_way;
    int64_t charged_us;       /* while it has work under way: up to when, */
    int64_t charged_share_us; /* and what turns.share_us was then */
    TAILQ_HEAD(, turn) waiting;
    TAILQ_ENTRY(line) link;
};

struct turns {
    void *lines;                 /* a search tree */
    TAILQ_HEAD(, line) rotation; /* those that are not empty */
    uint32_t last_caller;
    /* Until when that user is company, and until when any other is. */
    int64_t last_caller_until_us;
    int64_t others_until_us;
    size_t busy_lines;
    int64_t share_us; /* a clock that runs slower the more users have work under way */
    int64_t shared_until_us;
};

struct turns *turns_new(void)
{
    struct turns *turns = xcalloc(1, sizeof *turns);
    TAILQ_INIT(&turns->rotation);
    return turns;
}

void turns_free(struct turns *turns)
{
    if (turns)
        tdestroy(turns->lines, free);
    free(turns);
}

static int by_uid(const void *a, const void *b)
{
    return COMPARE(((const struct line *)a)->uid, ((const struct line *)b)->uid);
}

static struct line *find_line(struct turns *turns, uint32_t uid)
{
    struct line **found = tfind(&(struct line){uid}, &turns->lines, by_uid);
    if (found)
        return *found;
    struct line *line = xmalloc(sizeof *line);
    *line = (struct line){uid, turns};
    TAILQ_INIT(&line->waiting);
    if (!tsearch(line, &turns->lines, by_uid))
        abort();
    return line;
}

void turn_join(struct turn *turn, struct turns *turns, uint32_t uid, void *item)
{
    if (turn->line)
        return;
    struct line *line = find_line(turns, uid);
    if (TAILQ_EMPTY(&line->waiting))
        TAILQ_INSERT_TAIL(&turns->rotation, line, link);
    turn->line = line;
    turn->item = item;
    TAILQ_INSERT_TAIL(&line->waiting, turn, link);
}

void turn_leave(struct turn *turn)
{
    struct line *line = turn->line;
    if (!line)
        return;
    TAILQ_REMOVE(&line->waiting, turn, link);
    turn->line = NULL;
    if (TAILQ_EMPTY(&line->waiting))
        TAILQ_REMOVE(&line->turns->rotation, line, link);
}

static void charge(struct line *line, int64_t began_us, int64_t ended_us, int64_t cost_us)
{
    int64_t from_us = GREATER(line->rested_us, began_us - CREDIT_US);
    line->rested_us = LESSER(from_us + cost_us * SHARES, ended_us + LONGEST_REST_US);
}

/* Users whose work overlaps wait for the same commits, so they split the time. */
static void charge_so_far(struct line *line, int64_t now_us)
{
    struct turns *turns = line->turns;
    if (turns->busy_lines > 0)
        turns->share_us += (now_us - turns->shared_until_us) / (int64_t)turns->busy_lines;
    turns->shared_until_us = now_us;
    if (line->under_way > 0)
        charge(line, line->charged_us, now_us, turns->share_us - line->charged_share_us);
    line->charged_us = now_us;
    line->charged_share_us = turns->share_us;
}

static bool must_wait(struct line *line, int64_t now_us)
{
    const struct turns *turns = line->turns;
    if (line->under_way > 0 || TAILQ_NEXT(TAILQ_FIRST(&line->waiting), link))
        line->crowded_until_us = now_us + CROWDED_US;
    int64_t company_until_us =
        line->uid == turns->last_caller ? turns->others_until_us : turns->last_caller_until_us;
    if (now_us >= line->crowded_until_us || now_us >= company_until_us)
        return false;
    charge_so_far(line, now_us);
    return line->rested_us > now_us + (line->under_way > 0 ? OVERDRAFT_US : 0);
}

void *turns_take(struct turns *turns, int64_t now_us, int64_t *again_us)
{
    *again_us = 0;
    struct line *line = TAILQ_FIRST(&turns->rotation);
    for (; line && must_wait(line, now_us); line = TAILQ_NEXT(line, link))
        if (line->under_way == 0 && (!*again_us || line->rested_us < *again_us))
            *again_us = line->rested_us;
    if (!line)
        return NULL;
    TAILQ_REMOVE(&turns->rotation, line, link);
    TAILQ_INSERT_TAIL(&turns->rotation, line, link);
    struct turn *turn = TAILQ_FIRST(&line->waiting);
    turn_leave(turn);
    return turn->item;
}

void turns_note_call(struct turns *turns, uint32_t uid, int64_t now_us)
{
    if (uid != turns->last_caller)
        turns->others_until_us = turns->last_caller_until_us;
    turns->last_caller = uid;
    turns->last_caller_until_us = now_us + COMPANY_US;
}

void turn_begin_work(struct turn *turn, struct turns *turns, uint32_t uid, int64_t now_us)
{
    if (turn->working)
        return;
    turn->working = find_line(turns, uid);
    charge_so_far(turn->working, now_us);
    turns->busy_lines += turn->working->under_way++ == 0;
}

bool turn_end_work(struct turn *turn, int64_t now_us)
{
    struct line *line = turn->working;
    turn->working = NULL;
    if (!line)
        return false;
    charge_so_far(line, now_us);
    if (--line->under_way > 0)
        return false;
    line->turns->busy_lines--;
    return !TAILQ_EMPTY(&line->waiting);
}

void turns_note_work(struct turns *turns, uint32_t uid, int64_t began_us, int64_t ended_us)
{
    charge(find_line(turns, uid), began_us, ended_us, ended_us - began_us);
}
