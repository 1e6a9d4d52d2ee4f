#include "admin/process.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/number.h"
#include "base/text.h"

enum {
    LARGEST_PROC_FILE = 1 << 20
};

static bool read_proc_file(pid_t pid, const char *name, struct buf *text)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", (int)pid, name);
    struct err ignored;
    return io_read_file(path, LARGEST_PROC_FILE, text, &ignored) == ERR_NONE;
}

/* A killed process keeps its locks until the kernel has run it once more. */
static bool is_doomed(const char *status)
{
    static const char label[] = "\nShdPnd:";
    const char *pending = strstr(status, label);
    return pending && strtoull(pending + strlen(label), NULL, 16) >> (SIGKILL - 1) & 1;
}

static bool works_within(pid_t pid, const char *folder)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/cwd", (int)pid);
    char path[PATH_MAX] = "";
    if (readlink(link, path, sizeof path - 1) < 0 || !text_starts_with(path, folder))
        return false;
    char next = path[strlen(folder)];
    return next == '\0' || next == '/';
}

bool process_serves(pid_t pid, const char *program, const char *folder)
{
    AUTO_BUF struct buf status = {0};
    AUTO_FREE char *first_line = xasprintf("Name:\t%.15s\n", program);
    return works_within(pid, folder) && read_proc_file(pid, "status", &status) &&
           text_starts_with(buf_text(&status), first_line) && !is_doomed(buf_text(&status));
}

bool process_has_argument(pid_t pid, const char *argument)
{
    AUTO_BUF struct buf words = {0};
    if (!read_proc_file(pid, "cmdline", &words))
        return false;
    for (size_t at = 0; at < words.len; at += strlen(words.data + at) + 1)
        if (strcmp(words.data + at, argument) == 0)
            return true;
    return false;
}

int process_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool process_signal(int pidfd, int number)
{
    return syscall(SYS_pidfd_send_signal, pidfd, number, NULL, 0) == 0 || errno == ESRCH;
}

bool process_await_end(int pidfd, int patience_ms)
{
    struct pollfd watched = {.fd = pidfd, .events = POLLIN};
    return TEMP_FAILURE_RETRY(poll(&watched, 1, patience_ms)) > 0;
}

/* Of a listing of /proc; 0 at its end. */
static pid_t next_process(DIR *listing)
{
    for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        uint64_t pid = 0;
        if (number_scan(&name, &pid))
            return (pid_t)pid;
    }
    return 0;
}

size_t process_await_all(const char *program, const char *folder, int patience_ms)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        return 0;
    int64_t deadline_ms = clock_steady_ms() + patience_ms;
    size_t left = 0;
    for (pid_t pid = 0; (pid = next_process(listing));) {
        if (!process_serves(pid, program, folder))
            continue;
        AUTO_CLOSE int pidfd = process_open(pid);
        int64_t remaining_ms = deadline_ms - clock_steady_ms();
        left += pidfd >= 0 && !process_await_end(pidfd, (int)GREATER(remaining_ms, 0));
    }
    closedir(listing);
    return left;
}

static void kill_children(void)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        return;
    for (pid_t pid = 0; (pid = next_process(listing));) {
        siginfo_t unused;
        if (waitid(P_PID, (id_t)pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0)
            kill(pid, SIGKILL);
    }
    closedir(listing);
}

void process_kill_descendants(void)
{
    do {
        kill_children();
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        clock_sleep_ms(1);
    } while (waitpid(-1, NULL, WNOHANG) >= 0);
}
