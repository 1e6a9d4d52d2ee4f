#include "emulator/nodes.h"

#include <signal.h>

#include "agent/attempts.h"
#include "agent/heart.h"
#include "agent/uplink.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "model/call.pb-c.h"
#include "model/release.h"

enum {
    MOST_UNSTORED_ENDS = 1000
};

struct node {
    struct nodes *nodes;
    char *name;
    struct uplink *uplink;
    struct heart *heart;
    struct attempts *attempts;
    bool is_welcomed;
    struct shepherd *told_to_stop; /* by the message in hand */
};

struct shepherd {
    AttemptId id; /* first, for attempt_id_hash */
    struct node *node;
    int64_t start_ms;
    double due_s;
    GSequenceIter *place; /* while its script runs */
    bool has_exited;
};

struct nodes {
    struct node *items;
    size_t count;
    struct tally *tally;
    GHashTable *shepherds;
    GSequence *running; /* soonest due first */
    double now_s;       /* when the last to end was due */
    size_t unstored_ends;
    GRand *dice;
};

static int by_due_time(const void *left, const void *right, UNUSED void *unused)
{
    return COMPARE(((const struct shepherd *)left)->due_s, ((const struct shepherd *)right)->due_s);
}

static enum err_code start(void *context, const AttemptId *id, const ToAgent *message,
                           struct err *err)
{
    struct node *node = context;
    struct nodes *nodes = node->nodes;
    const Launch *launch = message->launch;
    if (!attempt_launch_is_whole(launch))
        return err_set(err, ERR_INVALID, "the launch lacks a part");
    if (g_hash_table_contains(nodes->shepherds, id)) {
        nodes->tally->started_twice++;
        return err_set(err, ERR_INVALID, "another node has this launch");
    }
    struct shepherd *shepherd = xmalloc(sizeof *shepherd);
    *shepherd = (struct shepherd){*id, node, clock_wall_ms()};
    g_hash_table_add(nodes->shepherds, shepherd);
    if (id->position > 0)
        return ERR_NONE;
    double length_s = (double)launch->job->request->time_limit_s * g_rand_double(nodes->dice);
    shepherd->due_s = nodes->now_s + length_s;
    shepherd->place = g_sequence_insert_sorted(nodes->running, shepherd, by_due_time, NULL);
    tally_note_started(nodes->tally, id);
    return ERR_NONE;
}

static void end(struct shepherd *shepherd, EndCause cause)
{
    Outcome outcome = OUTCOME__INIT;
    Ended ended = ENDED__INIT;
    ended.id = &shepherd->id;
    ended.cause = cause;
    ended.start_ms = shepherd->start_ms;
    ended.end_ms = clock_wall_ms();
    ended.outcome = shepherd->id.position == 0 ? &outcome : NULL;
    outcome.run_ms = ended.end_ms - ended.start_ms;
    outcome.user_cpu_us = outcome.run_ms * 1000;
    outcome.peak_memory_kib = 100000;
    outcome.signal = cause == END_CAUSE__STOPPED ? SIGTERM : 0;
    if (shepherd->place)
        g_sequence_remove(g_steal_pointer(&shepherd->place));
    attempts_ended(shepherd->node->attempts, &ended);
}

static void tell_shepherd(void *context, const AttemptId *id, const ToAgent *message)
{
    struct node *node = context;
    if (message->body_case == TO_AGENT__BODY_ORDERS && message->orders->stop)
        node->told_to_stop = g_hash_table_lookup(node->nodes->shepherds, id);
}

static void erase(void *context, const AttemptId *id)
{
    struct node *node = context;
    struct nodes *nodes = node->nodes;
    const struct shepherd *shepherd = g_hash_table_lookup(nodes->shepherds, id);
    if (!shepherd || shepherd->node != node)
        return;
    if (shepherd->has_exited) {
        nodes->unstored_ends--;
        tally_note_finished(nodes->tally, id);
    } else if (id->position == 0) {
        nodes->tally->stopped++;
    }
    g_hash_table_remove(nodes->shepherds, id);
}

static void greet(void *context, AttemptId **ids, size_t count)
{
    struct node *node = context;
    Hello hello = HELLO__INIT;
    hello.incarnation = "emulated";
    hello.attempts = ids;
    hello.n_attempts = count;
    hello.nodes = &node->name;
    hello.n_nodes = 1;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_HELLO;
    call.hello = &hello;
    call.release = release_own();
    uplink_send(node->uplink, &call);
}

static void report(void *context, const Ended *ended)
{
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_ENDED;
    message.ended = (Ended *)ended;
    uplink_send(((struct node *)context)->uplink, &message);
}

static void on_connected(void *context)
{
    struct node *node = context;
    heart_start(node->heart, 0);
    attempts_connected(node->attempts);
}

static void on_disconnected(void *context)
{
    struct node *node = context;
    node->nodes->tally->hang_ups++;
    node->nodes->tally->connected -= node->is_welcomed;
    node->is_welcomed = false;
    heart_stop(node->heart);
    attempts_disconnected(node->attempts);
}

static void on_message(void *context, const ToAgent *message)
{
    struct node *node = context;
    heart_heard(node->heart);
    if (message->body_case == TO_AGENT__BODY_WELCOME) {
        node->nodes->tally->connected += !node->is_welcomed;
        node->is_welcomed = true;
        heart_start(node->heart, message->welcome->heartbeat_ms);
    }
    attempts_told(node->attempts, message, clock_wall_ms());
    if (node->told_to_stop)
        end(g_steal_pointer(&node->told_to_stop), END_CAUSE__STOPPED);
}

void nodes_end_scripts(struct nodes *nodes, size_t count)
{
    for (size_t done = 0; done < count; done++) {
        if (nodes->unstored_ends >= MOST_UNSTORED_ENDS || g_sequence_is_empty(nodes->running))
            return;
        struct shepherd *shepherd = g_sequence_get(g_sequence_get_begin_iter(nodes->running));
        nodes->now_s = shepherd->due_s;
        nodes->unstored_ends++;
        shepherd->has_exited = true;
        end(shepherd, END_CAUSE__EXITED);
    }
}

struct nodes *nodes_new(struct event_base *loop, struct credentials *const *credentials,
                        size_t count, struct tally *tally)
{
    static const struct attempt_effects effects = {start, tell_shepherd, erase, greet, report};
    static const struct uplink_handlers handlers = {on_connected, on_disconnected, on_message};
    struct nodes *nodes = xmalloc(sizeof *nodes);
    *nodes = (struct nodes){
        .items = xcalloc(count, sizeof *nodes->items),
        .count = count,
        .tally = tally,
        .shepherds = g_hash_table_new_full(attempt_id_hash, attempt_id_equal, free, NULL),
        .running = g_sequence_new(NULL),
        .dice = g_rand_new_with_seed(1),
    };
    for (size_t i = 0; i < count; i++) {
        struct node *node = &nodes->items[i];
        node->nodes = nodes;
        node->name = (char *)credentials_holder(credentials[i])->name;
        node->uplink = uplink_new(loop, credentials[i], &handlers, node);
        node->heart = heart_new(loop, node->uplink);
        node->attempts = attempts_new(&effects, node);
    }
    return nodes;
}

void nodes_free(struct nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++) {
        heart_free(nodes->items[i].heart);
        uplink_free(nodes->items[i].uplink);
        attempts_free(nodes->items[i].attempts);
    }
    g_sequence_free(nodes->running);
    g_hash_table_destroy(nodes->shepherds);
    g_rand_free(nodes->dice);
    free(nodes->items);
    free(nodes);
}
