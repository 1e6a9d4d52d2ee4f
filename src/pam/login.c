#include "pam/login.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "base/io.h"
#include "net/dial.h"
#include "net/unix.h"

enum {
    PATIENCE_MS = 10000
};

static enum err_code await(struct pollfd wanted, struct err *err)
{
    if (TEMP_FAILURE_RETRY(poll(&wanted, 1, PATIENCE_MS)) <= 0)
        return err_set(err, ERR_UNREACHABLE, "no answer in %d seconds", PATIENCE_MS / 1000);
    return ERR_NONE;
}

static enum err_code ask(struct dial *dial, const char *node_socket, const NodeCall *call,
                         struct err *err)
{
    dial_start_call(dial, node_socket, call);
    enum dial_state state = DIAL_WAITING;
    while ((state = dial_advance(dial, err)) == DIAL_WAITING)
        TRY(await(dial_pollfd(dial), err));
    return state == DIAL_CONNECTED ? ERR_NONE : err->code;
}

static enum err_code enter_mounts(const struct dial *dial, struct err *err)
{
    TRY(await(dial_pollfd(dial), err));
    AUTO_CLOSE int mounts = unix_receive_descriptor(dial->fd);
    if (mounts < 0 || setns(mounts, CLONE_NEWNS) < 0)
        return err_sys(err, "cannot enter the job's mounts");
    return ERR_NONE;
}

static int newest_first(const void *a, const void *b)
{
    return COMPARE((*(AttemptId *const *)b)->job_id, (*(AttemptId *const *)a)->job_id);
}

/* The agent does not know whose the jobs are that it found running, so each shepherd is asked. */
static enum err_code find_job(const char *node_socket, Login *login, struct dial *found,
                              struct err *err)
{
    NodeCall call = NODE_CALL__INIT;
    call.body_case = NODE_CALL__BODY_LIST_ATTEMPTS;
    call.list_attempts = login->uid;
    AUTO_DIAL struct dial listing;
    if (ask(&listing, node_socket, &call, err) != ERR_NONE) {
        err_prefix(err, "cannot tell whether you have a job on this node");
        return ERR_UNREACHABLE;
    }
    const NodeReply *list = listing.reply;
    if (list->n_attempts > 0)
        qsort(list->attempts, list->n_attempts, sizeof(AttemptId *), newest_first);

    err_fill(err, ERR_DENIED, "you have no running job on this node");
    call.body_case = NODE_CALL__BODY_LOGIN;
    call.login = login;
    for (size_t i = 0; i < list->n_attempts; i++) {
        login->id = list->attempts[i];
        struct err refusal;
        if (ask(found, node_socket, &call, &refusal) == ERR_NONE)
            return ERR_NONE;
        dial_free(found);
        if (refusal.code != ERR_DENIED)
            err_fill(err, ERR_DENIED, "you have no running job on this node: %s", refusal.message);
    }
    return ERR_DENIED;
}

enum err_code login_check(const char *node_socket, uid_t uid, struct err *err)
{
    Login login = LOGIN__INIT;
    login.uid = uid;
    AUTO_DIAL struct dial job = {.fd = -1};
    return find_job(node_socket, &login, &job, err);
}

enum err_code login_enter(const char *node_socket, uid_t uid, struct strlist *variables,
                          struct err *err)
{
    Login login = LOGIN__INIT;
    login.uid = uid;
    login.enter = true;
    AUTO_DIAL struct dial job = {.fd = -1};
    TRY(find_job(node_socket, &login, &job, err));
    for (size_t i = 0; i < job.reply->n_variables; i++)
        strlist_add(variables, job.reply->variables[i]);
    return job.reply->mounts_follow ? enter_mounts(&job, err) : ERR_NONE;
}
