#include "shepherd/claim.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/number.h"
#include "base/text.h"

#define FILE_NAME "claims"
#define NAME_START "drover-%012" PRIx64
#define JOB "-job"
#define SPARE "-spare"

enum {
    LARGEST_FILE = 1 << 20,
    TOKEN_BITS = 48,
    TURN_BYTE = 0, /* which is nobody's pid */
};

static struct flock byte_lock(short type, off_t offset)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

static bool set_lock(int file, short type, off_t offset)
{
    struct flock lock = byte_lock(type, offset);
    return fcntl(file, F_SETLKW, &lock) == 0;
}

static bool write_seed(int file)
{
    uint64_t seed = 0;
    bool is_written = set_lock(file, F_WRLCK, TURN_BYTE) &&
                      (pread(file, &seed, sizeof seed, 0) == sizeof seed ||
                       (getrandom(&seed, sizeof seed, 0) == sizeof seed &&
                        ftruncate(file, 0) == 0 && io_write_all(file, &seed, sizeof seed)));
    return set_lock(file, F_UNLCK, TURN_BYTE) && is_written && lseek(file, 0, SEEK_SET) == 0;
}

enum err_code claims_open(struct claims *claims, struct err *err)
{
    uint64_t seed = 0;
    struct stat status;
    claims->file = open(FILE_NAME, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (claims->file < 0 || fstat(claims->file, &status) < 0 ||
        (status.st_size < (off_t)sizeof seed && !write_seed(claims->file)))
        return err_sys(err, "cannot write the agent's file '" FILE_NAME "'");
    AUTO_BUF struct buf text = {0};
    TRY(io_read_all(claims->file, FILE_NAME, LARGEST_FILE, &text, err));
    memcpy(&seed, buf_text(&text), LESSER(text.len, sizeof seed));
    /* With the inode, a copy of the folder does not take the original's jobs for its own. */
    claims->token = (seed ^ status.st_ino) & ((UINT64_C(1) << TOKEN_BITS) - 1);
    for (size_t at = sizeof seed; at < text.len; at += strlen(text.data + at) + 1)
        strlist_add(&claims->tmp_folders, text.data + at);
    return ERR_NONE;
}

void claims_close(struct claims *claims)
{
    io_close(&claims->file);
    strlist_free(&claims->tmp_folders);
}

static enum err_code open_and_lock(struct claims *claims, struct err *err)
{
    TRY(claims_open(claims, err));
    if (!set_lock(claims->file, F_WRLCK, getpid()))
        return err_sys(err, "cannot lock the agent's file '" FILE_NAME "'");
    return ERR_NONE;
}

enum err_code claims_stake(struct claims *claims, uint64_t job_id, const char *tmp_folder,
                           char **name, struct err *err)
{
    if (claims->file < 0 && open_and_lock(claims, err)) {
        claims_close(claims);
        return err->code;
    }
    if (!strings_contain(claims->tmp_folders.items, claims->tmp_folders.count, tmp_folder)) {
        if (!io_write_all(claims->file, tmp_folder, strlen(tmp_folder) + 1))
            return err_sys(err, "cannot write the agent's file '" FILE_NAME "'");
        strlist_add(&claims->tmp_folders, tmp_folder);
    }
    *name = xasprintf(NAME_START JOB "%" PRIu64 "-%d", claims->token, job_id, (int)getpid());
    return ERR_NONE;
}

void claims_take_turn(const struct claims *claims)
{
    set_lock(claims->file, F_WRLCK, TURN_BYTE);
}

void claims_end_turn(const struct claims *claims)
{
    set_lock(claims->file, F_UNLCK, TURN_BYTE);
}

pid_t claims_owner(const struct claims *claims, const char *name)
{
    char start[64];
    snprintf(start, sizeof start, NAME_START JOB, claims->token);
    const char *dash = text_starts_with(name, start) ? strchr(name + strlen(start), '-') : NULL;
    const char *digits = dash ? dash + 1 : "";
    uint64_t pid = 0;
    return number_scan(&digits, &pid) && pid <= INT32_MAX ? (pid_t)pid : 0;
}

bool claims_is_held(const struct claims *claims, pid_t owner)
{
    struct flock lock = byte_lock(F_WRLCK, owner);
    return fcntl(claims->file, F_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

char *claims_spare_name(const char *name, unsigned number)
{
    return xasprintf("%.*s" SPARE "%u", (int)(strstr(name, JOB) - name), name, number);
}

bool claims_is_spare(const struct claims *claims, const char *name)
{
    AUTO_FREE char *start = xasprintf(NAME_START SPARE, claims->token);
    return text_starts_with(name, start);
}
