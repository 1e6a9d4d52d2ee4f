#include "portal/cache.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"
#include "model/wire.h"

enum {
    KEPT_FOR_EACH_MS_TAKEN = 20,
    MOST_ENTRIES = 128,
    MOST_UNDER_WAY_A_USER = 4, /* different answers that are being made for them */
};

struct entry {
    struct cache *cache;
    const struct cache_rule *rule;
    Call *calls[CACHE_MOST_CALLS]; /* these and the replies are clones */
    size_t count;
    Reply *replies[CACHE_MOST_CALLS];
    int64_t as_of_ms;
    struct buf body;
    struct err failure;
    int64_t stale_ms;

    /* While it is being made. */
    struct portal_call *call;
    Reply *fresh[CACHE_MOST_CALLS];
    size_t answered;
    int64_t began_ms;
    int64_t asker; /* a uid, or -1 */
    struct event *deadline;
    GQueue waiters;
};

struct waiter {
    GList link;
    struct entry *entry;
    struct exchange *exchange;
};

struct cache {
    struct portal *portal;
    GPtrArray *entries; /* the oldest first */
};

static void free_replies(Reply **replies)
{
    for (size_t i = 0; i < CACHE_MOST_CALLS; i++)
        free(g_steal_pointer(&replies[i]));
}

static void free_entry(void *item)
{
    struct entry *entry = item;
    portal_call_withdraw(entry->call);
    event_free(entry->deadline);
    for (size_t i = 0; i < entry->count; i++)
        free(entry->calls[i]);
    free_replies(entry->replies);
    free_replies(entry->fresh);
    buf_free(&entry->body);
    free(entry);
}

static enum err_code answer(const struct entry *entry, struct exchange *exchange)
{
    if (entry->failure.code)
        return exchange_fail(exchange, &entry->failure);
    return exchange_answer_bytes(exchange, 200, entry->rule->type, entry->body.data,
                                 entry->body.len);
}

static void finish(struct entry *entry, const struct err *trouble)
{
    event_del(entry->deadline);
    if (!trouble) {
        free_replies(entry->replies);
        for (size_t i = 0; i < entry->count; i++)
            entry->replies[i] = g_steal_pointer(&entry->fresh[i]);
        entry->as_of_ms = clock_wall_ms();
    }
    free_replies(entry->fresh);
    buf_truncate(&entry->body, 0);
    const struct cache_rule *rule = entry->rule;
    const struct cache_source from = {entry->cache->portal, (const Call *const *)entry->calls,
                                      trouble, entry->replies[0] ? entry->replies : NULL,
                                      entry->as_of_ms};
    entry->failure.code = rule->make(&from, &entry->body, &entry->failure);

    int64_t now_ms = clock_steady_ms();
    int64_t earned_ms = trouble ? 0 : (now_ms - entry->began_ms) * KEPT_FOR_EACH_MS_TAKEN;
    entry->stale_ms = now_ms + CLAMP(earned_ms, rule->shortest_ms, rule->longest_ms);
    for (GList *link = NULL; (link = g_queue_pop_head_link(&entry->waiters));)
        answer(entry, ((struct waiter *)link->data)->exchange);
}

static void on_reply(void *context, Reply *reply, const struct err *err)
{
    struct entry *entry = context;
    entry->call = NULL;
    if (reply)
        entry->fresh[entry->answered++] = wire_clone(reply);
    if (reply && entry->answered < entry->count)
        entry->call =
            portal_call(entry->cache->portal, entry->calls[entry->answered], on_reply, entry);
    else
        finish(entry, reply ? NULL : err);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct entry *entry = context;
    portal_call_withdraw(g_steal_pointer(&entry->call));
    struct err err;
    err_fill(&err, ERR_UNREACHABLE, "the controller did not answer within %d seconds",
             entry->rule->patience_s);
    finish(entry, &err);
}

static struct entry *find(const struct cache *cache, const struct cache_rule *rule,
                          const Call *call)
{
    for (guint i = 0; i < cache->entries->len; i++) {
        struct entry *entry = cache->entries->pdata[i];
        if (entry->rule == rule && wire_compare(entry->calls[0], call) == 0)
            return entry;
    }
    return NULL;
}

/* What the public is told must outlast an outage, so only users' entries make way. */
static void make_room(struct cache *cache)
{
    for (guint i = 0; cache->entries->len >= MOST_ENTRIES && i < cache->entries->len;) {
        const struct entry *entry = cache->entries->pdata[i];
        if (!entry->call && entry->asker >= 0)
            g_ptr_array_remove_index(cache->entries, i);
        else
            i++;
    }
}

static struct entry *add(struct cache *cache, const struct cache_rule *rule, const Call *calls,
                         size_t count)
{
    make_room(cache);
    struct entry *entry = xmalloc(sizeof *entry);
    *entry = (struct entry){cache, rule, .count = count,
                            .deadline = evtimer_new(cache->portal->loop, on_deadline, entry)};
    for (size_t i = 0; i < count; i++)
        entry->calls[i] = wire_clone(&calls[i]);
    g_ptr_array_add(cache->entries, entry);
    return entry;
}

static size_t count_under_way(const struct cache *cache, int64_t uid)
{
    size_t count = 0;
    for (guint i = 0; i < cache->entries->len; i++) {
        const struct entry *entry = cache->entries->pdata[i];
        count += entry->call && entry->asker == uid;
    }
    return count;
}

/* The call goes on, or hanging up would be a way round the cache. */
static void on_gone(void *context)
{
    struct waiter *waiter = context;
    g_queue_unlink(&waiter->entry->waiters, &waiter->link);
}

enum err_code cache_serve(struct exchange *exchange, const struct cache_rule *rule,
                          const Call *calls, size_t count)
{
    static const struct exchange_watcher watcher = {on_gone};
    struct cache *cache = exchange->portal->cache;
    struct entry *entry = find(cache, rule, calls);
    if (entry && !entry->call && clock_steady_ms() < entry->stale_ms)
        return answer(entry, exchange);
    if (!entry || !entry->call) {
        int64_t uid = exchange->user ? (int64_t)exchange->user->uid : -1;
        if (uid >= 0 && count_under_way(cache, uid) >= MOST_UNDER_WAY_A_USER)
            return exchange_refuse(exchange, 429, "too_many_requests",
                                   "%d of your reports are being made; wait for one of them",
                                   MOST_UNDER_WAY_A_USER);
        entry = entry ? entry : add(cache, rule, calls, count);
        entry->asker = uid;
        entry->answered = 0;
        entry->began_ms = clock_steady_ms();
        entry->call = portal_call(cache->portal, entry->calls[0], on_reply, entry);
        event_add(entry->deadline, &(struct timeval){rule->patience_s});
    }
    struct waiter *waiter = arena_alloc(&exchange->arena, sizeof *waiter);
    *waiter = (struct waiter){{waiter}, entry, exchange};
    g_queue_push_tail_link(&entry->waiters, &waiter->link);
    exchange_hold(exchange, &watcher, waiter);
    return ERR_NONE;
}

Call cache_plain_call(Call__BodyCase kind, struct arena *arena)
{
    Call call = CALL__INIT;
    call.body_case = kind;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&call__descriptor, kind);
    void *body = wire_new(arena, field->descriptor);
    memcpy((char *)&call + field->offset, &body, sizeof body);
    return call;
}

struct cache *cache_new(struct portal *portal)
{
    struct cache *cache = xmalloc(sizeof *cache);
    *cache = (struct cache){portal, g_ptr_array_new_with_free_func(free_entry)};
    return cache;
}

void cache_free(struct cache *cache)
{
    if (!cache)
        return;
    g_ptr_array_unref(cache->entries);
    free(cache);
}
