#include "fs/show.h"

#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "sheet/forms.h"

enum {
    REDRAW_MS = 500,
    LINE_MS = 10000,
};

#define ERASE_LINE "\r\033[K"

/* The length of the character at `text`, or 0 if it must be escaped. */
static size_t plain_length(const char *text)
{
    if (*text >= ' ' && *text <= '~')
        return *text != '\\';
    gunichar character = g_utf8_get_char_validated(text, -1);
    bool is_plain = g_unichar_validate(character) && g_unichar_isprint(character);
    return is_plain ? (size_t)(g_utf8_next_char(text) - text) : 0;
}

void show_path(struct buf *out, const char *path)
{
    while (*path) {
        const char *end = path;
        for (size_t length = 0; *end && (length = plain_length(end));)
            end += length;
        buf_add(out, path, (size_t)(end - path));
        if (*end == '\\')
            buf_add_text(out, "\\\\");
        else if (*end)
            buf_printf(out, "\\x%02x", (unsigned char)*end);
        path = *end ? end + 1 : end;
    }
}

void show_path_cell(struct sheet *sheet, const char *path)
{
    AUTO_BUF struct buf shown = {0};
    show_path(&shown, path);
    sheet_text(sheet, buf_text(&shown));
}

void show_bytes_if_any(struct sheet *sheet, uint64_t bytes)
{
    if (bytes)
        sheet_bytes(sheet, bytes);
    else
        sheet_nothing(sheet);
}

void show_count_if_any(struct sheet *sheet, uint64_t count)
{
    if (count)
        sheet_count(sheet, (int64_t)count);
    else
        sheet_nothing(sheet);
}

void show_files(struct buf *out, uint64_t files, uint64_t bytes)
{
    buf_printf(out, "%" PRIu64 " file%s (", files, files == 1 ? "" : "s");
    sheet_add_bytes(out, bytes);
    buf_add_char(out, ')');
}

struct progress progress_start(bool is_asked_for)
{
    return (struct progress){
        .is_on_terminal = isatty(STDERR_FILENO),
        .is_asked_for = is_asked_for,
        .next_ms = clock_steady_ms() + (is_asked_for ? 0 : REDRAW_MS),
    };
}

void progress_show(struct progress *progress, const char *doing, uint64_t files, uint64_t bytes)
{
    int64_t now_ms = clock_steady_ms();
    if ((!progress->is_on_terminal && !progress->is_asked_for) || now_ms < progress->next_ms)
        return;
    progress->next_ms = now_ms + (progress->is_on_terminal ? REDRAW_MS : LINE_MS);
    progress->is_drawn = progress->is_on_terminal;
    AUTO_BUF struct buf amount = {0};
    show_files(&amount, files, bytes);
    fprintf(stderr, "%s%s: %s so far%c", progress->is_drawn ? ERASE_LINE : "", doing,
            buf_text(&amount), progress->is_drawn ? '\r' : '\n');
}

void progress_end(struct progress *progress)
{
    if (progress->is_drawn)
        fputs(ERASE_LINE, stderr);
    progress->is_drawn = false;
}
