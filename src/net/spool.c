#include "net/spool.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Inlined, so that a shepherd has one library fewer to copy at each fork. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/io.h"
#include "base/number.h"
#include "base/paths.h"
#include "model/attempt.h"
#include "model/wire.h"

enum {
    PART_BYTES = 1536 /* three sectors, and room for any err's message */
};

/* A packed Ended. */
struct part {
    uint64_t checksum; /* of all that follows */
    uint64_t length;
    uint8_t bytes[PART_BYTES - 2 * sizeof(uint64_t)];
};

struct record {
    struct part beginning;
    struct part end;
};

static const char *const suffixes[] = {
    [SPOOL_SCRIPT] = "script", [SPOOL_SOCKET] = "socket", [SPOOL_RECORD] = "record"};

struct spool_path spool_path(const AttemptId *id, enum spool_file file)
{
    char position[16] = "";
    if (id->position > 0)
        snprintf(position, sizeof position, ".%" PRIu32, id->position);
    struct spool_path path;
    snprintf(path.text, sizeof path.text, PATHS_SPOOL "/%" PRIu64 ".%" PRIu32 "%s.%s", id->job_id,
             id->attempt, position, suffixes[file]);
    return path;
}

static bool scan_part(const char **name, uint32_t *part)
{
    uint64_t number = 0;
    if (!number_scan(name, &number) || number > UINT32_MAX || *(*name)++ != '.')
        return false;
    *part = (uint32_t)number;
    return true;
}

bool spool_parse_name(const char *name, AttemptId *id)
{
    attempt_id__init(id);
    if (!number_scan(&name, &id->job_id) || *name++ != '.' || !scan_part(&name, &id->attempt) ||
        (isdigit((unsigned char)*name) && !scan_part(&name, &id->position)))
        return false;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcmp(name, suffixes[i]) == 0)
            return true;
    return false;
}

void spool_remove(const AttemptId *id)
{
    for (size_t file = 0; file < COUNT_OF(suffixes); file++)
        unlink(spool_path(id, (enum spool_file)file).text);
}

bool spool_pass_on(const AttemptId *from, const AttemptId *to, enum spool_file file)
{
    return rename(spool_path(from, file).text, spool_path(to, file).text) == 0;
}

static uint64_t checksum(const struct part *part)
{
    size_t skipped = offsetof(struct part, length);
    return XXH64((const char *)part + skipped, sizeof *part - skipped, 0);
}

static bool fill_part(struct part *part, const Ended *ended)
{
    errno = EMSGSIZE;
    if (ended__get_packed_size(ended) > sizeof part->bytes)
        return false;
    part->length = ended__pack(ended, part->bytes);
    part->checksum = checksum(part);
    return true;
}

static Ended *read_part(const struct part *part, const AttemptId *id, struct arena *arena)
{
    if (part->checksum != checksum(part) || part->length > sizeof part->bytes)
        return NULL;
    Ended *ended = wire_unpack(arena, &ended__descriptor, part->bytes, part->length);
    return ended && ended->id && attempt_id_equal(ended->id, id) ? ended : NULL;
}

/* A write is cut short only by a full disk. */
static bool write_at(int record, const void *bytes, size_t length, off_t offset)
{
    errno = ENOSPC;
    return pwrite(record, bytes, length, offset) == (ssize_t)length;
}

static bool write_beginning(int record, const AttemptId *id, int64_t start_ms)
{
    Ended beginning = ENDED__INIT;
    beginning.id = (AttemptId *)id;
    beginning.start_ms = start_ms;
    struct record contents = {0};
    return fill_part(&contents.beginning, &beginning) &&
           write_at(record, &contents, sizeof contents, 0);
}

enum err_code spool_begin_record(const AttemptId *id, int64_t start_ms, int *record,
                                 struct err *err)
{
    struct spool_path path = spool_path(id, SPOOL_RECORD);
    AUTO_CLOSE int fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return err_sys(err, "cannot create %s", path.text);
    if (!write_beginning(fd, id, start_ms)) {
        err_fill_errno(err, "cannot write %s", path.text);
        unlink(path.text);
        return ERR_SYSTEM;
    }
    *record = io_take(&fd);
    return ERR_NONE;
}

bool spool_reuse_record(int record, const AttemptId *from, const AttemptId *id, int64_t start_ms)
{
    return write_beginning(record, id, start_ms) && spool_pass_on(from, id, SPOOL_RECORD);
}

enum err_code spool_end_record(int record, const Ended *ended, struct err *err)
{
    Ended shortened = *ended;
    struct part end = {0};
    if (ended__get_packed_size(&shortened) > sizeof end.bytes)
        shortened.series = NULL;
    while (shortened.n_steps > 0 && ended__get_packed_size(&shortened) > sizeof end.bytes)
        shortened.n_steps -= shortened.n_steps / 8 + 1;
    if (!fill_part(&end, &shortened) ||
        !write_at(record, &end, sizeof end, offsetof(struct record, end)))
        return err_sys(err, "cannot record the job's end");
    return ERR_NONE;
}

enum err_code spool_sync_record(int record, struct err *err)
{
    AUTO_CLOSE int folder = open(PATHS_SPOOL, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || fdatasync(record) < 0 || fsync(folder) < 0)
        return err_sys(err, "cannot sync the record of the job's end");
    return ERR_NONE;
}

static Ended *read_record(int fd, const AttemptId *id, int64_t now_ms, struct arena *arena)
{
    /* Whatever cannot be read stays zero, and so fails its checksum. */
    struct record contents = {0};
    UNUSED ssize_t got = fd < 0 ? 0 : read(fd, &contents, sizeof contents);
    Ended *ended = read_part(&contents.end, id, arena);
    if (ended)
        return ended;
    ended = read_part(&contents.beginning, id, arena);
    if (!ended)
        ended = wire_new(arena, &ended__descriptor);
    ended->cause = END_CAUSE__LOST;
    ended->explanation = "its shepherd was killed, or the node restarted, before the job ended";
    ended->end_ms = now_ms;
    return ended;
}

Ended *spool_read_end(const AttemptId *id, int64_t now_ms, struct arena *arena)
{
    AUTO_CLOSE int fd = open(spool_path(id, SPOOL_RECORD).text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        return NULL;
    Ended *ended = NULL;
    if (fd < 0 && errno == ENOENT) {
        ended = wire_new(arena, &ended__descriptor);
        ended->cause = END_CAUSE__NEVER_STARTED;
        ended->explanation = "the launch was interrupted on the node before the script could run";
        ended->end_ms = now_ms;
    } else {
        ended = read_record(fd, id, now_ms, arena);
    }
    ended->id = arena_copy(arena, id, sizeof *id);
    return ended;
}
