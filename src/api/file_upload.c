/* file_upload.c - a file in pieces. All that is known of an upload is a hidden file beside its
 * place, so it can be resumed whatever has restarted. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "api/file.h"
#include "api/tables.h"
#include "base/io.h"

struct upload {
    const char *path;
    const char *part;
};

static struct upload upload_of(const struct api_request *request)
{
    const char *path = file_path_of_text(request->arena, api_text(request, "path"));
    return (struct upload){path,
                           file_beside(request->arena, path, api_text(request, "id"), "upload")};
}

static enum err_code answer(struct api_request *request, int64_t received, bool is_done)
{
    return api_answer(
        request, 200,
        json_pack("{sI sb}", "received_bytes", (json_int_t)received, "done", is_done));
}

/* Its name can be foretold, and in a shared folder another user could have put something there. */
static enum err_code check_own(const struct upload *upload, const struct stat *facts,
                               struct err *err)
{
    if (!S_ISREG(facts->st_mode) || facts->st_uid != geteuid() || facts->st_nlink > 1)
        return err_set(err, ERR_DENIED, "%.800s is in the way, and is not an upload of yours",
                       upload->part);
    return ERR_NONE;
}

static enum err_code get_upload(struct api_request *request, struct err *err)
{
    struct upload upload = upload_of(request);
    struct stat facts;
    if (lstat(upload.part, &facts) < 0)
        return errno == ENOENT ? answer(request, 0, false) : file_fail("write", upload.path, err);
    TRY(check_own(&upload, &facts, err));
    return answer(request, facts.st_size, false);
}

static enum err_code abandon_upload(struct api_request *request, struct err *err)
{
    struct upload upload = upload_of(request);
    if (unlink(upload.part) < 0 && errno != ENOENT)
        return file_fail("abandon", upload.path, err);
    return ERR_NONE;
}

static enum err_code refuse_offset(int64_t received, int64_t offset, struct err *err)
{
    return err_set(err, ERR_WRONG_OFFSET,
                   "%" PRId64 " bytes have come, so no piece can start at %" PRId64, received,
                   offset);
}

/* What replaces a private file is private from its first byte. */
static enum err_code open_part(const struct upload *upload, int64_t offset, int *fd,
                               struct err *err)
{
    struct stat old;
    bool replaces = stat(upload->path, &old) == 0 && S_ISREG(old.st_mode);
    int flags = O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (offset ? 0 : O_CREAT);
    *fd = open(upload->part, flags, replaces ? 0600 : 0666);
    if (*fd < 0)
        return errno == ENOENT && offset ? refuse_offset(0, offset, err)
                                         : file_fail("write", upload->path, err);
    struct stat facts;
    if (fstat(*fd, &facts) < 0)
        return file_fail("write", upload->path, err);
    TRY(check_own(upload, &facts, err));
    return offset > facts.st_size ? refuse_offset(facts.st_size, offset, err) : ERR_NONE;
}

static enum err_code finish(const struct upload *upload, int fd, int64_t size, bool overwrite,
                            struct err *err)
{
    struct stat old;
    if (ftruncate(fd, size) < 0)
        return file_fail("write", upload->path, err);
    if (stat(upload->path, &old) == 0 && S_ISREG(old.st_mode) && overwrite) {
        bool keeps_group = fchown(fd, (uid_t)-1, old.st_gid) == 0;
        fchmod(fd, old.st_mode & (keeps_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
    }
    return file_put_in_place(upload->part, upload->path, overwrite, err);
}

static enum err_code upload_piece(struct api_request *request, struct err *err)
{
    struct upload upload = upload_of(request);
    int64_t offset = api_integer(request, "offset_bytes");
    int64_t size = api_integer(request, "size_bytes");
    bool overwrite = api_flag(request, "overwrite");
    if (offset > size || (int64_t)request->length > size - offset)
        return err_set(err, ERR_INVALID, "the piece ends past the file's %" PRId64 " bytes", size);
    TRY(file_check_place(upload.path, overwrite, err));
    AUTO_CLOSE int fd = -1;
    TRY(open_part(&upload, offset, &fd, err));
    /* Synced, since its size is what a resumed upload believes. */
    if (lseek(fd, offset, SEEK_SET) < 0 || !io_write_all(fd, request->bytes, request->length) ||
        fdatasync(fd) < 0)
        return file_fail("write", upload.path, err);
    int64_t received = offset + (int64_t)request->length;
    if (received == size)
        TRY(finish(&upload, fd, size, overwrite, err));
    return answer(request, received, received == size);
}

const struct api_handler api_file_upload_handlers[] = {
    {"get_upload", get_upload},
    {"upload_piece", upload_piece},
    {"abandon_upload", abandon_upload},
    {0},
};
