#include "fs/root.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/pathname.h"
#include "base/time_units.h"
#include "fs/renames.h"

#define MARK "mark"
#define NEW_MARK "mark.new"
#define PROBE "probe"
#define REHEARSED "made by: drover up\n"

enum {
    LONGEST_MARK = 8192,
    PROBE_AGE_S = 30 * DAY_S,
    FILE_FLAGS = O_NOFOLLOW | O_CLOEXEC,
};

void root_close(struct root *root)
{
    if (root->path) {
        io_close(&root->fd);
        io_close(&root->own);
    }
    free(root->path);
    root->path = NULL;
}

/* Where everyone may write at the top, anyone could have made a folder of this name. */
static int open_own_folder(int top, uint32_t *keeper)
{
    struct facts facts;
    AUTO_CLOSE int own = facts_open_folder(top, ROOT_OWN_FOLDER, &facts);
    if (own < 0)
        return -1;
    *keeper = facts.uid;
    bool is_trusted = (facts.uid == 0 || facts.uid == geteuid()) && !(facts.mode & 022);
    errno = EPERM;
    return is_trusted ? io_take(&own) : -1;
}

static bool has_mark(int own)
{
    struct facts facts;
    return facts_read(own, MARK, &facts);
}

bool root_is_marked(int folder)
{
    uint32_t keeper = 0;
    AUTO_CLOSE int own = open_own_folder(folder, &keeper);
    return own >= 0 && has_mark(own);
}

static enum err_code open_top(const char *path, struct root *root, struct err *err)
{
    *root = (struct root){realpath(path, NULL), -1, -1};
    if (!root->path || (root->fd = open(root->path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return err_sys(err, "cannot open %.800s", path);
    if (strcmp(root->path, "/") == 0)
        return err_set(err, ERR_DENIED, "%.800s is the top of this whole machine", path);
    return ERR_NONE;
}

static enum err_code open_own(struct root *root, struct err *err)
{
    root->own = open_own_folder(root->fd, &root->keeper);
    if (root->own >= 0 || errno == ENOENT)
        return ERR_NONE;
    if (errno != EPERM && errno != ENOTDIR)
        return err_sys(err, "cannot open %.800s/" ROOT_OWN_FOLDER, root->path);
    return err_set(err, ERR_DENIED,
                   "%.800s/" ROOT_OWN_FOLDER " cannot be trusted: it must be a folder that belongs "
                   "to root or to you, and that nobody else can write in",
                   root->path);
}

enum err_code root_open(const char *path, struct root *root, struct err *err)
{
    TRY(open_top(path, root, err));
    TRY(open_own(root, err));
    if (root->own < 0 || !has_mark(root->own))
        return err_set(err, ERR_INVALID,
                       "%.800s is not marked as managed; see that it is mounted, and if it is new, "
                       "run 'drover fs init'",
                       path);
    return ERR_NONE;
}

static enum err_code compare_mark(const struct root *root, const FileSystem *filesystem,
                                  const char *cluster, struct buf *wanted, bool *is_same,
                                  struct err *err)
{
    if (root->keeper != geteuid())
        return err_set(err, ERR_DENIED, "only root may manage %.800s", root->path);
    struct facts facts;
    if (!facts_read(root->fd, "", &facts))
        return err_sys(err, "cannot look at %.800s", root->path);
    buf_printf(wanted, "cluster: %s\nname: %s\npath: %s\ninode: %" PRIu64 "\n", cluster,
               filesystem->name, filesystem->path, facts.inode);
    buf_add_text(wanted, filesystem->is_rehearsed ? REHEARSED : "");
    AUTO_CLOSE int fd = openat(root->own, MARK, O_RDONLY | FILE_FLAGS);
    AUTO_BUF struct buf found = {0};
    bool is_read = fd >= 0 && !io_read_all(fd, MARK, LONGEST_MARK, &found, err);
    *is_same = is_read && strcmp(buf_text(&found), buf_text(wanted)) == 0;
    /* It may have the real cluster's site file, and so its names, but it knows none of its jobs. */
    if (is_read && filesystem->is_rehearsed && !strstr(buf_text(&found), REHEARSED))
        return err_set(
            err, ERR_DENIED,
            "%.800s is managed by a cluster that was made by 'drover init', and this one "
            "was made by 'drover up'",
            root->path);
    return ERR_NONE;
}

enum err_code root_open_checked(const FileSystem *filesystem, const char *cluster,
                                struct root *root, struct err *err)
{
    TRY(root_open(filesystem->path, root, err));
    AUTO_BUF struct buf wanted = {0};
    bool is_same = false;
    TRY(compare_mark(root, filesystem, cluster, &wanted, &is_same, err));
    if (!is_same)
        return err_set(err, ERR_DENIED,
                       "%.600s/" ROOT_OWN_FOLDER "/" MARK " was made for another cluster, name or "
                       "folder; if this really is '%s', run 'drover fs init %s'",
                       root->path, filesystem->name, filesystem->name);
    return ERR_NONE;
}

enum err_code root_mark(const FileSystem *filesystem, const char *cluster, bool *was_marked,
                        struct err *err)
{
    AUTO_ROOT struct root root = {0};
    TRY(open_top(filesystem->path, &root, err));
    if (mkdirat(root.fd, ROOT_OWN_FOLDER, 0755) < 0 && errno != EEXIST)
        return err_sys(err, "cannot make %.800s/" ROOT_OWN_FOLDER, root.path);
    TRY(open_own(&root, err));
    AUTO_BUF struct buf mark = {0};
    TRY(compare_mark(&root, filesystem, cluster, &mark, was_marked, err));
    renames_leave_project(root.own);
    if (mkdirat(root.own, ROOT_USERS_FOLDER, 0711) < 0 && errno != EEXIST)
        return err_sys(err, "cannot make a folder in %.800s/" ROOT_OWN_FOLDER, root.path);
    if (*was_marked)
        return ERR_NONE;
    if (!renames_replace(root.own, NEW_MARK, MARK, &mark, 0644, true))
        return err_sys(err, "cannot mark %.800s", root.path);
    return ERR_NONE;
}

/* Resolves as much of the start of the path as is folders, and gives the rest. */
static char *resolve_folders(struct arena *arena, const char *path, const char **rest)
{
    char *resolved = arena_strdup(arena, *path == '/' ? "/" : ".");
    for (size_t length = 0;; path += length) {
        *rest = path += strspn(path, "/");
        length = strcspn(path, "/");
        AUTO_FREE char *longer = xasprintf("%s/%.*s/", resolved, (int)length, path);
        AUTO_FREE char *real = realpath(longer, NULL);
        if (real)
            resolved = arena_strdup(arena, real);
        if (!real || length == 0)
            return resolved;
    }
}

enum err_code root_find(const char *path, struct root *root, char **below, struct err *err)
{
    if (!*path)
        return err_set(err, ERR_INVALID, "the path is empty");
    AUTO_ARENA struct arena arena = {0};
    const char *rest = NULL;
    AUTO_FREE char *top = realpath(resolve_folders(&arena, path, &rest), NULL);
    if (!top)
        return err_sys(err, "cannot tell where %.800s is", path);
    const char *whole = pathname_tidy(&arena, top, rest);
    for (char *slash = top + strlen(top); slash && slash > top; slash = strrchr(top, '/')) {
        *slash = '\0';
        AUTO_CLOSE int fd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0 && pathname_below(whole, top) && root_is_marked(fd)) {
            *below = xstrdup(pathname_below(whole, top));
            return root_open(top, root, err);
        }
    }
    return err_set(err, ERR_INVALID, "%.800s is not on a file system that Drover purges", path);
}

enum err_code root_lock(const struct root *root, const char *work, int *lock, struct err *err)
{
    AUTO_FREE char *name = xasprintf("%s.lock", work);
    *lock = openat(root->own, name, O_RDWR | O_CREAT | FILE_FLAGS, 0600);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return ERR_NONE;
    if (errno == EWOULDBLOCK)
        return err_set(err, ERR_TRY_LATER, "another %s of %.800s is running", work, root->path);
    return err_sys(err, "cannot lock %.800s/" ROOT_OWN_FOLDER "/%s", root->path, name);
}

/* Out of the cache, so that a network file system's server sees the read. */
static bool write_old_file(int own, struct facts *facts)
{
    AUTO_CLOSE int fd = openat(own, PROBE, O_WRONLY | O_CREAT | O_TRUNC | FILE_FLAGS, 0600);
    if (fd < 0 || !facts_read_afresh(fd, "", facts))
        return false;
    /* A full file system needs its purge most, and a hole can be read too. */
    if (!(io_write_all(fd, "?", 1) && fsync(fd) == 0) && ftruncate(fd, 1) < 0)
        return false;
    const struct timespec past = {facts->ctime_ns / NS_PER_S - PROBE_AGE_S};
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return futimens(fd, (struct timespec[]){past, past}) == 0;
}

static bool read_probe(int own)
{
    AUTO_CLOSE int fd = openat(own, PROBE, O_RDONLY | FILE_FLAGS);
    char byte = 0;
    return fd >= 0 && read(fd, &byte, 1) == 1;
}

enum err_code root_probe(const struct root *root, bool *keeps_atime, int64_t *now_ns,
                         struct err *err)
{
    struct facts before;
    struct facts after;
    if (!write_old_file(root->own, &before) || !read_probe(root->own) ||
        !facts_read_afresh(root->own, PROBE, &after))
        return err_sys(err, "cannot try access times in %.800s/" ROOT_OWN_FOLDER, root->path);
    *keeps_atime = after.atime_ns > before.ctime_ns - PROBE_AGE_S / 2 * NS_PER_S;
    *now_ns = after.ctime_ns;
    return ERR_NONE;
}
