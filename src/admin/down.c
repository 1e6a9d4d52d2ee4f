/* down.c - `drover down`: stopping a cluster, and first, if asked, its jobs. */
#include <unistd.h>

#include "admin/cluster.h"
#include "admin/commands.h"
#include "admin/personal.h"
#include "admin/process.h"
#include "base/clock.h"
#include "base/paths.h"
#include "base/say.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/client.h"

enum {
    CANCEL_PATIENCE_S = KILL_GRACE_S + 30,
    LONGEST_PAUSE_MS = 200,
    SHEPHERD_PATIENCE_MS = 2000,
    LEAVING_PATIENCE_MS = 15000, /* for those whose jobs have ended, and which may have to sync */
};

static enum err_code cancel_all(bool tells, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.filter = wire_new(&arena, &job_filter__descriptor);
    act.action = JOB_ACTION__CANCEL;
    Reply *reply = NULL;
    if (client_ask(CALL__BODY_ACT_ON_JOBS, &act, &arena, &reply, err))
        return err_prefix(err, "cannot cancel the jobs, so the cluster is left running");
    if (tells && reply->acted->job_count > 0)
        say("Cancelled %u job%s.", reply->acted->job_count, PLURAL(reply->acted->job_count));
    return ERR_NONE;
}

/* Jobs may have outlived the daemons, which are started for this if need be. The agent comes after
 * the cancelling, so that no waiting job starts. */
static enum err_code end_all_jobs(struct cluster *cluster, struct err *err)
{
    TRY(service_ensure(&cluster->controller, NULL, err));
    TRY(cluster_aim_calls(cluster->folder.path, err));
    TRY(cancel_all(true, err));
    int64_t deadline_ms = clock_steady_ms() + CANCEL_PATIENCE_S * 1000;
    for (int pause_ms = 2;; pause_ms = LESSER(pause_ms * 2, LONGEST_PAUSE_MS)) {
        Health *health = NULL;
        TRY(cluster_start(cluster, NULL, &health, err));
        if (health->active_jobs == 0)
            return ERR_NONE;
        if (clock_steady_ms() > deadline_ms)
            return err_set(err, ERR_TRY_LATER,
                           "%u job%s outlasted %d seconds of cancelling, so the cluster is left "
                           "running; see squeue",
                           health->active_jobs, PLURAL(health->active_jobs), CANCEL_PATIENCE_S);
        /* A job that was cancelled as it ran has gone on to its stage-out. */
        TRY(cancel_all(false, err));
        clock_sleep_ms(pause_ms);
    }
}

static void say_jobs_left(size_t count)
{
    say("%zu job%s still running, and will be recorded at the next 'drover up'.", count,
        count == 1 ? " is" : "s are");
    say("To end %s instead, run 'drover down' again with --cancel-jobs.",
        count == 1 ? "it" : "them");
}

/* A cluster can be stopped even when its store takes no more. */
static void announce(struct cluster *cluster)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_ANNOUNCE_DEED;
    call.announce_deed = wire_new(&cluster->folder.arena, &outside_deed__descriptor);
    call.announce_deed->kind = OUTSIDE_DEED__KIND__CLUSTER_DOWN;
    Reply *reply = NULL;
    struct err err;
    if (client_call_once(cluster->socket_path, &call, &cluster->folder.arena, &reply, &err))
        say_warning("the audit log may lack this stop: %s", err.message);
}

/* The agent goes first, so that no job starts after they have been counted. */
static enum err_code stop(struct cluster *cluster, struct err *err)
{
    bool was_running = cluster->controller.pid || cluster->agent.pid;
    TRY(personal_give_back(cluster, err));
    TRY(service_stop(&cluster->agent, err));
    Health *health = NULL;
    struct err unanswered;
    bool counted = cluster->controller.pid &&
                   !client_ping(cluster->socket_path, &cluster->folder.arena, &health, &unanswered);
    if (counted)
        announce(cluster);
    TRY(service_stop(&cluster->controller, err));

    /* A socket that is left behind tells commands to wait for a restart. */
    unlink(cluster->socket_path);

    say(was_running ? "Stopped the %s in %s." : "No %s is running in %s.",
        cluster_has_controller(cluster) ? "cluster" : "node", cluster->folder.path);
    int patience_ms = counted ? LEAVING_PATIENCE_MS : was_running ? SHEPHERD_PATIENCE_MS : 0;
    if (counted && health->is_standby)
        say("It was a standby, and %s still leads.", health->host);
    else if (counted && health->active_jobs > 0)
        say_jobs_left(health->active_jobs);
    else if (process_await_all("drover-shepherd", cluster->folder.path, patience_ms) > 0)
        say("Some jobs are still running; 'drover up' records them, and --cancel-jobs ends them.");
    return ERR_NONE;
}

enum err_code down_run(const struct arguments *arguments, struct err *err)
{
    AUTO_FREE char *path = NULL;
    TRY(folder_choose_usual(arguments->folder, &path, err));
    if (!cluster_was_ever_started(path)) {
        say("No cluster is running in %s.", path);
        return ERR_NONE;
    }
    AUTO_CLUSTER struct cluster cluster = CLUSTER_INIT;
    TRY(cluster_open(&cluster, path, err));
    if (arguments->cancel_jobs && !cluster_has_controller(&cluster))
        return err_set(err, ERR_INVALID,
                       "--cancel-jobs cancels the whole cluster's jobs, and is for the head; for "
                       "this node's, use 'scancel --nodelist' there");
    TRY(service_stop(&cluster.portal, err));
    if (arguments->cancel_jobs)
        TRY(end_all_jobs(&cluster, err));
    return stop(&cluster, err);
}
