#include "sim/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    PERIOD_MS = 500
};

#define FRESH_LINE "\r\033[K"

struct progress progress_begin(const char *what)
{
    return (struct progress){what, isatty(STDERR_FILENO), false, clock_steady_ms() + PERIOD_MS};
}

void progress_update(struct progress *progress, size_t done, size_t total)
{
    if (!progress->wanted || clock_steady_ms() < progress->due_ms)
        return;
    progress->due_ms = clock_steady_ms() + PERIOD_MS;
    progress->shown = true;
    if (total)
        fprintf(stderr, FRESH_LINE "%s: %zu of %zu jobs (%zu%%)", progress->what, done, total,
                done * 100 / total);
    else
        fprintf(stderr, FRESH_LINE "%s: %zu jobs", progress->what, done);
}

void progress_end(struct progress *progress)
{
    if (progress->shown)
        fputs(FRESH_LINE, stderr);
    progress->shown = false;
}
