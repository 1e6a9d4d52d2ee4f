#include "net/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/number.h"
#include "base/options.h"

enum {
    LOCK_TRIES = 100,
    LOCK_PAUSE_MS = 5,
};

struct settings {
    const char *folder;
    const char *log_level;
    const char *ready_fd;
};

static const struct option_spec option_specs[] = {
    {"dir", 0, "DIR", option_set_text, offsetof(struct settings, folder),
     .help = "the cluster's folder"},
    {"log-level", 0, "LEVEL", option_set_text, offsetof(struct settings, log_level),
     .help = "error, warning, info or debug"},
    {"ready-fd", 0, "FD", option_set_text, offsetof(struct settings, ready_fd),
     .help = "closed when it is ready"},
};

static enum err_code read_settings(int argc, char **argv, struct daemon *daemon, struct err *err)
{
    struct option_table table = {option_specs, COUNT_OF(option_specs), false};
    struct settings settings = {.log_level = "info"};
    int first_operand = 0;
    TRY(options_parse(&table, argc, argv, &settings, &first_operand, err));
    if (settings.ready_fd) {
        int64_t fd = 0;
        TRY(number_parse(settings.ready_fd, STDERR_FILENO + 1, INT_MAX, &fd, err));
        daemon->ready_fd = (int)fd;
        fcntl(daemon->ready_fd, F_SETFD, FD_CLOEXEC);
    }
    if (!settings.folder || first_operand < argc)
        return err_set(err, ERR_INVALID, "this program is started by 'drover up'");
    daemon->log_level = settings.log_level;
    TRY(log_set_level(settings.log_level, err));
    daemon->folder = realpath(settings.folder, NULL);
    if (!daemon->folder || chdir(daemon->folder) < 0)
        return err_sys(err, "cannot enter %s", settings.folder);
    return ERR_NONE;
}

/* Whoever tests whether a daemon is alive holds its lock for an instant. */
static bool lock_patiently(int fd)
{
    for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) < 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return false;
        clock_sleep_ms(LOCK_PAUSE_MS);
    }
    return true;
}

/* The descriptor stays open, and so locked, until the process is gone. */
static enum err_code claim_pid_file(const char *name, const char *folder, struct err *err)
{
    AUTO_FREE char *path = xasprintf("%s/%s.pid", folder, name);
    /* Private, since anyone who could open it could lock it and so keep the daemon out. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return err_sys(err, "cannot open %s", path);
    if (!lock_patiently(fd))
        return err_sys(err, "another %s holds %s", name, path);

    /* Written over the old one, not after truncating, so that a full disk cannot stop a restart. */
    AUTO_FREE char *line = xasprintf("%d\n", (int)getpid());
    if (!io_write_all(fd, line, strlen(line)) || ftruncate(fd, (off_t)strlen(line)) < 0)
        return err_sys(err, "cannot write %s", path);
    io_take(&fd);
    return ERR_NONE;
}

static enum err_code start(const char *name, struct daemon *daemon, daemon_fn *serve,
                           struct err *err)
{
    umask(022);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    TRY(claim_pid_file(name, daemon->folder, err));
    daemon->loop = event_base_new();
    if (!daemon->loop)
        return err_sys(err, "cannot make an event loop");
    log_info("%s " DROVER_VERSION " starting in %s", name, daemon->folder);
    enum err_code code = serve(daemon, err);
    event_base_free(daemon->loop);
    return code;
}

int daemon_main(const char *name, int argc, char **argv, daemon_fn *serve)
{
    struct daemon daemon = {.ready_fd = -1};
    struct err err;
    bool failed = read_settings(argc, argv, &daemon, &err) || start(name, &daemon, serve, &err);
    free(daemon.folder);
    if (!failed) {
        log_info("%s stopped", name);
        return EXIT_SUCCESS;
    }
    log_error("%s", err.message);
    if (daemon.ready_fd >= 0 && !io_write_all(daemon.ready_fd, err.message, strlen(err.message)))
        log_warning("cannot tell the starter: %s", strerror(errno));
    return EXIT_FAILURE;
}

static void on_stop_signal(UNUSED evutil_socket_t number, UNUSED short what, void *loop)
{
    event_base_loopbreak(loop);
}

void daemon_run(struct daemon *daemon)
{
    struct event *stops[] = {evsignal_new(daemon->loop, SIGTERM, on_stop_signal, daemon->loop),
                             evsignal_new(daemon->loop, SIGINT, on_stop_signal, daemon->loop)};
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        event_add(stops[i], NULL);
    io_close(&daemon->ready_fd);
    event_base_dispatch(daemon->loop);
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        event_free(stops[i]);
}
