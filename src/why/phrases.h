/* phrases.h - numbers, times and names, as parts of a sentence. The results live in the arena. */
#ifndef WHY_PHRASES_H
#define WHY_PHRASES_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/obstacle.pb-c.h"

struct voice {
    struct arena *arena;
    int64_t now_ms;
};

#define SAY(voice, ...) arena_printf((voice)->arena, __VA_ARGS__)

/* "1 job", "3 jobs". */
const char *phrase_count(const struct voice *voice, int64_t count, const char *noun);

/* "45s", "2h 5m", "3d 4h": the two largest units. */
const char *phrase_span(const struct voice *voice, int64_t duration_ms);

/* "2027-01-02 09:44:11", in the local zone. */
const char *phrase_clock(const struct voice *voice, int64_t instant_ms);

/* The same, with "(in 2h 5m)" or "(3m ago)". */
const char *phrase_instant(const struct voice *voice, int64_t instant_ms);

/* "500M", "2G", "1.5G". */
const char *phrase_size(const struct voice *voice, int64_t mib);

const char *phrase_user(const struct voice *voice, uint32_t uid);
const char *phrase_job_id(const struct voice *voice, const Job *job);

/* What a job asks for or has: "2 nodes, 8 CPUs and 4G of memory". */
const char *phrase_job_size(const struct voice *voice, const Job *job);

#endif
