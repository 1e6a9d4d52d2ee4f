#include "net/rescue.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "net/privilege.h"

#define TMP "/tmp"
/* Each note is a letter below, the path without its leading /tmp, and a NUL. */
#define NOTES "/.drover-outputs"

enum {
    REPLACES = 'w',
    APPENDS = 'a',
    MOST_NOTE_BYTES = 256 << 20,
    PIECE_BYTES = 1 << 30,
};

bool rescue_tmp_is_private(void)
{
    struct stat status;
    return stat(TMP, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & ALLPERMS) == S_IRWXU;
}

enum err_code rescue_note(const char *path, bool was_emptied, struct err *err)
{
    if (!text_starts_with(path, TMP "/") || !rescue_tmp_is_private())
        return ERR_NONE;
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real) /* the host's folder has just been laid over it */
        real = xstrdup(path);
    if (!text_starts_with(real, TMP "/"))
        return ERR_NONE;
    AUTO_FREE char *note = xasprintf("%c%s", was_emptied ? REPLACES : APPENDS, real + strlen(TMP));
    AUTO_CLOSE int notes = -1;
    TRY(io_open_output(TMP NOTES, false, false, &notes, err));
    if (!io_write_all(notes, note, strlen(note) + 1))
        return err_sys(err, "cannot write " TMP NOTES);
    return ERR_NONE;
}

bool rescue_is_needed(const char *folder)
{
    AUTO_CLOSE int top = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    return top >= 0 && fstatat(top, &NOTES[1], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode);
}

static enum err_code copy_to(int source, const char *path, bool empties, struct err *err)
{
    struct stat status;
    if (lstat(path, &status) == 0 && (status.st_uid != geteuid() || !S_ISREG(status.st_mode)))
        return err_set(err, ERR_DENIED, "%s is taken", path);
    AUTO_CLOSE int target = -1;
    TRY(io_open_output(path, empties, true, &target, err));
    if (fcntl(target, F_SETFL, 0) < 0 || lseek(target, 0, SEEK_END) < 0)
        return err_sys(err, "cannot write %s", path);
    off_t offset = 0;
    ssize_t sent = 0;
    while ((sent = sendfile(target, source, &offset, PIECE_BYTES)) > 0)
        continue;
    return sent < 0 ? err_sys(err, "cannot write %s", path) : ERR_NONE;
}

/* What was the host's all along has left only an empty mount point. */
static void rescue_file(const char *folder, const char *note, uint64_t job_id)
{
    AUTO_FREE char *from = xasprintf("%s%s", folder, note + 1);
    AUTO_CLOSE int source = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (source < 0 || fstat(source, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return;
    AUTO_FREE char *to = xasprintf(TMP "%s", note + 1);
    AUTO_FREE char *aside = xasprintf(TMP "%s%s", strrchr(folder, '/'), note + 1);
    struct err err;
    if (copy_to(source, to, *note == REPLACES, &err) && copy_to(source, aside, true, &err))
        log_job(LOG_LEVEL_WARNING, job_id, "a step's output is lost: %s", err.message);
    unlink(from);
}

void rescue_files(const char *folder, const Job *job)
{
    AUTO_FREE char *path = xasprintf("%s" NOTES, folder);
    AUTO_BUF struct buf notes = {0};
    struct err err;
    if (privilege_drop(job->owner, &err) || io_read_file(path, MOST_NOTE_BYTES, &notes, &err)) {
        log_job(LOG_LEVEL_WARNING, job->id, "its steps' output in /tmp is lost: %s", err.message);
        return;
    }
    /* It was written where nobody else could read it. */
    umask(S_IRWXG | S_IRWXO);
    for (size_t at = 0; at < notes.len; at += strlen(notes.data + at) + 1)
        if (notes.data[at])
            rescue_file(folder, notes.data + at, job->id);
}
