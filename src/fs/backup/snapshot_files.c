/* restic's listing has exact times, but no data and no name that is not UTF-8. Its tar has those,
 * with times to the second. Both are in the same order, so they are read side by side. */
#include "fs/backup/snapshot_files.h"

#include <archive.h>
#include <archive_entry.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/pathname.h"
#include "model/job.h"

enum {
    PIECE_BYTES = 256 << 10,
    /* As Go has them. */
    MODE_SETUID = 1 << 23,
    MODE_SETGID = 1 << 22,
    MODE_STICKY = 1 << 20,
};

struct reading {
    const struct snapshot_query *query;
    const char *path; /* that was asked for, in the snapshot */
    struct tool listing;
    struct tool dump;
    struct archive *tar;
    struct buf closed; /* the folder that is being passed over */
    uint8_t *piece;
};

static json_t *next_node(struct reading *reading)
{
    json_t *node = NULL;
    while ((node = restic_next(reading->listing.output)) && !json_object_get(node, "path"))
        json_decref(node);
    return node;
}

/* Without a type for pipes, sockets and devices. */
static uint32_t mode_of(const json_t *node)
{
    const char *type = restic_text(node, "type");
    uint64_t mode = restic_number(node, "mode");
    return (mode & 0777) | (mode & MODE_SETUID ? S_ISUID : 0) | (mode & MODE_SETGID ? S_ISGID : 0) |
           (mode & MODE_STICKY ? S_ISVTX : 0) | (strcmp(type, "file") == 0 ? S_IFREG : 0) |
           (strcmp(type, "dir") == 0 ? S_IFDIR : 0) | (strcmp(type, "symlink") == 0 ? S_IFLNK : 0);
}

static bool may_list(const Owner *person, const json_t *folder)
{
    uint32_t wanted = owner_is_in_group(person, (uint32_t)restic_number(folder, "gid"))
                          ? S_IRGRP | S_IXGRP
                          : S_IROTH | S_IXOTH;
    return (mode_of(folder) & wanted) == wanted;
}

/* To be asked of every node, in order. */
static bool is_theirs(struct reading *reading, const json_t *node, const char *path)
{
    const Owner *person = reading->query->person;
    if (!pathname_below(path, reading->path) ||
        (reading->closed.len && pathname_below(path, buf_text(&reading->closed))))
        return false;
    if (json_is_number(json_object_get(node, "uid")) && restic_number(node, "uid") == person->uid)
        return (mode_of(node) & S_IFMT) != 0;
    if (S_ISDIR(mode_of(node)) && !may_list(person, node)) {
        buf_truncate(&reading->closed, 0);
        buf_add_text(&reading->closed, path);
    }
    return false;
}

static enum err_code give_file(const struct reading *reading, const json_t *node, const char *path,
                               const char *link, struct err *err)
{
    struct timespec mtime = restic_time(node, "mtime");
    struct timespec atime = restic_time(node, "atime");
    BackedFile file = BACKED_FILE__INIT;
    file.below = (char *)path + strlen(reading->query->snapshot->top);
    file.mode = mode_of(node);
    file.gid = (uint32_t)restic_number(node, "gid");
    file.bytes = S_ISREG(file.mode) ? restic_number(node, "size") : 0;
    file.mtime_s = mtime.tv_sec;
    file.mtime_ns = (uint32_t)mtime.tv_nsec;
    file.atime_s = atime.tv_sec;
    file.atime_ns = (uint32_t)atime.tv_nsec;
    file.link = (char *)(link ? link : "");
    FsAnswer answer = FS_ANSWER__INIT;
    answer.body_case = FS_ANSWER__BODY_FILE;
    answer.file = &file;
    return reading->query->found(reading->query->context, &answer, err);
}

static enum err_code give_data(struct reading *reading, struct err *err)
{
    for (;;) {
        ssize_t got = reading->tar
                          ? archive_read_data(reading->tar, reading->piece, PIECE_BYTES)
                          : (ssize_t)fread(reading->piece, 1, PIECE_BYTES, reading->dump.output);
        if (got <= 0)
            return got == 0 ? ERR_NONE : err_set(err, ERR_DAMAGED, "a file was cut short");
        FsAnswer answer = FS_ANSWER__INIT;
        answer.body_case = FS_ANSWER__BODY_DATA;
        answer.data = (ProtobufCBinaryData){(size_t)got, reading->piece};
        TRY(reading->query->found(reading->query->context, &answer, err));
    }
}

static bool is_alike_in_ascii(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a & 0x80)
            a++;
        while (*b & 0x80)
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool describes(const json_t *node, struct archive_entry *entry, const char *path)
{
    uint32_t type = mode_of(node) & S_IFMT;
    return is_alike_in_ascii(restic_text(node, "path"), path) &&
           restic_number(node, "uid") == (uint64_t)archive_entry_uid(entry) &&
           (type ? type == archive_entry_filetype(entry) : archive_entry_size(entry) == 0);
}

/* Some versions leave pipes and devices out of the tar. */
static json_t *find_node(struct reading *reading, struct archive_entry *entry, const char *path)
{
    for (json_t *node; (node = next_node(reading));) {
        if (describes(node, entry, path))
            return node;
        bool is_special = !(mode_of(node) & S_IFMT);
        json_decref(node);
        if (!is_special)
            break;
    }
    return NULL;
}

/* With `link`, the tar is of the folder that holds that node, and only it is wanted. */
static enum err_code give_entry(struct reading *reading, struct archive_entry *entry, json_t *link,
                                struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const char *name = archive_entry_pathname(entry);
    const char *path = pathname_tidy(&arena, "/", name ? name : "");
    if ((strcmp(path, reading->path) == 0) != (link != NULL))
        return ERR_NONE;
    json_auto_t *node = link ? json_incref(link) : find_node(reading, entry, path);
    if (!node || !describes(node, entry, path))
        return err_set(err, ERR_DAMAGED, "restic's listing and its archive disagree");
    if (!is_theirs(reading, node, path))
        return ERR_NONE;
    TRY(give_file(reading, node, path, archive_entry_symlink(entry), err));
    return S_ISREG(mode_of(node)) ? give_data(reading, err) : ERR_NONE;
}

static enum err_code start_dump(struct reading *reading, const char *path, struct err *err)
{
    const struct snapshot_query *query = reading->query;
    return restic_start(query->restic, TOOL_WORDS("dump", "--no-lock", query->snapshot->id, path),
                        &reading->dump, err);
}

static enum err_code give_tar(struct reading *reading, json_t *link, struct err *err)
{
    g_autofree char *parent = g_path_get_dirname(reading->path);
    TRY(start_dump(reading, link ? parent : reading->path, err));
    reading->tar = archive_read_new();
    archive_read_support_format_tar(reading->tar);
    archive_read_support_format_empty(reading->tar);
    int result = archive_read_open_FILE(reading->tar, reading->dump.output);
    /* It warns of each name that is not ASCII, and gives its bytes all the same. */
    while (result == ARCHIVE_OK || result == ARCHIVE_WARN) {
        struct archive_entry *entry = NULL;
        result = archive_read_next_header(reading->tar, &entry);
        if (result == ARCHIVE_OK || result == ARCHIVE_WARN)
            TRY(give_entry(reading, entry, link, err));
    }
    TRY(tool_finish(&reading->dump, err));
    return result == ARCHIVE_EOF ? ERR_NONE
                                 : err_set(err, ERR_DAMAGED, "restic's archive is malformed");
}

static enum err_code give_listing(struct reading *reading, struct err *err)
{
    for (;;) {
        json_auto_t *node = next_node(reading);
        if (!node)
            return ERR_NONE;
        if (is_theirs(reading, node, restic_text(node, "path")))
            TRY(give_file(reading, node, restic_text(node, "path"), NULL, err));
    }
}

/* The first node is the one that was asked for. */
static enum err_code give_all(struct reading *reading, json_t *first, struct err *err)
{
    const char *listed = restic_text(first, "path");
    if (!is_alike_in_ascii(listed, reading->path))
        return err_set(err, ERR_DAMAGED, "restic listed another path than it was asked for");
    uint32_t mode = mode_of(first);
    if (!reading->query->wants_data)
        reading->path = listed;
    bool is_own = is_theirs(reading, first, reading->path);
    if (reading->closed.len || (!is_own && !S_ISDIR(mode)))
        return ERR_NONE;
    if (reading->query->wants_data && S_ISLNK(mode))
        return give_tar(reading, first, err);
    if (is_own)
        TRY(give_file(reading, first, reading->path, NULL, err));
    if (!reading->query->wants_data)
        return give_listing(reading, err);
    if (S_ISDIR(mode))
        return give_tar(reading, NULL, err);
    TRY(start_dump(reading, reading->path, err));
    TRY(give_data(reading, err));
    return tool_finish(&reading->dump, err);
}

static enum err_code read_snapshot(struct reading *reading, struct err *err)
{
    const struct snapshot_query *query = reading->query;
    TRY(restic_start(
        query->restic,
        TOOL_WORDS("ls", "--json", "--no-lock", "--recursive", query->snapshot->id, reading->path),
        &reading->listing, err));
    json_auto_t *first = next_node(reading);
    if (first)
        TRY(give_all(reading, first, err));
    return tool_finish(&reading->listing, err);
}

enum err_code snapshot_each_file(const struct snapshot_query *query, struct err *err)
{
    AUTO_FREE char *path = xasprintf("%s%s", query->snapshot->top, query->below);
    AUTO_FREE uint8_t *piece = xmalloc(PIECE_BYTES);
    struct reading reading = {query, path, .piece = piece};
    enum err_code code = read_snapshot(&reading, err);
    archive_read_free(reading.tar);
    tool_close(&reading.dump);
    tool_close(&reading.listing);
    buf_free(&reading.closed);
    return code;
}
