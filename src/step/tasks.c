#include "step/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "model/job.h"
#include "net/rescue.h"
#include "net/tether.h"
#include "step/become.h"
#include "step/child.h"
#include "step/copy.h"
#include "step/inlets.h"
#include "step/outlets.h"
#include "step/pty.h"
#include "tree/redirect.h"

enum {
    EPILOG_PATIENCE_MS = 10000
};

struct task {
    pid_t pid; /* these are 0 unless it runs */
    pid_t epilog;
    int64_t epilog_deadline_ms;
    char *failure;
};

struct tasks {
    const struct place *place;
    struct callers *callers;
    struct inlets *inlets;
    struct outlets *outlets;
    struct mpi *mpi;
    struct task *items;
    size_t count;
    size_t unended;
    size_t epilogs;
    int child_news;
    int complaints[2];
    int terminal;
    Outcome worst;
    const char *first_failure;
};

static void end_task(struct tasks *tasks, size_t local, int wait_status)
{
    struct task *task = &tasks->items[local];
    task->pid = 0;
    inlets_close(tasks->inlets, local);
    outlets_hear_out(tasks->outlets, local);
    outlets_set_writer(tasks->outlets, local, 0);

    TaskExit exit = TASK_EXIT__INIT;
    exit.rank = tasks->place->share->ranks[local];
    exit.node = tasks->place->setup->share;
    exit.exit_status = WIFEXITED(wait_status) ? (uint32_t)WEXITSTATUS(wait_status) : 0;
    exit.signal = WIFSIGNALED(wait_status) ? (uint32_t)WTERMSIG(wait_status) : 0;
    exit.core_dumped = exit.signal && WCOREDUMP(wait_status);
    exit.failure = task->failure ? task->failure : exit.failure;
    callers_send(tasks->callers, UP(EXIT, .exit = &exit));
    outcome_keep_worse(&tasks->worst, exit.exit_status, exit.signal);
    if (!tasks->first_failure)
        tasks->first_failure = task->failure;
    if (tasks->mpi)
        mpi_task_ended(tasks->mpi, local);
    if (--tasks->unended == 0)
        outlets_wind_up(tasks->outlets);
}

static enum err_code open_terminal(struct tasks *tasks, size_t local, struct child_files *files,
                                   struct err *err)
{
    TRY(pty_open(tasks->place->start, &tasks->terminal, &files->streams[0], err));
    files->has_terminal = true;
    AUTO_CLOSE int input = fcntl(tasks->terminal, F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int output = fcntl(tasks->terminal, F_DUPFD_CLOEXEC, 0);
    if (input < 0 || output < 0)
        return err_sys(err, "cannot make a terminal");
    inlets_adopt_terminal(tasks->inlets, local, io_take(&input));
    outlets_adopt_terminal(tasks->outlets, local, io_take(&output));
    return ERR_NONE;
}

static enum err_code open_streams(struct tasks *tasks, size_t local, struct child_files *files,
                                  struct err *err)
{
    if (tasks->place->plan->pty && tasks->place->share->ranks[local] == 0)
        return open_terminal(tasks, local, files, err);
    TRY(inlets_open(tasks->inlets, local, &files->streams[STDIN_FILENO], err));
    TRY(outlets_open(tasks->outlets, local, STDOUT_FILENO, &files->streams[STDOUT_FILENO], err));
    return outlets_open(tasks->outlets, local, STDERR_FILENO, &files->streams[STDERR_FILENO], err);
}

static _Noreturn void run_task(const struct tasks *tasks, size_t local,
                               const struct strlist *wire_up)
{
    struct err err;
    int status = become_task(tasks->place, local, wire_up, &err);
    /* Whoever looks for the cause in the task's own file should find it there. */
    if (status != 0 && redirect_is_on_nodes(redirect_of(tasks->place->plan, STDERR_FILENO))) {
        AUTO_BUF struct buf cause = {0};
        text_add_printable(&cause, err.message);
        dprintf(STDERR_FILENO, "drover: error: %s\n", cause.data);
    }
    child_exit(local, status, &err);
}

/* A new task has no group of its own at first. */
static void signal_task(pid_t pid, int number)
{
    if (kill(-pid, number) < 0)
        kill(pid, number);
}

static enum err_code start_task(struct tasks *tasks, size_t local, struct err *err)
{
    __attribute__((cleanup(child_files_close))) struct child_files files = {{-1, -1, -1}, -1};
    AUTO_STRLIST struct strlist wire_up = {0};
    TRY(open_streams(tasks, local, &files, err));
    if (tasks->mpi)
        TRY(mpi_prepare_task(tasks->mpi, local, &wire_up, &files.inherited, err));
    pid_t pid = child_fork(&files, tasks->complaints[1]);
    if (pid < 0)
        return err_sys(err, "cannot start a process");
    if (pid == 0)
        run_task(tasks, local, &wire_up);
    tasks->items[local].pid = pid;
    outlets_set_writer(tasks->outlets, local, pid);
    return ERR_NONE;
}

static enum mpi_offer offer_named(const char *name)
{
    if (strcmp(name, "none") == 0)
        return MPI_OFFER_NONE;
    if (text_starts_with(name, "pmix"))
        return MPI_OFFER_PMIX;
    return text_starts_with(name, "pmi") ? MPI_OFFER_PMI : MPI_OFFER_BOTH;
}

static enum err_code prepare_node(struct tasks *tasks, struct mpi_host host, struct err *err)
{
    const struct place *place = tasks->place;
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    tasks->child_news = signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
    if (tasks->child_news < 0 || pipe2(tasks->complaints, O_CLOEXEC) < 0)
        return err_sys(err, "cannot watch over tasks");
    fcntl(tasks->complaints[0], F_SETFL, O_NONBLOCK);
    umask(place->plan->umask);
    if (chdir(place->plan->work_folder) < 0)
        return err_sys(err, "cannot enter the working directory %s", place->plan->work_folder);
    if (place->plan->works_in_hosts_tmp && place->setup->share == 0 && rescue_tmp_is_private())
        callers_warn(tasks->callers, "the working directory is the job's own /tmp, which is "
                                     "removed with the job; use a folder below /tmp to keep files");
    if (place->plan->copy)
        return copy_check(place->plan->copy, err);
    struct mpi_setup setup = {
        place->setup->step,   place->setup->share,     offer_named(place->plan->mpi),
        place->start->secret, place_tmp_folder(place), host};
    return mpi_new(&setup, &tasks->mpi, err);
}

struct tasks *tasks_start(const struct place *place, struct callers *callers, struct mpi_host host,
                          tasks_ending_fn *has_begun_to_end)
{
    struct tasks *tasks = xcalloc(1, sizeof *tasks);
    *tasks = (struct tasks){place,
                            callers,
                            inlets_new(place, callers),
                            outlets_new(place, callers),
                            .child_news = -1,
                            .complaints = {-1, -1},
                            .terminal = -1,
                            .worst = OUTCOME__INIT};
    tasks->count = tasks->unended = place->share->n_ranks;
    tasks->items = xcalloc(tasks->count, sizeof *tasks->items);

    struct err err;
    bool is_ending = has_begun_to_end(host.context);
    bool is_prepared = !is_ending && prepare_node(tasks, host, &err) == ERR_NONE;
    for (size_t local = 0; local < tasks->count && !is_ending; local++) {
        struct task *task = &tasks->items[local];
        if (!is_prepared || start_task(tasks, local, &err) != ERR_NONE)
            task->failure = xstrdup(err.message);
        is_ending = has_begun_to_end(host.context);
        /* The shepherd may have looked for the step's processes before this one was born. */
        if (is_ending && task->pid)
            signal_task(task->pid, SIGKILL);
    }
    NodeStarted started = NODE_STARTED__INIT;
    started.node = place->setup->share;
    callers_send(callers, UP(STARTED, .started = &started));
    for (size_t local = 0; local < tasks->count; local++)
        if (!tasks->items[local].pid)
            end_task(tasks, local,
                     is_ending ? W_EXITCODE(0, SIGKILL) : W_EXITCODE(EXIT_FAILURE, 0));
    return tasks;
}

void tasks_free(struct tasks *tasks)
{
    if (!tasks)
        return;
    mpi_free(tasks->mpi);
    inlets_free(tasks->inlets);
    outlets_free(tasks->outlets);
    for (size_t local = 0; local < tasks->count; local++)
        free(tasks->items[local].failure);
    io_close(&tasks->child_news);
    io_close(&tasks->complaints[0]);
    io_close(&tasks->complaints[1]);
    io_close(&tasks->terminal);
    free(tasks->items);
    free(tasks);
}

static void signal_all(const struct tasks *tasks, int number)
{
    /* A shell on the terminal gives each of its commands a group of its own. */
    pid_t foreground = tasks->terminal >= 0 ? tcgetpgrp(tasks->terminal) : 0;
    for (size_t local = 0; local < tasks->count; local++) {
        if (tasks->items[local].pid == foreground)
            foreground = 0;
        if (tasks->items[local].pid)
            signal_task(tasks->items[local].pid, number);
    }
    if (foreground > 0)
        kill(-foreground, number);
}

void tasks_obey(struct tasks *tasks, const Down *down)
{
    if (down->body_case == DOWN__BODY_INPUT) {
        inlets_add(tasks->inlets, down->input);
        inlets_feed(tasks->inlets);
    } else if (down->body_case == DOWN__BODY_SIGNAL) {
        signal_all(tasks, (int)down->signal);
    } else if (down->body_case == DOWN__BODY_WINDOW && tasks->terminal >= 0) {
        pty_resize(tasks->terminal, down->window);
    } else if (down->body_case == DOWN__BODY_CLOSE_STREAM) {
        outlets_break(tasks->outlets, (int)down->close_stream);
    } else if (down->body_case == DOWN__BODY_GATHERED && tasks->mpi) {
        mpi_gathered(tasks->mpi, down->gathered.data, down->gathered.len);
    } else if (down->body_case == DOWN__BODY_DISMISS) {
        for (size_t local = 0; local < tasks->count; local++)
            inlets_close(tasks->inlets, local);
    }
}

bool tasks_have_room(const struct tasks *tasks)
{
    return inlets_have_room(tasks->inlets);
}

static void hear_complaints(void *context)
{
    struct tasks *tasks = context;
    struct complaint complaint;
    while (read(tasks->complaints[0], &complaint, sizeof complaint) == sizeof complaint) {
        struct task *task = complaint.local < tasks->count ? &tasks->items[complaint.local] : NULL;
        if (task && task->epilog)
            callers_warn(tasks->callers, "%s: task epilog: %s", tasks->place->share->node,
                         complaint.message);
        else if (task && !task->failure)
            task->failure = xstrdup(complaint.message);
    }
}

static void start_epilog(struct tasks *tasks, size_t local, pid_t task)
{
    pid_t pid = child_fork(&(struct child_files){{-1, -1, -1}, -1}, tasks->complaints[1]);
    if (pid == 0) {
        struct err err;
        child_exit(local, become_epilog(tasks->place, local, task, &err), &err);
    }
    if (pid < 0) {
        callers_warn(tasks->callers, "%s: cannot start the task epilog: %s",
                     tasks->place->share->node, strerror(errno));
        return;
    }
    tasks->items[local].epilog = pid;
    tasks->items[local].epilog_deadline_ms = clock_steady_ms() + EPILOG_PATIENCE_MS;
    tasks->epilogs++;
}

static void reap(void *context)
{
    struct tasks *tasks = context;
    struct signalfd_siginfo news;
    UNUSED ssize_t cleared = read(tasks->child_news, &news, sizeof news);
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (status != 0)
            hear_complaints(tasks);
        for (size_t local = 0; local < tasks->count; local++) {
            if (pid == tasks->items[local].epilog) {
                tasks->items[local].epilog = 0;
                tasks->epilogs--;
            } else if (pid == tasks->items[local].pid) {
                end_task(tasks, local, status);
                if (*tasks->place->plan->task_epilog)
                    start_epilog(tasks, local, pid);
            }
        }
    }
}

static void watch_epilogs(struct tasks *tasks, struct loop *loop)
{
    for (struct task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (!task->epilog || !task->epilog_deadline_ms)
            continue;
        loop_wake_at(loop, task->epilog_deadline_ms);
        if (clock_steady_ms() < task->epilog_deadline_ms)
            continue;
        signal_task(task->epilog, SIGKILL);
        task->epilog_deadline_ms = 0;
        callers_warn(tasks->callers, "%s: the task epilog was killed after %d s",
                     tasks->place->share->node, EPILOG_PATIENCE_MS / 1000);
    }
}

void tasks_advance(struct tasks *tasks)
{
    inlets_feed(tasks->inlets);
}

static void serve_mpi(void *context)
{
    mpi_serve(context);
}

void tasks_watch(struct tasks *tasks, struct loop *loop, bool has_room)
{
    inlets_watch(tasks->inlets, loop);
    outlets_watch(tasks->outlets, loop, has_room);
    if (tasks->mpi)
        loop_watch(loop, mpi_descriptor(tasks->mpi), POLLIN, serve_mpi, tasks->mpi);
    loop_watch(loop, tasks->complaints[0], POLLIN, hear_complaints, tasks);
    loop_watch(loop, tasks->child_news, POLLIN, reap, tasks);
    watch_epilogs(tasks, loop);
}

uint64_t tasks_input_taken(const struct tasks *tasks)
{
    return inlets_most_taken(tasks->inlets);
}

bool tasks_have_ended(const struct tasks *tasks)
{
    return tasks->unended == 0;
}

bool tasks_are_done(const struct tasks *tasks)
{
    return tasks_have_ended(tasks) && !tasks->epilogs && outlets_are_closed(tasks->outlets);
}

void tasks_report(const struct tasks *tasks)
{
    tether_report(tasks->worst.exit_status, tasks->worst.signal, tasks->first_failure);
}
