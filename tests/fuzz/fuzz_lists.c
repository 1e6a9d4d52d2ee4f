/* Host lists, and the other small values of options: what is printed must read back the same. */
#include <string.h>

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/indexset.h"
#include "base/size.h"
#include "dialect/slurm/crontab.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/instants.h"
#include "dialect/slurm/multi_prog.h"
#include "fuzz.h"

static void check_hosts(const char *text)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_STRLIST struct strlist again = {0};
    AUTO_BUF struct buf folded = {0};
    struct err err;
    /* A million names are allowed, and would take all the fuzzer's time. */
    if (!ACCEPTED(hostlist_expand(text, &names, &err)) || !names.count || names.count > 10000)
        return;
    hostlist_format(&folded, names.items, names.count);
    assert(ACCEPTED(hostlist_expand(buf_text(&folded), &again, &err)));
    assert(again.count == names.count);
    for (size_t i = 0; i < names.count; i++)
        assert(strcmp(names.items[i], again.items[i]) == 0);
    hostlist_sort(names.items, names.count);
}

static void check_tasks(const char *text)
{
    struct indexset tasks = {0};
    struct indexset again = {0};
    AUTO_BUF struct buf folded = {0};
    struct err err;
    if (ACCEPTED(indexset_parse(&tasks, text, &err))) {
        indexset_format(&folded, &tasks);
        assert(ACCEPTED(indexset_parse(&again, buf_text(&folded), &err)));
        assert(indexset_count(&tasks) == indexset_count(&again));
    }
    indexset_free(&tasks);
    indexset_free(&again);
}

static void check_quantities(const char *text)
{
    AUTO_BUF struct buf time = {0};
    AUTO_BUF struct buf size = {0};
    struct err err;
    int64_t seconds[2];
    uint64_t mib[2];
    if (ACCEPTED(duration_parse(text, seconds, &err)) ||
        ACCEPTED(duration_parse_clock(text, seconds, &err))) {
        duration_format_full(&time, seconds[0]);
        assert(ACCEPTED(duration_parse(buf_text(&time), seconds + 1, &err)));
        assert(seconds[0] == seconds[1]);
    }
    if (ACCEPTED(size_parse(text, 'M', mib, &err))) {
        size_format(&size, mib[0]);
        assert(ACCEPTED(size_parse(buf_text(&size), 'M', mib + 1, &err)) && mib[0] == mib[1]);
    }
    if (ACCEPTED(slurm_parse_instant(text, INT64_C(1800000000000), SLURM_NEXT, seconds, &err)))
        assert(seconds[0] > 0);
}

static void read_small_files(const char *text, struct arena *arena)
{
    AUTO_BUF struct buf file = {0};
    struct slurm_cron_jobs jobs = {0};
    struct multi_prog *programs = NULL;
    Dependencies *dependencies = NULL;
    struct err err;
    buf_add_text(&file, text);
    ACCEPTED(slurm_read_crontab(&file, arena, &jobs, &err));
    if (ACCEPTED(multi_prog_parse(&file, "programs", arena, &programs, &err)))
        ACCEPTED(multi_prog_check(programs, 4, &err));
    if (ACCEPTED(slurm_parse_dependencies(text, arena, &dependencies, &err)))
        slurm_format_dependencies(&file, dependencies);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = fuzz_text(&arena, bytes, length);
    check_hosts(text);
    check_tasks(text);
    check_quantities(text);
    read_small_files(text, &arena);
    return 0;
}
