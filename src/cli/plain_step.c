#include "cli/plain_step.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "cli/calls.h"
#include "cli/report.h"
#include "cli/step_drive.h"
#include "dialect/slurm/multi_prog.h"
#include "model/job.h"
#include "model/wire.h"
#include "tree/layout.h"
#include "tree/session.h"

enum err_code plain_step_find_job(uint64_t id, struct arena *arena, const Job **job,
                                  struct err *err)
{
    JobRef ref = JOB_REF__INIT;
    ref.id = id;
    ref.record_only = true;
    JobFilter *filter = job_filter_new(&ref, arena);
    JobList *list = NULL;
    TRY(call_list_jobs(filter, false, arena, &list, err));
    if (list->n_jobs == 0 || !job_state_is_active(list->jobs[0]->state))
        return err_set(err, ERR_JOB_NOT_RUNNING, "job %" PRIu64 " is not running", ref.id);
    *job = list->jobs[0];
    return ERR_NONE;
}

static ProtobufCBinaryData pack(char *const *entry, struct arena *arena)
{
    AUTO_BUF struct buf entries = {0};
    for (; *entry; entry++)
        buf_add_with_nul(&entries, *entry);
    return (ProtobufCBinaryData){entries.len, arena_copy(arena, buf_text(&entries), entries.len)};
}

static Plan *make_plan(const struct plain_step *step, const StepGranted *granted,
                       struct arena *arena)
{
    uint32_t tasks = layout_task_count(granted->step);
    Plan *plan = wire_new(arena, &plan__descriptor);
    plan->dialect = step->dialect;
    plan->environment = pack(step->environment, arena);
    plan->fresh_environment = step->fresh_environment;
    plan->work_folder = arena_strdup(arena, step->folder);
    plan->umask = umask(0);
    umask(plan->umask);
    if (step->manner) {
        plan->umask = step->manner->umask;
        plan->limits = step->manner->limits;
        plan->n_limits = step->manner->n_limits;
    }
    plan->input = step->has_input ? NULL : session_parse_redirect("none", tasks, arena);
    plan->pty = step->pty;
    plan->x11 = step->x11 ? X11_NODES__X11_ON_ALL : X11_NODES__X11_NOWHERE;
    plan->unbuffered = tasks == 1;
    plan->mpi = "none";
    plan->cpu_binding = wire_new(arena, &cpu_binding__descriptor);
    plan->cpu_binding->kind = CPU_BINDING_KIND__BIND_NONE;
    Program *program = wire_new(arena, &program__descriptor);
    program->last_rank = tasks - 1;
    multi_prog_add_words(program, step->command, arena);
    ARENA_PUSH(arena, plan->programs, plan->n_programs, program);
    return plan;
}

static enum err_code create(const struct plain_step *step, struct arena *arena,
                            StepGranted **granted, struct attendance **attendance, struct err *err)
{
    StepRequest request = STEP_REQUEST__INIT;
    request.name = program_invocation_short_name;
    request.launcher = true;
    request.distribution = DISTRIBUTION__ARBITRARY;
    request.required_nodes = arena_strdup(arena, step->nodes);
    CreateStep asked = CREATE_STEP__INIT;
    asked.job_id = step->job_id;
    asked.request = &request;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CREATE_STEP, &asked, arena, &reply, err));
    *granted = reply->step_granted;
    Attend attend = ATTEND__INIT;
    attend.job_id = (*granted)->step->job_id;
    attend.has_step = true;
    attend.step = (*granted)->step->id;
    return attendance_begin(&attend, attendance, err);
}

int plain_step_run(const struct plain_step *step, struct arena *arena)
{
    StepGranted *granted = NULL;
    struct attendance *attendance = NULL;
    struct err err;
    if (create(step, arena, &granted, &attendance, &err)) {
        report_error("cannot start tasks in job %" PRIu64 ": %s", step->job_id, err.message);
        return EXIT_FAILURE;
    }
    struct step_manner manner = {
        .plan = make_plan(step, granted, arena),
        .is_quiet = true,
        .hides_statuses = step->hides_statuses,
        .quits_on_interrupt = true,
    };
    int status = step_drive(&manner, granted, attendance, step->ends_job);
    attendance_end(attendance);
    return status;
}
