/* schedule.c - when each job ran, as CSV. */
#include <inttypes.h>
#include <string.h>

#include "sim/output.h"

/* An id comes from the log. What is not plainly one is made harmless to a spreadsheet. */
static void write_id(FILE *out, const char *id)
{
    for (const char *c = id; *c; c++)
        fputc(g_ascii_isalnum(*c) || (c > id && strchr("_+.-", *c)) ? *c : '?', out);
}

void output_schedule(FILE *out, const struct results *results)
{
    const struct replay *replay = results->sides[0].replay;
    fputs("job,submit,start,end,cpus\n", out);
    for (size_t i = 0; i < replay->trace->count; i++) {
        const struct trace_job *job = &replay->trace->jobs[i];
        const struct fate *fate = &replay->fates[i];
        if (!fate->ran)
            continue;
        write_id(out, job->id);
        fprintf(out, ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRIu32 "\n", job->submit_s,
                fate->start_s, fate->end_s, fate->cpus);
    }
}
