/* The formats of squeue, sacct and sinfo, and the patterns of output files. */
#include "busy.h"
#include "dialect/slurm/history_fields.h"
#include "dialect/slurm/node_rows.h"
#include "dialect/slurm/pattern.h"
#include "dialect/slurm/queue_fields.h"
#include "dialect/slurm/row.h"
#include "fuzz.h"

typedef enum err_code parse_fn(struct slurm_layout *layout, const struct slurm_fields *fields,
                               const char *format, struct err *err);

/* `row` is NULL for the header alone. */
static void print(parse_fn *parse, const struct slurm_fields *fields, const char *format,
                  const struct slurm_row *row)
{
    struct slurm_layout layout = {0};
    AUTO_BUF struct buf out = {0};
    struct err err;
    if (ACCEPTED(parse(&layout, fields, format, &err))) {
        slurm_layout_add_header(&out, &layout);
        slurm_layout_add_rule(&out, &layout);
        if (row)
            slurm_layout_add_row(&out, &layout, row);
    }
    slurm_layout_free(&layout);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static struct rig *rig;
    static const Job *job;
    if (!rig) {
        rig = busy_new();
        job = rig_job(rig, "1");
    }
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf path = {0};
    const char *format = fuzz_text(&arena, bytes, length);
    struct slurm_row row = {&(struct slurm_view){.now_ms = rig->now_ms, .cluster = "fuzz"}, job};
    print(slurm_layout_parse_letters, &slurm_queue_job_fields, format, &row);
    print(slurm_layout_parse_names, &slurm_queue_job_fields, format, &row);
    print(slurm_layout_parse_accounting, &slurm_history_fields, format, &row);
    print(slurm_layout_parse_letters, &slurm_node_fields, format, NULL);
    pattern_expand(&path, format, job);
    pattern_expand_for_task(&path, format, job, &(struct pattern_task){1, "n1", 0, 3});
    return 0;
}
