/* Streams whose readers are slow, or too many. The exchanges and the controller are stand-ins. */
#include "model/wire.h"
#include "portal/events.h"
#include "portal/subscription.h"
#include "portal/tables.h"
#include "unit.h"

struct exchange_state {
    const struct exchange_watcher *watcher;
    void *context;
    struct buf unread;
    unsigned status;
};

struct subscription {
    const struct subscription_handlers *handlers;
    void *context;
};

static struct subscription controller;

struct subscription *subscription_new(UNUSED const struct portal *portal,
                                      const struct subscription_handlers *handlers, void *context)
{
    controller = (struct subscription){handlers, context};
    return &controller;
}

void subscription_free(UNUSED struct subscription *subscription)
{
}

void exchange_hold(struct exchange *exchange, const struct exchange_watcher *watcher, void *context)
{
    *exchange->state = (struct exchange_state){watcher, context};
}

const char *exchange_header(UNUSED const struct exchange *exchange, UNUSED const char *name)
{
    return NULL;
}

void exchange_add_header(UNUSED struct exchange *exchange, UNUSED const char *name,
                         UNUSED const char *value)
{
}

void exchange_begin_body(struct exchange *exchange, unsigned status, UNUSED const char *type,
                         UNUSED int64_t length)
{
    exchange->state->status = status;
}

enum err_code exchange_answer(struct exchange *exchange, unsigned status, json_t *value)
{
    json_decref(value);
    exchange->state->status = status;
    return ERR_NONE;
}

void exchange_add_body(struct exchange *exchange, const void *bytes, size_t length)
{
    buf_add(&exchange->state->unread, bytes, length);
}

size_t exchange_queued_bytes(const struct exchange *exchange)
{
    return exchange->state->unread.len;
}

void exchange_abort(UNUSED struct exchange *exchange)
{
    fail();
}

static void announce(size_t jobs)
{
    AUTO_ARENA struct arena arena = {0};
    Bulletin bulletin = BULLETIN__INIT;
    bulletin.missed = jobs == 0;
    while (bulletin.n_jobs < jobs) {
        JobChange *job = wire_new(&arena, &job_change__descriptor);
        job->id = bulletin.n_jobs + 1;
        ARENA_PUSH(&arena, bulletin.jobs, bulletin.n_jobs, job);
    }
    controller.handlers->heard(controller.context, &bulletin, jobs == 0);
}

static void drain(struct exchange_state *reader)
{
    buf_truncate(&reader->unread, 0);
    reader->watcher->drained(reader->context);
}

TEST(slow_readers_hold_little_and_are_told_what_they_missed)
{
    enum {
        MOST = 500
    };
    struct site_portal settings = {.streams_per_user = MOST};
    struct portal portal = {.loop = event_base_new(), .settings = &settings};
    portal.events = events_new(&portal);
    Owner user = OWNER__INIT;
    static struct exchange_state readers[MOST + 1];
    static struct exchange exchanges[MOST + 1];
    for (size_t i = 0; i <= MOST; i++) {
        exchanges[i] = (struct exchange){&portal, .user = &user, .state = &readers[i]};
        assert_succeeds(portal_event_handlers[0].serve(&exchanges[i], &err));
        assert_int_equal(readers[i].status, i < MOST ? 200 : 429);
    }
    announce(0);
    for (size_t round = 0; round < 50; round++) {
        drain(&readers[0]);
        announce(600);
        assert_contains(readers[0].unread.data, "\"total\":600");
    }
    for (size_t i = 0; i < MOST; i++)
        assert_in_range(readers[i].unread.len, 1, 32 << 10);

    drain(&readers[1]);
    assert_contains(readers[1].unread.data, "event: resync\ndata: {\"cause\": \"missed\"}");
    announce(1);
    assert_contains(readers[1].unread.data, "\"total\":1}");

    for (size_t i = 0; i < MOST; i++) {
        readers[i].watcher->gone(readers[i].context);
        buf_free(&readers[i].unread);
    }
    assert_int_equal(events_count_streams(portal.events), 0);
    events_free(portal.events);
    event_base_free(portal.loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_readers_hold_little_and_are_told_what_they_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
