/* restore.c - `drover fs restore PATH...`. It has only the caller's rights, and needs no cluster.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/inode_map.h"
#include "fs/purge/holdings.h"
#include "fs/purge/put_back.h"
#include "fs/show.h"
#include "net/client.h"

enum {
    MOST_REMEMBERED = 1 << 20
};

struct settings {
    struct command_line line;
    const char *to;
    const char *user;
};

struct restoring {
    const struct root *root;
    int top;
    size_t dropped_depth;
    struct way_back way;
    struct inode_map restored;
    uint64_t found;
    uint64_t files;
    uint64_t bytes;
    uint64_t older; /* copies of a path whose newest has just been restored */
    uint64_t failures;
};

static enum err_code restore_file(struct restoring *restoring, const struct holding *holding,
                                  uint64_t *obstacle, struct err *err)
{
    const struct facts *facts = &holding->facts;
    uint32_t uid = holding->batch->uid;
    /* The slots are the user's, who must not get root to carry other things into the tree. */
    if (geteuid() != uid && !holding->file->is_stranded &&
        !(S_ISREG(facts->mode) && facts->uid == uid))
        return err_set(err, ERR_DENIED, "something else has taken its place in quarantine");
    if (!restoring->way.list)
        restoring->way = (struct way_back){holding->list, uid, holding->slots, restoring->top,
                                           restoring->dropped_depth};
    return put_back(&restoring->way, holding->file, obstacle, err);
}

static void found(void *context, const struct holding *holding)
{
    struct restoring *restoring = context;
    restoring->found++;
    struct err err;
    uint64_t obstacle = 0;
    enum err_code code = restore_file(restoring, holding, &obstacle, &err);
    uint64_t *was_restored =
        inode_map_at(&restoring->restored, code ? obstacle : holding->facts.inode);
    if (!code) {
        restoring->files++;
        restoring->bytes += holding->facts.bytes;
        if (was_restored)
            *was_restored = true;
    } else if (code == ERR_EXISTS && was_restored && *was_restored) {
        restoring->older++;
    } else if (restoring->failures++ < COMMAND_MOST_WARNINGS) {
        AUTO_FREE char *path = purge_file_path(restoring->root->path, holding->list, holding->file);
        command_warn_of_path("cannot restore", path, err.message);
    }
}

static void end_list(void *context)
{
    struct restoring *restoring = context;
    way_back_close(&restoring->way);
    restoring->way.list = NULL;
}

static enum err_code open_destination(const char *path, const struct root *root, int *fd,
                                      struct err *err)
{
    struct facts there;
    struct facts top;
    *fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0 || !facts_read(*fd, "", &there) || !facts_read(root->fd, "", &top))
        return err_sys(err, "cannot open %.800s", path);
    if (there.device != top.device)
        return err_set(err, ERR_INVALID, "--to must be on the same file system, %.800s",
                       root->path);
    return ERR_NONE;
}

static enum err_code restore_path(const struct settings *settings, const char *path, uint32_t uid,
                                  struct restoring *restoring, struct err *err)
{
    AUTO_ROOT struct root root = {0};
    AUTO_FREE char *below = NULL;
    TRY(root_find(path, &root, &below, err));
    AUTO_CLOSE int destination = -1;
    if (settings->to)
        TRY(open_destination(settings->to, &root, &destination, err));
    restoring->root = &root;
    restoring->top = settings->to ? destination : root.fd;
    restoring->dropped_depth = 0;
    for (const char *at = below; settings->to && *at && (at = strchr(at + 1, '/'));)
        restoring->dropped_depth++;
    restoring->found = 0;
    struct holdings_query query = {&root, BATCH_HELD, uid, below, found, end_list, restoring};
    enum err_code code = holdings_each(&query, err);
    restoring->root = NULL;
    if (geteuid() == 0 && restoring->found)
        cluster_audit(OUTSIDE_DEED__KIND__FS_RESTORE, path, settings->to ? settings->to : "");
    if (!code && !restoring->found)
        return err_set(
            err, ERR_INVALID,
            "nothing%s is in quarantine from %.800s; 'drover fs quarantine' lists what is",
            geteuid() == 0 ? "" : " of yours", path);
    return code;
}

static enum err_code run(const void *context, struct err *err)
{
    const struct settings *settings = context;
    uint32_t uid = 0;
    TRY(holdings_choose_user(settings->user, &uid, err));
    struct restoring restoring = {.restored.most = MOST_REMEMBERED};
    enum err_code code = ERR_NONE;
    for (size_t i = 0; i < settings->line.operand_count; i++) {
        struct err trouble;
        if (!restore_path(settings, settings->line.operands[i], uid, &restoring, &trouble))
            continue;
        if (code)
            say_warning("%s", err->message);
        code = (*err = trouble).code;
    }
    inode_map_clear(&restoring.restored);

    AUTO_BUF struct buf amount = {0};
    show_files(&amount, restoring.files, restoring.bytes);
    if (restoring.files)
        printf("Restored %s.\n", buf_text(&amount));
    if (restoring.older)
        printf("Older copies left in quarantine: %" PRIu64 ". --to FOLDER brings those back too.\n",
               restoring.older);
    if (!code && restoring.failures)
        return err_set(err, ERR_EXISTS,
                       "%" PRIu64 " left in quarantine; --to FOLDER restores to another place",
                       restoring.failures);
    return code;
}

static const struct option_spec options[] = {
    {"to", 0, "FOLDER", option_set_text, offsetof(struct settings, to),
     "put them in this folder, on the same file system"},
    {"user", 'u', "USER", option_set_text, offsetof(struct settings, user),
     "for root: only this user's files; by default everyone's"},
    CLIENT_REASON_OPTION,
    COMMAND_HELP_OPTION,
};

const struct command restore_command = {
    .name = "fs restore",
    .operands = "PATH...",
    .summary = "bring files back from quarantine",
    .purpose =
        "Brings back from quarantine your file that was at PATH, or all that were under it.\n"
        "Folders that have gone are made again, and nothing is overwritten.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
