#include "shepherd/shepherd.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "model/attempt.h"
#include "model/job.h"
#include "model/shepherd.pb-c.h"
#include "model/wire.h"
#include "net/frame.h"
#include "net/haste.h"
#include "net/spool.h"
#include "shepherd/family.h"
#include "shepherd/job_hooks.h"
#include "shepherd/run.h"
#include "shepherd/script.h"

enum {
    SYNC_AFTER_MS = 1000 /* by when the controller has usually stored the end itself */
};

/* A launch, and the memory that it lives in. */
struct charge {
    const Launch *launch;
    struct arena arena;
};

struct shepherd {
    const struct node *node;
    int listener;
    int child_signals;
    int agent; /* blocking; -1 while there is none */
    struct frame_reader input;
    int passed;         /* the descriptor that came with the frame in hand, or -1 */
    struct charge next; /* its launch is NULL until one has come */
    AttemptId id;
    int record; /* -1 until the first launch */
    struct tmp_folder tmp_folder;
    bool stays; /* for another launch */
};

static void hang_up(struct shepherd *shepherd)
{
    io_close(&shepherd->agent);
    haste_close(&shepherd->passed);
    frame_reader_free(&shepherd->input);
}

static void accept_agent(struct shepherd *shepherd)
{
    int fd = accept4(shepherd->listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return;
    hang_up(shepherd);
    shepherd->agent = fd;
}

/* One frame at a time, so that a descriptor is never taken for another frame's. False if nothing
 * was there. */
static bool receive(struct shepherd *shepherd)
{
    int passed = -1;
    ssize_t got = frame_reader_fill_one(&shepherd->input, shepherd->agent, &passed);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        hang_up(shepherd);
    if (passed >= 0) {
        haste_close(&shepherd->passed);
        shepherd->passed = passed;
    }
    return got > 0;
}

/* NULL if no whole message has arrived. */
static ToAgent *next_message(struct shepherd *shepherd, struct arena *arena)
{
    const void *body = NULL;
    size_t length = 0;
    enum frame_status status = frame_reader_next(&shepherd->input, &body, &length);
    if (status == FRAME_PARTIAL)
        return NULL;
    ToAgent *message =
        status == FRAME_READY ? wire_unpack(arena, &to_agent__descriptor, body, length) : NULL;
    if (!message)
        hang_up(shepherd);
    return message;
}

/* Anything else was meant for an attempt that has ended. */
static void look_for_launch(struct shepherd *shepherd)
{
    struct charge *next = &shepherd->next;
    const ToAgent *message = next_message(shepherd, &next->arena);
    if (message && message->body_case == TO_AGENT__BODY_LAUNCH && message->launch->job)
        next->launch = message->launch;
    else
        arena_free(&next->arena);
    if (message)
        haste_close(&shepherd->passed);
}

/* Gives up when the agent hangs up, or after a silence of `patience_ms`, unless that is -1. */
static bool await_launch(struct shepherd *shepherd, int patience_ms)
{
    while (!shepherd->next.launch && shepherd->agent >= 0 &&
           poll(&(struct pollfd){shepherd->agent, POLLIN}, 1, patience_ms) != 0)
        while (!shepherd->next.launch && shepherd->agent >= 0 && receive(shepherd))
            look_for_launch(shepherd);
    return shepherd->next.launch;
}

/* The files of the attempt before, if there was one, become this one's. */
static enum err_code prepare(struct shepherd *shepherd, const Launch *launch, int64_t start_ms,
                             struct err *err)
{
    AttemptId before = shepherd->id;
    const AttemptId *previous = shepherd->record >= 0 ? &before : NULL;
    shepherd->id = attempt_id_of_launch(launch);
    if (!attempt_launch_is_whole(launch))
        return err_set(err, ERR_INVALID, "the launch lacks a part of the job");
    if (job_has_script_at(launch->job, launch->position))
        TRY(script_save(launch, &shepherd->id, previous, err));
    else if (previous)
        unlink(spool_path(previous, SPOOL_SCRIPT).text);
    if (previous && spool_reuse_record(shepherd->record, previous, &shepherd->id, start_ms))
        return ERR_NONE;
    io_close(&shepherd->record);
    return spool_begin_record(&shepherd->id, start_ms, &shepherd->record, err);
}

static void tell_agent(struct shepherd *shepherd, const FromShepherd *message)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, message);
    if (shepherd->agent >= 0 && !io_write_all(shepherd->agent, frame.data, frame.len))
        hang_up(shepherd);
}

static void report(struct shepherd *shepherd, Ended *ended)
{
    FromShepherd message = FROM_SHEPHERD__INIT;
    message.body_case = FROM_SHEPHERD__BODY_ENDED;
    message.stays = shepherd->stays;
    message.ended = ended;
    tell_agent(shepherd, &message);
}

/* Only while the socket has room, so that a stalled agent holds up no time limit. */
static void report_steps(struct shepherd *shepherd, struct step_ends *ends)
{
    while (ends->first_unsent && poll(&(struct pollfd){shepherd->agent, POLLOUT}, 1, 0) > 0) {
        StepReport step = STEP_REPORT__INIT;
        step.id = &shepherd->id;
        step.ended = step_ends_take_unsent(ends);
        FromShepherd message = FROM_SHEPHERD__INIT;
        message.body_case = FROM_SHEPHERD__BODY_STEP;
        message.step = &step;
        tell_agent(shepherd, &message);
    }
}

static void obey_messages(struct shepherd *shepherd, struct run *run)
{
    AUTO_ARENA struct arena arena = {0};
    for (const ToAgent *message = NULL; (message = next_message(shepherd, &arena));) {
        if (message->body_case == TO_AGENT__BODY_ORDERS)
            run_obey(run, message->orders);
        else if (message->body_case == TO_AGENT__BODY_SIGNAL && *message->signal->note)
            run_note(run, message->signal->note);
        else if (message->body_case == TO_AGENT__BODY_SIGNAL)
            run_signal(run, message->signal->signal, message->signal->target,
                       message->signal->step);
        else if (message->body_case == TO_AGENT__BODY_NODE_CALL && shepherd->passed >= 0)
            run_answer(run, message->node_call, shepherd->passed);
        haste_close(&shepherd->passed);
    }
}

static Ended *tend(struct shepherd *shepherd, struct run *run)
{
    for (obey_messages(shepherd, run); !run_end(run); obey_messages(shepherd, run)) {
        int timeout_ms = run_keep_time(run);
        struct step_ends *ends = run_step_ends(run);
        report_steps(shepherd, ends);
        if (run_end(run))
            break;
        struct pollfd ready[] = {{shepherd->child_signals, POLLIN},
                                 {shepherd->agent, ends->first_unsent ? POLLIN | POLLOUT : POLLIN},
                                 {shepherd->listener, POLLIN}};
        poll(ready, COUNT_OF(ready), timeout_ms);
        if (ready[0].revents) {
            struct signalfd_siginfo taken;
            UNUSED ssize_t got = read(shepherd->child_signals, &taken, sizeof taken);
            run_reap(run);
        }
        if (ready[1].revents)
            receive(shepherd);
        else if (ready[2].revents)
            accept_agent(shepherd);
    }
    return run_end(run);
}

static bool is_forgotten(const struct shepherd *shepherd)
{
    struct stat status;
    return fstat(shepherd->record, &status) == 0 && status.st_nlink == 0;
}

/* Returns once the end is safe: in the controller's store, or else synced here. When it is in the
 * store, the agent either sends the next launch, or removes the files and hangs up. */
static void hand_over(struct shepherd *shepherd, Ended *ended)
{
    for (bool first_try = true;; first_try = false) {
        struct err err;
        bool recorded = spool_end_record(shepherd->record, ended, &err) == ERR_NONE;
        report(shepherd, ended);
        if (await_launch(shepherd, SYNC_AFTER_MS) || is_forgotten(shepherd))
            return;
        tmp_folder_remove_spare(&shepherd->tmp_folder);
        if (recorded && spool_sync_record(shepherd->record, &err) == ERR_NONE)
            return;
        if (first_try)
            log_job(LOG_LEVEL_ERROR, shepherd->id.job_id, "%s", err.message);
        clock_sleep_ms(SYNC_AFTER_MS);
        accept_agent(shepherd);
    }
}

/* The end is made safe first, since an epilog may reboot its node. */
static void run_epilog(const struct shepherd *shepherd, const Launch *launch, Ended *ended,
                       struct err *fault)
{
    if (spool_end_record(shepherd->record, ended, fault) ||
        spool_sync_record(shepherd->record, fault))
        log_job(LOG_LEVEL_WARNING, shepherd->id.job_id, "%s", fault->message);
    if (epilog_run(launch, ended->outcome, shepherd->node, fault) && !*ended->node_fault)
        ended->node_fault = fault->message;
}

static void report_never_started(struct shepherd *shepherd, struct err *err)
{
    Ended ended = ENDED__INIT;
    ended.id = &shepherd->id;
    ended.cause = END_CAUSE__NEVER_STARTED;
    ended.explanation = err->message;
    ended.end_ms = clock_wall_ms();
    report(shepherd, &ended);
}

static void look_after(struct shepherd *shepherd, const Launch *launch)
{
    shepherd->stays = false;
    int64_t start_ms = clock_wall_ms();
    struct err err;
    if (prepare(shepherd, launch, start_ms, &err) != ERR_NONE) {
        report_never_started(shepherd, &err);
        return;
    }
    struct run *run =
        run_begin(launch, &shepherd->id, shepherd->node, &shepherd->tmp_folder, start_ms);
    Ended *ended = tend(shepherd, run);
    if (epilog_is_set(launch))
        run_epilog(shepherd, launch, ended, &err);
    /* A false start may come again under its own name, and a child would pass for the next job's.
     */
    shepherd->stays = ended->cause != END_CAUSE__NEVER_STARTED && !family_has_children();
    hand_over(shepherd, ended);
    run_free(run);
}

void shepherd_main(int listener, int child_signals, const struct node *node)
{
    setsid();
    family_found();
    struct shepherd shepherd = {node,
                                listener,
                                child_signals,
                                .agent = -1,
                                .passed = -1,
                                .record = -1,
                                .tmp_folder = TMP_FOLDER_INIT,
                                .stays = true};
    accept_agent(&shepherd);
    while (shepherd.stays && await_launch(&shepherd, -1)) {
        struct charge charge = shepherd.next;
        shepherd.next = (struct charge){0};
        look_after(&shepherd, charge.launch);
        arena_free(&charge.arena);
    }
    tmp_folder_remove_spare(&shepherd.tmp_folder);
    _exit(EXIT_SUCCESS);
}
