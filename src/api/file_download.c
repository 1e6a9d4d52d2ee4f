/* file_download.c - a file's bytes, whole or one range of them. */
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "api/file.h"
#include "api/tables.h"
#include "base/io.h"
#include "base/number.h"
#include "sheet/unicode.h"

struct range {
    uint64_t first;
    uint64_t end;
};

void file_add_download_headers(struct api_request *request, const char *name, bool is_inline)
{
    AUTO_BUF struct buf valid = {0};
    unicode_add_valid(&valid, name);
    g_autofree char *escaped = g_uri_escape_string(buf_text(&valid), NULL, false);
    char *plain = g_strcanon(arena_strdup(request->arena, name),
                             G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " ._+-", '_');
    api_add_header(request, "Content-Disposition",
                   arena_printf(request->arena, "%s; filename=\"%s\"; filename*=UTF-8''%s",
                                is_inline ? "inline" : "attachment", plain, escaped));
}

/* No kind that can hold a script, as SVG and PDF can. NULL for all others. */
static const char *image_type_of(const char *name)
{
    static const struct {
        const char *ending;
        const char *type;
    } images[] = {
        {".png", "image/png"}, {".jpg", "image/jpeg"},  {".jpeg", "image/jpeg"},
        {".gif", "image/gif"}, {".webp", "image/webp"},
    };
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(images); i++)
        if (g_ascii_strcasecmp(ending, images[i].ending) == 0)
            return images[i].type;
    return NULL;
}

/* False for what is not one range of bytes, which a server may answer with the whole. */
static bool read_range(const char *text, uint64_t size, struct range *range)
{
    static const char unit[] = "bytes=";
    if (!text || g_ascii_strncasecmp(text, unit, strlen(unit)) != 0)
        return false;
    text += strlen(unit);
    uint64_t first = 0;
    uint64_t last = 0;
    bool has_first = number_scan(&text, &first);
    if (*text++ != '-')
        return false;
    bool has_last = number_scan(&text, &last);
    if (*text || (!has_first && !has_last) || (has_last && last < first))
        return false;
    if (has_first)
        *range = (struct range){first, has_last && last < size ? last + 1 : size};
    else
        *range = (struct range){size - LESSER(last, size), size};
    return true;
}

static enum err_code send_range(struct api_request *request, const char *path, int fd,
                                struct range range, struct err *err)
{
    char *piece = arena_alloc(request->arena, API_PIECE_BYTES);
    for (uint64_t at = range.first; at < range.end;) {
        ssize_t got =
            pread(fd, piece, LESSER(range.end - at, (uint64_t)API_PIECE_BYTES), (off_t)at);
        if (got <= 0)
            return err_set(err, ERR_FILE_CHANGED, "cannot read all of %.800s", path);
        TRY(api_add_body(request, piece, (size_t)got, err));
        at += (uint64_t)got;
    }
    return ERR_NONE;
}

static enum err_code download_file(struct api_request *request, struct err *err)
{
    struct arena *arena = request->arena;
    const char *path = file_path_of_text(arena, api_text(request, "path"));
    AUTO_CLOSE int fd = -1;
    struct stat facts;
    TRY(file_open_plain(path, O_RDONLY, &fd, &facts, err));
    uint64_t size = (uint64_t)facts.st_size;
    const char *tag = arena_printf(arena, "\"%jx-%" PRIx64 "-%jx.%lx\"", (uintmax_t)facts.st_ino,
                                   size, (uintmax_t)facts.st_mtime, facts.st_mtim.tv_nsec);
    const char *condition = api_text(request, "If-Range");
    struct range range = {0, size};
    bool is_part = (!condition || g_str_equal(condition, tag)) &&
                   read_range(api_text(request, "Range"), size, &range);
    if (is_part && range.first >= range.end) {
        api_add_header(request, "Content-Range", arena_printf(arena, "bytes */%" PRIu64, size));
        return api_refuse(request, 416, "wrong_range", "the file has %" PRIu64 " bytes", size);
    }
    if (is_part)
        api_add_header(request, "Content-Range",
                       arena_printf(arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, range.first,
                                    range.end - 1, size));
    const char *image = api_flag(request, "inline") ? image_type_of(basename(path)) : NULL;
    file_add_download_headers(request, basename(path), image != NULL);
    api_add_header(request, "Accept-Ranges", "bytes");
    api_add_header(request, "ETag", tag);
    api_begin_body(request, is_part ? 206 : 200, image ? image : "application/octet-stream",
                   (int64_t)(range.end - range.first));
    return send_range(request, path, fd, range, err);
}

const struct api_handler api_file_download_handlers[] = {
    {"download_file", download_file},
    {0},
};
