#include "cli/survey.h"

#include "base/clock.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/dial.h"

enum {
    MOST_AT_ONCE = 32,
    PATIENCE_MS = 15000,
    RETRY_PATIENCE_MS = 2000, /* enough for an agent's restart */
    LOOK_PERIOD_MS = 100,
};

struct question {
    size_t share;
    struct dial dial; /* its descriptor is -1 between tries */
    int64_t began_ms;
    int64_t try_at_ms;
    unsigned failures;
};

struct survey {
    const Grant *grant;
    const char *node_socket;
    struct arena *arena;
    struct survey_answer *answers;
};

static void ask(const struct survey *survey, struct question *question)
{
    Dial dial = DIAL__INIT;
    dial.grant = (Grant *)survey->grant;
    dial.share = (uint32_t)question->share;
    dial.measure = true;
    NodeCall call = NODE_CALL__INIT;
    call.body_case = NODE_CALL__BODY_DIAL;
    call.dial = &dial;
    dial_start_call(&question->dial, survey->node_socket, &call);
}

/* False once it is settled. */
static bool pursue(const struct survey *survey, struct question *question, int64_t now_ms)
{
    if (now_ms < question->try_at_ms)
        return true;
    if (question->dial.fd < 0)
        ask(survey, question);
    struct err err;
    err_fill(&err, ERR_UNREACHABLE, "no answer in %d seconds", PATIENCE_MS / 1000);
    enum dial_state state = dial_advance(&question->dial, &err);
    if (state == DIAL_WAITING && now_ms - question->began_ms < PATIENCE_MS)
        return true;
    struct survey_answer *answer = &survey->answers[question->share];
    answer->reply = wire_copy(survey->arena, question->dial.reply);
    dial_free(&question->dial);
    if (state == DIAL_AGAIN && now_ms - question->began_ms < RETRY_PATIENCE_MS) {
        question->try_at_ms = now_ms + dial_pause_ms(++question->failures);
        return true;
    }
    if (!answer->reply && err.code != ERR_JOB_ENDED)
        answer->trouble = arena_strdup(survey->arena, err.message);
    return false;
}

enum err_code survey_get_grant(uint64_t job_id, const uint32_t *step, struct arena *arena,
                               StepGranted **granted, struct err *err)
{
    JoinStep join = JOIN_STEP__INIT;
    join.job_id = job_id;
    join.step = step ? *step : 0;
    join.measure = true;
    join.whole_job = !step;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_JOIN_STEP, &join, arena, &reply, err));
    *granted = reply->step_granted;
    return ERR_NONE;
}

struct survey_answer *survey_nodes(const StepGranted *granted, struct arena *arena)
{
    size_t count = granted->step->n_shares;
    const struct survey survey = {granted->grant, client_node_socket(arena), arena,
                                  arena_alloc(arena, count * sizeof(struct survey_answer))};
    struct question open[MOST_AT_ONCE];
    size_t open_count = 0;
    for (size_t next = 0; next < count || open_count > 0;) {
        int64_t now_ms = clock_steady_ms();
        while (next < count && open_count < MOST_AT_ONCE)
            open[open_count++] = (struct question){next++, {.fd = -1}, now_ms};
        struct pollfd awaited[MOST_AT_ONCE];
        size_t kept = 0;
        for (size_t i = 0; i < open_count; i++) {
            if (!pursue(&survey, &open[i], now_ms))
                continue;
            awaited[kept] = dial_pollfd(&open[i].dial);
            open[kept++] = open[i];
        }
        if (kept == open_count)
            poll(awaited, kept, LOOK_PERIOD_MS);
        open_count = kept;
    }
    return survey.answers;
}
