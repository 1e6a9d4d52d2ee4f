/* This dialect's side of dialect/dialect.h. */
#include <inttypes.h>

#include "dialect/dialect.h"
#include "dialect/slurm/pattern.h"

static void add_variables(UNUSED const struct dialect_facts *facts,
                          UNUSED struct variables *variables)
{
}

static bool describes_job(UNUSED const char *entry)
{
    return false;
}

static void format_id(struct buf *out, const Job *job)
{
    buf_printf(out, "%" PRIu64, job->id);
}

const struct dialect pbs_dialect = {
    .add_variables = add_variables,
    .describes_job = describes_job,
    .stream_path = pattern_stream_path,
    .format_id = format_id,
};
