#include "portal/pantry.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"
#include "model/wire.h"

enum {
    KEPT_FOR_EACH_MS_TAKEN = 20,
    MOST_DISHES = 128,
    MOST_ORDERS_A_USER = 4, /* different answers that are being made for them */
};

struct dish {
    struct pantry *pantry;
    const struct recipe *recipe;
    Call *calls[PANTRY_MOST_CALLS]; /* these and the replies are clones */
    size_t count;
    Reply *replies[PANTRY_MOST_CALLS];
    int64_t as_of_ms;
    struct buf body;
    struct err failure;
    int64_t stale_ms;

    /* While it is being made. */
    struct portal_call *call;
    Reply *fresh[PANTRY_MOST_CALLS];
    size_t answered;
    int64_t began_ms;
    int64_t orderer; /* a uid, or -1 */
    struct event *deadline;
    GQueue waiters;
};

struct waiter {
    GList link;
    struct dish *dish;
    struct exchange *exchange;
};

struct pantry {
    struct portal *portal;
    GPtrArray *dishes; /* the oldest first */
};

static void free_replies(Reply **replies)
{
    for (size_t i = 0; i < PANTRY_MOST_CALLS; i++)
        free(g_steal_pointer(&replies[i]));
}

static void free_dish(void *item)
{
    struct dish *dish = item;
    portal_call_withdraw(dish->call);
    event_free(dish->deadline);
    for (size_t i = 0; i < dish->count; i++)
        free(dish->calls[i]);
    free_replies(dish->replies);
    free_replies(dish->fresh);
    buf_free(&dish->body);
    free(dish);
}

static enum err_code answer(const struct dish *dish, struct exchange *exchange)
{
    if (dish->failure.code)
        return exchange_fail(exchange, &dish->failure);
    return exchange_answer_bytes(exchange, 200, dish->recipe->type, dish->body.data,
                                 dish->body.len);
}

static void finish(struct dish *dish, const struct err *trouble)
{
    event_del(dish->deadline);
    if (!trouble) {
        free_replies(dish->replies);
        for (size_t i = 0; i < dish->count; i++)
            dish->replies[i] = g_steal_pointer(&dish->fresh[i]);
        dish->as_of_ms = clock_wall_ms();
    }
    free_replies(dish->fresh);
    buf_truncate(&dish->body, 0);
    const struct recipe *recipe = dish->recipe;
    const struct ingredients from = {dish->pantry->portal, (const Call *const *)dish->calls,
                                     trouble, dish->replies[0] ? dish->replies : NULL,
                                     dish->as_of_ms};
    dish->failure.code = recipe->make(&from, &dish->body, &dish->failure);

    int64_t now_ms = clock_steady_ms();
    int64_t earned_ms = trouble ? 0 : (now_ms - dish->began_ms) * KEPT_FOR_EACH_MS_TAKEN;
    dish->stale_ms = now_ms + CLAMP(earned_ms, recipe->shortest_ms, recipe->longest_ms);
    for (GList *link = NULL; (link = g_queue_pop_head_link(&dish->waiters));)
        answer(dish, ((struct waiter *)link->data)->exchange);
}

static void on_reply(void *context, Reply *reply, const struct err *err)
{
    struct dish *dish = context;
    dish->call = NULL;
    if (reply)
        dish->fresh[dish->answered++] = wire_clone(reply);
    if (reply && dish->answered < dish->count)
        dish->call = portal_call(dish->pantry->portal, dish->calls[dish->answered], on_reply, dish);
    else
        finish(dish, reply ? NULL : err);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct dish *dish = context;
    portal_call_withdraw(g_steal_pointer(&dish->call));
    struct err err;
    err_fill(&err, ERR_UNREACHABLE, "the controller did not answer within %d seconds",
             dish->recipe->patience_s);
    finish(dish, &err);
}

static struct dish *find(const struct pantry *pantry, const struct recipe *recipe, const Call *call)
{
    for (guint i = 0; i < pantry->dishes->len; i++) {
        struct dish *dish = pantry->dishes->pdata[i];
        if (dish->recipe == recipe && wire_compare(dish->calls[0], call) == 0)
            return dish;
    }
    return NULL;
}

/* What the public is told must outlast an outage, so only users' dishes make way. */
static void make_room(struct pantry *pantry)
{
    for (guint i = 0; pantry->dishes->len >= MOST_DISHES && i < pantry->dishes->len;) {
        const struct dish *dish = pantry->dishes->pdata[i];
        if (!dish->call && dish->orderer >= 0)
            g_ptr_array_remove_index(pantry->dishes, i);
        else
            i++;
    }
}

static struct dish *add(struct pantry *pantry, const struct recipe *recipe, const Call *calls,
                        size_t count)
{
    make_room(pantry);
    struct dish *dish = xmalloc(sizeof *dish);
    *dish = (struct dish){pantry, recipe, .count = count,
                          .deadline = evtimer_new(pantry->portal->loop, on_deadline, dish)};
    for (size_t i = 0; i < count; i++)
        dish->calls[i] = wire_clone(&calls[i]);
    g_ptr_array_add(pantry->dishes, dish);
    return dish;
}

static size_t count_orders(const struct pantry *pantry, int64_t uid)
{
    size_t count = 0;
    for (guint i = 0; i < pantry->dishes->len; i++) {
        const struct dish *dish = pantry->dishes->pdata[i];
        count += dish->call && dish->orderer == uid;
    }
    return count;
}

/* The call goes on, or hanging up would be a way round the pantry. */
static void on_gone(void *context)
{
    struct waiter *waiter = context;
    g_queue_unlink(&waiter->dish->waiters, &waiter->link);
}

enum err_code pantry_serve(struct exchange *exchange, const struct recipe *recipe,
                           const Call *calls, size_t count)
{
    static const struct exchange_watcher watcher = {on_gone};
    struct pantry *pantry = exchange->portal->pantry;
    struct dish *dish = find(pantry, recipe, calls);
    if (dish && !dish->call && clock_steady_ms() < dish->stale_ms)
        return answer(dish, exchange);
    if (!dish || !dish->call) {
        int64_t uid = exchange->user ? (int64_t)exchange->user->uid : -1;
        if (uid >= 0 && count_orders(pantry, uid) >= MOST_ORDERS_A_USER)
            return exchange_refuse(exchange, 429, "too_many_requests",
                                   "%d of your reports are being made; wait for one of them",
                                   MOST_ORDERS_A_USER);
        dish = dish ? dish : add(pantry, recipe, calls, count);
        dish->orderer = uid;
        dish->answered = 0;
        dish->began_ms = clock_steady_ms();
        dish->call = portal_call(pantry->portal, dish->calls[0], on_reply, dish);
        event_add(dish->deadline, &(struct timeval){recipe->patience_s});
    }
    struct waiter *waiter = arena_alloc(&exchange->arena, sizeof *waiter);
    *waiter = (struct waiter){{waiter}, dish, exchange};
    g_queue_push_tail_link(&dish->waiters, &waiter->link);
    exchange_hold(exchange, &watcher, waiter);
    return ERR_NONE;
}

Call pantry_plain_call(Call__BodyCase kind, struct arena *arena)
{
    Call call = CALL__INIT;
    call.body_case = kind;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&call__descriptor, kind);
    void *body = wire_new(arena, field->descriptor);
    memcpy((char *)&call + field->offset, &body, sizeof body);
    return call;
}

struct pantry *pantry_new(struct portal *portal)
{
    struct pantry *pantry = xmalloc(sizeof *pantry);
    *pantry = (struct pantry){portal, g_ptr_array_new_with_free_func(free_dish)};
    return pantry;
}

void pantry_free(struct pantry *pantry)
{
    if (!pantry)
        return;
    g_ptr_array_unref(pantry->dishes);
    free(pantry);
}
