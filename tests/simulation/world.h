/* world.h - the time, the dice and the queue of events of one seed's run.
 *
 * There is one world at a time, and it is global, since SQLite reaches its disk through a global
 * too. What a run makes lives in its arena to the end, so an event may name something that is dead.
 */
#ifndef SIMULATION_WORLD_H
#define SIMULATION_WORLD_H

#include <glib.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/call.pb-c.h"
#include "tally.h"

#define SECONDS(count) ((count)*INT64_C(1000))

struct world {
    struct arena arena;
    GRand *dice;
    GTree *events;
    uint64_t event_count;
    int64_t now_ms;  /* steady, from 0 */
    int64_t step_ms; /* the sum of the steps of the controllers' clock */
    bool has_stepped_back;
    bool is_traced;
    bool is_calm; /* the faults have stopped */
};

extern struct world world;

void world_begin(uint32_t seed, bool is_traced);
void world_end(void);

/* The first is right, and is the nodes'. */
int64_t true_wall_ms(void);
int64_t head_wall_ms(void);

typedef void event_fn(void *subject);

/* Events of one time happen in the order that they were asked for. */
void after(int64_t delay_ms, event_fn *happen, void *subject);

/* A zeroed one is not set. Setting it again, or to a negative delay, calls off the last. */
struct timer {
    uint64_t event;
};

void timer_set(struct timer *timer, int64_t delay_ms, event_fn *happen, void *subject);
void timer_stop(struct timer *timer);

/* False, with the clock at `until_ms`, if there is none by then. */
bool world_run_next_event(int64_t until_ms);

/* Both ends are included. */
int roll(int least, int most);
bool one_in(int count);
#define ANY(type, ...) (((type[]){__VA_ARGS__})[roll(0, COUNT_OF(((type[]){__VA_ARGS__})) - 1)])
#define ANY_TEXT(...) ANY(char *, __VA_ARGS__)

/* A row of a table to draw from. */
struct chance {
    int weight;
    void (*happen)(void);
};

void draw(const struct chance *table, size_t count);

/* A message in the arena, as in MAKE(JobRef, job_ref, .id = 7). Its strings may be NULL. */
#define MAKE(Type, type, ...) \
    ((Type *)arena_copy(&world.arena, \
                        &(Type){PROTOBUF_C_MESSAGE_INIT(&type##__descriptor), __VA_ARGS__}, \
                        sizeof(Type)))
#define PUSH(message, field, item) \
    ARENA_PUSH(&world.arena, (message)->field, (message)->n_##field, item)
#define TEXT(...) arena_printf(&world.arena, __VA_ARGS__)

/* The message, which may be NULL, is spelt out after the words. */
void trace(const void *message, const char *format, ...) PRINTF_LIKE(2, 3);
char *spelt(const void *message);

/* Ends the process, naming the check that failed. */
_Noreturn void broken(const char *check, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
