/* file_text.c - reading and saving for the editor. A version is the digest of the text. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "api/file.h"
#include "api/tables.h"
#include "base/clock.h"
#include "base/io.h"

enum {
    LARGEST_TEXT = 1 << 20,
    LOCK_TRIES = 3000,
    LOCK_PAUSE_MS = 10,
};

struct saving {
    const char *path;
    const char *text;
    size_t length;
    const char *version; /* NULL for any */
    struct arena *arena;
};

static char *version_of(const char *text, size_t length, struct arena *arena)
{
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, length);
    return arena_strdup(arena, digest);
}

static enum err_code read_file_text(struct api_request *request, struct err *err)
{
    const char *path = file_path_of_text(request->arena, api_text(request, "path"));
    AUTO_CLOSE int fd = -1;
    struct stat facts;
    AUTO_BUF struct buf text = {0};
    TRY(file_open_plain(path, O_RDONLY, &fd, &facts, err));
    TRY(io_read_all(fd, path, LARGEST_TEXT, &text, err));
    if (!g_utf8_validate_len(buf_text(&text), text.len, NULL))
        return err_set(err, ERR_NOT_TEXT, "%.800s is not UTF-8 text; download it instead", path);
    return api_answer(request, 200,
                      json_pack("{so ss ss sb}", "path", file_name_json(path), "text",
                                buf_text(&text), "version",
                                version_of(buf_text(&text), text.len, request->arena), "writable",
                                access(path, W_OK) == 0));
}

/* So that nobody ever sees half of it. `old` is NULL for a new file. */
static enum err_code write_aside(const struct saving *saving, const struct stat *old,
                                 struct err *err)
{
    const char *aside = file_beside(saving->arena, saving->path, NULL, "save");
    AUTO_CLOSE int fd = open(aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (fd < 0)
        return file_fail("write", saving->path, err);
    enum err_code code = ERR_NONE;
    if (old)
        fremovexattr(fd, "system.posix_acl_access"); /* which the folder may have given it */
    if (!io_write_all(fd, saving->text, saving->length) || fsync(fd) < 0 ||
        (old && (fchown(fd, (uid_t)-1, old->st_gid) < 0 || fchmod(fd, old->st_mode) < 0)))
        code = file_fail("write", saving->path, err);
    if (!code)
        code = file_put_in_place(aside, saving->path, old != NULL, err);
    if (code)
        unlink(aside);
    return code;
}

/* It grows first, so that a full disk is met before anything is overwritten. */
static enum err_code write_over(const struct saving *saving, int fd, const struct stat *old,
                                struct err *err)
{
    size_t kept = LESSER(saving->length, (size_t)old->st_size);
    if (lseek(fd, (off_t)kept, SEEK_SET) < 0 ||
        !io_write_all(fd, saving->text + kept, saving->length - kept) || fsync(fd) < 0) {
        enum err_code code = file_fail("write", saving->path, err);
        UNUSED int undone = ftruncate(fd, old->st_size);
        return code;
    }
    if (lseek(fd, 0, SEEK_SET) < 0 || !io_write_all(fd, saving->text, kept) ||
        ftruncate(fd, (off_t)saving->length) < 0 || fsync(fd) < 0)
        return file_fail("write", saving->path, err);
    return ERR_NONE;
}

/* A new file in its place would lose its owner, its other names or its access list. */
static bool must_stay_itself(int fd, const struct stat *facts)
{
    char names[4096];
    ssize_t length = flistxattr(fd, names, sizeof names);
    bool has_attributes = length < 0 && errno == ERANGE;
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1)
        has_attributes |= !g_str_has_prefix(names + at, "security.");
    return has_attributes || facts->st_uid != geteuid() || facts->st_nlink != 1;
}

/* Against another save. A program that keeps the file locked does not stop an editor. */
static void lock_briefly(int fd)
{
    for (int i = 0; i < LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; i++)
        clock_sleep_ms(LOCK_PAUSE_MS);
}

static bool is_unchanged(const struct saving *saving, int fd, const struct stat *opened)
{
    struct stat named;
    AUTO_BUF struct buf text = {0};
    struct err unread;
    return stat(saving->path, &named) == 0 && named.st_ino == opened->st_ino &&
           !io_read_all(fd, saving->path, LARGEST_TEXT, &text, &unread) &&
           g_str_equal(saving->version, version_of(buf_text(&text), text.len, saving->arena));
}

static enum err_code replace(struct saving saving, struct err *err)
{
    AUTO_CLOSE int fd = -1;
    struct stat old;
    enum err_code code = file_open_plain(saving.path, O_RDWR, &fd, &old, err);
    if (code == ERR_NO_SUCH_FILE && saving.version)
        return err_set(err, ERR_FILE_CHANGED, "%.800s has gone since it was read", saving.path);
    if (code)
        return code == ERR_NO_SUCH_FILE ? write_aside(&saving, NULL, err) : code;
    lock_briefly(fd);
    if (saving.version && !is_unchanged(&saving, fd, &old))
        return err_set(err, ERR_FILE_CHANGED, "%.800s has changed since it was read", saving.path);
    AUTO_FREE char *real = realpath(saving.path, NULL);
    if (!real || fstat(fd, &old) < 0)
        return file_fail("write", saving.path, err);
    saving.path = real;
    code = must_stay_itself(fd, &old) ? ERR_DENIED : write_aside(&saving, &old, err);
    return code == ERR_DENIED ? write_over(&saving, fd, &old, err) : code;
}

static enum err_code save_file_text(struct api_request *request, struct err *err)
{
    const json_t *body = request->body;
    bool overwrite = json_is_true(json_object_get(body, "overwrite"));
    struct saving saving = {
        file_path_of_text(request->arena, json_string_value(json_object_get(body, "path"))),
        json_string_value(json_object_get(body, "text")),
        json_string_length(json_object_get(body, "text")),
        overwrite ? NULL : json_string_value(json_object_get(body, "version")),
        request->arena,
    };
    if (saving.length > LARGEST_TEXT)
        return err_set(err, ERR_TOO_BIG, "the editor saves at most %d bytes", LARGEST_TEXT);
    if (overwrite || saving.version) {
        TRY(replace(saving, err));
    } else {
        TRY(file_check_place(saving.path, false, err));
        TRY(write_aside(&saving, NULL, err));
    }
    return api_answer(request, 200,
                      json_pack("{so ss}", "path", file_name_json(saving.path), "version",
                                version_of(saving.text, saving.length, request->arena)));
}

const struct api_handler api_file_text_handlers[] = {
    {"read_file_text", read_file_text},
    {"save_file_text", save_file_text},
    {0},
};
