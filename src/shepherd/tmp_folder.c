#include "shepherd/tmp_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"
#include "net/rescue.h"
#include "shepherd/erase.h"
#include "shepherd/family.h"

#define RANDOM_PART ".XXXXXX"
#define SPARE_MARK ".spare"

enum {
    ERASE_PATIENCE_MS = 20000,
    RESCUE_PATIENCE_MS = 120000,
};

static struct folder_traits traits_of(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return (struct folder_traits){0};
    struct folder_traits traits = {status.st_dev, status.st_ino, status.st_mode, status.st_size,
                                   flistxattr(fd, NULL, 0)};
    ioctl(fd, FS_IOC_GETFLAGS, &traits.flags);
    return traits;
}

static bool is_empty(int fd)
{
    _Alignas(struct dirent64) char entries[3 * sizeof(struct dirent64)];
    ssize_t got = lseek(fd, 0, SEEK_SET) < 0 ? -1 : getdents64(fd, entries, sizeof entries);
    size_t count = 0;
    for (ssize_t at = 0; at < got; at += ((struct dirent64 *)&entries[at])->d_reclen)
        count++;
    return count == 2; /* . and .. */
}

static void let_go(struct tmp_folder *folder)
{
    io_close(&folder->fd);
    free(folder->path);
    folder->path = NULL;
}

static bool remove_if_empty(const struct tmp_folder *folder)
{
    claims_take_turn(&folder->claims);
    bool was_empty = rmdir(folder->path) == 0;
    claims_end_turn(&folder->claims);
    return was_empty;
}

/* Takes over `path`. */
static bool rename_to(struct tmp_folder *folder, char *path)
{
    bool is_renamed = renameat2(AT_FDCWD, folder->path, AT_FDCWD, path, RENAME_NOREPLACE) == 0;
    free(is_renamed ? folder->path : path);
    if (is_renamed)
        folder->path = path;
    return is_renamed;
}

static enum err_code make(struct tmp_folder *folder, const char *parent, const char *name,
                          struct err *err)
{
    AUTO_FREE char *path = xasprintf("%s/%s" RANDOM_PART, parent, name);
    claims_take_turn(&folder->claims);
    bool is_made = mkdtemp(path);
    int cause = errno;
    claims_end_turn(&folder->claims);
    errno = cause;
    if (!is_made)
        return err_sys(err, "cannot make the job's private folder in %s", parent);
    folder->path = xstrdup(path);
    /* Without a descriptor it only never becomes a spare. */
    folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    folder->as_made = traits_of(folder->fd);
    return ERR_NONE;
}

static bool take_spare(struct tmp_folder *folder, const char *parent, const char *name)
{
    size_t parent_length = (size_t)(strrchr(folder->path, '/') - folder->path);
    if (parent_length != strlen(parent) || memcmp(folder->path, parent, parent_length) != 0)
        return false;
    const char *random_part = strchr(folder->path + parent_length, '.');
    return rename_to(folder,
                     xasprintf("%s/%s%.*s", parent, name, (int)strlen(RANDOM_PART), random_part));
}

enum err_code tmp_folder_provide(struct tmp_folder *folder, const char *parent, const char *name,
                                 struct err *err)
{
    if (folder->path && take_spare(folder, parent, name))
        return ERR_NONE;
    tmp_folder_remove_spare(folder);
    return make(folder, parent, name, err);
}

static bool is_as_made(const struct tmp_folder *folder)
{
    struct folder_traits now = traits_of(folder->fd);
    return now.mode == folder->as_made.mode && now.size == folder->as_made.size &&
           now.flags == folder->as_made.flags &&
           now.attribute_bytes == folder->as_made.attribute_bytes && is_empty(folder->fd);
}

/* It must not wait for whatever its owner may have mounted there. */
static bool is_at_its_path(const struct tmp_folder *folder)
{
    struct statx named;
    int how = AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC;
    return statx(AT_FDCWD, folder->path, how, STATX_INO, &named) == 0 &&
           makedev(named.stx_dev_major, named.stx_dev_minor) == folder->as_made.device &&
           named.stx_ino == folder->as_made.inode;
}

/* The owner's other processes can fill or move it until it is taken back, so it is judged after
 * that, and returned if it will not do. */
static bool make_spare(struct tmp_folder *folder, const Owner *owner)
{
    if (!is_at_its_path(folder))
        return false;
    if (fchown(folder->fd, geteuid(), getegid()) == 0 && is_as_made(folder) &&
        rename_to(folder, xasprintf("%s" SPARE_MARK, folder->path)) && is_at_its_path(folder))
        return true;
    UNUSED int returned = fchown(folder->fd, owner->uid, owner->gid);
    return false;
}

static void rescue_in_child(const char *path, const Job *job)
{
    pid_t pid = rescue_is_needed(path) ? fork() : -1;
    if (pid == 0) {
        closefrom(STDERR_FILENO + 1);
        rescue_files(path, job);
        _exit(EXIT_SUCCESS);
    }
    if (pid < 0 || family_await(pid, RESCUE_PATIENCE_MS) >= 0)
        return;
    log_job(LOG_LEVEL_WARNING, job->id, "gave up saving its steps' output in /tmp");
    kill(pid, SIGKILL);
}

void tmp_folder_vacate(struct tmp_folder *folder, const Job *job)
{
    if (make_spare(folder, job->owner))
        return;
    if (!remove_if_empty(folder)) {
        rescue_in_child(folder->path, job);
        if (!erase_tree(folder->path, ERASE_PATIENCE_MS))
            log_job(LOG_LEVEL_WARNING, job->id, "%s is still there", folder->path);
    }
    let_go(folder);
}

void tmp_folder_remove_spare(struct tmp_folder *folder)
{
    if (folder->path && !remove_if_empty(folder))
        erase_tree(folder->path, ERASE_PATIENCE_MS);
    let_go(folder);
}
