/* records_step.c - the record of scontrol show step. */
#include <inttypes.h>

#include "dialect/slurm/display.h"
#include "dialect/slurm/names.h"
#include "dialect/slurm/records.h"
#include "dialect/slurm/row.h"

void slurm_add_step_record(struct buf *out, const struct slurm_row *row,
                           struct slurm_record_style style)
{
    const struct slurm_step *step = row->step;
    AUTO_BUF struct buf draft = {0};
    buf_add_text(&draft, "StepId=");
    slurm_print_id(&draft, row);
    buf_printf(&draft, " UserId=%" PRIu32 " StartTime=", row->job->owner->uid);
    slurm_format_instant(&draft, step->start_ms, "Unknown");
    buf_add_text(&draft, " TimeLimit=");
    slurm_format_limit_full(&draft, slurm_step_limit_s(step));
    slurm_draft_end_line(&draft);
    buf_printf(&draft, "State=%s Partition=%s NodeList=", slurm_state_name(step->state),
               row->job->placement->partition);
    slurm_print_nodes(&draft, row);
    slurm_draft_end_line(&draft);
    slurm_draft_line(&draft,
                     "Nodes=%" PRIu64 " CPUs=%" PRIu64 " Tasks=%" PRIu64 " Name=%s Network=(null)",
                     step->size.nodes, step->size.cpus, step->size.tasks, step->name);
    buf_add_text(&draft, "TRES=");
    slurm_format_tres(&draft, step->size, SLURM_TRES_STEP, SLURM_BEST_UNIT);
    slurm_draft_end_line(&draft);
    slurm_draft_line(&draft, "ResvPorts=(null)");
    slurm_draft_line(&draft, "CPUFreqReq=Default%s%s", step->record ? " Dist=" : "",
                     step->record ? slurm_step_distribution(step) : "");
    slurm_draft_line(&draft, "SrunHost:Pid=(null):0");
    slurm_add_record(out, &draft, style);
}
