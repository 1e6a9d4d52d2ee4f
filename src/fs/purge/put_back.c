#include "fs/purge/put_back.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "fs/commands.h"
#include "fs/renames.h"

void way_back_close(struct way_back *way)
{
    if (way->has_folder)
        io_close(&way->folder_fd);
    way->has_folder = false;
}

/* Unpacked archives often have folders that even their owner may not write in. Gives the mode to
 * go back to, or 0 if the last failure has no such cure. */
static mode_t unlock(int folder)
{
    int error = errno;
    struct facts facts;
    bool is_cured = error == EACCES && facts_read(folder, "", &facts) && facts.uid == geteuid() &&
                    !(facts.mode & S_IWUSR) &&
                    fchmodat(folder, ".", (facts.mode & ALLPERMS) | S_IWUSR, 0) == 0;
    errno = error;
    return is_cured ? facts.mode : 0;
}

static void relock(int folder, mode_t mode)
{
    int error = errno;
    if (mode && fchmodat(folder, ".", mode & ALLPERMS, 0) < 0)
        say_warning("a folder was left writable by its owner: %s", strerror(errno));
    errno = error;
}

/* Whoever can write in the parent can swap another folder in between the making and the opening,
 * so only an empty and private one of our own is given away. */
static void give_old_attributes(int parent, const PurgeFolder *folder)
{
    struct facts facts;
    AUTO_CLOSE int fd = facts_open_folder(parent, folder->name, &facts);
    AUTO_STRLIST struct strlist names = {0};
    if (fd < 0 || facts.uid != geteuid() || (facts.mode & 077) || !facts_list(fd, 1, &names) ||
        names.count > 0)
        return;
    mode_t mode = (folder->mode & ALLPERMS) | S_IRWXU;
    /* What was allowed to one group is not allowed to another. */
    if (fchown(fd, geteuid() == 0 ? folder->uid : (uid_t)-1, folder->gid) < 0)
        mode &= ~(mode_t)(S_IRWXG | S_ISGID);
    fchmod(fd, mode);
}

static bool make_folder(int parent, const PurgeFolder *folder)
{
    bool is_made = mkdirat(parent, folder->name, 0700) == 0;
    mode_t mode = is_made ? 0 : unlock(parent);
    if (mode)
        is_made = mkdirat(parent, folder->name, 0700) == 0;
    relock(parent, mode);
    if (is_made)
        give_old_attributes(parent, folder);
    return is_made || errno == EEXIST;
}

static enum err_code check_owner(const struct way_back *way, int fd, const PurgeFolder *folder,
                                 struct err *err)
{
    struct facts facts;
    if (!facts_read(fd, "", &facts))
        return err_sys(err, "cannot look at its folder '%s'", folder->name);
    if (facts.uid != folder->uid && facts.uid != way->uid)
        return err_set(err, ERR_DENIED, "its folder '%s' now belongs to someone else",
                       folder->name);
    return ERR_NONE;
}

/* `above` is NULL at the top. */
static enum err_code step_down(const struct way_back *way, const PurgeFolder *above,
                               const PurgeFolder *folder, int *fd, struct err *err)
{
    AUTO_CLOSE int parent = io_take(fd);
    *fd = facts_open_beneath(parent, folder->name);
    if (*fd < 0 && errno == ENOENT) {
        if (above)
            TRY(check_owner(way, parent, above, err));
        if (!make_folder(parent, folder))
            return err_sys(err, "cannot make its folder '%s'", folder->name);
        *fd = facts_open_beneath(parent, folder->name);
    }
    if (*fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        return err_set(err, ERR_INVALID, "its folder '%s' is now a link or a file", folder->name);
    return *fd < 0 ? err_sys(err, "cannot open its folder '%s'", folder->name) : ERR_NONE;
}

static enum err_code reach_folder(struct way_back *way, uint32_t wanted, struct err *err)
{
    if (way->has_folder && way->folder == wanted)
        return ERR_NONE;
    PurgeFolder *const *folders = way->list->folders;
    AUTO_FREE uint32_t *chain = NULL; /* from the bottom up */
    size_t depth = 0;
    size_t below_last = 0;
    for (uint32_t at = wanted; at; at = folders[at]->parent) {
        if (way->has_folder && at == way->folder)
            below_last = depth;
        chain = xgrow(chain, depth, sizeof *chain);
        chain[depth++] = at;
    }
    depth -= LESSER(depth, way->dropped_depth);

    /* Going on down from the last folder keeps a deep tree from taking quadratic time. */
    bool goes_on = below_last > 0 && below_last < depth;
    AUTO_CLOSE int fd = goes_on ? io_take(&way->folder_fd) : facts_open_beneath(way->top, "");
    way_back_close(way);
    if (fd < 0)
        return err_sys(err, "cannot open its folder");
    for (size_t i = goes_on ? below_last : depth; i-- > 0;)
        TRY(step_down(way, i + 1 < depth ? folders[chain[i + 1]] : NULL, folders[chain[i]], &fd,
                      err));
    if (depth > 0)
        TRY(check_owner(way, fd, folders[wanted], err));
    way->has_folder = true;
    way->folder = wanted;
    way->folder_fd = io_take(&fd);
    return ERR_NONE;
}

/* A crash between a link and its unlink leaves the file under both names. */
static enum err_code meet_obstacle(const struct way_back *way, const PurgeFile *file,
                                   uint64_t *obstacle, struct err *err)
{
    struct slot slot = purge_file_slot(file);
    struct facts there = {0};
    struct facts held;
    if (facts_read(way->folder_fd, file->name, &there) &&
        facts_read(way->slots, slot.text, &held) && there.inode == held.inode &&
        there.device == held.device && held.links > 1 && unlinkat(way->slots, slot.text, 0) == 0)
        return ERR_NONE;
    *obstacle = there.inode;
    return err_set(err, ERR_EXISTS, "something else now has that name");
}

enum err_code put_back(struct way_back *way, const PurgeFile *file, uint64_t *obstacle,
                       struct err *err)
{
    TRY(reach_folder(way, file->folder, err));
    struct slot slot = purge_file_slot(file);
    bool is_back = renames_out_of_slot(way->slots, slot.text, way->folder_fd, file->name);
    mode_t mode = is_back ? 0 : unlock(way->folder_fd);
    if (mode)
        is_back = renames_out_of_slot(way->slots, slot.text, way->folder_fd, file->name);
    relock(way->folder_fd, mode);
    if (is_back)
        return ERR_NONE;
    if (errno == EEXIST)
        return meet_obstacle(way, file, obstacle, err);
    return err_sys(err, "cannot move it back");
}
