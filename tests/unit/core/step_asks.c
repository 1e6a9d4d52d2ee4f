#include "step_asks.h"

#include "asks.h"
#include "model/step.h"

const Reply *heard_by(const struct rig *rig, peer_id peer)
{
    return g_hash_table_lookup(rig->heard, GSIZE_TO_POINTER(peer));
}

static peer_id ask_and_listen(struct rig *rig, enum who who, Call call)
{
    const Reply *refusal = rig_call(rig, who, call);
    if (refusal)
        g_hash_table_insert(rig->heard, GSIZE_TO_POINTER(rig->last_peer), (void *)refusal);
    return rig->last_peer;
}

peer_id ask_step(struct rig *rig, struct step_ask ask)
{
    Chunk chunk = CHUNK__INIT;
    chunk.tasks = ask.tasks;
    StepRequest request = STEP_REQUEST__INIT;
    request.chunk = &chunk;
    request.required_nodes = ask.on ? ask.on : "";
    request.exact = ask.exact;
    request.overlap = ask.overlap;
    CreateStep create = CREATE_STEP__INIT;
    create.job_id = ask.job;
    create.request = &request;
    create.immediate = ask.immediate;
    create.unlisted = ask.unlisted;
    return ask_and_listen(rig, ask.who,
                          (Call){.key = {ask.key ? strlen(ask.key) : 0, (uint8_t *)ask.key},
                                 .body_case = CALL__BODY_CREATE_STEP,
                                 .create_step = &create});
}

peer_id ask_join(struct rig *rig, enum who who, uint64_t job, uint32_t step)
{
    JoinStep join = JOIN_STEP__INIT;
    join.job_id = job;
    join.step = step;
    join.measure = step == BATCH_STEP;
    return ask_and_listen(rig, who, (Call){.body_case = CALL__BODY_JOIN_STEP, .join_step = &join});
}

peer_id ask_attend(struct rig *rig, enum who who, uint64_t job, int step)
{
    Attend attend = ATTEND__INIT;
    attend.job_id = job;
    attend.has_step = step != WHOLE_JOB;
    attend.step = (uint32_t)step;
    return ask_and_listen(rig, who, (Call){.body_case = CALL__BODY_ATTEND, .attend = &attend});
}

enum err_code ask_finish(struct rig *rig, enum who who, uint64_t job, int step,
                         uint32_t exit_status)
{
    Outcome outcome = OUTCOME__INIT;
    outcome.exit_status = exit_status;
    Finish finish = FINISH__INIT;
    finish.job_id = job;
    finish.has_step = step != WHOLE_JOB;
    finish.step = (uint32_t)step;
    finish.outcome = &outcome;
    return reply_code(
        rig_call(rig, who, (Call){.body_case = CALL__BODY_FINISH, .finish = &finish}));
}
