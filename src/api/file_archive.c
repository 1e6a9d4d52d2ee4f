/* file_archive.c - a folder as a zip or a tar archive, written as it is walked. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glib.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "api/file.h"
#include "api/tables.h"
#include "base/io.h"
#include "base/text.h"

#define OMISSIONS_NAME "NOT-INCLUDED.txt"

enum {
    MOST_OMISSIONS_BYTES = 1 << 20,
};

struct packing {
    struct api_request *request;
    struct archive *archive;
    bool is_zip;
    const char *name;  /* of the top, in the archive */
    size_t top_length; /* of its real path */
    char *piece;
    struct buf omissions;
    size_t untold; /* further ones */
};

static la_ssize_t pass_on(UNUSED struct archive *archive, void *request, const void *bytes,
                          size_t length)
{
    struct err gone;
    return api_add_body(request, bytes, length, &gone) ? -1 : (la_ssize_t)length;
}

static void omit(struct packing *packing, const char *name, const char *why)
{
    if (packing->omissions.len > MOST_OMISSIONS_BYTES) {
        packing->untold++;
        return;
    }
    text_add_printable(&packing->omissions, name);
    buf_add_text(&packing->omissions, ": ");
    text_add_printable(&packing->omissions, why); /* which may have the path */
    buf_add_char(&packing->omissions, '\n');
}

/* A zip's names are UTF-8, and a tar's are any bytes. */
static bool add_header(struct packing *packing, const char *name, const struct stat *facts,
                       const char *link)
{
    AUTO_ARENA struct arena arena = {0};
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_stat(entry, facts);
    archive_entry_copy_pathname(entry, packing->is_zip && !g_utf8_validate(name, -1, NULL)
                                           ? file_name_to_text(&arena, name)
                                           : name);
    if (link)
        archive_entry_copy_symlink(entry, link);
    int result = archive_write_header(packing->archive, entry);
    archive_entry_free(entry);
    return result >= ARCHIVE_WARN;
}

static bool add_file(struct packing *packing, const char *name, const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct stat facts;
    struct err err;
    if (file_open_plain(path, O_RDONLY | O_NOFOLLOW, &fd, &facts, &err)) {
        omit(packing, name, err.message);
        return true;
    }
    if (!add_header(packing, name, &facts, NULL))
        return false;
    for (off_t left = facts.st_size; left > 0;) {
        ssize_t got = read(fd, packing->piece, (size_t)LESSER(left, (off_t)API_PIECE_BYTES));
        if (got <= 0) {
            omit(packing, name, "its end could not be read, or it shrank");
            return true;
        }
        if (archive_write_data(packing->archive, packing->piece, (size_t)got) < 0)
            return false;
        left -= got;
    }
    return true;
}

/* False if the archive cannot go on. */
static bool add(struct packing *packing, const FTSENT *found)
{
    const char *below = found->fts_path + packing->top_length;
    AUTO_FREE char *name =
        xasprintf("%s%s%s", packing->name, *below && *below != '/' ? "/" : "", below);
    char link[PATH_MAX + 1] = "";
    switch (found->fts_info) {
    case FTS_DP:
        return true;
    case FTS_D:
        return add_header(packing, name, found->fts_statp, NULL);
    case FTS_F:
        return add_file(packing, name, found->fts_path);
    case FTS_SL:
        if (readlink(found->fts_path, link, PATH_MAX) > 0)
            return add_header(packing, name, found->fts_statp, link);
        omit(packing, name, strerror(errno));
        return true;
    default:
        omit(packing, name,
             found->fts_errno ? strerror(found->fts_errno) : "it is a FIFO, a socket or a device");
        return true;
    }
}

static bool add_omissions(struct packing *packing)
{
    struct buf *text = &packing->omissions;
    if (packing->untold)
        buf_printf(text, "and %zu more\n", packing->untold);
    struct stat facts = {
        .st_mode = S_IFREG | 0644, .st_size = (off_t)text->len, .st_mtim.tv_sec = time(NULL)};
    return text->len == 0 || (add_header(packing, OMISSIONS_NAME, &facts, NULL) &&
                              archive_write_data(packing->archive, text->data, text->len) >= 0);
}

static bool pack(struct packing *packing, char *top)
{
    struct archive *archive = packing->archive;
    bool is_sound = packing->is_zip ? archive_write_set_format_zip(archive) == ARCHIVE_OK
                                    : archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
                                          archive_write_add_filter_gzip(archive) == ARCHIVE_OK;
    if (!is_sound || archive_write_set_options(archive, "compression-level=1") < ARCHIVE_WARN ||
        archive_write_set_bytes_per_block(archive, API_PIECE_BYTES) < ARCHIVE_WARN ||
        archive_write_set_bytes_in_last_block(archive, 1) < ARCHIVE_WARN ||
        archive_write_open(archive, packing->request, NULL, pass_on, NULL) < ARCHIVE_WARN)
        return false;
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return false;
    for (const FTSENT *found = NULL; is_sound && (errno = 0, found = fts_read(walk));)
        is_sound = add(packing, found);
    is_sound = is_sound && errno == 0;
    fts_close(walk);
    return is_sound && add_omissions(packing) && archive_write_close(archive) == ARCHIVE_OK;
}

static enum err_code download_archive(struct api_request *request, struct err *err)
{
    const char *path = file_path_of_text(request->arena, api_text(request, "path"));
    const char *format = api_text(request, "format");
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FREE char *top = folder < 0 ? NULL : realpath(path, NULL);
    if (!top)
        return file_fail("list", path, err);
    struct packing packing = {
        .request = request,
        .archive = archive_write_new(),
        .is_zip = g_str_equal(format, "zip"),
        .name = path[1] ? basename(path) : "root",
        .top_length = strlen(top),
        .piece = arena_alloc(request->arena, API_PIECE_BYTES),
    };
    file_add_download_headers(request, arena_printf(request->arena, "%s.%s", packing.name, format),
                              false);
    api_begin_body(request, 200, packing.is_zip ? "application/zip" : "application/gzip", -1);

    /* Only in such a locale does libarchive mark a zip's names as UTF-8. */
    locale_t utf8 = packing.is_zip ? newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) : NULL;
    locale_t before = uselocale(utf8);
    bool is_whole = pack(&packing, top);
    archive_write_free(packing.archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    buf_free(&packing.omissions);
    return is_whole ? ERR_NONE : err_set(err, ERR_SYSTEM, "cannot archive %.800s", path);
}

const struct api_handler api_file_archive_handlers[] = {
    {"download_archive", download_archive},
    {0},
};
