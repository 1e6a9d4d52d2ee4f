#include "sched/queue/holding.h"

#include <string.h>

#include "base/alloc.h"
#include "model/job.h"

int64_t holding_end_ms(int64_t start_ms, int64_t limit_s)
{
    return start_ms + (limit_s == TIME_UNLIMITED ? FOREVER_MS : limit_s * 1000);
}

const struct seat *holding_seat_on(const struct holding *holding, size_t node)
{
    const struct seat *seat = holding->seating.seats;
    while (seat->node != node)
        seat++;
    return seat;
}

static void *append(char **end, const void *part, size_t size)
{
    if (size == 0)
        return NULL;
    *end += size;
    return memcpy(*end - size, part, size);
}

struct holding *holding_copy(const struct holding *holding)
{
    size_t seats = holding->seating.count * sizeof *holding->seating.seats;
    size_t licences = holding->licence_count * sizeof *holding->licences;
    size_t window = holding->window ? strlen(holding->window) + 1 : 0;
    struct holding *copy = xmalloc(sizeof *copy + seats + licences + window);
    char *end = (char *)(copy + 1);
    *copy = *holding;
    copy->seating.seats = append(&end, holding->seating.seats, seats);
    copy->seating.pieces = NULL;
    copy->seating.piece_count = 0;
    copy->licences = append(&end, holding->licences, licences);
    copy->window = append(&end, holding->window, window);
    return copy;
}
