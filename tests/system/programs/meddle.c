/* meddle.c - preloaded into drover-fs, to bring about at will what is otherwise chance.
 *
 *   MEDDLE_JUMPS="NS:SECONDS,..."  the clock, and every file time after NS, is so much later
 *   MEDDLE_STOP="CALL:NAME"        stops before the first renameat or unlinkat of that name
 *   MEDDLE_KILL=N, MEDDLE_FAIL=N   dies before the Nth call that changes anything, or fails it
 *   MEDDLE_SLOW_US=N               each of those takes longer
 *   MEDDLE_OLD=1                   there is no openat2 and no RENAME_NOREPLACE
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REPLACE(call) __typeof__(call)(call) __attribute__((alias("meddled_" #call)))

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static int64_t jump_after(int64_t seconds, int64_t nanoseconds)
{
    int64_t jump = 0;
    for (char *at = getenv("MEDDLE_JUMPS"); at && *at; at += *at == ',') {
        int64_t when = strtoll(at, &at, 10);
        int64_t by = strtoll(at + 1, &at, 10);
        if ((__int128)seconds * 1000000000 + nanoseconds > when)
            jump += by;
    }
    return jump;
}

static int meddled_clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && clock == CLOCK_REALTIME)
        time->tv_sec += jump_after(time->tv_sec, time->tv_nsec);
    return result;
}

static int meddled_statx(int folder, const char *name, int flags, unsigned mask,
                         struct statx *found)
{
    int result = (int)syscall(SYS_statx, folder, name, flags, mask, found);
    struct statx_timestamp *times[] = {&found->stx_atime, &found->stx_mtime, &found->stx_ctime};
    for (int i = 0; result == 0 && i < 3; i++)
        times[i]->tv_sec += jump_after(times[i]->tv_sec, times[i]->tv_nsec);
    return result;
}

static bool lets(const char *call, const char *name)
{
    static atomic_long changes;
    static atomic_bool has_stopped;
    const char *stop = getenv("MEDDLE_STOP");
    size_t length = strlen(call);
    if (stop && strncmp(stop, call, length) == 0 && strcmp(stop + length, name) == 0 &&
        !atomic_exchange(&has_stopped, true))
        raise(SIGSTOP);
    if (setting("MEDDLE_SLOW_US"))
        nanosleep(&(struct timespec){.tv_nsec = setting("MEDDLE_SLOW_US") * 1000}, NULL);
    long number = ++changes;
    if (number == setting("MEDDLE_KILL"))
        raise(SIGKILL);
    errno = EIO;
    return number != setting("MEDDLE_FAIL");
}

static int meddled_renameat(int from, const char *name, int to, const char *new_name)
{
    return lets("renameat:", name) ? (int)syscall(SYS_renameat2, from, name, to, new_name, 0) : -1;
}

static int meddled_renameat2(int from, const char *name, int to, const char *new_name,
                             unsigned flags)
{
    if (!lets("renameat2:", name))
        return -1;
    errno = EINVAL;
    return setting("MEDDLE_OLD") ? -1
                                 : (int)syscall(SYS_renameat2, from, name, to, new_name, flags);
}

static int meddled_unlinkat(int folder, const char *name, int flags)
{
    return lets("unlinkat:", name) ? (int)syscall(SYS_unlinkat, folder, name, flags) : -1;
}

static int meddled_mkdirat(int folder, const char *name, unsigned mode)
{
    return lets("mkdirat:", name) ? (int)syscall(SYS_mkdirat, folder, name, mode) : -1;
}

static int meddled_fsync(int fd)
{
    return lets("fsync:", "") ? (int)syscall(SYS_fsync, fd) : -1;
}

REPLACE(clock_gettime);
REPLACE(statx);
REPLACE(renameat);
REPLACE(renameat2);
REPLACE(unlinkat);
REPLACE(mkdirat);
REPLACE(fsync);

__attribute__((constructor)) static void forbid_openat2(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat2, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (setting("MEDDLE_OLD") && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
                                  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0))
        abort();
}
