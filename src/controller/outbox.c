#include "controller/outbox.h"

#include "model/placement_runs.h"
#include "model/wire.h"
#include "net/frame.h"

void outbox_free(struct outbox *outbox)
{
    for (size_t i = 0; i < outbox->count; i++) {
        buf_free(&outbox->letters[i].frame);
        free(outbox->letters[i].launch);
        free(outbox->letters[i].script);
    }
    free(outbox->letters);
    free(outbox->folded.placement);
    *outbox = (struct outbox){0};
}

static struct letter *add_letter(struct outbox *outbox, peer_id peer)
{
    outbox->letters = xgrow(outbox->letters, outbox->count, sizeof *outbox->letters);
    struct letter *letter = &outbox->letters[outbox->count++];
    *letter = (struct letter){.peer = peer};
    return letter;
}

void outbox_add_reply(struct outbox *outbox, peer_id peer, const Reply *reply)
{
    struct letter *letter = add_letter(outbox, peer);
    outbox->replies += reply && !reply->more;
    if (reply && reply->body_case == REPLY__BODY_SCRIPT) {
        letter->script = wire_clone(reply);
        outbox->lacks_payloads = true;
    } else if (reply) {
        frame_pack(&letter->frame, reply);
    }
}

struct buf *outbox_add_frame(struct outbox *outbox, peer_id peer)
{
    return &add_letter(outbox, peer)->frame;
}

static Placement *fold(struct folded_placement *last, const Job *job)
{
    if (last->job_id != job->id || last->attempt != job->attempt ||
        last->start_ms != job->start_ms) {
        AUTO_ARENA struct arena arena = {0};
        free(last->placement);
        *last = (struct folded_placement){job->id, job->attempt, job->start_ms,
                                          wire_clone(placement_fold(job->placement, &arena))};
    }
    return last->placement;
}

static void add_launch(struct outbox *outbox, peer_id peer, ToAgent order)
{
    Launch launch = *order.launch;
    Job job = *launch.job;
    order.launch = &launch;
    launch.job = &job;
    if (job.placement->n_shares > 1)
        job.placement = fold(&outbox->folded, &job);
    struct letter *letter = add_letter(outbox, peer);
    if (job.payload_hashes) {
        letter->launch = wire_clone(&order);
        outbox->lacks_payloads = true;
    } else {
        frame_pack(&letter->frame, &order);
    }
}

void outbox_add_order(struct outbox *outbox, peer_id peer, const ToAgent *order)
{
    if (order->body_case == TO_AGENT__BODY_LAUNCH) {
        add_launch(outbox, peer, *order);
        return;
    }
    struct letter *letter = add_letter(outbox, peer);
    frame_pack(&letter->frame, order);
    /* A busy node's next launch follows soon, and a write costs more than what it carries. */
    letter->is_unhurried = order->body_case == TO_AGENT__BODY_FORGET;
}

/* The last launch's, since an array's tasks come together and share one. */
struct fetched {
    Payload *hashes;
    Payload payload;
    struct arena arena;
};

static enum err_code fetch(struct fetched *last, Payload *hashes, struct store *store,
                           struct err *err)
{
    if (wire_compare(last->hashes, hashes) == 0)
        return ERR_NONE;
    arena_free(&last->arena);
    *last = (struct fetched){hashes, PAYLOAD__INIT};
    return store_read_payload(store, hashes, &last->payload, &last->arena, err);
}

static enum err_code complete(struct letter *letter, struct fetched *last, struct store *store,
                              struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Payload payload = PAYLOAD__INIT;
    if (letter->launch) {
        Launch *launch = letter->launch->launch;
        TRY(fetch(last, launch->job->payload_hashes, store, err));
        launch->job->payload_hashes = NULL;
        launch->payload = &last->payload;
        frame_pack(&letter->frame, letter->launch);
        launch->payload = NULL;
    } else if (letter->script) {
        Reply reply = *letter->script;
        reply.script = &payload;
        bool found = !store_read_payload(store, letter->script->script, &payload, &arena, err);
        frame_pack(&letter->frame, found ? &reply : core_refusal(&arena, err));
    }
    return ERR_NONE;
}

enum err_code outbox_fetch_payloads(struct outbox *outbox, struct store *store, struct err *err)
{
    if (!outbox->lacks_payloads)
        return ERR_NONE;
    struct fetched last = {0};
    enum err_code code = ERR_NONE;
    store_begin_reading(store);
    for (size_t i = 0; !code && i < outbox->count; i++)
        code = complete(&outbox->letters[i], &last, store, err);
    store_end_reading(store);
    arena_free(&last.arena);
    return code;
}
