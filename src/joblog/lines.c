#include "joblog/lines.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
    CHUNK_BYTES = 64 << 10,
    LONGEST_LINE = 1 << 20,
};

struct lines {
    gzFile file;
    struct buf text;
    size_t used; /* of `text` */
    size_t number;
    bool at_end;
};

enum err_code lines_open(const char *path, struct lines **lines, struct err *err)
{
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(STDIN_FILENO, "rb") : gzopen(path, "rbe");
    if (!file)
        return err_sys(err, "cannot open %s", path);
    *lines = xcalloc(1, sizeof **lines);
    (*lines)->file = file;
    return ERR_NONE;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    gzclose(lines->file);
    buf_free(&lines->text);
    free(lines);
}

static enum err_code read_more(struct lines *lines, struct err *err)
{
    buf_drop_front(&lines->text, lines->used);
    lines->used = 0;
    size_t before = lines->text.len;
    int count = gzread(lines->file, buf_extend(&lines->text, CHUNK_BYTES), CHUNK_BYTES);
    buf_truncate(&lines->text, before + (size_t)GREATER(count, 0));
    lines->at_end = count <= 0;
    int fault = Z_OK;
    gzerror(lines->file, &fault);
    if (fault == Z_ERRNO)
        return err_sys(err, "cannot read it");
    if (fault != Z_OK)
        return err_set(err, ERR_DAMAGED, "the compressed data is %s",
                       fault == Z_BUF_ERROR ? "cut short" : "damaged");
    return ERR_NONE;
}

/* Reads until a whole line is there, with the LF that may follow its CR. */
static enum err_code measure_line(struct lines *lines, size_t *length, struct err *err)
{
    for (;;) {
        const char *start = buf_text(&lines->text) + lines->used;
        size_t left = lines->text.len - lines->used;
        *length = strcspn(start, "\r\n");
        if (*length > LONGEST_LINE)
            return err_set(err, ERR_TOO_BIG, "the line is longer than the limit of %d bytes",
                           LONGEST_LINE);
        if (*length < left && !start[*length])
            return err_set(err, ERR_INVALID,
                           "it has a NUL byte; a log is ASCII or UTF-8 text, plain or gzipped");
        if (*length + 1 < left || lines->at_end)
            return ERR_NONE;
        TRY(read_more(lines, err));
    }
}

enum err_code lines_next(struct lines *lines, char **line, struct err *err)
{
    do {
        size_t length = 0;
        lines->number++;
        TRY(measure_line(lines, &length, err));
        if (lines->used >= lines->text.len) {
            *line = NULL;
            return ERR_NONE;
        }
        char *start = lines->text.data + lines->used;
        size_t ending = start[length] == '\r' && start[length + 1] == '\n' ? 2 : start[length] != 0;
        lines->used += length + ending;
        start[length] = '\0';
        if (text_starts_with(start, TEXT_BYTE_ORDER_MARK))
            start += strlen(TEXT_BYTE_ORDER_MARK);
        *line = start;
    } while (!(*line)[strspn(*line, " \t")]);
    return ERR_NONE;
}

size_t lines_number(const struct lines *lines)
{
    return lines->number;
}
