/* slow_calls.c - preloaded by bench/storage: each stat and each open takes 1 ms longer, as if it
 * went to a server. Reading a folder is not slowed, since libc's readdir cannot be intercepted. */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <time.h>

#define SLOWLY(call, ...) \
    static __typeof__(call) *real; \
    if (!real) \
        real = dlsym(RTLD_NEXT, #call); \
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); \
    return real(__VA_ARGS__)

int statx(int folder, const char *name, int flags, unsigned mask, struct statx *found)
{
    SLOWLY(statx, folder, name, flags, mask, found);
}

int fstatat(int folder, const char *name, struct stat *found, int flags)
{
    SLOWLY(fstatat, folder, name, found, flags);
}

int fstat(int fd, struct stat *found)
{
    SLOWLY(fstat, fd, found);
}

int openat(int folder, const char *name, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    SLOWLY(openat, folder, name, flags, mode);
}
