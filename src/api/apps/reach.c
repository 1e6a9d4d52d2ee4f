/* reach.c - joins the portal to the socket of the caller's app, on whichever node it runs. */
#include <inttypes.h>

#include "api/apps/apps.h"
#include "base/clock.h"
#include "base/io.h"
#include "cli/joining.h"
#include "model/job.h"
#include "model/step.h"
#include "net/client.h"
#include "net/dial.h"
#include "tree/socket_pump.h"

enum {
    PATIENCE_MS = 60 * 1000 /* for an agent that is away */
};

static enum err_code find_running(const struct api_request *request, enum app_kind kind,
                                  uint64_t *job_id, struct err *err)
{
    const Job *job = NULL;
    struct app_mark mark;
    TRY(apps_find_session(request, &job, &mark, err));
    *job_id = job->id;
    if (mark.kind != kind)
        return err_set(err, ERR_UNSUPPORTED, "job %" PRIu64 " is not a %s app", job->id,
                       app_kind_name(kind));
    if (job->state == JOB_STATE__COMPLETING || job_state_is_final(job->state))
        return err_set(err, ERR_JOB_ENDED, "job %" PRIu64 " has ended", job->id);
    if (job->state != JOB_STATE__RUNNING)
        return err_set(err, ERR_JOB_NOT_RUNNING, "job %" PRIu64 " is not running", job->id);
    return ERR_NONE;
}

/* False if the portal has hung up meanwhile. */
static bool await(const struct api_request *request, struct pollfd wanted, int timeout_ms)
{
    struct pollfd polls[] = {{api_hangup_fd(request), POLLIN}, wanted};
    poll(polls, COUNT_OF(polls), timeout_ms);
    return !polls[0].revents;
}

static enum err_code dial_app(const struct api_request *request, const Grant *grant, int *stream,
                              struct err *err)
{
    const char *node_socket = client_node_socket(request->arena);
    int64_t give_up_ms = clock_steady_ms() + PATIENCE_MS;
    for (unsigned failures = 0;; failures++) {
        AUTO_DIAL struct dial dial;
        dial_start(&dial, node_socket, grant, 0);
        enum dial_state state = DIAL_WAITING;
        while ((state = dial_advance(&dial, err)) == DIAL_WAITING)
            if (!await(request, dial_pollfd(&dial), -1))
                return err_set(err, ERR_UNREACHABLE, "the caller has gone");
        if (state == DIAL_CONNECTED) {
            *stream = dial_take(&dial);
            return ERR_NONE;
        }
        if (state == DIAL_NEVER || clock_steady_ms() > give_up_ms ||
            !await(request, (struct pollfd){-1}, dial_pause_ms(failures)))
            return err->code;
    }
}

static enum err_code reach(struct api_request *request, enum app_kind kind, struct err *err)
{
    struct step_name name = {.has_step = true, .step = APP_STEP};
    TRY(find_running(request, kind, &name.job_id, err));
    StepGranted *granted = NULL;
    TRY(joining_join(name, request->arena, &granted, err));
    AUTO_CLOSE int app = -1;
    TRY(dial_app(request, granted->grant, &app, err));
    AUTO_FREE struct socket_pump *pump =
        socket_pump_new(api_switch(request, API_SWITCH__SWITCH_TO_BYTES), app);
    struct loop loop = {0};
    while (!socket_pump_is_done(pump)) {
        socket_pump_watch(pump, &loop);
        loop_wait(&loop);
    }
    loop_free(&loop);
    return ERR_NONE;
}

enum err_code apps_check_web(struct api_request *request, struct err *err)
{
    uint64_t job_id = 0;
    return find_running(request, APP_WEB, &job_id, err);
}

enum err_code apps_reach_web(struct api_request *request, struct err *err)
{
    return reach(request, APP_WEB, err);
}

enum err_code apps_reach_screen(struct api_request *request, struct err *err)
{
    return reach(request, APP_DESKTOP, err);
}
