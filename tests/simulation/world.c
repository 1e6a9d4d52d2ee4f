#include "world.h"

#include <stdio.h>
#include <unistd.h>

#include "core/audit/audit.h"

/* Five minutes before an hour, so that hourly schedules and reservations fall due. */
#define FIRST_WALL_MS (INT64_C(1800000000000) - SECONDS(300))

struct world world;

struct event {
    int64_t at_ms;
    uint64_t number;
    event_fn *happen;
    void *subject;
    const struct timer *timer; /* may be NULL */
};

static int compare_events(const void *left, const void *right, UNUSED void *context)
{
    const struct event *a = left;
    const struct event *b = right;
    return a->at_ms != b->at_ms ? COMPARE(a->at_ms, b->at_ms) : COMPARE(a->number, b->number);
}

void world_begin(uint32_t seed, bool is_traced)
{
    world = (struct world){.dice = g_rand_new_with_seed(seed),
                           .events = g_tree_new_full(compare_events, NULL, free, NULL),
                           .is_traced = is_traced};
}

void world_end(void)
{
    g_tree_destroy(world.events);
    g_rand_free(world.dice);
    arena_free(&world.arena);
}

int64_t true_wall_ms(void)
{
    return FIRST_WALL_MS + world.now_ms;
}

int64_t head_wall_ms(void)
{
    return true_wall_ms() + world.step_ms;
}

static uint64_t add_event(int64_t delay_ms, event_fn *happen, void *subject,
                          const struct timer *timer)
{
    struct event *event = xmalloc(sizeof *event);
    *event = (struct event){world.now_ms + delay_ms, ++world.event_count, happen, subject, timer};
    g_tree_insert(world.events, event, NULL);
    return event->number;
}

void after(int64_t delay_ms, event_fn *happen, void *subject)
{
    add_event(delay_ms, happen, subject, NULL);
}

void timer_set(struct timer *timer, int64_t delay_ms, event_fn *happen, void *subject)
{
    timer->event = delay_ms < 0 ? 0 : add_event(delay_ms, happen, subject, timer);
}

void timer_stop(struct timer *timer)
{
    timer->event = 0;
}

bool world_run_next_event(int64_t until_ms)
{
    for (GTreeNode *first = NULL; (first = g_tree_node_first(world.events));) {
        struct event event = *(struct event *)g_tree_node_key(first);
        if (event.at_ms > until_ms)
            break;
        g_tree_remove(world.events, &event);
        if (event.timer && event.timer->event != event.number)
            continue;
        world.now_ms = event.at_ms;
        TALLY(EVENTS);
        event.happen(event.subject);
        return true;
    }
    world.now_ms = until_ms;
    return false;
}

int roll(int least, int most)
{
    return g_rand_int_range(world.dice, least, most + 1);
}

bool one_in(int count)
{
    return roll(1, count) == 1;
}

void draw(const struct chance *table, size_t count)
{
    int total = 0;
    for (size_t i = 0; i < count; i++)
        total += table[i].weight;
    for (int left = roll(1, total); (left -= table->weight) > 0;)
        table++;
    table->happen();
}

char *spelt(const void *message)
{
    AUTO_BUF struct buf text = {0};
    if (message)
        audit_spell_out(&text, message);
    return arena_strdup(&world.arena, buf_text(&text));
}

void trace(const void *message, const char *format, ...)
{
    if (!world.is_traced)
        return;
    printf("%9.3f ", (double)world.now_ms / 1000);
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    printf("%s%s\n", message ? " " : "", spelt(message));
}

void broken(const char *check, const char *format, ...)
{
    printf("%9.3f BROKEN: %s: ", (double)world.now_ms / 1000, check);
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    printf("\n");
    fflush(stdout);
    _exit(1);
}
