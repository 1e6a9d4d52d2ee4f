#include "net/turns.h"

#include <search.h>
#include <stdbool.h>

#include "base/alloc.h"

enum {
    SHARES = 3,
    CREDIT_US = 30000, /* so that a short burst does not rest */
    LONGEST_REST_US = 50000,
    COMPANY_US = 1000000, /* for which a caller is expected to call again */
};

struct line {
    uint32_t uid;
    struct turns *turns;
    int64_t rested_us;
    TAILQ_HEAD(, turn) waiting;
    TAILQ_ENTRY(line) link;
};

struct turns {
    void *lines;                 /* a search tree */
    TAILQ_HEAD(, line) rotation; /* those that are not empty */
    struct line *taken;
    uint32_t last_caller;
    /* Until when that user is company, and until when any other is. */
    int64_t last_caller_until_us;
    int64_t others_until_us;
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
    *turn = (struct turn){line, item};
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

static bool is_resting(const struct line *line, int64_t now_us)
{
    const struct turns *turns = line->turns;
    bool has_backlog = TAILQ_NEXT(TAILQ_FIRST(&line->waiting), link) != NULL;
    int64_t company_until_us =
        line->uid == turns->last_caller ? turns->others_until_us : turns->last_caller_until_us;
    return has_backlog && now_us < line->rested_us && now_us < company_until_us;
}

void *turns_take(struct turns *turns, int64_t now_us, int64_t *again_us)
{
    *again_us = 0;
    struct line *line = TAILQ_FIRST(&turns->rotation);
    for (; line && is_resting(line, now_us); line = TAILQ_NEXT(line, link))
        *again_us = *again_us ? LESSER(*again_us, line->rested_us) : line->rested_us;
    if (!line)
        return NULL;
    TAILQ_REMOVE(&turns->rotation, line, link);
    TAILQ_INSERT_TAIL(&turns->rotation, line, link);
    struct turn *turn = TAILQ_FIRST(&line->waiting);
    turn_leave(turn);
    turns->taken = line;
    return turn->item;
}

void turns_note_call(struct turns *turns, uint32_t uid, int64_t now_us)
{
    if (uid != turns->last_caller)
        turns->others_until_us = turns->last_caller_until_us;
    turns->last_caller = uid;
    turns->last_caller_until_us = now_us + COMPANY_US;
}

void turns_note_work(struct turns *turns, int64_t began_us, int64_t ended_us)
{
    struct line *line = turns->taken;
    int64_t from_us = GREATER(line->rested_us, began_us - CREDIT_US);
    line->rested_us = LESSER(from_us + (ended_us - began_us) * SHARES, ended_us + LONGEST_REST_US);
}
