#include "desk.h"

#include "controller/mailer.h"
#include "controller/recall.h"
#include "core/access/privacy.h"
#include "core/listing/listing.h"
#include "core/state.h"
#include "core/why/outlook.h"
#include "disk.h"
#include "model/wire.h"
#include "net/frame.h"

struct conversation {
    struct head *head;
    struct end *end;
    Owner identity;
    struct caller caller;
    Call *call;
    struct call_needs needs;
    bool is_agent;
};

static struct conversation *find(const struct head *head, peer_id peer)
{
    struct conversation *found = peer == MAILER_PEER ? NULL : head->conversations->pdata[peer - 1];
    return found && found->end->is_open ? found : NULL;
}

static struct engine *engine_of(const struct conversation *conversation)
{
    return conversation->head->host.engine;
}

static void hung_up(struct end *end, bool on_purpose)
{
    struct conversation *conversation = end->owner;
    struct core *core = engine_core(engine_of(conversation));
    if (conversation->is_agent)
        core_agent_left(core, conversation->caller.peer);
    else if (conversation->call)
        core_waiter_left(core, conversation->caller.peer, on_purpose);
}

static void hang_up(struct conversation *conversation)
{
    if (!conversation)
        return;
    end_close(conversation->end);
    hung_up(conversation->end, false);
}

static void reply(const struct conversation *conversation, const Reply *message)
{
    engine_reply(engine_of(conversation), conversation->caller.peer, message);
}

static enum err_code vet(struct conversation *conversation, struct err *err)
{
    struct head *head = conversation->head;
    struct core *core = engine_core(engine_of(conversation));
    if (head->is_roster_stale) {
        roster_free(head->roster);
        head->roster = roster_new(core);
        roster_resolve(head->roster, people_look_up);
        head->is_roster_stale = false;
    }
    conversation->caller.roster = head->roster;
    return core_vet_call(core, &conversation->caller, conversation->call, &world.arena,
                         &conversation->needs, err);
}

static void answer(struct conversation *conversation, const JobList *recalled)
{
    AUTO_ARENA struct arena arena = {0};
    const Reply *message =
        engine_answer(engine_of(conversation), &conversation->caller, conversation->call,
                      conversation->needs.durable, recalled, &arena);
    if (conversation->call->body_case == CALL__BODY_CHANGE_ACCOUNTS)
        conversation->head->is_roster_stale = true;
    if (message)
        reply(conversation, message);
}

static enum err_code list_jobs(struct conversation *conversation, struct err *err)
{
    struct core *core = engine_core(engine_of(conversation));
    const ListJobs *asked = conversation->call->list_jobs;
    struct listing *listing = NULL;
    TRY(listing_new(core, asked, &listing, err));
    struct outlook *outlook = outlook_new();
    if (asked->with_estimates)
        listing_estimate(listing, core, outlook);
    if (outlook_is_due(outlook))
        outlook_run(outlook);
    AUTO_ARENA struct arena arena = {0};
    for (bool more = true; more;) {
        const Reply *piece = listing_next(listing, core, &arena);
        reply(conversation, piece);
        more = piece->more;
    }
    listing_free(listing);
    outlook_free(outlook);
    return ERR_NONE;
}

/* Once all that came before the call is committed. */
static void read_history(struct conversation *conversation)
{
    const struct store_place *place = &conversation->head->place;
    size_t asked_for = conversation->needs.history.n_jobs;
    struct recall *recall = asked_for ? recall_for_core(place, &conversation->needs.history)
                                      : recall_for_listing(place, conversation->call->list_history);
    const Reply *piece = recall_next(recall);
    struct err err;
    TALLY(RECALLS_FROM_HISTORY);
    if (!asked_for || piece->body_case != REPLY__BODY_JOB_LIST)
        reply(conversation, piece);
    else if (vet(conversation, &err))
        reply(conversation, core_refusal(&world.arena, &err));
    else if (conversation->needs.history.n_jobs > asked_for)
        reply(conversation, NULL);
    else
        answer(conversation, piece->job_list);
    recall_free(recall);
}

static enum err_code serve(struct conversation *conversation, struct err *err)
{
    const Call *call = conversation->call;
    TRY(vet(conversation, err));
    if (call->body_case == CALL__BODY_HELLO) {
        TRY(engine_check_writable(engine_of(conversation), err));
        TRY(core_agent_joined(engine_core(engine_of(conversation)), conversation->caller.peer,
                              call->hello, err));
        conversation->is_agent = true;
    } else if (call->body_case == CALL__BODY_LIST_JOBS) {
        return list_jobs(conversation, err);
    } else if (call->body_case == CALL__BODY_LIST_HISTORY || conversation->needs.history.n_jobs) {
        reply(conversation, NULL);
    } else {
        answer(conversation, NULL);
    }
    return ERR_NONE;
}

static void hear_agent(struct conversation *conversation, struct bytes bytes)
{
    struct err err;
    if (engine_check_writable(engine_of(conversation), &err)) {
        hang_up(conversation);
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    const FromAgent *message =
        wire_unpack(&arena, &from_agent__descriptor, bytes.data, bytes.length);
    if (message->body_case != FROM_AGENT__BODY_HEARTBEAT)
        trace(message, "head%d < %s:", conversation->head->number, conversation->caller.node);
    core_agent_said(engine_core(engine_of(conversation)), conversation->caller.peer, message);
}

static void heard(struct end *end, struct bytes bytes)
{
    struct conversation *conversation = end->owner;
    if (conversation->head != heads_leader())
        TALLY(MESSAGES_TO_A_DEPOSED_LEADER);
    if (conversation->is_agent) {
        hear_agent(conversation, bytes);
        return;
    }
    const char *node = conversation->caller.node;
    conversation->call = wire_unpack(&world.arena, &call__descriptor, bytes.data, bytes.length);
    trace(conversation->call, "head%d < %s:", conversation->head->number,
          node ? node : conversation->identity.user_name);
    struct err err;
    if (!serve(conversation, &err))
        return;
    if (node)
        hang_up(conversation);
    else
        reply(conversation, core_refusal(&world.arena, &err));
}

/* What leaves within a turn has had no commit, so nothing may be waiting for one. */
static void check_nothing_is_unstored(struct head *head)
{
    const struct core *core = head_peek(head);
    if (head->is_in_turn && (core->changed_jobs->len > 0 || core->changes.count > 0))
        broken("nothing leaves before its commit", "an agent is sent a letter");
}

static void deliver(void *head, const struct letter *letter)
{
    const struct buf *frame = &letter->frame;
    struct conversation *conversation = find(head, letter->peer);
    if (!conversation || disk_writer_is_dead())
        return;
    if (conversation->is_agent)
        check_nothing_is_unstored(head);
    if (frame->len > 0) {
        end_send_bytes(conversation->end, (struct bytes){frame->data + FRAME_HEADER_BYTES,
                                                         frame->len - FRAME_HEADER_BYTES});
        return;
    }
    conversation->head->is_in_turn = false; /* as this makes changes of its own */
    read_history(conversation);
}

static const Reply *prepare(void *head, peer_id peer, const Reply *message, struct arena *arena)
{
    struct conversation *conversation = find(head, peer);
    if (!conversation)
        return NULL;
    conversation->caller.roster = conversation->head->roster;
    return privacy_veil(&conversation->caller, message, arena);
}

static void cut_all(void *context)
{
    struct head *head = context;
    head->is_roster_stale = true;
    for (peer_id peer = 1; peer <= head->conversations->len; peer++)
        hang_up(find(head, peer));
}

static void answer_waiter(void *head, peer_id peer, const Reply *message)
{
    if (find(head, peer))
        reply(find(head, peer), message);
}

struct engine_hooks desk_hooks(struct head *head, const struct grant_key *key)
{
    return (struct engine_hooks){.deliver = deliver,
                                 .prepare = prepare,
                                 .cut_all = cut_all,
                                 .context = head,
                                 .grant_key = key,
                                 .answer_waiter = answer_waiter};
}

struct end *desk_dial(struct cable *cable, enum who who, const char *node)
{
    struct head *head = heads_reached(node != NULL);
    struct end *end = head ? network_connect(cable) : NULL;
    if (!end)
        return NULL;
    struct conversation *conversation = arena_alloc(&world.arena, sizeof *conversation);
    g_ptr_array_add(head->conversations, conversation);
    *conversation = (struct conversation){head, end->other, identity_of(who)};
    conversation->caller =
        (struct caller){head->conversations->len, who == ADMIN && !node, &conversation->identity,
                        node ? ROUTE_AGENT : ROUTE_LOCAL, node};
    end->other->heard = heard;
    end->other->hung_up = hung_up;
    end->other->owner = conversation;
    return end;
}

void desk_beat(struct head *head)
{
    struct err err;
    if (engine_check_writable(head->host.engine, &err)) {
        TALLY(SPELLS_WITH_NO_WRITABLE_STORE);
        return;
    }
    peer_id *silent = NULL;
    for (size_t i = core_beat(engine_core(head->host.engine), &world.arena, &silent); i > 0; i--)
        hang_up(find(head, silent[i - 1]));
}

void desk_abandon(struct head *head, int64_t most_silence_ms)
{
    for (guint i = 0; i < head->conversations->len; i++)
        end_abandon(((struct conversation *)head->conversations->pdata[i])->end, most_silence_ms);
}
