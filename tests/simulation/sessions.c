/* sessions.c - commands that stay with an interactive job, or with a step. */
#include "shepherd.h"
#include "workload.h"

static void quit(void *command)
{
    command_quit(command);
}

/* Most say that they are done. The others are killed. */
static void finish(void *subject)
{
    struct command *attending = subject;
    const Attend *attend = attending->call->attend;
    after(one_in(5) ? 0 : SECONDS(5), quit, attending);
    if (attending->is_over)
        return;
    Finish *done =
        MAKE(Finish, finish, .job_id = attend->job_id, .has_step = attend->has_step,
             .step = attend->step, .outcome = MAKE(Outcome, outcome, .exit_status = one_in(4)));
    command_run((struct command){attending->who, TALLY_OTHER_CALLS}, CALL(FINISH, finish, done));
}

static void attend(enum who who, Attend *what, int64_t length_ms)
{
    struct command attending = {who, TALLY_OTHER_CALLS, .is_patient = true};
    after(length_ms, finish, command_run(attending, CALL(ATTEND, attend, what)));
}

void attend_job(enum who who, uint64_t job_id)
{
    attend(who, MAKE(Attend, attend, .job_id = job_id), roll(1000, 150000));
}

static void hear_granted(struct command *command, const Reply *reply)
{
    if (reply->body_case != REPLY__BODY_STEP_GRANTED || !command->is_over)
        return;
    const Step *step = reply->step_granted->step;
    int length_ms = roll(1, 40000);
    for (size_t i = 0; i < step->n_shares; i++) {
        AttemptId *id = MAKE(AttemptId, attempt_id, .job_id = step->job_id,
                             .attempt = step->attempt, .position = step->shares[i]->position);
        shepherd_start_step(shepherd_find(machine_named(step->shares[i]->node), id), step->id,
                            roll(1, length_ms));
    }
    attend(command->who,
           MAKE(Attend, attend, .job_id = step->job_id, .has_step = true, .step = step->id),
           length_ms);
}

void run_step(void)
{
    const Job *job = some_job(true);
    for (int count = roll(1, 3); job && count > 0; count--) {
        Chunk *chunk = MAKE(Chunk, chunk, .tasks = roll(0, 3));
        chunk->cpus_per_task = roll(0, 1);
        if (one_in(6))
            PUSH(chunk, gres, MAKE(Gres, gres, .name = "gpu", .count = 1));
        StepRequest *request = MAKE(StepRequest, step_request, .chunk = chunk, .exact = one_in(2));
        request->overlap = one_in(5);
        request->distribution = roll(DISTRIBUTION__BLOCK, DISTRIBUTION__CYCLIC);
        for (uint32_t i = 0; job->request->resources->n_components > 0 && i < 2; i++)
            PUSH(request, parts, MAKE(StepPart, step_part, .chunk = chunk, .component = i));
        CreateStep *create = MAKE(CreateStep, create_step, .job_id = job->id, .request = request,
                                  .immediate = one_in(4));
        command_run((struct command){job->owner->uid, TALLY_OTHER_CALLS, hear_granted,
                                     .is_patient = !create->immediate},
                    CALL(CREATE_STEP, create_step, create));
    }
}
