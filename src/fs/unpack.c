#include "fs/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/commands.h"
#include "fs/facts.h"
#include "fs/shift.h"
#include "model/wire.h"

static const char *path_of(const struct unpack *unpack, const BackedFile *file)
{
    return file->below + unpack->dropped_length;
}

static const char *name_of(const BackedFile *file)
{
    return strrchr(file->below, '/') + 1;
}

static void report(struct unpack *unpack, const BackedFile *file, int error)
{
    AUTO_FREE char *path = xasprintf("%s%s", unpack->top_path, path_of(unpack, file));
    if ((error == EEXIST ? unpack->existing++ : unpack->failed++) < COMMAND_MOST_WARNINGS)
        command_warn_of_path(error == EEXIST ? "left alone" : "cannot restore", path,
                             strerror(error));
}

/* Folders that were someone else's are not sent, and are made private. */
static int open_parent(const struct unpack *unpack, const BackedFile *file)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, path_of(unpack, file), "/");
    AUTO_CLOSE int folder = openat(unpack->top, ".", flags);
    for (size_t i = 0; folder >= 0 && i + 1 < names.count; i++) {
        AUTO_CLOSE int parent = io_take(&folder);
        folder = openat(parent, names.items[i], flags);
        if (folder < 0 && errno == ENOENT && mkdirat(parent, names.items[i], 0700) == 0)
            folder = openat(parent, names.items[i], flags);
    }
    return io_take(&folder);
}

/* The group's rights go only to the group that had them. */
static bool set_attributes(int fd, const BackedFile *file)
{
    mode_t mode = file->mode & ~S_IFMT;
    if (fchown(fd, (uid_t)-1, file->gid) < 0)
        mode &= ~(mode_t)(S_ISGID | (S_IRWXG & ~(mode << 3)));
    const struct timespec times[] = {{file->atime_s, file->atime_ns},
                                     {file->mtime_s, file->mtime_ns}};
    return fchmod(fd, mode) == 0 && futimens(fd, times) == 0;
}

static bool set_link_attributes(const struct unpack *unpack)
{
    const BackedFile *file = unpack->file;
    const struct timespec times[] = {{file->atime_s, file->atime_ns},
                                     {file->mtime_s, file->mtime_ns}};
    return utimensat(unpack->folder, unpack->aside, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static void drop_file(struct unpack *unpack)
{
    if (!unpack->file)
        return;
    if (unpack->aside)
        unlinkat(unpack->folder, unpack->aside, 0);
    io_close(&unpack->fd);
    io_close(&unpack->folder);
    free(g_steal_pointer(&unpack->aside));
    free(g_steal_pointer(&unpack->file));
}

static void give_up_file(struct unpack *unpack)
{
    report(unpack, unpack->file, errno);
    drop_file(unpack);
}

static bool put_in_place(const struct unpack *unpack)
{
    const char *name = name_of(unpack->file);
    if (S_ISLNK(unpack->file->mode)
            ? !set_link_attributes(unpack)
            : fsync(unpack->fd) < 0 || !set_attributes(unpack->fd, unpack->file))
        return false;
    return unpack->overwrites ? renameat(unpack->folder, unpack->aside, unpack->folder, name) == 0
                              : shift_within(unpack->folder, unpack->aside, name);
}

static void finish_if_whole(struct unpack *unpack)
{
    if (unpack->written != unpack->file->bytes)
        return;
    if (!put_in_place(unpack)) {
        give_up_file(unpack);
        return;
    }
    unpack->files++;
    unpack->bytes += unpack->written;
    free(g_steal_pointer(&unpack->aside));
    drop_file(unpack);
}

static bool make_folder(struct unpack *unpack)
{
    struct facts facts;
    if (mkdirat(unpack->folder, name_of(unpack->file), 0700) == 0) {
        g_queue_push_head(&unpack->made_folders, wire_clone(unpack->file));
        return true;
    }
    if (errno != EEXIST || !facts_read(unpack->folder, name_of(unpack->file), &facts))
        return false;
    errno = ENOTDIR;
    return S_ISDIR(facts.mode);
}

static bool make_aside(struct unpack *unpack)
{
    const BackedFile *file = unpack->file;
    struct facts facts;
    if (!unpack->overwrites && facts_read(unpack->folder, name_of(file), &facts)) {
        errno = EEXIST;
        return false;
    }
    AUTO_FREE char *aside = xasprintf(".drover-recover.%08x%08x", g_random_int(), g_random_int());
    if (S_ISLNK(file->mode)
            ? symlinkat(file->link, unpack->folder, aside) < 0
            : (unpack->fd = openat(unpack->folder, aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                   0600)) < 0)
        return false;
    unpack->aside = g_steal_pointer(&aside);
    return true;
}

static void drop_short_file(struct unpack *unpack)
{
    errno = ENODATA;
    if (unpack->file)
        give_up_file(unpack);
}

static void begin_file(struct unpack *unpack, const BackedFile *file)
{
    unpack->file = wire_clone(file);
    unpack->fd = -1;
    unpack->written = 0;
    unpack->folder = open_parent(unpack, file);
    if (unpack->folder < 0 || !(S_ISDIR(file->mode) ? make_folder(unpack) : make_aside(unpack)))
        give_up_file(unpack);
    else if (S_ISDIR(file->mode))
        drop_file(unpack);
    else
        finish_if_whole(unpack);
}

enum err_code unpack_take(struct unpack *unpack, const FsAnswer *answer, struct err *err)
{
    if (answer->body_case == FS_ANSWER__BODY_FILE) {
        drop_short_file(unpack);
        if (strlen(answer->file->below) < unpack->dropped_length)
            return err_set(err, ERR_INVALID, "the helper sent a file that was not asked for");
        if (*path_of(unpack, answer->file) == '/')
            begin_file(unpack, answer->file);
    } else if (answer->body_case == FS_ANSWER__BODY_DATA && unpack->file) {
        unpack->written += answer->data.len;
        if (io_write_all(unpack->fd, answer->data.data, answer->data.len))
            finish_if_whole(unpack);
        else
            give_up_file(unpack);
    }
    return ERR_NONE;
}

void unpack_finish(struct unpack *unpack)
{
    drop_short_file(unpack);
    for (BackedFile *folder; (folder = g_queue_pop_head(&unpack->made_folders)); free(folder)) {
        struct facts facts;
        AUTO_CLOSE int parent = open_parent(unpack, folder);
        AUTO_CLOSE int fd = parent < 0 ? -1 : facts_open_folder(parent, name_of(folder), &facts);
        if (fd < 0 || !set_attributes(fd, folder))
            report(unpack, folder, errno);
    }
}
