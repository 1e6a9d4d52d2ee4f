/* progress.h - one line on standard error that follows a long run, if that is a terminal. */
#ifndef SIM_PROGRESS_H
#define SIM_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
    const char *what;
    bool wanted;
    bool shown;
    int64_t due_ms;
};

struct progress progress_begin(const char *what);

/* Cheap enough for every job. A total of 0 means that it is not known. */
void progress_update(struct progress *progress, size_t done, size_t total);

/* Erases the line. */
void progress_end(struct progress *progress);

#endif
