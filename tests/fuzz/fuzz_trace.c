/* A log of jobs: SWF or the output of sacct, plain or gzipped. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "fuzz.h"
#include "sim/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int file = memfd_create("trace", MFD_CLOEXEC);
    struct trace *trace = NULL;
    struct err err;
    assert(write(file, bytes, length) == (ssize_t)length);
    if (!ACCEPTED(trace_load(arena_printf(&arena, "/proc/self/fd/%d", file), &trace, &err)))
        return 0;
    for (size_t i = 0; i < trace->count; i++) {
        assert(trace->jobs[i].run_s >= 1);
        assert(i == 0 || trace->jobs[i - 1].submit_s <= trace->jobs[i].submit_s);
    }
    trace_free(trace);
    return 0;
}
