#include "api/output_piece.h"

#include <string.h>
#include <unistd.h>

#include "api/handler.h"
#include "base/io.h"
#include "base/text.h"
#include "model/job.h"
#include "sheet/unicode.h"

enum {
    LAST_LINES_BYTES = 4 << 20,
};

struct outlet outlet_of(enum job_stream stream, int64_t offset, int64_t last_lines)
{
    return (struct outlet){
        stream, {.last_lines = last_lines, .last_bytes = LAST_LINES_BYTES, .offset = offset}};
}

static size_t whole_characters(const struct buf *bytes)
{
    for (size_t back = 1; back <= 3 && back <= bytes->len; back++) {
        unsigned char byte = (unsigned char)bytes->data[bytes->len - back];
        if (text_continues_character((char)byte))
            continue;
        size_t needed = 1 + (size_t)(byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
        return needed > back ? bytes->len - back : bytes->len;
    }
    return bytes->len;
}

static enum err_code read_file(struct tail *tail, const char *path, struct buf *bytes,
                               struct err *err)
{
    AUTO_CLOSE int fd = -1;
    TRY(tail_open(tail, path, &fd, err));
    if (fd < 0 || tail->offset == tail->size)
        return ERR_NONE;
    size_t wanted = (size_t)LESSER(tail->size - tail->offset, API_PIECE_BYTES);
    ssize_t length = pread(fd, buf_extend(bytes, wanted), wanted, tail->offset);
    if (length < 0)
        return err_sys(err, "cannot read %s", path);
    buf_truncate(bytes, (size_t)length);
    return ERR_NONE;
}

/* One of Drover's own jobs leaves its log with its end. */
static void read_log(struct tail *tail, const Job *job, struct buf *bytes)
{
    tail->size = job->outcome ? (off_t)job->outcome->log.len : 0;
    tail->was_seen = tail->size > 0;
    if (job->outcome && tail->offset < tail->size)
        buf_add(bytes, job->outcome->log.data + tail->offset, (size_t)(tail->size - tail->offset));
}

static bool has_file(const struct outlet *outlet, const Job *job, const char *path)
{
    AUTO_BUF struct buf output = {0};
    dialect_stream_path(&output, job, JOB_STDOUT);
    /* Until a job's first start, a file of that name is some earlier job's. */
    return (job->placement || job->attempt > 0) && strcmp(path, "/dev/null") != 0 &&
           (outlet->stream == JOB_STDOUT || strcmp(path, buf_text(&output)) != 0);
}

enum err_code outlet_read(struct outlet *outlet, const Job *job, json_t **piece, struct err *err)
{
    struct tail *tail = &outlet->tail;
    AUTO_BUF struct buf path = {0};
    AUTO_BUF struct buf bytes = {0};
    tail->has_restarted = false;
    if (!job->request->errand)
        dialect_stream_path(&path, job, outlet->stream);
    if (job->request->errand && outlet->stream == JOB_STDOUT)
        read_log(tail, job, &bytes);
    else if (!job->request->errand && has_file(outlet, job, buf_text(&path)))
        TRY(read_file(tail, buf_text(&path), &bytes, err));
    tail->last_lines = -1;

    off_t offset = tail->offset;
    outlet->has_more = bytes.len > 0 && offset + (off_t)bytes.len < tail->size;
    if (outlet->has_more || !job_state_is_final(job->state))
        buf_truncate(&bytes, whole_characters(&bytes));
    tail->offset += (off_t)bytes.len;
    for (size_t i = 0; i < bytes.len; i++)
        if (bytes.data[i] == '\0')
            bytes.data[i] = '\xff';
    *piece = json_pack("{ss so sI sI sI sb so}", "stream",
                       outlet->stream == JOB_STDOUT ? "stdout" : "stderr", "path",
                       unicode_json(buf_text(&path)), "offset", (json_int_t)offset, "next_offset",
                       (json_int_t)tail->offset, "size_bytes", (json_int_t)tail->size, "restarted",
                       tail->has_restarted, "text", unicode_json(buf_text(&bytes)));
    return ERR_NONE;
}
