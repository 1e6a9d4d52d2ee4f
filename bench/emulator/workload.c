#include "emulator/workload.h"
#include "cli/batch.h"
#include "cli/job_paths.h"

#include <inttypes.h>
#include <string.h>

#include "base/io.h"
#include "cli/job_command.h"
#include "dialect/slurm/components.h"
#include "model/release.h"
#include "model/wire.h"
#include "net/call_key.h"

enum {
    VARIABLES = 60 /* of about 50 bytes each, as after loading a few modules */
};

struct user {
    uint32_t uid;
    uint32_t gid;
    char *folder;
    ProtobufCBinaryData environment;
};

struct workload {
    struct arena arena;
    struct user *users;
    size_t user_count;
    struct strlist shapes;
    Submit **submissions; /* for each shape, from when it is first wanted */
    struct buf jobs;
};

static void add_user(struct workload *workload, const char *line)
{
    struct arena *arena = &workload->arena;
    char *rest = (char *)line + strcspn(line, " ");
    const char *name = arena_strndup(arena, line, (size_t)(rest - line));
    struct user user = {.folder = arena_printf(arena, "/home/%s/project", name)};
    user.uid = (uint32_t)strtoul(rest, &rest, 10);
    user.gid = (uint32_t)strtoul(rest, NULL, 10);
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "USER=%s%cHOME=/home/%s%c", name, 0, name, 0);
    for (int i = 0; i < VARIABLES; i++)
        buf_printf(&text, "PACKAGE%d_ROOT=/opt/software/package%d/1.%d.0/x86%c", i, i, i, 0);
    user.environment = (ProtobufCBinaryData){text.len, arena_copy(arena, text.data, text.len)};
    ARENA_PUSH(arena, workload->users, workload->user_count, user);
}

enum err_code workload_load(struct workload **workload, struct err *err)
{
    struct workload *made = *workload = xcalloc(1, sizeof *made);
    AUTO_STRLIST struct strlist users = {0};
    TRY(inputs_read_lines(INPUT_USERS, &users, err));
    for (size_t i = 0; i < users.count; i++)
        add_user(made, users.items[i]);
    TRY(inputs_read_lines(INPUT_SHAPES, &made->shapes, err));
    made->submissions = arena_alloc(&made->arena, made->shapes.count * sizeof(Submit *));
    return io_read_file(INPUT_JOBS, INT32_MAX, &made->jobs, err);
}

void workload_free(struct workload *workload)
{
    strlist_free(&workload->shapes);
    buf_free(&workload->jobs);
    arena_free(&workload->arena);
    free(workload);
}

const struct planned_job *workload_job(const struct workload *workload, uint64_t position)
{
    const struct planned_job *jobs = (const void *)workload->jobs.data;
    return &jobs[position % (workload->jobs.len / sizeof *jobs)];
}

static enum err_code parse_shape(struct workload *workload, uint32_t shape,
                                 struct job_command *command, struct err *err)
{
    const char *options = workload->shapes.items[shape];
    const char *name = arena_printf(&command->arena, "run%" PRIu32 ".sh", shape);
    g_auto(GStrv) words =
        g_strsplit(arena_printf(&command->arena, "sbatch %s %s", options, name), " ", 0);
    struct slurm_request request = {0};
    TRY(job_command_begin(command, SLURM_SBATCH, (int)g_strv_length(words), words, err));
    TRY(job_command_open_request(command, &request, err));
    TRY(slurm_build_components(&request, err));
    Submit *submit = request.submit;
    job_command_describe(command, submit->request, name);
    batch_add_payload(submit, &(struct buf){0}, NULL, 0, &command->arena);
    char *script = arena_printf(&command->arena,
                                "#!/bin/bash\n# %s\nmodule load solver\nsolver \"$@\"\n", options);
    submit->payload->script = (ProtobufCBinaryData){strlen(script), (uint8_t *)script};
    submit->footprint = job_paths_of_submission(submit, &command->arena);
    workload->submissions[shape] = wire_copy(&workload->arena, submit);
    return ERR_NONE;
}

static enum err_code find_shape(struct workload *workload, uint32_t shape, struct err *err)
{
    if (workload->submissions[shape])
        return ERR_NONE;
    struct job_command command = {0};
    enum err_code code = parse_shape(workload, shape, &command, err);
    arena_free(&command.arena);
    return code;
}

static void personalise(Submit *submit, const struct user *user, const char *argument,
                        struct arena *arena)
{
    submit->request = arena_copy(arena, submit->request, sizeof(JobRequest));
    Batch *batch = submit->request->batch =
        arena_copy(arena, submit->request->batch, sizeof *batch);
    batch->work_folder = batch->submit_folder = user->folder;
    batch->command = arena_printf(arena, "%s/%s", user->folder, submit->request->name);
    batch->path_length = (uint32_t)strlen(batch->command);
    submit->payload = arena_copy(arena, submit->payload, sizeof(Payload));
    submit->payload->environment = user->environment;
    if (!argument)
        return;
    batch->command = arena_printf(arena, "%s %s", batch->command, argument);
    batch->submit_line = arena_printf(arena, "%s %s", batch->submit_line, argument);
    submit->payload->arguments = (ProtobufCBinaryData){strlen(argument) + 1, (uint8_t *)argument};
}

static Dependencies *after_success_of(uint64_t job_id, struct arena *arena)
{
    Dependency *term = wire_new(arena, &dependency__descriptor);
    term->kind = DEPENDENCY_KIND__AFTER_SUCCESS;
    term->job_id = job_id;
    Dependencies *dependencies = wire_new(arena, &dependencies__descriptor);
    ARENA_PUSH(arena, dependencies->terms, dependencies->n_terms, term);
    return dependencies;
}

enum err_code workload_call(struct workload *workload, uint64_t position, uint64_t after,
                            struct arena *arena, RelayedCall *call, struct err *err)
{
    const struct planned_job *job = workload_job(workload, position);
    struct user *user = &workload->users[job->user];
    TRY(find_shape(workload, job->shape, err));
    Submit submit = *workload->submissions[job->shape];
    personalise(&submit, user,
                job->shape % 2 ? arena_printf(arena, "case%" PRIu64 ".in", position) : NULL, arena);
    submit.dependencies = after ? after_success_of(after, arena) : NULL;

    Call made = CALL__INIT;
    made.body_case = CALL__BODY_SUBMIT;
    made.submit = &submit;
    made.release = release_own();
    TRY(call_key_give(&made, arena, err));
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, &made);
    *call = (RelayedCall)RELAYED_CALL__INIT;
    call->uid = user->uid;
    call->gid = user->gid;
    call->groups = &user->gid;
    call->n_groups = 1;
    call->call = (ProtobufCBinaryData){packed.len, arena_copy(arena, packed.data, packed.len)};
    return ERR_NONE;
}
