#include "shepherd/erase.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"
#include "shepherd/family.h"

enum {
    ENTRIES_WITHOUT_A_CHILD = 100
};

/* Folders that are not empty are moved to the top under numbered names, and emptied in turn. */
struct erasure {
    int top;
    uint64_t first_number;
    uint64_t next_number;
    size_t entries_left;
};

struct numbered {
    char text[32];
};

static struct numbered numbered(uint64_t number)
{
    struct numbered name;
    snprintf(name.text, sizeof name.text, "erased-%" PRIx64, number);
    return name;
}

static bool is_numbered(const struct erasure *erasure, const char *name)
{
    const char *dash = strchr(name, '-');
    return dash && strtoull(dash + 1, NULL, 16) - erasure->first_number <
                       erasure->next_number - erasure->first_number;
}

/* Root needs no permission, and must not use a call that follows links. */
static void permit(int parent, const char *name)
{
    UNUSED int result = geteuid() == 0 ? 0 : fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
}

static int open_folder(int parent, const char *name)
{
    permit(parent, name);
    struct open_how how = {.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
    return (int)syscall(SYS_openat2, parent, name, &how, sizeof how);
}

static void remove_entry(struct erasure *erasure, int folder, const char *name)
{
    if (unlinkat(folder, name, 0) == 0 || errno != EISDIR ||
        unlinkat(folder, name, AT_REMOVEDIR) == 0)
        return;
    permit(folder, name);
    if (renameat(folder, name, erasure->top, numbered(erasure->next_number).text) == 0)
        erasure->next_number++;
}

static void empty(struct erasure *erasure, const char *name)
{
    AUTO_CLOSE int folder = open_folder(erasure->top, name);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    if (!listing)
        return;
    io_take(&folder);
    for (const struct dirent *entry = NULL; erasure->entries_left && (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            is_numbered(erasure, entry->d_name))
            continue;
        erasure->entries_left--;
        remove_entry(erasure, dirfd(listing), entry->d_name);
    }
    closedir(listing);
}

static bool erase_some(int parent, const char *name, size_t most_entries)
{
    AUTO_CLOSE int top = open_folder(parent, name);
    if (top < 0) /* its owner may have put something else in its place */
        return errno == ENOENT || unlinkat(parent, name, 0) == 0;
    uint64_t first = 0;
    UNUSED ssize_t got = getrandom(&first, sizeof first, 0);
    struct erasure erasure = {top, first, first, most_entries};
    empty(&erasure, ".");
    for (uint64_t number = first; number != erasure.next_number && erasure.entries_left; number++) {
        struct numbered folder = numbered(number);
        empty(&erasure, folder.text);
        unlinkat(top, folder.text, AT_REMOVEDIR);
    }
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static bool erase_path(const char *path, size_t most_entries)
{
    const char *name = strrchr(path, '/') + 1;
    AUTO_FREE char *above = xstrndup(path, (size_t)(name - path));
    AUTO_CLOSE int parent = open(above, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return parent >= 0 && erase_some(parent, name, most_entries);
}

/* So that sweep after sweep does not set more children on one huge tree. */
static bool is_being_erased(const char *path)
{
    int top = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    return top >= 0 && flock(top, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

bool erase_tree(const char *path, int patience_ms)
{
    if (erase_path(path, ENTRIES_WITHOUT_A_CHILD))
        return true;
    pid_t pid = fork();
    if (pid == 0) {
        closefrom(STDERR_FILENO + 1);
        if ((patience_ms == 0 && is_being_erased(path)) || erase_path(path, SIZE_MAX))
            _exit(EXIT_SUCCESS);
        log_warning("cannot remove %s: %s", path, strerror(errno));
        _exit(EXIT_FAILURE);
    }
    return pid > 0 && patience_ms > 0 && family_await(pid, patience_ms) == 0;
}
