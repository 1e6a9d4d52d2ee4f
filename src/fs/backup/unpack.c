#include "fs/backup/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/commands.h"
#include "fs/facts.h"
#include "fs/renames.h"
#include "fs/workers.h"
#include "model/wire.h"

/* Syncs that are made together share the disk's flushes. Each such file holds two descriptors. */
enum {
    MOST_WHOLE_FILES = 128
};

struct arrival {
    struct task task;
    BackedFile *file; /* a clone */
    bool overwrites;
    int folder;
    int fd;
    char *aside; /* its name until it is in place */
    uint64_t written;
    int error;
};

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

static bool set_link_attributes(const struct arrival *arrival)
{
    const BackedFile *file = arrival->file;
    const struct timespec times[] = {{file->atime_s, file->atime_ns},
                                     {file->mtime_s, file->mtime_ns}};
    return utimensat(arrival->folder, arrival->aside, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static void free_arrival(struct arrival *arrival)
{
    if (arrival->aside)
        unlinkat(arrival->folder, arrival->aside, 0);
    io_close(&arrival->fd);
    io_close(&arrival->folder);
    free(arrival->aside);
    free(arrival->file);
    free(arrival);
}

static void give_up_file(struct unpack *unpack, int error)
{
    report(unpack, unpack->arriving->file, error);
    free_arrival(g_steal_pointer(&unpack->arriving));
}

static void put_in_place(struct task *task)
{
    struct arrival *arrival = (struct arrival *)task;
    const char *name = name_of(arrival->file);
    bool is_ready = S_ISLNK(arrival->file->mode)
                        ? set_link_attributes(arrival)
                        : fsync(arrival->fd) == 0 && set_attributes(arrival->fd, arrival->file);
    if (is_ready &&
        (arrival->overwrites ? renameat(arrival->folder, arrival->aside, arrival->folder, name) == 0
                             : renames_within(arrival->folder, arrival->aside, name)))
        free(g_steal_pointer(&arrival->aside));
    else
        arrival->error = errno;
}

static void count_whole_files(struct unpack *unpack)
{
    if (unpack->workers)
        workers_finish(unpack->workers, NULL, NULL);
    for (struct arrival *at; (at = g_queue_pop_head(&unpack->whole)); free_arrival(at)) {
        if (at->aside) {
            report(unpack, at->file, at->error);
        } else {
            unpack->files++;
            unpack->bytes += at->written;
        }
    }
}

static void finish_if_whole(struct unpack *unpack)
{
    if (unpack->arriving->written != unpack->arriving->file->bytes)
        return;
    if (!unpack->workers)
        unpack->workers = workers_new(0);
    g_queue_push_tail(&unpack->whole, unpack->arriving);
    workers_add(unpack->workers, &g_steal_pointer(&unpack->arriving)->task);
    if (unpack->whole.length == MOST_WHOLE_FILES)
        count_whole_files(unpack);
}

static bool make_folder(struct unpack *unpack, const struct arrival *arrival)
{
    struct facts facts;
    if (mkdirat(arrival->folder, name_of(arrival->file), 0700) == 0) {
        g_queue_push_head(&unpack->made_folders, wire_clone(arrival->file));
        return true;
    }
    if (errno != EEXIST || !facts_read(arrival->folder, name_of(arrival->file), &facts))
        return false;
    errno = ENOTDIR;
    return S_ISDIR(facts.mode);
}

static bool make_aside(struct arrival *arrival)
{
    const BackedFile *file = arrival->file;
    struct facts facts;
    if (!arrival->overwrites && facts_read(arrival->folder, name_of(file), &facts)) {
        errno = EEXIST;
        return false;
    }
    AUTO_FREE char *aside = xasprintf(".drover-recover.%08x%08x", g_random_int(), g_random_int());
    if (S_ISLNK(file->mode)
            ? symlinkat(file->link, arrival->folder, aside) < 0
            : (arrival->fd = openat(arrival->folder, aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                    0600)) < 0)
        return false;
    arrival->aside = g_steal_pointer(&aside);
    return true;
}

static void drop_short_file(struct unpack *unpack)
{
    if (unpack->arriving)
        give_up_file(unpack, ENODATA);
}

static void begin_file(struct unpack *unpack, const BackedFile *file)
{
    struct arrival *arrival = unpack->arriving = xmalloc(sizeof *arrival);
    *arrival = (struct arrival){{put_in_place}, wire_clone(file), unpack->overwrites, .fd = -1};
    arrival->folder = open_parent(unpack, file);
    if (arrival->folder < 0 ||
        !(S_ISDIR(file->mode) ? make_folder(unpack, arrival) : make_aside(arrival)))
        give_up_file(unpack, errno);
    else if (S_ISDIR(file->mode))
        free_arrival(g_steal_pointer(&unpack->arriving));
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
    } else if (answer->body_case == FS_ANSWER__BODY_DATA && unpack->arriving) {
        unpack->arriving->written += answer->data.len;
        if (io_write_all(unpack->arriving->fd, answer->data.data, answer->data.len))
            finish_if_whole(unpack);
        else
            give_up_file(unpack, errno);
    }
    return ERR_NONE;
}

void unpack_finish(struct unpack *unpack)
{
    drop_short_file(unpack);
    count_whole_files(unpack);
    workers_free(g_steal_pointer(&unpack->workers));
    for (BackedFile *folder; (folder = g_queue_pop_head(&unpack->made_folders)); free(folder)) {
        struct facts facts;
        AUTO_CLOSE int parent = open_parent(unpack, folder);
        AUTO_CLOSE int fd = parent < 0 ? -1 : facts_open_folder(parent, name_of(folder), &facts);
        if (fd < 0 || !set_attributes(fd, folder))
            report(unpack, folder, errno);
    }
}
