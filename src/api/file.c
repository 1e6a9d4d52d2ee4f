#include "api/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/pathname.h"
#include "net/people.h"
#include "sheet/unicode.h"

enum {
    ESCAPES = 0xEF00,
    SHOWN_NAME_BYTES = 100,
};

static bool is_escape(gunichar character)
{
    return character >= ESCAPES + 0x80 && character <= ESCAPES + 0xFF;
}

char *file_name_to_text(struct arena *arena, const char *name)
{
    AUTO_BUF struct buf text = {0};
    while (*name) {
        gunichar character = g_utf8_get_char_validated(name, -1);
        if (g_unichar_validate(character) && !is_escape(character))
            name = g_utf8_next_char(name);
        else
            character = ESCAPES + (unsigned char)*name++;
        char bytes[6];
        buf_add(&text, bytes, (size_t)g_unichar_to_utf8(character, bytes));
    }
    return arena_strdup(arena, buf_text(&text));
}

char *file_name_of_text(struct arena *arena, const char *text)
{
    AUTO_BUF struct buf name = {0};
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (is_escape(character)) {
            buf_add_char(&name, (char)(character - ESCAPES));
            text = g_utf8_next_char(text);
        } else {
            buf_add_char(&name, *text++);
        }
    }
    return arena_strdup(arena, buf_text(&name));
}

json_t *file_name_json(const char *name)
{
    AUTO_ARENA struct arena arena = {0};
    return json_string(file_name_to_text(&arena, name));
}

char *file_path_of_text(struct arena *arena, const char *text)
{
    const char *path = file_name_of_text(arena, text ? text : "~");
    if (path[0] == '~' && (!path[1] || path[1] == '/'))
        path = arena_printf(arena, ".%s", path + 1);
    const char *home = getenv("HOME");
    return pathname_tidy(arena, home && *home == '/' ? home : "/", path);
}

char *file_beside(struct arena *arena, const char *path, const char *tag, const char *ending)
{
    const char *name = basename(path);
    g_autofree char *fresh = tag ? NULL : g_uuid_string_random();
    const char *whole = arena_printf(arena, "%u/%s/%s", geteuid(), name, tag ? tag : fresh);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
    const char *shown_end = NULL;
    g_utf8_validate(name, (gssize)strnlen(name, SHOWN_NAME_BYTES), &shown_end);
    return arena_printf(arena, "%.*s.%.*s.%.16s.%s", (int)(name - path), path,
                        (int)(shown_end - name), name, digest, ending);
}

enum err_code file_code_of(int cause)
{
    static const struct {
        int cause;
        enum err_code code;
    } kinds[] = {
        {ENOENT, ERR_NO_SUCH_FILE}, {EACCES, ERR_DENIED},        {EPERM, ERR_DENIED},
        {EROFS, ERR_DENIED},        {ETXTBSY, ERR_DENIED},       {EBUSY, ERR_DENIED},
        {EEXIST, ERR_EXISTS},       {ENOTEMPTY, ERR_NOT_EMPTY},  {ENOTDIR, ERR_WRONG_KIND},
        {EISDIR, ERR_WRONG_KIND},   {ENOSPC, ERR_DISK_FULL},     {EDQUOT, ERR_DISK_FULL},
        {EFBIG, ERR_TOO_BIG},       {ENAMETOOLONG, ERR_INVALID}, {ELOOP, ERR_INVALID},
        {EINVAL, ERR_INVALID},      {EXDEV, ERR_UNSUPPORTED},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].cause == cause)
            return kinds[i].code;
    return ERR_SYSTEM;
}

enum err_code file_fail(const char *deed, const char *path, struct err *err)
{
    enum err_code code = file_code_of(errno);
    return err_set(err, code, "cannot %s %.800s: %s", deed, path, strerror(errno));
}

static enum err_code refuse_kind(const char *path, mode_t mode, struct err *err)
{
    return err_set(err, ERR_WRONG_KIND, "%.800s is %s, not a plain file", path,
                   S_ISDIR(mode) ? "a folder" : "a FIFO, a socket or a device");
}

enum err_code file_open_plain(const char *path, int flags, int *fd, struct stat *facts,
                              struct err *err)
{
    if (stat(path, facts) < 0)
        return file_fail("open", path, err);
    if (!S_ISREG(facts->st_mode))
        return refuse_kind(path, facts->st_mode, err);
    AUTO_CLOSE int opened = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (opened < 0 || fstat(opened, facts) < 0)
        return file_fail("open", path, err);
    if (!S_ISREG(facts->st_mode))
        return refuse_kind(path, facts->st_mode, err);
    *fd = io_take(&opened);
    return ERR_NONE;
}

enum err_code file_check_place(const char *path, bool overwrite, struct err *err)
{
    struct stat facts;
    if (lstat(path, &facts) < 0)
        return errno == ENOENT ? ERR_NONE : file_fail("write", path, err);
    if (!overwrite)
        return err_set(err, ERR_EXISTS, "%.800s is already there", path);
    if (!S_ISREG(facts.st_mode) && !S_ISLNK(facts.st_mode))
        return refuse_kind(path, facts.st_mode, err);
    return ERR_NONE;
}

enum err_code file_put_in_place(const char *from, const char *to, bool overwrite, struct err *err)
{
    TRY(file_check_place(to, overwrite, err));
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, overwrite ? 0 : RENAME_NOREPLACE) == 0)
        return ERR_NONE;
    /* NFS and its like take no flags, and there the check above must do. */
    if (errno == EINVAL && rename(from, to) == 0)
        return ERR_NONE;
    return file_fail("put a file at", to, err);
}

bool file_look(int folder, const char *name, struct statx *facts)
{
    int flags = AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC;
    return statx(folder, name, flags, STATX_BASIC_STATS, facts) == 0 ||
           statx(folder, name, flags | AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, facts) == 0;
}

static const char *kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return "file";
    if (S_ISDIR(mode))
        return "folder";
    return mode && !S_ISLNK(mode) ? "other" : "unknown";
}

json_t *file_describe(const char *path)
{
    struct statx facts;
    bool is_known = file_look(AT_FDCWD, path, &facts);
    mode_t mode = is_known ? facts.stx_mode : 0;
    char target[PATH_MAX + 1] = "";
    bool is_link = readlink(path, target, PATH_MAX) > 0;
    json_t *entry =
        json_pack("{so so ss so? so? sn sn sn sn}", "name",
                  file_name_json(path[1] ? basename(path) : path), "path", file_name_json(path),
                  "kind", kind_of(mode), "link", is_link ? file_name_json(target) : NULL,
                  "size_bytes", S_ISREG(mode) ? json_integer((json_int_t)facts.stx_size) : NULL,
                  "modified_ms", "mode", "owner", "group");
    if (!is_known)
        return entry;
    int64_t modified_s = CLAMP(facts.stx_mtime.tv_sec, INT64_MIN / 2000, INT64_MAX / 2000);
    json_object_set_new(entry, "modified_ms",
                        json_integer(modified_s * 1000 + facts.stx_mtime.tv_nsec / 1000000));
    json_object_set_new(entry, "mode", json_sprintf("%04o", mode & ALLPERMS));
    json_object_set_new(entry, "owner", unicode_json(people_user_name(facts.stx_uid)));
    json_object_set_new(entry, "group", unicode_json(people_group_name(facts.stx_gid)));
    return entry;
}
