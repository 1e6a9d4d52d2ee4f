/* output.c - a job's output: a piece of it, or all of it as it grows. */
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "api/failure.h"
#include "api/output_piece.h"
#include "api/resources/job_choice.h"
#include "api/sse.h"
#include "api/tables.h"
#include "base/clock.h"
#include "base/number.h"
#include "cli/own/job_sheet.h"
#include "cli/own/logs.h"
#include "model/job.h"
#include "model/wire.h"
#include "sheet/unicode.h"

/* It looks again and again, since no file system tells of what another host has written. */
enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 400,
    LONGEST_JOB_PAUSE_MS = 2000,
};

struct following {
    struct api_request *request;
    JobRef *ref;
    Job *job; /* a clone */
    struct outlet outlets[2];
    bool is_wanted[2];
    int64_t began_ms;
    int64_t asked_ms;
    int64_t sent_ms;
};

/* A file's own mode may let in more people than its owner thinks, so that is not relied on. */
static enum err_code find_own(const struct api_request *request, JobRef **ref, const Job **job,
                              struct err *err)
{
    JobFilter *filter = NULL;
    TRY(job_choice_one(request, false, &filter, err));
    *ref = filter->jobs[0];
    TRY(logs_find(*ref, request->arena, job, err));
    if ((*job)->owner->uid != geteuid())
        return err_set(err, ERR_DENIED,
                       "job %" PRIu64 " belongs to %s, and only they may read its output here",
                       (*job)->id, (*job)->owner->user_name);
    if (json_object_get(request->parameters, "offset") &&
        json_object_get(request->parameters, "lines"))
        return err_set(err, ERR_INVALID, "give 'offset' or 'lines', but not both");
    return ERR_NONE;
}

static struct outlet asked_outlet(const struct api_request *request, enum job_stream stream)
{
    bool by_lines = json_object_get(request->parameters, "lines") != NULL;
    return outlet_of(stream, api_integer(request, "offset"),
                     by_lines ? api_integer(request, "lines") : -1);
}

static bool names_stream(const struct api_request *request, const char *name)
{
    const char *stream = api_text(request, "stream");
    return stream && strcmp(stream, name) == 0;
}

static enum err_code read_job_output(struct api_request *request, struct err *err)
{
    JobRef *ref = NULL;
    const Job *job = NULL;
    TRY(find_own(request, &ref, &job, err));
    struct outlet outlet =
        asked_outlet(request, names_stream(request, "stderr") ? JOB_STDERR : JOB_STDOUT);
    json_t *piece = NULL;
    TRY(outlet_read(&outlet, job, &piece, err));
    return api_answer(request, 200, piece);
}

/* A piece of each stream. The id is that of the last event, so it is never ahead of what came. */
static enum err_code add_pieces(struct following *following, struct buf *out, struct err *err)
{
    struct outlet *outlets = following->outlets;
    for (size_t i = 0; i < 2; i++) {
        json_t *piece = NULL;
        if (!following->is_wanted[i])
            continue;
        TRY(outlet_read(&outlets[i], following->job, &piece, err));
        if (json_string_length(json_object_get(piece, "text")) > 0 || outlets[i].tail.has_restarted)
            sse_add(out, "output", piece);
        else
            json_decref(piece);
    }
    if (out->len > 0)
        sse_set_id(out, "%jd,%jd", (intmax_t)outlets[0].tail.offset,
                   (intmax_t)outlets[1].tail.offset);
    return ERR_NONE;
}

static void add_end(const struct following *following, struct buf *out)
{
    const Job *job = following->job;
    json_t *note = json_null();
    if (!following->outlets[0].tail.was_seen && !following->outlets[1].tail.was_seen) {
        const char *plain = job->placement ? "there is no such file" : "the job never started";
        note = unicode_json(*job->explanation ? job->explanation : plain);
    }
    sse_add(out, "end", json_pack("{ss so}", "state", job_sheet_state(job->state), "note", note));
}

/* Less often as time goes by. The file is followed through an outage of the controller. */
static enum err_code look_at_job(struct following *following, struct err *err)
{
    int64_t pause_ms =
        LESSER((following->asked_ms - following->began_ms) / 4, LONGEST_JOB_PAUSE_MS);
    if (job_state_is_final(following->job->state) ||
        clock_steady_ms() < following->asked_ms + GREATER(pause_ms, FIRST_PAUSE_MS))
        return ERR_NONE;
    AUTO_ARENA struct arena arena = {0};
    const Job *job = NULL;
    enum err_code code = logs_find(following->ref, &arena, &job, err);
    following->asked_ms = clock_steady_ms();
    if (code)
        return code == ERR_UNREACHABLE ? ERR_NONE : code;
    free(following->job);
    following->job = wire_clone(job);
    return ERR_NONE;
}

/* The job is looked at before its files, so that all it wrote is sent before its end. */
static enum err_code follow(struct following *following, struct err *err)
{
    struct pollfd hang_up = {api_hangup_fd(following->request), POLLIN};
    for (int pause_ms = 0; poll(&hang_up, 1, pause_ms) <= 0;) {
        AUTO_BUF struct buf out = {0};
        TRY(look_at_job(following, err));
        TRY(add_pieces(following, &out, err));
        bool has_more = following->outlets[0].has_more || following->outlets[1].has_more;
        bool is_over = !has_more && job_state_is_final(following->job->state);
        pause_ms = out.len > 0 ? 0 : pause_ms;
        pause_ms = has_more ? 0 : LESSER(GREATER(2 * pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        if (is_over)
            add_end(following, &out);
        if (out.len == 0 && clock_steady_ms() - following->sent_ms >= SSE_KEEP_ALIVE_S * 1000L)
            buf_add_text(&out, SSE_KEEP_ALIVE);
        if (out.len > 0) {
            TRY(api_add_body(following->request, out.data, out.len, err));
            following->sent_ms = clock_steady_ms();
        }
        if (is_over)
            break;
    }
    return ERR_NONE;
}

static void resume(struct outlet outlets[2], const char *last_id)
{
    for (size_t i = 0; i < 2; i++) {
        uint64_t offset = 0;
        if (number_scan(&last_id, &offset))
            outlets[i] = outlet_of(outlets[i].stream, (int64_t)offset, -1);
        last_id += *last_id == ',';
    }
}

static enum err_code follow_job_output(struct api_request *request, struct err *err)
{
    int64_t now_ms = clock_steady_ms();
    struct following following = {
        request,
        .outlets = {asked_outlet(request, JOB_STDOUT), asked_outlet(request, JOB_STDERR)},
        .is_wanted = {!names_stream(request, "stderr"), !names_stream(request, "stdout")},
        .began_ms = now_ms,
        .asked_ms = now_ms,
        .sent_ms = now_ms,
    };
    const Job *job = NULL;
    TRY(find_own(request, &following.ref, &job, err));
    if (api_integer(request, "offset") && !api_text(request, "stream"))
        return err_set(err, ERR_INVALID, "'offset' needs 'stream', to say in which file it is");
    if (api_text(request, SSE_LAST_ID))
        resume(following.outlets, api_text(request, SSE_LAST_ID));
    following.job = wire_clone(job);
    api_add_header(request, SSE_UNBUFFERED);
    api_begin_body(request, 200, SSE_TYPE, -1);
    enum err_code code = follow(&following, err);
    free(following.job);
    if (!code)
        return ERR_NONE;
    AUTO_BUF struct buf out = {0};
    sse_add(&out, "failure", failure_json(failure_kind_of(code).code, "%s", err->message));
    return api_add_body(request, out.data, out.len, err);
}

const struct api_handler api_output_handlers[] = {
    {"read_job_output", read_job_output},
    {"follow_job_output", follow_job_output},
    {NULL},
};
