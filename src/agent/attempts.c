#include "agent/attempts.h"

#include <stdbool.h>

#include "base/alloc.h"
#include "model/placement_runs.h"
#include "model/wire.h"

enum {
    FORGOTTEN_KEPT = 4096
};

/* An attempt that never started may be launched again, and the controller's time tells which. */
struct launch_id {
    AttemptId id;  /* first, for attempt_id_hash */
    int64_t at_ms; /* 0 stands for every launch */
};

struct attempt {
    AttemptId id;
    int64_t launched_ms; /* 0 if an earlier agent had the launch */
    Ended *ended;        /* NULL while it may have processes */
    struct arena arena;
};

struct attempts {
    GHashTable *by_id;
    /* The latest to be forgotten on this connection, so that a late copy of a launch does not run
     * again. Nothing of an earlier connection can still arrive. */
    GHashTable *forgotten;
    GQueue forgotten_order;
    bool connected;
    const struct attempt_effects *effects;
    void *context;
};

static void free_attempt(void *pointer)
{
    struct attempt *attempt = pointer;
    arena_free(&attempt->arena);
    free(attempt);
}

static gboolean launch_id_equal(const void *left, const void *right)
{
    const struct launch_id *a = left;
    const struct launch_id *b = right;
    return attempt_id_equal(&a->id, &b->id) && a->at_ms == b->at_ms;
}

struct attempts *attempts_new(const struct attempt_effects *effects, void *context)
{
    struct attempts *attempts = xmalloc(sizeof *attempts);
    *attempts = (struct attempts){
        .by_id = g_hash_table_new_full(attempt_id_hash, attempt_id_equal, NULL, free_attempt),
        .forgotten = g_hash_table_new_full(attempt_id_hash, launch_id_equal, free, NULL),
        .effects = effects,
        .context = context,
    };
    return attempts;
}

void attempts_free(struct attempts *attempts)
{
    g_queue_clear(&attempts->forgotten_order);
    g_hash_table_destroy(attempts->forgotten);
    g_hash_table_destroy(attempts->by_id);
    free(attempts);
}

static struct attempt *find(const struct attempts *attempts, const AttemptId *id)
{
    return id ? g_hash_table_lookup(attempts->by_id, id) : NULL;
}

void attempts_found(struct attempts *attempts, const AttemptId *id)
{
    if (find(attempts, id))
        return;
    struct attempt *attempt = xcalloc(1, sizeof *attempt);
    attempt->id = *id;
    g_hash_table_insert(attempts->by_id, &attempt->id, attempt);
}

void attempts_connected(struct attempts *attempts)
{
    attempts->connected = true;
    guint count = 0;
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(attempts->by_id, &count);
    attempts->effects->greet(attempts->context, (AttemptId **)ids, count);
    for (guint i = 0; i < count; i++) {
        const struct attempt *attempt = g_hash_table_lookup(attempts->by_id, ids[i]);
        if (attempt->ended)
            attempts->effects->report(attempts->context, attempt->ended);
    }
}

void attempts_disconnected(struct attempts *attempts)
{
    attempts->connected = false;
    g_queue_clear(&attempts->forgotten_order);
    g_hash_table_remove_all(attempts->forgotten);
}

void attempts_ended(struct attempts *attempts, const Ended *ended)
{
    struct attempt *attempt = find(attempts, ended->id);
    if (!attempt || attempt->ended)
        return;
    attempt->ended = wire_copy(&attempt->arena, ended);
    if (attempts->connected)
        attempts->effects->report(attempts->context, ended);
}

static bool is_barred(const struct attempts *attempts, const AttemptId *id, int64_t at_ms)
{
    return g_hash_table_contains(attempts->forgotten, &(struct launch_id){*id, at_ms});
}

static enum err_code start(struct attempts *attempts, const AttemptId *id, ToAgent message,
                           struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Launch launch = *message.launch;
    Job job = *launch.job;
    message.launch = &launch;
    launch.job = &job;
    if (job.placement)
        TRY(placement_unfold(job.placement, &arena, &job.placement, err));
    return attempts->effects->start(attempts->context, id, &message, err);
}

static void launch(struct attempts *attempts, const ToAgent *message, int64_t now_ms)
{
    if (!message->launch->job)
        return;
    AttemptId id = attempt_id_of_launch(message->launch);
    int64_t at_ms = message->launch->job->start_ms;
    if (find(attempts, &id) || is_barred(attempts, &id, 0) || is_barred(attempts, &id, at_ms))
        return;
    attempts_found(attempts, &id);
    find(attempts, &id)->launched_ms = at_ms;
    struct err err;
    if (start(attempts, &id, *message, &err) == ERR_NONE)
        return;
    Ended ended = ENDED__INIT;
    ended.id = &id;
    ended.cause = END_CAUSE__NEVER_STARTED;
    ended.explanation = err.message;
    ended.end_ms = now_ms;
    attempts_ended(attempts, &ended);
}

static void pass_on(struct attempts *attempts, const AttemptId *id, const ToAgent *message)
{
    const struct attempt *attempt = find(attempts, id);
    if (attempt && !attempt->ended)
        attempts->effects->tell_shepherd(attempts->context, id, message);
}

static void bar_from_running_again(struct attempts *attempts, const AttemptId *id, int64_t at_ms)
{
    struct launch_id *kept = xmalloc(sizeof *kept);
    *kept = (struct launch_id){*id, at_ms};
    g_hash_table_add(attempts->forgotten, kept);
    g_queue_push_tail(&attempts->forgotten_order, kept);
    if (attempts->forgotten_order.length > FORGOTTEN_KEPT)
        g_hash_table_remove(attempts->forgotten, g_queue_pop_head(&attempts->forgotten_order));
}

static void forget(struct attempts *attempts, const AttemptId *id)
{
    const struct attempt *attempt = find(attempts, id);
    if (!attempt || !attempt->ended)
        return;
    if (attempt->ended->cause != END_CAUSE__NEVER_STARTED)
        bar_from_running_again(attempts, &attempt->id, 0);
    else if (attempt->launched_ms)
        bar_from_running_again(attempts, &attempt->id, attempt->launched_ms);
    attempts->effects->erase(attempts->context, id);
    g_hash_table_remove(attempts->by_id, id);
}

bool attempts_are_connected(const struct attempts *attempts)
{
    return attempts->connected;
}

bool attempts_is_over(const struct attempts *attempts, const AttemptId *id)
{
    const struct attempt *attempt = find(attempts, id);
    if (attempt)
        return attempt->ended && attempt->ended->cause != END_CAUSE__NEVER_STARTED;
    return is_barred(attempts, id, 0);
}

void attempts_told(struct attempts *attempts, const ToAgent *message, int64_t now_ms)
{
    switch (message->body_case) {
    case TO_AGENT__BODY_LAUNCH:
        launch(attempts, message, now_ms);
        break;
    case TO_AGENT__BODY_ORDERS:
        pass_on(attempts, message->orders->id, message);
        break;
    case TO_AGENT__BODY_SIGNAL:
        pass_on(attempts, message->signal->id, message);
        break;
    case TO_AGENT__BODY_FORGET:
        forget(attempts, message->forget);
        break;
    default:
        break;
    }
}
