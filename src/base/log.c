#include "base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

enum {
    GATE_PERIOD_S = 10,
    GATE_LINES = 100,
};

static const char *const level_names[] = {"error", "warning", "info", "debug"};
static enum log_level most_detailed = LOG_LEVEL_INFO;

static _Thread_local struct {
    struct buf lines;
    bool is_gathering;
} kept;

enum err_code log_set_level(const char *name, struct err *err)
{
    for (size_t level = 0; level < COUNT_OF(level_names); level++) {
        if (strcmp(name, level_names[level]) == 0) {
            most_detailed = (enum log_level)level;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%s' is not a log level: use error, warning, info or debug",
                   name);
}

static void add_timestamp(struct buf *line)
{
    int64_t now_ms = clock_wall_ms();
    time_t seconds = now_ms / 1000;
    struct tm utc;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &utc));
    buf_printf(line, "%s.%03dZ", text, (int)(now_ms % 1000));
}

bool log_gate_admits(struct log_gate *gate, const char *subject)
{
    int64_t now_ms = clock_steady_ms();
    if (gate->lines == 0 || now_ms - gate->since_ms >= GATE_PERIOD_S * 1000)
        *gate = (struct log_gate){now_ms};
    if (gate->lines == GATE_LINES)
        log_warning("too many lines about %s; the rest of these %d seconds' are left out", subject,
                    GATE_PERIOD_S);
    return gate->lines++ < GATE_LINES;
}

/* A full disk loses log lines; it must not stop the daemon. */
void log_flush(void)
{
    int saved = errno;
    UNUSED bool written = io_write_all(STDERR_FILENO, kept.lines.data, kept.lines.len);
    buf_free(&kept.lines);
    kept.is_gathering = false;
    errno = saved;
}

void log_gather(void)
{
    kept.is_gathering = true;
}

void log_job(enum log_level level, uint64_t job_id, const char *format, ...)
{
    if (level > most_detailed)
        return;
    int saved = errno;
    add_timestamp(&kept.lines);
    buf_printf(&kept.lines, " %s ", level_names[level]);
    if (job_id)
        buf_printf(&kept.lines, "job=%" PRIu64 " ", job_id);
    va_list values;
    va_start(values, format);
    text_vprintf_printable(&kept.lines, format, values);
    va_end(values);
    buf_add_char(&kept.lines, '\n');
    errno = saved;
    if (!kept.is_gathering || level < LOG_LEVEL_INFO)
        log_flush();
}
