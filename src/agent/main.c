/* drover-agent: starts a node's jobs for the controller, and reports their ends. This file joins
 * the decisions of attempts.h to the controller on one side and the shepherds on the other. */
#include <inttypes.h>
#include <pwd.h>

#include "agent/attempts.h"
#include "agent/checkup.h"
#include "agent/confiner.h"
#include "agent/examiner.h"
#include "agent/heart.h"
#include "agent/inventory.h"
#include "agent/lodger.h"
#include "agent/mounts.h"
#include "agent/power.h"
#include "agent/shepherds.h"
#include "agent/switchboard.h"
#include "agent/uplink.h"
#include "agent/welcome.h"
#include "base/clock.h"
#include "base/log.h"
#include "model/call.pb-c.h"
#include "model/release.h"
#include "net/daemon.h"
#include "tls/credentials.h"

struct agent {
    char *incarnation;
    struct credentials *credentials; /* NULL under `drover up` */
    Welcome *welcome;                /* never NULL */
    struct attempts *attempts;
    struct confiner *confiner;
    struct shepherds *shepherds;
    struct uplink *uplink;
    struct switchboard *switchboard;
    struct heart *heart;
    struct checkup *checkup;
    struct examiner *examiner;
    struct mounts *mounts;
    struct power *power;
    struct lodger *lodger; /* NULL unless it is in an allocation */
};

static enum err_code start(void *context, const AttemptId *id, const ToAgent *launch,
                           struct err *err)
{
    struct agent *agent = context;
    log_job(LOG_LEVEL_DEBUG, id->job_id, "launching attempt %" PRIu32, id->attempt);
    Launch filled = *launch->launch;
    filled.settings = agent->welcome->settings;
    ToAgent message = *launch;
    message.launch = &filled;
    AUTO_ARENA struct arena arena = {0};
    if (confiner_fill_launch(agent->confiner, agent->welcome, &filled, &arena, err) ||
        shepherds_start(agent->shepherds, id, &message, err)) {
        confiner_release(agent->confiner, id);
        log_job(LOG_LEVEL_ERROR, id->job_id, "not started: %s", err->message);
        return err->code;
    }
    return ERR_NONE;
}

static void tell_shepherd(void *context, const AttemptId *id, const ToAgent *message)
{
    struct agent *agent = context;
    AUTO_ARENA struct arena arena = {0};
    ToAgent filled = *message;
    if (message->body_case == TO_AGENT__BODY_ORDERS) {
        filled.orders = arena_copy(&arena, message->orders, sizeof(Orders));
        confiner_fill_orders(agent->confiner, agent->welcome, filled.orders, &arena);
    }
    shepherds_tell(agent->shepherds, id, &filled);
}

static void erase(void *context, const AttemptId *id)
{
    shepherds_erase(((struct agent *)context)->shepherds, id);
}

static void greet(void *context, AttemptId **ids, size_t count)
{
    struct agent *agent = context;
    Hello hello = HELLO__INIT;
    hello.incarnation = agent->incarnation;
    hello.attempts = ids;
    hello.n_attempts = count;
    char *node = agent->credentials ? (char *)credentials_holder(agent->credentials)->name : NULL;
    hello.nodes = &node;
    hello.n_nodes = node != NULL;
    hello.checks_mounts = true;
    Owner user = OWNER__INIT;
    if (!node && geteuid() != 0) {
        const struct passwd *entry = getpwuid(geteuid());
        user.uid = geteuid();
        user.gid = getegid();
        user.user_name = entry ? entry->pw_name : "drover";
        user.home = entry ? entry->pw_dir : "/";
        hello.user = &user;
    }
    checkup_fill_hello(agent->checkup, &hello);
    lodger_fill_hello(agent->lodger, &hello);
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_HELLO;
    call.hello = &hello;
    call.release = release_own();
    uplink_send(agent->uplink, &call);
}

static void report(void *context, const Ended *ended)
{
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_ENDED;
    message.ended = (Ended *)ended;
    uplink_send(((struct agent *)context)->uplink, &message);
}

static void on_connected(void *context)
{
    struct agent *agent = context;
    heart_start(agent->heart, agent->welcome->heartbeat_ms);
    attempts_connected(agent->attempts);
}

static void on_disconnected(void *context)
{
    struct agent *agent = context;
    heart_stop(agent->heart);
    lodger_set_connected(agent->lodger, false);
    attempts_disconnected(agent->attempts);
}

/* The end of a step that is dropped is asked for again, through Orders.open_steps. */
static void tell_if_connected(void *context, const FromAgent *report)
{
    struct agent *agent = context;
    if (attempts_are_connected(agent->attempts))
        uplink_send(agent->uplink, report);
}

/* One that is dropped goes with the next Hello. */
static void on_checked(void *context, const NodeReport *findings)
{
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_REPORT;
    message.report = (NodeReport *)findings;
    tell_if_connected(context, &message);
}

/* One that is dropped is asked for again, by a repeat of its order. */
static void on_power_result(void *context, const PowerResult *result)
{
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_POWER;
    message.power = (PowerResult *)result;
    tell_if_connected(context, &message);
}

/* One that is dropped is told again after the next Welcome. */
static void on_mount_checked(void *context, const MountReport *findings)
{
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_MOUNT;
    message.mount = (MountReport *)findings;
    tell_if_connected(context, &message);
}

static void on_welcome(struct agent *agent, const Welcome *welcome)
{
    AUTO_ARENA struct arena arena = {0};
    welcome = lodger_adapt(agent->lodger, welcome, &arena);
    lodger_set_connected(agent->lodger, true);
    if (welcome->heartbeat_ms != agent->welcome->heartbeat_ms)
        heart_start(agent->heart, welcome->heartbeat_ms);
    welcome_keep(&agent->welcome, welcome);
    checkup_begin(agent->checkup, welcome);
    mounts_follow(agent->mounts, welcome);
}

static void on_message(void *context, const ToAgent *message)
{
    struct agent *agent = context;
    heart_heard(agent->heart);
    if (message->body_case == TO_AGENT__BODY_WELCOME)
        on_welcome(agent, message->welcome);
    else if (message->body_case == TO_AGENT__BODY_DISMISS)
        lodger_dismiss(agent->lodger);
    else if (message->body_case == TO_AGENT__BODY_EXAMINE)
        examiner_begin(agent->examiner, message->examine);
    else if (message->body_case == TO_AGENT__BODY_POWER)
        power_obey(agent->power, agent->welcome, message->power);
    else
        attempts_told(agent->attempts, message, clock_wall_ms());
}

static void log_end(const Ended *ended)
{
    uint64_t job_id = ended->id->job_id;
    if (ended->cause == END_CAUSE__NEVER_STARTED)
        log_job(LOG_LEVEL_WARNING, job_id, "not started: %s", ended->explanation);
    else if (ended->cause == END_CAUSE__LOST)
        log_job(LOG_LEVEL_WARNING, job_id, "lost: %s", ended->explanation);
    else if (ended->cause == END_CAUSE__UNLAUNCHABLE)
        log_job(LOG_LEVEL_INFO, job_id, "cannot be launched: %s", ended->explanation);
    else
        log_job(LOG_LEVEL_DEBUG, job_id, "attempt %" PRIu32 " ended", ended->id->attempt);
}

static void pass_end_on(void *context, const Ended *ended)
{
    struct agent *agent = context;
    log_end(ended);
    if (ended->cause == END_CAUSE__NEVER_STARTED)
        mounts_check_now(agent->mounts);
    confiner_release(agent->confiner, ended->id);
    attempts_ended(agent->attempts, ended);
}

static void on_ended(void *context, const Ended *ended)
{
    if (!lodger_hold(((struct agent *)context)->lodger, ended))
        pass_end_on(context, ended);
}

static ProtobufCBinaryData grant_key(void *context)
{
    return ((struct agent *)context)->welcome->grant_key;
}

static enum err_code hand_over(void *context, const AttemptId *id, const ToAgent *message,
                               int connection, struct err *err)
{
    struct agent *agent = context;
    if (attempts_is_over(agent->attempts, id))
        return err_set(err, ERR_JOB_ENDED, "job %" PRIu64 " has ended on the node", id->job_id);
    if (!shepherds_hand_over(agent->shepherds, id, message, connection))
        return err_set(err, ERR_TRY_LATER, "job %" PRIu64 " is not ready on the node", id->job_id);
    return ERR_NONE;
}

static void list_attempts(void *context, uint32_t uid, struct arena *arena, NodeReply *reply)
{
    shepherds_list(((struct agent *)context)->shepherds, uid, arena, reply);
}

/* Picks up the attempts of an earlier agent. */
static void assemble(struct agent *agent, struct daemon *daemon, const struct inventory *inventory)
{
    static const struct attempt_effects effects = {start, tell_shepherd, erase, greet, report};
    static const struct uplink_handlers handlers = {on_connected, on_disconnected, on_message};
    agent->incarnation = inventory->incarnation;
    agent->welcome = welcome_load();
    agent->attempts = attempts_new(&effects, agent);
    agent->confiner = confiner_new(inventory);
    agent->shepherds = shepherds_new(daemon, on_ended, tell_if_connected, agent);
    agent->examiner = examiner_new(daemon, tell_if_connected, agent);
    agent->uplink = uplink_new(daemon->loop, agent->credentials, &handlers, agent);
    agent->heart = heart_new(daemon->loop, agent->uplink);
    agent->mounts = mounts_new(daemon, agent->credentials != NULL, on_mount_checked, agent);
    for (size_t i = 0; i < inventory->id_count; i++) {
        attempts_found(agent->attempts, &inventory->ids[i]);
        shepherds_adopt(agent->shepherds, &inventory->ids[i]);
    }
}

/* Adds the parts that can fail. */
static enum err_code open_up(struct agent *agent, struct daemon *daemon, struct err *err)
{
    TRY(lodger_new(daemon, pass_end_on, agent, &agent->lodger, err));
    TRY(shepherds_prepare(agent->shepherds, err));
    struct switchboard_hooks hooks = {grant_key, hand_over, list_attempts, agent};
    TRY(switchboard_new(daemon->loop, agent->credentials, lodger_take_port(agent->lodger), hooks,
                        &agent->switchboard, err));
    TRY(uplink_serve_commands(agent->uplink, err));
    bool owns_host = agent->credentials && !agent->lodger;
    TRY(checkup_new(daemon, owns_host, on_checked, agent, &agent->checkup, err));
    return power_new(daemon, owns_host, on_power_result, agent, &agent->power, err);
}

static void dismantle(struct agent *agent)
{
    switchboard_free(agent->switchboard);
    lodger_free(agent->lodger);
    power_free(agent->power);
    checkup_free(agent->checkup);
    examiner_free(agent->examiner);
    mounts_free(agent->mounts);
    heart_free(agent->heart);
    uplink_free(agent->uplink);
    shepherds_free(agent->shepherds);
    confiner_free(agent->confiner);
    attempts_free(agent->attempts);
    credentials_free(agent->credentials);
    free(agent->welcome);
}

static enum err_code serve(struct daemon *daemon, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct inventory inventory;
    TRY(inventory_take(&inventory, &arena, err));
    struct agent agent = {0};
    TRY(credentials_load(daemon->folder, &agent.credentials, err));
    assemble(&agent, daemon, &inventory);
    enum err_code code = open_up(&agent, daemon, err);
    if (code == ERR_NONE)
        daemon_run(daemon);
    dismantle(&agent);
    return code;
}

int main(int argc, char **argv)
{
    /* hwloc's plugins are about I/O devices and XML, and bring megabytes of libraries with them. */
    setenv("HWLOC_PLUGINS_PATH", "", true);
    return daemon_main("agent", argc, argv, serve);
}
