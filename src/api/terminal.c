/* terminal.c - the user's login shell on a pseudo-terminal, joined to a WebSocket. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "api/file.h"
#include "api/tables.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/paths.h"
#include "dialect/slurm/environment.h"
#include "model/wire.h"
#include "net/frame.h"
#include "shepherd/family.h"
#include "step/pty.h"

enum {
    PIECE_BYTES = 32 << 10,
    MOST_TYPED_AHEAD = 1 << 20,
    MOST_LAST_PIECES = 64,
    LARGEST_SIDE = 10000,
    GRACE_MS = 2000, /* from SIGHUP to SIGKILL */
    PAUSE_MS = 10,
};

struct terminal {
    int socket;
    int master;
    int endings; /* of children */
    pid_t shell; /* 0 once it has ended */
    int status;
    struct frame_reader input;
    struct buf typed; /* that the terminal has yet to take */
};

/* Not the valet's, which has been through the profile once. A profile may set PATH afresh, so bash
 * is told to put Drover's commands back on it before its first prompt. */
static char **fresh_environment(struct arena *arena)
{
    static const char *const kept[] = {"HOME",  "USER", "LOGNAME",
                                       "SHELL", "LANG", PATHS_SOCKET_VARIABLE};
    struct variables variables = {arena};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (getenv(kept[i]))
            variables_set(&variables, kept[i], getenv(kept[i]));
    AUTO_FREE char *programs = paths_program_folder();
    g_autofree char *quoted = g_shell_quote(programs);
    environment_add_login_defaults(&variables, &(Owner)OWNER__INIT, programs);
    variables_default(&variables, "LANG", "C.UTF-8");
    variables_set(&variables, "TERM", "xterm-256color");
    if (g_str_equal(basename(variables_get(&variables, "SHELL")), "bash"))
        variables_set(&variables, "PROMPT_COMMAND",
                      arena_printf(arena,
                                   "[[ ${drover_on_path-} ]] || { "
                                   "drover_on_path=1; export -n PROMPT_COMMAND; "
                                   "[[ :$PATH: = *:%s:* ]] || PATH=%s:$PATH; }",
                                   quoted, quoted));
    return variables_vector(&variables);
}

static _Noreturn void become_shell(int slave, const char *folder, struct arena *arena)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (setsid() < 0 || ioctl(slave, TIOCSCTTY, 0) < 0)
        _exit(EXIT_FAILURE);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(slave, fd);
    closefrom(STDERR_FILENO + 1);
    if (chdir(folder) < 0)
        dprintf(STDERR_FILENO, "drover: cannot enter your home: %s\n", strerror(errno));
    const char *shell = getenv("SHELL");
    shell = shell && *shell ? shell : "/bin/sh";
    execve(shell, (char *[]){arena_printf(arena, "-%s", basename(shell)), NULL},
           fresh_environment(arena));
    dprintf(STDERR_FILENO, "drover: cannot run %s: %s\n", shell, strerror(errno));
    _exit(127);
}

static void resize(int master, json_int_t columns, json_int_t rows)
{
    WindowSize window = WINDOW_SIZE__INIT;
    window.columns = (uint32_t)CLAMP(columns, 1, LARGEST_SIDE);
    window.rows = (uint32_t)CLAMP(rows, 1, LARGEST_SIDE);
    pty_resize(master, &window);
}

static bool send_message(const struct terminal *terminal, const char *bytes, size_t length,
                         bool is_text)
{
    SocketMessage message = SOCKET_MESSAGE__INIT;
    message.data = (ProtobufCBinaryData){length, (uint8_t *)bytes};
    message.is_text = is_text;
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, &message);
    return io_write_all(terminal->socket, frame.data, frame.len);
}

/* False if there was nothing to show, or nobody to show it to. */
static bool show(const struct terminal *terminal)
{
    char piece[PIECE_BYTES];
    ssize_t got = read(terminal->master, piece, sizeof piece);
    return got > 0 && send_message(terminal, piece, (size_t)got, false);
}

static void obey(struct terminal *terminal, const SocketMessage *message)
{
    if (!message || message->data.len == 0)
        return;
    if (!message->is_text) {
        buf_add(&terminal->typed, message->data.data, message->data.len);
        return;
    }
    json_auto_t *size = json_loadb((const char *)message->data.data, message->data.len, 0, NULL);
    json_int_t columns = 0;
    json_int_t rows = 0;
    if (json_unpack(size, "{sI sI}", "columns", &columns, "rows", &rows) == 0)
        resize(terminal->master, columns, rows);
}

/* False once the caller has gone. */
static bool hear(struct terminal *terminal)
{
    if (frame_reader_fill(&terminal->input, terminal->socket) <= 0)
        return false;
    const void *body = NULL;
    size_t length = 0;
    enum frame_status status = FRAME_PARTIAL;
    while ((status = frame_reader_next(&terminal->input, &body, &length)) == FRAME_READY) {
        AUTO_ARENA struct arena arena = {0};
        obey(terminal, wire_unpack(&arena, &socket_message__descriptor, body, length));
    }
    return status == FRAME_PARTIAL;
}

static void type(struct terminal *terminal)
{
    ssize_t taken = write(terminal->master, terminal->typed.data, terminal->typed.len);
    if (taken > 0)
        buf_drop_front(&terminal->typed, (size_t)taken);
}

/* Whether any child is left. */
static bool reap(struct terminal *terminal)
{
    while (read(terminal->endings, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) >
           0)
        continue;
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == terminal->shell) {
            terminal->shell = 0;
            terminal->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    return pid == 0;
}

static void relay(struct terminal *terminal)
{
    while (terminal->shell) {
        struct pollfd watched[] = {
            {terminal->socket, terminal->typed.len < MOST_TYPED_AHEAD ? POLLIN : POLLRDHUP},
            {terminal->master, terminal->typed.len > 0 ? POLLIN | POLLOUT : POLLIN},
            {terminal->endings, POLLIN},
        };
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        if (watched[0].revents && !hear(terminal))
            return;
        if (watched[1].revents & POLLOUT)
            type(terminal);
        if (watched[1].revents & POLLIN)
            show(terminal);
        if (watched[2].revents)
            reap(terminal);
    }
    for (int i = 0; i < MOST_LAST_PIECES && show(terminal); i++)
        continue;
    AUTO_FREE char *last = xasprintf("{\"exit_status\":%d}", terminal->status);
    send_message(terminal, last, strlen(last), true);
}

static void end_everything(struct terminal *terminal)
{
    shutdown(terminal->socket, SHUT_RDWR);
    io_close(&terminal->master);
    struct family all = {0};
    family_signal(all, SIGHUP);
    family_resume(all);
    for (int waited_ms = 0; reap(terminal) && waited_ms < 2 * GRACE_MS; waited_ms += PAUSE_MS) {
        if (waited_ms >= GRACE_MS)
            family_kill(all);
        clock_sleep_ms(PAUSE_MS);
    }
}

/* Apart from the worker, which the valet would kill before this had ended all that it started. It
 * keeps the terminal's other end open too, so that the master never reports a hang-up. */
static _Noreturn void keep(struct terminal *terminal, int slave, const char *folder,
                           struct arena *arena)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    terminal->endings = signalfd(-1, &endings, SFD_NONBLOCK | SFD_CLOEXEC);
    setpgid(0, 0);
    family_found();
    terminal->shell = terminal->endings < 0 ? -1 : fork();
    if (terminal->shell == 0)
        become_shell(slave, folder, arena);
    if (terminal->shell > 0)
        relay(terminal);
    end_everything(terminal);
    _exit(EXIT_SUCCESS);
}

static enum err_code open_terminal(struct api_request *request, struct err *err)
{
    const char *wanted = api_text(request, "folder");
    const char *folder = file_path_of_text(request->arena, wanted);
    if (wanted && access(arena_printf(request->arena, "%s/.", folder), X_OK) < 0)
        return file_fail("enter", folder, err);
    struct terminal terminal = {0};
    AUTO_CLOSE int slave = -1;
    TRY(pty_open(&(Start)START__INIT, &terminal.master, &slave, err));
    resize(terminal.master, api_integer(request, "columns"), api_integer(request, "rows"));
    struct termios modes = {0};
    tcgetattr(slave, &modes);
    modes.c_iflag |= IUTF8;
    tcsetattr(slave, TCSANOW, &modes);

    terminal.socket = api_switch(request, API_SWITCH__SWITCH_TO_MESSAGES);
    pid_t keeper = fork();
    if (keeper == 0)
        keep(&terminal, slave, folder, request->arena);
    io_close(&terminal.master);
    io_close(&slave);
    if (keeper > 0)
        waitpid(keeper, NULL, 0);
    return ERR_NONE;
}

const struct api_handler api_terminal_handlers[] = {
    {"open_terminal", open_terminal},
    {0},
};
