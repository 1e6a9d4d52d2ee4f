#include "tree/session.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/number.h"
#include "base/random.h"
#include "model/job.h"
#include "model/wire.h"
#include "net/client.h"
#include "tree/display.h"
#include "tree/feeder.h"
#include "tree/layout.h"
#include "tree/terminal.h"
#include "tree/tunnels.h"
#include "tree/x_server.h"

enum {
    SECRET_BYTES = 16
};

/* One of the caller's descriptors, or with an `fd` of -1 a timer. Spent once `call` is NULL. */
struct callback {
    int fd;
    int64_t due_ms;
    session_fn *call;
    void *context;
    struct callback *next;
};

struct session {
    struct session_setup setup;
    struct arena arena;
    struct loop loop;
    struct callback *callbacks;
    struct branch root;
    struct feeder feeder;
    struct display *display;
    struct x_server x_server;
    struct tunnels x_clients;
    int window_changes;
    bool told_closed[STDERR_FILENO + 1];
    size_t nodes_started;
    bool has_given_up;
    bool is_killing;
    Outcome outcome;
    struct err failure;
};

/* The caller may print. */
#define FOR_CALLER(call) \
    do { \
        terminal_suit_messages(true); \
        call; \
        terminal_suit_messages(false); \
    } while (0)

#define TELL(session, event, ...) \
    do { \
        if ((session)->setup.events.event) \
            FOR_CALLER((session)->setup.events.event((session)->setup.context, __VA_ARGS__)); \
    } while (0)

Redirect *session_parse_redirect(const char *text, uint32_t tasks, struct arena *arena)
{
    if (!text)
        return NULL;
    Redirect *redirect = wire_new(arena, &redirect__descriptor);
    const char *end = text;
    uint64_t rank = 0;
    if (strcasecmp(text, "all") == 0 || strcmp(text, "-") == 0) {
        redirect->kind = REDIRECT_KIND__REDIRECT_ALL;
    } else if (strcasecmp(text, "none") == 0) {
        redirect->kind = REDIRECT_KIND__REDIRECT_NONE;
    } else if (number_scan(&end, &rank) && !*end && rank < tasks) {
        redirect->kind = REDIRECT_KIND__REDIRECT_ONE_TASK;
        redirect->rank = (uint32_t)rank;
    } else {
        redirect->kind = REDIRECT_KIND__REDIRECT_FILE;
        redirect->pattern = arena_strdup(arena, text);
    }
    return redirect;
}

static void block_own_signals(struct session *session)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGWINCH);
    if (session->setup.plan->pty)
        session->window_changes = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGTTIN);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static void queue_start(struct session *session)
{
    Start start = START__INIT;
    start.plan = (Plan *)session->setup.plan;
    uint8_t secret[SECRET_BYTES];
    random_fill(secret, sizeof secret);
    AUTO_BUF struct buf digits = {0};
    for (size_t i = 0; i < sizeof secret; i++)
        buf_printf(&digits, "%02x", secret[i]);
    start.secret = digits.data;
    if (start.plan->pty) {
        start.window = terminal_window(&session->arena);
        start.terminal_modes = terminal_modes(&session->arena);
    }
    branch_send(&session->root, DOWN(START, .start = &start));
}

static void send_to_x_client(void *context, const Tunnelled *piece)
{
    branch_send(&((struct session *)context)->root, DOWN(X11, .x11 = (Tunnelled *)piece));
}

static bool authorise_x_client(void *context, struct buf *opening)
{
    return x_server_authorise(&((struct session *)context)->x_server, opening);
}

static void hear_x_client(struct session *session, const Tunnelled *piece)
{
    if (piece->opens)
        tunnels_add(&session->x_clients, piece->node, piece->number,
                    x_server_connect(&session->x_server));
    tunnels_take(&session->x_clients, piece);
}

enum err_code session_new(const struct session_setup *setup, struct session **session,
                          struct err *err)
{
    struct session *made = xcalloc(1, sizeof *made);
    made->setup = *setup;
    made->window_changes = -1;
    outcome__init(&made->outcome);
    branch_init(&made->root, (struct branch_route){client_node_socket(&made->arena),
                                                   setup->granted->grant, 0, setup->guest});
    made->x_clients = (struct tunnels){send_to_x_client, authorise_x_client, made};
    if (feeder_open(&made->feeder, setup->plan, setup->granted, &made->root, err) != ERR_NONE ||
        (setup->plan->x11 && x_server_find(&made->x_server, err) != ERR_NONE) ||
        display_new(setup->plan, setup->granted, &made->display, err) != ERR_NONE) {
        session_free(made);
        return err->code;
    }
    block_own_signals(made);
    if (!setup->guest)
        queue_start(made);
    *session = made;
    return ERR_NONE;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    while (session->callbacks) {
        struct callback *callback = session->callbacks;
        session->callbacks = callback->next;
        free(callback);
    }
    tunnels_free(&session->x_clients);
    branch_free(&session->root);
    feeder_close(&session->feeder);
    display_free(session->display);
    io_close(&session->window_changes);
    loop_free(&session->loop);
    arena_free(&session->arena);
    free(session);
}

void session_signal(struct session *session, int signal)
{
    branch_send(&session->root, DOWN(SIGNAL, .signal = (uint32_t)signal));
    hop_flush(&session->root.hop);
}

/* False if it is not this session's place, or has been done. */
static bool kill_tasks(struct session *session)
{
    if (session->is_killing || session->setup.guest)
        return false;
    session->is_killing = true;
    session_signal(session, SIGKILL);
    return true;
}

static void on_start(struct session *session, const NodeStarted *started)
{
    session->nodes_started++;
    TELL(session, node_started, started->node);
}

static void on_exit_of_task(struct session *session, const TaskExit *exit)
{
    /* The others may well fail for the loss of the first, before the signal reaches them. */
    if (!session->is_killing)
        outcome_keep_worse(&session->outcome, exit->exit_status, exit->signal);
    bool is_bad = exit->exit_status || exit->signal;
    bool kills = is_bad && session->setup.plan->kill_on_bad_exit && kill_tasks(session);
    bool reader_left = display_failure(session->display, STDOUT_FILENO) ||
                       display_failure(session->display, STDERR_FILENO);
    /* A shell that runs the program passes the signal on as a status. */
    bool by_pipe = exit->signal == SIGPIPE || exit->exit_status == 128 + SIGPIPE;
    TELL(session, task_ended, exit, reader_left && by_pipe);
    if (kills)
        TELL(session, killing, NULL);
}

static void on_abort(struct session *session, const Abort *abort)
{
    if (!kill_tasks(session))
        return;
    session->outcome.exit_status = abort->exit_status;
    session->outcome.signal = 0;
    TELL(session, killing, abort);
}

static void on_loss(struct session *session, const NodeLost *lost)
{
    const Step *step = session->setup.granted->step;
    uint32_t node = lost->node < step->n_shares ? lost->node : 0;
    if (!session->failure.code)
        err_fill(&session->failure, ERR_UNREACHABLE, "lost the step on %s: %s",
                 step->shares[node]->node, lost->cause);
    kill_tasks(session);
}

static void take(struct session *session, const Up *up)
{
    size_t nodes = session->setup.granted->step->n_shares;
    if (up->body_case == UP__BODY_OUTPUT)
        display_show(session->display, up->output);
    else if (up->body_case == UP__BODY_INPUT_TAKEN)
        session->feeder.taken = up->input_taken;
    else if (up->body_case == UP__BODY_EXIT && up->exit->node < nodes)
        on_exit_of_task(session, up->exit);
    else if (up->body_case == UP__BODY_LOST)
        on_loss(session, up->lost);
    else if (up->body_case == UP__BODY_ABORT)
        on_abort(session, up->abort);
    else if (up->body_case == UP__BODY_STARTED && up->started->node < nodes)
        on_start(session, up->started);
    else if (up->body_case == UP__BODY_X11 && session->setup.plan->x11)
        hear_x_client(session, up->x11);
    else if (up->body_case == UP__BODY_WARNING)
        TELL(session, warning, up->warning);
}

static void take_all(struct session *session)
{
    while (!session->has_given_up) {
        AUTO_ARENA struct arena arena = {0};
        const Up *up = branch_next(&session->root, !display_is_busy(session->display), &arena);
        if (!up)
            return;
        take(session, up);
    }
}

static void heed_failed_streams(struct session *session)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        int cause = display_failure(session->display, stream);
        if (!cause || session->told_closed[stream])
            continue;
        session->told_closed[stream] = true;
        if (cause != EPIPE && !session->failure.code)
            err_fill(&session->failure, ERR_SYSTEM, "cannot write the tasks' %s: %s",
                     stream == STDOUT_FILENO ? "output" : "errors", strerror(cause));
        if (session->setup.guest)
            session_give_up(session);
        else
            branch_send(&session->root, DOWN(CLOSE_STREAM, .close_stream = (uint32_t)stream));
    }
    if (session->feeder.failure && !session->failure.code)
        err_fill(&session->failure, ERR_SYSTEM, "cannot read the tasks' input: %s",
                 strerror(session->feeder.failure));
}

static void send_window(void *context)
{
    struct session *session = context;
    struct signalfd_siginfo signal;
    AUTO_ARENA struct arena arena = {0};
    if (read(session->window_changes, &signal, sizeof signal) <= 0)
        return;
    WindowSize *window = terminal_window(&arena);
    if (window)
        branch_send(&session->root, DOWN(WINDOW, .window = window));
}

static void run_callback(void *context)
{
    struct callback *callback = context;
    session_fn *call = callback->call;
    if (callback->fd < 0)
        callback->call = NULL;
    if (call)
        FOR_CALLER(call(callback->context));
}

static void run_timers(struct session *session)
{
    for (struct callback *callback = session->callbacks; callback; callback = callback->next)
        if (callback->fd < 0 && callback->due_ms <= clock_steady_ms())
            run_callback(callback);
}

static void watch_callbacks(struct session *session)
{
    for (struct callback **place = &session->callbacks; *place;) {
        struct callback *callback = *place;
        if (!callback->call) {
            *place = callback->next;
            free(callback);
            continue;
        }
        if (callback->fd < 0)
            loop_wake_at(&session->loop, callback->due_ms);
        loop_watch(&session->loop, callback->fd, POLLIN, run_callback, callback);
        place = &callback->next;
    }
}

/* No node may finish a copy before every node has looked whether the file was there. */
static bool holds_input_back(const struct session *session)
{
    return session->setup.plan->copy &&
           session->nodes_started < session->setup.granted->step->n_shares;
}

static bool is_over(struct session *session)
{
    return session->has_given_up || (session->root.is_done && display_finish(session->display) &&
                                     branch_is_closed(&session->root));
}

enum err_code session_run(struct session *session, struct err *err)
{
    while (!is_over(session)) {
        if (session->setup.plan->pty)
            terminal_make_raw();
        tunnels_watch(&session->x_clients, &session->loop);
        branch_watch(&session->root, &session->loop);
        if (!holds_input_back(session))
            feeder_watch(&session->feeder, &session->loop);
        display_watch(session->display, &session->loop);
        loop_watch(&session->loop, session->window_changes, POLLIN, send_window, session);
        watch_callbacks(session);
        loop_wait(&session->loop);
        take_all(session);
        heed_failed_streams(session);
        run_timers(session);
    }
    branch_leave(&session->root);
    terminal_restore();
    *err = session->failure;
    return err->code;
}

Outcome session_outcome(const struct session *session)
{
    return session->outcome;
}

void session_give_up(struct session *session)
{
    session->has_given_up = true;
}

void session_stop_mending(struct session *session)
{
    branch_stop_mending(&session->root);
}

bool session_is_connected(const struct session *session)
{
    return session->root.hop.fd >= 0;
}

static void add_callback(struct session *session, struct callback callback)
{
    callback.next = session->callbacks;
    session->callbacks = xmalloc(sizeof callback);
    *session->callbacks = callback;
}

void session_watch(struct session *session, int fd, session_fn *ready, void *context)
{
    if (fd >= 0)
        add_callback(session, (struct callback){fd, 0, ready, context});
}

void session_after(struct session *session, int64_t delay_ms, session_fn *due, void *context)
{
    add_callback(session, (struct callback){-1, clock_steady_ms() + delay_ms, due, context});
}
