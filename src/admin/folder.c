#include "admin/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"

void folder_close(struct folder *folder)
{
    io_close(&folder->lock);
    arena_free(&folder->arena);
}

enum err_code folder_choose(const char *given, char **path, struct err *err)
{
    *path = given ? xstrdup(given) : paths_own_folder();
    if (!*path)
        return err_set(err, ERR_INVALID, "$HOME is not set, so name a folder with --dir");
    return ERR_NONE;
}

enum err_code folder_choose_usual(const char *given, char **path, struct err *err)
{
    const char *socket_path = getenv(PATHS_SOCKET_VARIABLE);
    if (given || !socket_path || !*socket_path)
        return folder_choose(given, path, err);
    AUTO_FREE char *copy = xstrdup(socket_path);
    return folder_choose(dirname(copy), path, err);
}

/* Whoever can change the folder can run jobs as its owner. */
static enum err_code check_trust(const char *path, struct err *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return err_sys(err, "cannot examine %s", path);
    if (!S_ISDIR(status.st_mode))
        return err_set(err, ERR_INVALID, "%s is not a folder", path);
    if (status.st_uid != geteuid())
        return err_set(err, ERR_DENIED,
                       "%s belongs to another user (uid %u); only a folder's owner starts and "
                       "stops its cluster, and installs its site file",
                       path, status.st_uid);
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return err_set(err, ERR_DENIED,
                       "others can write to %s (mode %04o); choose another folder, or make this "
                       "one safe with 'chmod go-w'",
                       path, status.st_mode & ALLPERMS);
    return ERR_NONE;
}

enum err_code folder_open(struct folder *folder, const char *path, struct err *err)
{
    TRY(io_make_folders(path, geteuid() == 0 ? 0755 : 0700, err));
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return err_sys(err, "cannot find %s", path);
    folder->path = arena_strdup(&folder->arena, real);
    TRY(check_trust(real, err));

    /* A private file, and not the folder itself, which any user of a shared cluster could lock. */
    const char *lock_path = folder_file(folder, PATHS_LOCK);
    folder->lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (folder->lock < 0 || TEMP_FAILURE_RETRY(flock(folder->lock, LOCK_EX)) < 0)
        return err_sys(err, "cannot lock %s", lock_path);
    return ERR_NONE;
}

const char *folder_file(struct folder *folder, const char *name)
{
    return arena_printf(&folder->arena, "%s/%s", folder->path, name);
}

bool folder_has(struct folder *folder, const char *name)
{
    return access(folder_file(folder, name), F_OK) == 0;
}

char *folder_read_line(struct folder *folder, const char *name)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(folder_file(folder, name), &text, NULL, NULL))
        return NULL;
    return arena_strdup(&folder->arena, g_strchomp(text));
}

bool folder_file_holds(struct folder *folder, const char *name, const struct buf *text)
{
    AUTO_BUF struct buf held = {0};
    struct err ignored;
    return io_read_file(folder_file(folder, name), text->len, &held, &ignored) == ERR_NONE &&
           held.len == text->len && memcmp(buf_text(&held), buf_text(text), held.len) == 0;
}

static const char *staged_path(struct folder *folder, const char *name)
{
    return arena_printf(&folder->arena, "%s/%s.new", folder->path, name);
}

enum err_code folder_stage(struct folder *folder, const char *name, const struct buf *text,
                           struct err *err)
{
    const char *path = staged_path(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (fd >= 0 && io_write_all(fd, text->data, text->len) && fsync(fd) == 0)
        return ERR_NONE;
    enum err_code code = err_sys(err, "cannot write %s", path);
    unlink(path);
    return code;
}

enum err_code folder_commit(struct folder *folder, const char *name, struct err *err)
{
    const char *path = folder_file(folder, name);
    AUTO_CLOSE int fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || rename(staged_path(folder, name), path) < 0 || fsync(fd) < 0)
        return err_sys(err, "cannot replace %s", path);
    return ERR_NONE;
}

enum err_code folder_replace(struct folder *folder, const char *name, const struct buf *text,
                             struct err *err)
{
    TRY(folder_stage(folder, name, text, err));
    return folder_commit(folder, name, err);
}

void folder_discard_private(struct folder *folder, const char *name)
{
    const char *path = staged_path(folder, name);
    DIR *files = opendir(path);
    if (!files)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(files));)
        unlinkat(dirfd(files), entry->d_name, 0);
    closedir(files);
    rmdir(path);
}

enum err_code folder_stage_private(struct folder *folder, const char *name, const char **staged,
                                   struct err *err)
{
    folder_discard_private(folder, name);
    *staged = staged_path(folder, name);
    return mkdir(*staged, 0700) < 0 ? err_sys(err, "cannot create %s", *staged) : ERR_NONE;
}

/* A folder cannot be renamed over one that has files, so that is first moved aside. */
enum err_code folder_commit_private(struct folder *folder, const char *name, struct err *err)
{
    const char *path = folder_file(folder, name);
    const char *old = arena_printf(&folder->arena, "%s.old", name);
    folder_discard_private(folder, old);
    if (rename(path, staged_path(folder, old)) < 0 && errno != ENOENT)
        return err_sys(err, "cannot replace %s", path);
    TRY(folder_commit(folder, name, err));
    folder_discard_private(folder, old);
    return ERR_NONE;
}

enum err_code folder_remove_private(struct folder *folder, const char *name, struct err *err)
{
    const char *path = folder_file(folder, name);
    folder_discard_private(folder, name);
    if (rename(path, staged_path(folder, name)) < 0 && errno != ENOENT)
        return err_sys(err, "cannot remove %s", path);
    folder_discard_private(folder, name);
    return ERR_NONE;
}
