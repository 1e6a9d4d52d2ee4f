#include "portal/apps/link.h"

#include <inttypes.h>
#include <jansson.h>

#include "api/failure.h"
#include "model/portal.pb-c.h"
#include "model/wire.h"
#include "net/frame.h"
#include "portal/valets.h"

enum {
    LARGEST_ANSWER = 64 << 10
};

struct app_link {
    struct portal *portal;
    uint64_t job_id;
    const struct app_link_handlers *handlers;
    void *context;
    struct door_visit *visit;
    struct claim claim;
    struct worker *worker;
};

void app_link_free(struct app_link *link)
{
    if (!link)
        return;
    valets_withdraw(&link->claim);
    if (link->worker)
        worker_dismiss(link->worker);
    door_leave(link->visit);
    free(link);
}

static void on_worker_lost(void *context)
{
    const struct app_link *link = context;
    link->handlers->barred(link->context, 502, "the process that was reaching the app has ended");
}

static void on_partial(void *context)
{
    const struct app_link *link = context;
    if (channel_partial_bytes(link->worker->channel) > LARGEST_ANSWER)
        on_worker_lost(context);
}

static void pass_on_refusal(struct app_link *link, const ApiAnswer *answer)
{
    json_auto_t *body = json_loadb((const char *)answer->body.data, answer->body.len, 0, NULL);
    const char *why = "the app cannot be reached";
    json_unpack(body, "{s{ss}}", "error", "message", &why);
    worker_give_back(g_steal_pointer(&link->worker));
    link->handlers->barred(link->context, answer->status, why);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct app_link *link = context;
    AUTO_ARENA struct arena arena = {0};
    const ApiAnswer *answer = wire_unpack(&arena, &api_answer__descriptor, body, length);
    if (answer && !answer->more && answer->status >= 400 && answer->status < 600) {
        pass_on_refusal(link, answer);
    } else if (!answer || answer->switch_to != API_SWITCH__SWITCH_TO_BYTES) {
        on_worker_lost(link);
    } else if (!worker_become_stream(link->worker)) {
        link->handlers->barred(link->context, 429,
                               "you have too many terminals, downloads and connections to apps "
                               "open; close some");
    } else {
        int stream = worker_take_socket(link->worker);
        if (stream < 0)
            on_worker_lost(link);
        else
            link->handlers->opened(link->context, stream);
    }
}

static void on_met(void *context, struct worker *worker, const struct err *err)
{
    static const struct channel_handlers handlers = {on_frame, on_worker_lost, NULL, on_partial};
    struct app_link *link = context;
    if (!worker) {
        link->handlers->barred(link->context, failure_kind_of(err->code).status, err->message);
        return;
    }
    link->worker = worker;
    AUTO_FREE char *parameters = xasprintf("{\"id\":%" PRIu64 "}", link->job_id);
    ApiRequest request = API_REQUEST__INIT;
    request.operation = "reach_web_app";
    request.parameters = parameters;
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, &request);
    channel_hand_over(worker->channel, &handlers, link);
    channel_send_frames(worker->channel, frame.data, frame.len);
}

static void on_admitted(void *context, const struct door_caller *caller)
{
    struct app_link *link = context;
    link->claim = (struct claim){caller, 0, on_met, link};
    struct err err;
    if (valets_claim(link->portal->valets, &link->claim, &err))
        link->handlers->barred(link->context, 429, err.message);
}

static void on_refused(void *context, const struct err *why)
{
    const struct app_link *link = context;
    link->handlers->barred(link->context, why->code == ERR_DENIED ? 401 : 503, why->message);
}

struct app_link *app_link_new(struct portal *portal, const char *credential, uint64_t job_id,
                              const struct app_link_handlers *handlers, void *context)
{
    static const struct door_handlers door_handlers = {on_admitted, on_refused};
    struct app_link *link = xmalloc(sizeof *link);
    *link = (struct app_link){portal, job_id, handlers, context};
    link->visit = door_readmit(portal->door, credential, &door_handlers, link);
    return link;
}
