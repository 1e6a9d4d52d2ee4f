/* directory.c - preloaded into the controller, as a user directory in trouble.
 *
 * While $DIRECTORY_FAULTS/UID.fails exists, lookups of that uid fail. While UID.hangs does, they
 * wait, and leave UID.asked.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *fault(char *path, uid_t uid, const char *kind)
{
    const char *folder = getenv("DIRECTORY_FAULTS");
    snprintf(path, PATH_MAX, "%s/%u.%s", folder ? folder : "", uid, kind);
    return path;
}

static int troubled_getpwuid_r(uid_t uid, struct passwd *entry, char *room, size_t size,
                               struct passwd **found)
{
    char path[PATH_MAX];
    while (access(fault(path, uid, "hangs"), F_OK) == 0) {
        int mark = creat(fault(path, uid, "asked"), 0600);
        if (mark >= 0)
            close(mark);
        usleep(10000);
    }
    *found = NULL;
    if (access(fault(path, uid, "fails"), F_OK) == 0)
        return EIO;
    __typeof__(getpwuid_r) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "getpwuid_r");
    return real(uid, entry, room, size, found);
}

__typeof__(getpwuid_r) getpwuid_r __attribute__((alias("troubled_getpwuid_r")));
