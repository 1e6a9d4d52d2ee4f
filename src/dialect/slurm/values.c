#include "dialect/slurm/values.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/number.h"
#include "base/size.h"
#include "model/job.h"
#include "model/limits.h"

enum {
    DEFAULT_NICE = 100,
    LARGEST_NICE = INT32_MAX - 2,
};

enum err_code slurm_parse_time_limit(const char *text, int64_t *seconds, struct err *err)
{
    int64_t exact = 0;
    if (strcasecmp(text, "UNLIMITED") != 0 && strcasecmp(text, "INFINITE") != 0 &&
        strcmp(text, "-1") != 0)
        TRY(duration_parse_clock(text, &exact, err));
    *seconds = exact ? (exact + 59) / 60 * 60 : TIME_UNLIMITED;
    return ERR_NONE;
}

static bool scan_node_count(const char **cursor, uint64_t *count)
{
    if (!number_scan(cursor, count) || *count > LIMIT_COUNT)
        return false;
    int unit = tolower((unsigned char)**cursor);
    if (unit == 'k' || unit == 'm') {
        *count <<= unit == 'k' ? 10 : 20;
        ++*cursor;
    }
    return *count <= LIMIT_COUNT;
}

enum err_code slurm_parse_node_range(const char *text, uint32_t *least, uint32_t *most,
                                     struct err *err)
{
    const char *at = text;
    uint64_t low = 0;
    bool sound = scan_node_count(&at, &low);
    uint64_t high = low;
    if (sound && *at == '-') {
        at++;
        sound = scan_node_count(&at, &high);
    }
    if (!sound || *at || high == 0)
        return err_set(err, ERR_INVALID,
                       "\"%.60s\" is not a valid node count: give a number from 1 to %d, or a "
                       "range such as 2-4",
                       text, LIMIT_COUNT);
    if (high < low)
        return err_set(err, ERR_INVALID, "maximum node count %u is less than minimum node count %u",
                       (unsigned)high, (unsigned)low);
    *least = (uint32_t)low;
    *most = (uint32_t)high;
    return ERR_NONE;
}

enum err_code slurm_parse_island_wait(const char *text, int64_t *wait_s, struct err *err)
{
    int64_t seconds = 0;
    TRY(duration_parse_clock(text, &seconds, err));
    *wait_s = seconds ? seconds : -1;
    return ERR_NONE;
}

enum err_code slurm_parse_switches(const char *text, uint32_t *count, int64_t *wait_s,
                                   struct err *err)
{
    const char *time = strchr(text, '@');
    AUTO_FREE char *digits = xstrndup(text, strcspn(text, "@"));
    int64_t number = 0;
    TRY(number_parse(digits, 0, LIMIT_COUNT, &number, err));
    if (time)
        TRY(slurm_parse_island_wait(time + 1, wait_s, err));
    *count = (uint32_t)number;
    return ERR_NONE;
}

enum err_code slurm_parse_nice(const char *text, int64_t *nice, struct err *err)
{
    if (text)
        return number_parse(text, -LARGEST_NICE, LARGEST_NICE, nice, err);
    *nice = DEFAULT_NICE;
    return ERR_NONE;
}

enum err_code slurm_parse_memory(const char *text, uint64_t *mib, struct err *err)
{
    return size_parse(text, 'M', mib, err);
}
