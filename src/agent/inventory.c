#include "agent/inventory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "base/text.h"
#include "net/spool.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define INCARNATION_PATH PATHS_SPOOL "/incarnation"

enum {
    UUID_LENGTH = 36,
    INCARNATION_LENGTH = 2 * UUID_LENGTH + 1,
    LONGEST_FILE = 4096,
    SPOOL_MODE = 0711, /* users can reach their scripts, and list nothing */
};

static enum err_code make_spool(struct err *err)
{
    if (mkdir(PATHS_SPOOL, SPOOL_MODE) < 0 && errno != EEXIST)
        return err_sys(err, "cannot create the folder " PATHS_SPOOL);
    AUTO_CLOSE int fd = open(PATHS_SPOOL, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return err_sys(err, "cannot open the folder " PATHS_SPOOL);
    if (status.st_uid != geteuid())
        return err_set(err, ERR_DENIED,
                       "the folder " PATHS_SPOOL " belongs to uid %u, but the agent runs as uid %u",
                       status.st_uid, geteuid());
    if (fchmod(fd, SPOOL_MODE) < 0)
        return err_sys(err, "cannot set the mode of the folder " PATHS_SPOOL);
    return ERR_NONE;
}

static enum err_code list_attempts(struct inventory *inventory, struct arena *arena,
                                   struct err *err)
{
    DIR *spool = opendir(PATHS_SPOOL);
    if (!spool)
        return err_sys(err, "cannot list the folder " PATHS_SPOOL);
    const struct dirent *entry = NULL;
    for (errno = 0; (entry = readdir(spool)); errno = 0) {
        AttemptId id;
        if (spool_parse_name(entry->d_name, &id))
            ARENA_PUSH(arena, inventory->ids, inventory->id_count, id);
    }
    /* An attempt left out of the list would be launched again. */
    enum err_code code = errno ? err_sys(err, "cannot list the folder " PATHS_SPOOL) : ERR_NONE;
    closedir(spool);
    return code;
}

/* A power cut can lose a record that was never synced, so its absence proves nothing. An empty
 * one reads as LOST, for this agent and for any after it. */
static enum err_code presume_begun(const struct inventory *inventory, struct err *err)
{
    for (size_t i = 0; i < inventory->id_count; i++) {
        struct spool_path path = spool_path(&inventory->ids[i], SPOOL_RECORD);
        AUTO_CLOSE int fd = open(path.text, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (fd < 0)
            return err_sys(err, "cannot create %s", path.text);
    }
    return ERR_NONE;
}

static enum err_code settle_incarnation(struct inventory *inventory, struct arena *arena,
                                        struct err *err)
{
    AUTO_BUF struct buf boot_id = {0};
    TRY(io_read_file(BOOT_ID_PATH, LONGEST_FILE, &boot_id, err));
    buf_truncate(&boot_id, UUID_LENGTH);

    AUTO_CLOSE int fd = open(INCARNATION_PATH, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    char stored[INCARNATION_LENGTH + 1] = "";
    if (fd < 0 || read(fd, stored, INCARNATION_LENGTH) < 0)
        return err_sys(err, "cannot read " INCARNATION_PATH);
    if (strlen(stored) == INCARNATION_LENGTH && text_starts_with(stored, buf_text(&boot_id))) {
        inventory->incarnation = arena_strdup(arena, stored);
        return ERR_NONE;
    }

    TRY(presume_begun(inventory, err));
    g_autofree char *token = g_uuid_string_random();
    inventory->incarnation = arena_printf(arena, "%s/%s", buf_text(&boot_id), token);
    /* Written over the old one, so that a full disk cannot stop a restart. */
    if (lseek(fd, 0, SEEK_SET) < 0 ||
        !io_write_all(fd, inventory->incarnation, strlen(inventory->incarnation)))
        return err_sys(err, "cannot write " INCARNATION_PATH);
    return ERR_NONE;
}

enum err_code inventory_take(struct inventory *inventory, struct arena *arena, struct err *err)
{
    *inventory = (struct inventory){0};
    TRY(make_spool(err));
    TRY(list_attempts(inventory, arena, err));
    return settle_incarnation(inventory, arena, err);
}
