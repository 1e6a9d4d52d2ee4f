#include "sched/queue/timeline.h"

#include <string.h>

#include "base/alloc.h"

enum {
    STRETCH_RELEASES = 64
};

struct stretch {
    int64_t last_ms;
    size_t count; /* never 0 */
    struct release *releases;
};

static bool is_before(const struct release *release, const struct holding *holding)
{
    return release->end_ms != holding->end_ms ? release->end_ms < holding->end_ms
                                              : release->holding->id < holding->id;
}

static bool ends_before(const struct stretch *stretch, const struct holding *holding)
{
    return stretch->last_ms != holding->end_ms
               ? stretch->last_ms < holding->end_ms
               : is_before(&stretch->releases[stretch->count - 1], holding);
}

/* Where it is, or belongs. There must be a stretch. */
static struct timeline_walk seek(const struct timeline *timeline, const struct holding *holding)
{
    struct timeline_walk spot = {0};
    for (size_t end = timeline->stretch_count - 1; spot.stretch < end;) {
        size_t middle = (spot.stretch + end) / 2;
        if (ends_before(&timeline->stretches[middle], holding))
            spot.stretch = middle + 1;
        else
            end = middle;
    }
    const struct stretch *stretch = &timeline->stretches[spot.stretch];
    for (size_t end = stretch->count; spot.at < end;) {
        size_t middle = (spot.at + end) / 2;
        if (is_before(&stretch->releases[middle], holding))
            spot.at = middle + 1;
        else
            end = middle;
    }
    return spot;
}

static void set_count(struct stretch *stretch, size_t count)
{
    stretch->count = count;
    stretch->last_ms = count ? stretch->releases[count - 1].end_ms : 0;
}

static struct stretch *add_stretch(struct timeline *timeline, size_t at)
{
    struct stretch *all = xrealloc(timeline->stretches, timeline->stretch_count + 1, sizeof *all);
    memmove(all + at + 1, all + at, (timeline->stretch_count++ - at) * sizeof *all);
    all[at] = (struct stretch){.releases = xrealloc(NULL, STRETCH_RELEASES, sizeof *all->releases)};
    timeline->stretches = all;
    return &all[at];
}

static void drop_stretch(struct timeline *timeline, size_t at)
{
    struct stretch *all = timeline->stretches;
    free(all[at].releases);
    memmove(all + at, all + at + 1, (--timeline->stretch_count - at) * sizeof *all);
    if (timeline->stretch_count == 0)
        free(g_steal_pointer(&timeline->stretches));
}

/* Moves the last `count` of one to the end of another. */
static void move_releases(struct stretch *to, struct stretch *from, size_t count)
{
    set_count(from, from->count - count);
    memcpy(to->releases + to->count, from->releases + from->count, count * sizeof *to->releases);
    set_count(to, to->count + count);
}

static struct release release_of(struct holding *holding)
{
    if (holding->seating.count != 1 || holding->licence_count > 0)
        return (struct release){holding->end_ms, holding, SITE_NOT_FOUND};
    const struct seat *seat = holding->seating.seats;
    return (struct release){holding->end_ms, holding, seat->node, seat->amount};
}

void timeline_insert(struct timeline *timeline, struct holding *holding)
{
    if (timeline->count++ == 0)
        add_stretch(timeline, 0);
    struct timeline_walk spot = seek(timeline, holding);
    if (timeline->stretches[spot.stretch].count == STRETCH_RELEASES) {
        struct stretch *upper = add_stretch(timeline, spot.stretch + 1);
        move_releases(upper, upper - 1, STRETCH_RELEASES / 2);
        spot = seek(timeline, holding);
    }
    struct stretch *stretch = &timeline->stretches[spot.stretch];
    struct release *release = &stretch->releases[spot.at];
    memmove(release + 1, release, (stretch->count - spot.at) * sizeof *release);
    *release = release_of(holding);
    set_count(stretch, stretch->count + 1);
}

void timeline_remove(struct timeline *timeline, const struct holding *holding)
{
    struct timeline_walk spot = seek(timeline, holding);
    for (struct timeline_walk next = spot; timeline_next(timeline, &next)->holding != holding;)
        spot = next;
    struct stretch *stretch = &timeline->stretches[spot.stretch];
    struct release *release = &stretch->releases[spot.at];
    memmove(release, release + 1, (stretch->count - 1 - spot.at) * sizeof *release);
    set_count(stretch, stretch->count - 1);
    timeline->count--;
    if (spot.stretch > 0 && stretch[-1].count + stretch->count <= STRETCH_RELEASES / 2)
        move_releases(stretch - 1, stretch, stretch->count);
    if (stretch->count == 0)
        drop_stretch(timeline, spot.stretch);
}

const struct release *timeline_next(const struct timeline *timeline, struct timeline_walk *walk)
{
    if (walk->stretch == timeline->stretch_count)
        return NULL;
    const struct stretch *stretch = &timeline->stretches[walk->stretch];
    const struct release *release = &stretch->releases[walk->at];
    if (++walk->at == stretch->count)
        *walk = (struct timeline_walk){walk->stretch + 1, 0};
    return release;
}
