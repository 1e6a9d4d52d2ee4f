/* run.c - `drover app run`: makes the app's private folder, starts its command, and tells the
 * controller once it listens, or why it never will. */
#include <glib.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/commands.h"
#include "app/desktop.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/number.h"
#include "base/say.h"
#include "base/strlist.h"
#include "base/subcommand.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/unix.h"
#include "site/app.h"

enum {
    PROBE_PAUSE_MS = 100,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128,
};

struct run {
    bool help;
    bool desktop;
    const char *failure;
    struct strlist needs;
    uint64_t job_id;
    struct arena arena;
    char *folder;
    char *socket_path;
    pid_t server;
};

static void run_free(struct run *run)
{
    strlist_free(&run->needs);
    arena_free(&run->arena);
}

static enum err_code add_need(void *settings, UNUSED const struct option_spec *option,
                              const char *value, UNUSED struct err *err)
{
    strlist_add(&((struct run *)settings)->needs, value);
    return ERR_NONE;
}

static const struct option_spec option_specs[] = {
    {"desktop", 0, NULL, option_set_flag, offsetof(struct run, desktop),
     "give the command an X display, and serve that by VNC"},
    {"needs", 0, "PROGRAM", add_need, 0, "fail unless it is on the PATH; 'A or B' for either"},
    {"fail", 0, "WHY", option_set_text, offsetof(struct run, failure), "only report this failure"},
    {"help", 'h', NULL, option_set_flag, offsetof(struct run, help), "show this help"},
};

static const struct option_table options = {option_specs, COUNT_OF(option_specs), true};

static enum err_code set_comment(struct run *run, char *comment, struct err *err)
{
    struct arena *arena = &run->arena;
    JobRef *job = wire_new(arena, &job_ref__descriptor);
    job->id = run->job_id;
    JobEdit *edit = wire_new(arena, &job_edit__descriptor);
    edit->field = JOB_FIELD__COMMENT;
    edit->text = comment;
    ActOnJobs *act = wire_new(arena, &act_on_jobs__descriptor);
    act->action = JOB_ACTION__UPDATE;
    act->filter = wire_new(arena, &job_filter__descriptor);
    ARENA_PUSH(arena, act->filter->jobs, act->filter->n_jobs, job);
    ARENA_PUSH(arena, act->edits, act->n_edits, edit);
    return client_ask(CALL__BODY_ACT_ON_JOBS, act, arena, NULL, err);
}

static enum err_code check_need(const char *need, struct err *err)
{
    g_auto(GStrv) programs = g_strsplit(need, APP_ALTERNATIVE, -1);
    for (char **name = programs; *name; name++) {
        g_autofree char *found = g_find_program_in_path(g_strstrip(*name));
        if (found)
            return ERR_NONE;
    }
    return err_set(err, ERR_UNSUPPORTED,
                   "the program %.200s is not installed on %s, or not on your PATH", need,
                   g_get_host_name());
}

static enum err_code make_folder(struct run *run, struct err *err)
{
    const char *space = getenv(APP_SPACE_VARIABLE);
    if (!space)
        return err_set(err, ERR_INVALID, "the job has lost its " APP_SPACE_VARIABLE);
    run->folder = arena_printf(&run->arena, "%s/" APP_FOLDER, space);
    run->socket_path = arena_printf(&run->arena, "%s/" APP_SOCKET, space);
    if (strlen(run->socket_path) >= sizeof((struct sockaddr_un){0}).sun_path)
        return err_set(err, ERR_TOO_BIG, "the site's tmp_folder has too long a path for a socket");
    if (mkdir(run->folder, S_IRWXU) < 0)
        return err_sys(err, "cannot make %s", run->folder);
    setenv("DROVER_APP_FOLDER", run->folder, true);
    setenv("DROVER_APP_SOCKET", run->socket_path, true);
    setenv("DROVER_APP_BASE", arena_printf(&run->arena, APP_URL_PREFIX "%" PRIu64 "/", run->job_id),
           true);
    return ERR_NONE;
}

/* Connecting to a VNC server only to hang up would fill its log with complaints. */
static bool is_listening(const struct run *run)
{
    AUTO_CLOSE int probe = run->desktop ? -1 : unix_connect(run->socket_path);
    return run->desktop || probe >= 0;
}

/* The controller may be away for longer than one call waits. */
static bool announce(struct run *run)
{
    struct err err;
    if (set_comment(run, APP_READY_COMMENT, &err) == ERR_NONE)
        return true;
    say_warning("cannot tell the controller that the app is ready: %s", err.message);
    return err.code != ERR_UNREACHABLE && err.code != ERR_OUTCOME_UNKNOWN &&
           err.code != ERR_TRY_LATER && err.code != ERR_DISK_FULL;
}

static enum err_code attend(struct run *run, pid_t command, int *status, struct err *err)
{
    bool is_ready = false;
    int ending = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &ending, is_ready ? 0 : WNOHANG)) != command) {
        if (ended < 0)
            return err_sys(err, "cannot wait for the app");
        if (run->desktop && ended == run->server) {
            run->server = 0;
            return err_set(err, ERR_SYSTEM, "the VNC server stopped; the job's output says why");
        }
        is_ready = is_ready || (is_listening(run) && announce(run));
        if (!is_ready)
            clock_sleep_ms(PROBE_PAUSE_MS);
    }
    *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : STATUS_SIGNALLED + WTERMSIG(ending);
    if (*status == STATUS_NOT_FOUND)
        return err_set(err, ERR_UNSUPPORTED,
                       "a program of the app was not found on %s; the job's output names it",
                       g_get_host_name());
    if (!is_ready && !run->desktop)
        return err_set(err, ERR_SYSTEM,
                       "the app ended with status %d before it listened; the job's output says why",
                       *status);
    return ERR_NONE;
}

static enum err_code run_app(struct run *run, char **command, int *status, struct err *err)
{
    if (run->failure)
        return err_set(err, ERR_SYSTEM, "%s", run->failure);
    for (size_t i = 0; i < run->needs.count; i++)
        TRY(check_need(run->needs.items[i], err));
    if (!*command)
        return err_set(err, ERR_INVALID, "name the app's command");
    TRY(make_folder(run, err));
    if (run->desktop)
        TRY(desktop_start(run->folder, run->socket_path, &run->server, err));
    pid_t child = 0;
    int failure = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
    if (failure)
        return err_set(err, ERR_SYSTEM, "cannot run %.200s: %s", command[0], strerror(failure));
    return attend(run, child, status, err);
}

enum err_code app_run_main(int argc, char **argv, int *status, struct err *err)
{
    static const struct subcommand subcommand = {
        "app run",
        "COMMAND [ARGUMENT]...",
        "Runs an interactive app inside its job. The command listens at $DROVER_APP_SOCKET.",
        &options,
        0,
        SIZE_MAX};
    __attribute__((cleanup(run_free))) struct run run = {0};
    int first = 0;
    TRY(subcommand_read(&subcommand, argc, argv, &run, &run.help, &first, err));
    if (run.help) {
        subcommand_print_help(&subcommand);
        return ERR_NONE;
    }
    const char *job = getenv("SLURM_JOB_ID");
    if (!job || !number_scan(&job, &run.job_id))
        return err_set(err, ERR_INVALID, "this is for a job's script; start an app in the portal");
    enum err_code code = run_app(&run, argv + first, status, err);
    if (code) {
        struct err unheard;
        UNUSED enum err_code telling = set_comment(
            &run, arena_printf(&run.arena, APP_FAILED_COMMENT "%s", err->message), &unheard);
    } else if (run.server > 0 && kill(run.server, SIGTERM) == 0) {
        waitpid(run.server, NULL, 0); /* it removes its lock file */
    }
    return code;
}
