#include "why/phrases.h"

#include <glib.h>
#include <inttypes.h>
#include <pwd.h>
#include <time.h>

#include "dialect/slurm/job_id.h"
#include "model/job.h"

const char *phrase_count(const struct voice *voice, int64_t count, const char *noun)
{
    return SAY(voice, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *phrase_span(const struct voice *voice, int64_t duration_ms)
{
    static const struct {
        int64_t seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    int64_t seconds = (GREATER(duration_ms, 0) + 500) / 1000;
    size_t at = 0;
    while (at + 1 < COUNT_OF(units) && seconds < units[at].seconds)
        at++;
    const char *large = SAY(voice, "%" PRId64 "%c", seconds / units[at].seconds, units[at].letter);
    int64_t rest = seconds % units[at].seconds;
    if (at + 1 == COUNT_OF(units) || rest < units[at + 1].seconds)
        return large;
    return SAY(voice, "%s %" PRId64 "%c", large, rest / units[at + 1].seconds,
               units[at + 1].letter);
}

const char *phrase_clock(const struct voice *voice, int64_t instant_ms)
{
    time_t seconds = instant_ms / 1000;
    struct tm parts;
    char text[64] = "";
    if (localtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%F %T", &parts);
    return arena_strdup(voice->arena, text);
}

const char *phrase_instant(const struct voice *voice, int64_t instant_ms)
{
    const char *clock = phrase_clock(voice, instant_ms);
    if (instant_ms > voice->now_ms)
        return SAY(voice, "%s (in %s)", clock, phrase_span(voice, instant_ms - voice->now_ms));
    return SAY(voice, "%s (%s ago)", clock, phrase_span(voice, voice->now_ms - instant_ms));
}

const char *phrase_size(const struct voice *voice, int64_t mib)
{
    if (mib < 1024)
        return SAY(voice, "%" PRId64 "M", mib);
    bool is_huge = mib >= 1 << 20;
    return SAY(voice, "%.4g%c", (double)mib / (is_huge ? 1 << 20 : 1 << 10), is_huge ? 'T' : 'G');
}

const char *phrase_user(const struct voice *voice, uint32_t uid)
{
    const struct passwd *entry = getpwuid(uid);
    return entry ? arena_strdup(voice->arena, entry->pw_name) : SAY(voice, "uid %u", uid);
}

const char *phrase_job_id(const struct voice *voice, const Job *job)
{
    AUTO_BUF struct buf id = {0};
    slurm_format_job_id(&id, job);
    return arena_strdup(voice->arena, buf_text(&id));
}

const char *phrase_job_size(const struct voice *voice, const Job *job)
{
    struct job_size size = job_size(job);
    const char *parts[4] = {phrase_count(voice, (int64_t)size.nodes, "node"),
                            phrase_count(voice, (int64_t)size.cpus, "CPU")};
    size_t count = 2;
    if (size.gpus)
        parts[count++] = phrase_count(voice, (int64_t)size.gpus, "GPU");
    if (size.memory_mib)
        parts[count++] = SAY(voice, "%s of memory", phrase_size(voice, (int64_t)size.memory_mib));
    const char *text = parts[0];
    for (size_t i = 1; i < count; i++)
        text = SAY(voice, "%s%s%s", text, i + 1 < count ? ", " : " and ", parts[i]);
    return text;
}
