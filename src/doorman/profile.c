/* profile.c - what a login shell would give the user.
 *
 * The shell is run apart and reports back, rather than starting the valet itself. So a profile that
 * prints, closes descriptors, exits or hangs cannot shut its owner out of the editor that mends it.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/sanitizers.h"
#include "base/text.h"
#include "dialect/dialect.h"
#include "dialect/slurm/environment.h"
#include "doorman/doorman.h"
#include "model/limits.h"
#include "model/valet.h"

enum {
    PATIENCE_MS = 20000,
    USUAL_UMASK = 022,
    USUAL_OPEN_FILES = 1024,
    MOST_OUTPUT = 2 * LIMIT_ENVIRONMENT_BYTES,
};

#define MARK "\0drover-doorman\0"

/* Among whatever the profile prints. The variables follow, each ended by a NUL. */
struct report {
    char mark[sizeof MARK];
    mode_t umask;
    struct rlimit limits[RLIMIT_NLIMITS];
    size_t length;
};

enum err_code profile_report(struct err *err)
{
    AUTO_BUF struct buf variables = {0};
    for (char **entry = environ; *entry; entry++)
        buf_add_with_nul(&variables, *entry);
    struct report report = {MARK, umask(0), .length = variables.len};
    for (int i = 0; i < RLIMIT_NLIMITS; i++)
        getrlimit(i, &report.limits[i]);
    if (!io_write_all(STDOUT_FILENO, &report, sizeof report) ||
        !io_write_all(STDOUT_FILENO, variables.data, variables.len))
        return err_sys(err, "cannot write");
    return ERR_NONE;
}

/* Its variables, once it has all come. */
static const char *find_report(const struct buf *output, struct report *report)
{
    const char *start = memmem(buf_text(output), output->len, MARK, sizeof MARK);
    size_t left = start ? output->len - (size_t)(start - output->data) : 0;
    if (left < sizeof *report)
        return NULL;
    memcpy(report, start, sizeof *report);
    return report->length <= left - sizeof *report ? start + sizeof *report : NULL;
}

/* Not until the pipe closes, which something that the profile has started may prevent. */
static const char *await_report(int pipe, struct buf *output, struct report *report)
{
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    const char *variables = NULL;
    while (!variables && output->len < MOST_OUTPUT) {
        char piece[1 << 16];
        int64_t left_ms = deadline_ms - clock_steady_ms();
        if (left_ms <= 0 || poll(&(struct pollfd){pipe, POLLIN}, 1, (int)left_ms) <= 0)
            return NULL;
        ssize_t got = read(pipe, piece, sizeof piece);
        if (got <= 0)
            return NULL;
        buf_add(output, piece, (size_t)got);
        variables = find_report(output, report);
    }
    return variables;
}

/* Every shell takes -l alone, and reads this from its input; the C shells take no -c with it. */
static bool write_command(int pipe, const char *programs)
{
    AUTO_BUF struct buf command = {0};
    buf_add_text(&command, "\nexec '");
    for (const char *at = programs; *at; at++)
        if (*at == '\'')
            buf_add_text(&command, "'\\''");
        else
            buf_add_char(&command, *at);
    buf_add_text(&command, "/drover-doorman' " PROFILE_REPORT_VERB "\n");
    return io_write_all(pipe, command.data, command.len);
}

/* -1 if it could not be started. */
static pid_t start_shell(const Owner *user, char **environment, const char *programs, int *output)
{
    int in[2];
    int out[2];
    if (pipe2(in, O_CLOEXEC) < 0)
        return -1;
    AUTO_CLOSE int input = in[0];
    bool is_written = write_command(in[1], programs);
    close(in[1]);
    if (!is_written || pipe2(out, O_CLOEXEC) < 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        if (setsid() >= 0 && dup2(input, STDIN_FILENO) >= 0 && dup2(out[1], STDOUT_FILENO) >= 0 &&
            (chdir(user->home) == 0 || chdir("/") == 0)) {
            closefrom(STDERR_FILENO + 1);
            execve(user->shell, (char *[]){user->shell, "-l", NULL}, environment);
        }
        _exit(EXIT_FAILURE);
    }
    close(out[1]);
    *output = out[0];
    return pid;
}

/* The agent has raised its own, which a job would inherit from here. */
static void lower_open_file_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = LESSER(limit.rlim_cur, USUAL_OPEN_FILES);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool is_the_shells_own(const char *entry)
{
    return text_starts_with(entry, "_=") || text_starts_with(entry, "OLDPWD=") ||
           text_starts_with(entry, "PWD=");
}

char **profile_adopt(const Owner *user, struct arena *arena)
{
    AUTO_FREE char *programs = paths_program_folder();
    const char *socket = getenv(PATHS_SOCKET_VARIABLE);
    struct variables variables = {arena};
    environment_add_login_defaults(&variables, user, programs);
    variables_set(&variables, PATHS_SOCKET_VARIABLE, socket);
    umask(USUAL_UMASK);
    lower_open_file_limit();

    AUTO_CLOSE int pipe = -1;
    AUTO_BUF struct buf output = {0};
    struct report report;
    pid_t shell = start_shell(user, variables_vector(&variables), programs, &pipe);
    const char *reported = shell > 0 ? await_report(pipe, &output, &report) : NULL;
    if (reported) {
        variables = (struct variables){arena};
        variables_put_strings(&variables, reported, report.length);
        variables_drop(&variables, is_the_shells_own);
        umask(report.umask);
        for (int i = 0; i < RLIMIT_NLIMITS; i++)
            setrlimit(i, &report.limits[i]);
    } else if (shell > 0) {
        kill(-shell, SIGKILL);
    }
    if (!reported)
        variables_set(&variables, VALET_NO_PROFILE_VARIABLE, "1");
    if (shell > 0)
        waitpid(shell, NULL, WNOHANG);

    /* Whatever the profile says, this portal is of this cluster. */
    variables_set(&variables, PATHS_SOCKET_VARIABLE, socket);
    environment_add_login_defaults(&variables, user, programs);
    dialect_put_on_path(&variables, programs);
    AUTO_STRLIST struct strlist settings = {0};
    sanitizers_hand_on(&settings);
    for (size_t i = 0; i < settings.count; i++)
        variables_put(&variables, arena_strdup(arena, settings.items[i]));
    return variables_vector(&variables);
}
