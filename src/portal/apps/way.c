#include "portal/apps/way.h"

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

struct way {
    struct portal *portal;
    uint64_t job_id;
    const struct way_handlers *handlers;
    void *context;
    struct door_visit *visit;
    struct claim claim;
    struct worker *worker;
};

void way_free(struct way *way)
{
    if (!way)
        return;
    valets_withdraw(&way->claim);
    if (way->worker)
        worker_dismiss(way->worker);
    door_leave(way->visit);
    free(way);
}

static void on_worker_lost(void *context)
{
    const struct way *way = context;
    way->handlers->barred(way->context, 502, "the process that was reaching the app has ended");
}

static void on_partial(void *context)
{
    const struct way *way = context;
    if (channel_partial_bytes(way->worker->channel) > LARGEST_ANSWER)
        on_worker_lost(context);
}

static void pass_on_refusal(struct way *way, const ApiAnswer *answer)
{
    json_auto_t *body = json_loadb((const char *)answer->body.data, answer->body.len, 0, NULL);
    const char *why = "the app cannot be reached";
    json_unpack(body, "{s{ss}}", "error", "message", &why);
    worker_give_back(g_steal_pointer(&way->worker));
    way->handlers->barred(way->context, answer->status, why);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct way *way = context;
    AUTO_ARENA struct arena arena = {0};
    const ApiAnswer *answer = wire_unpack(&arena, &api_answer__descriptor, body, length);
    if (answer && !answer->more && answer->status >= 400 && answer->status < 600) {
        pass_on_refusal(way, answer);
    } else if (!answer || answer->switch_to != API_SWITCH__SWITCH_TO_BYTES) {
        on_worker_lost(way);
    } else if (!worker_become_stream(way->worker)) {
        way->handlers->barred(way->context, 429,
                              "you have too many terminals, downloads and connections to apps "
                              "open; close some");
    } else {
        int stream = worker_take_socket(way->worker);
        if (stream < 0)
            on_worker_lost(way);
        else
            way->handlers->opened(way->context, stream);
    }
}

static void on_met(void *context, struct worker *worker, const struct err *err)
{
    static const struct channel_handlers handlers = {on_frame, on_worker_lost, NULL, on_partial};
    struct way *way = context;
    if (!worker) {
        way->handlers->barred(way->context, failure_kind_of(err->code).status, err->message);
        return;
    }
    way->worker = worker;
    AUTO_FREE char *parameters = xasprintf("{\"id\":%" PRIu64 "}", way->job_id);
    ApiRequest request = API_REQUEST__INIT;
    request.operation = "reach_web_app";
    request.parameters = parameters;
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, &request);
    channel_hand_over(worker->channel, &handlers, way);
    channel_send_frames(worker->channel, frame.data, frame.len);
}

static void on_admitted(void *context, const struct door_caller *caller)
{
    struct way *way = context;
    way->claim = (struct claim){caller, 0, on_met, way};
    struct err err;
    if (valets_claim(way->portal->valets, &way->claim, &err))
        way->handlers->barred(way->context, 429, err.message);
}

static void on_refused(void *context, const struct err *why)
{
    const struct way *way = context;
    way->handlers->barred(way->context, why->code == ERR_DENIED ? 401 : 503, why->message);
}

struct way *way_new(struct portal *portal, const char *credential, uint64_t job_id,
                    const struct way_handlers *handlers, void *context)
{
    static const struct door_handlers door_handlers = {on_admitted, on_refused};
    struct way *way = xmalloc(sizeof *way);
    *way = (struct way){portal, job_id, handlers, context};
    way->visit = door_readmit(portal->door, credential, &door_handlers, way);
    return way;
}
