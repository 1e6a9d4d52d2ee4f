#include "shepherd/callers.h"

#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

#include "base/io.h"
#include "base/log.h"
#include "model/release.h"
#include "model/step.h"
#include "model/wire.h"
#include "net/dial.h"
#include "net/unix.h"
#include "shepherd/usage.h"
#include "shepherd/variables.h"

static bool is_for(const Launch *launch, const Step *step, uint32_t share)
{
    const Job *job = launch->job;
    return step && step->job_id == job->id && step->attempt == job->attempt &&
           (step->uid == job->owner->uid || step->id == BATCH_STEP) && share < step->n_shares &&
           strcmp(step->shares[share]->node, job->placement->shares[launch->position]->node) == 0;
}

static enum err_code answer_dial(struct steps *steps, bool script_is_running, Series *series,
                                 const Dial *dial, int connection, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Step *step =
        wire_unpack(&arena, &step__descriptor, dial->grant->step.data, dial->grant->step.len);
    if (!is_for(steps->launch, step, dial->share))
        return err_set(err, ERR_DENIED, "the grant is not for this job, user and node");
    if (!dial->measure && step->id == BATCH_STEP)
        return err_set(err, ERR_DENIED, "the grant is only for measuring");
    if (!dial->measure)
        return steps_connect(steps, dial->grant, step, dial->share, connection, err);
    NodeReply reply = NODE_REPLY__INIT;
    reply.series = series;
    if (script_is_running)
        usage_add(&reply, steps->containment, PART_SCRIPT, 1, &arena);
    steps_measure(steps, &arena, &reply);
    dial_answer(connection, &reply);
    return ERR_NONE;
}

static enum err_code take_in(const struct steps *steps, int connection, struct err *err)
{
    struct ucred guest;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &guest, &(socklen_t){sizeof guest}) < 0)
        return err_sys(err, "cannot tell who is logging in");
    AUTO_CLOSE int mounts = -1;
    enum err_code adopting = containment_adopt(steps->containment, guest.pid, &mounts, err);
    if (adopting != ERR_NONE && adopting != ERR_UNSUPPORTED)
        return adopting;
    log_job(LOG_LEVEL_INFO, steps->launch->job->id, "its owner logged in, as pid %d%s", guest.pid,
            adopting ? ", and stays outside it for want of cgroups" : "");

    AUTO_ARENA struct arena arena = {0};
    NodeReply reply = NODE_REPLY__INIT;
    reply.variables = variables_of_node(steps->containment, steps->node, steps->launch, &arena,
                                        &reply.n_variables);
    reply.mounts_follow = mounts >= 0;
    if (dial_answer(connection, &reply) && mounts >= 0)
        unix_send(connection, "", 1, mounts);
    return ERR_NONE;
}

static enum err_code answer_login(const struct steps *steps, const Login *login, int connection,
                                  struct err *err)
{
    if (login->uid != steps->launch->job->owner->uid || steps->launch->job->request->errand)
        return err_set(err, ERR_DENIED, "the job is another user's");
    TRY(steps_check_open(steps, err));
    if (login->enter)
        return take_in(steps, connection, err);
    NodeReply yes = NODE_REPLY__INIT;
    dial_answer(connection, &yes);
    return ERR_NONE;
}

void callers_answer(struct steps *steps, bool script_is_running, Series *series,
                    ProtobufCBinaryData packed, int connection)
{
    AUTO_ARENA struct arena arena = {0};
    const NodeCall *call = wire_unpack(&arena, &node_call__descriptor, packed.data, packed.len);
    struct err err;
    enum err_code code =
        err_set(&err, ERR_UNSUPPORTED, "the job's shepherd does not know the call");
    if (call && release_check_peer(call->release, "the command", "the job's shepherd", &err))
        code = err.code;
    else if (call && call->body_case == NODE_CALL__BODY_DIAL && call->dial->grant)
        code = answer_dial(steps, script_is_running, series, call->dial, connection, &err);
    else if (call && call->body_case == NODE_CALL__BODY_LOGIN)
        code = answer_login(steps, call->login, connection, &err);
    if (code != ERR_NONE)
        dial_refuse(connection, &err);
}
