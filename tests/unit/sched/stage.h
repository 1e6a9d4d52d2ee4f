/* stage.h - a queue with a clock, and jobs that end when their time is up. */
#ifndef TESTS_SCHED_STAGE_H
#define TESTS_SCHED_STAGE_H

#include "base/buf.h"
#include "sched/queue/causes.h"
#include "unit.h"

#define STAGE_START_MS INT64_C(1800000000000)

enum {
    STAGE_USERS = 4,
    STAGE_COUNTERS = 3, /* for each user */
};

struct wish {
    uint32_t user;
    uint32_t nodes; /* exactly */
    uint32_t tasks;
    uint32_t per_node;
    uint32_t cpus;
    uint32_t memory_mib;
    uint32_t per_cpu_mib;
    uint32_t per_gpu_mib;
    uint32_t gpus;
    GresBasis basis;
    char *type;
    uint32_t cpus_per_gpu;
    uint32_t tasks_per_gpu;
    uint32_t tmp_mib;
    uint32_t licences;
    int32_t nice;
    bool whole_cores;
    bool exclusive;
    char *constraint;
    char *on;
    char *off;
    char *partition;
    int64_t limit_s; /* a minute, if it is 0 */
    int64_t run_s;   /* the limit, if it is 0 */
};

struct player {
    struct queue_entry entry;
    struct wish wish;
    struct holding *holding; /* while it runs */
    int64_t start_ms;
    int64_t end_ms;
};

struct user {
    struct claimant claimant;
    struct terms terms;
    struct counter counters[STAGE_COUNTERS];
    struct charge charges[STAGE_COUNTERS];
};

struct stage {
    struct site *site;
    struct pool *pool;
    struct queue *queue;
    int64_t now_ms;
    bool has_default_memory; /* else a job that asks for none takes 1 MiB */
    struct user users[STAGE_USERS];
    GPtrArray *players; /* by id, less 1 */
    GPtrArray *running;
    void (*after_start)(struct stage *stage, struct player *player); /* may be NULL */
};

struct stage *stage_new(const char *site_text, enum site_policy policy);
void stage_free(struct stage *stage);

/* Before any job of the user's. */
struct counter *stage_limit(struct stage *stage, uint32_t user, enum measure measure,
                            enum counter_basis basis, int64_t cap);

/* Nothing starts until one of the calls below. The second gives NULL if it could never run. */
enum err_code stage_try(struct stage *stage, struct wish wish, struct err *err);
struct player *stage_submit(struct stage *stage, struct wish wish);
#define WISH(...) stage_submit(stage, (struct wish){__VA_ARGS__})

/* One call of queue_next, in a slice of its own; NULL if that starts nothing. */
struct player *stage_start_next(struct stage *stage);
void stage_end(struct stage *stage, struct player *player);

void stage_start_all(struct stage *stage);
void stage_pass_s(struct stage *stage, int64_t seconds);

/* From the jobs themselves: nothing is over-allocated, and the pool has just what they leave. */
void stage_assert_sums(const struct stage *stage);

/* Seconds from STAGE_START_MS; -1 if it has not started. */
int64_t stage_started_s(const struct player *player);

/* The first cause of the kind; false if there is none. `cause` may be NULL. */
bool stage_cause(struct stage *stage, const struct player *player, enum cause_kind kind,
                 struct cause *cause);
int64_t stage_reserved_ms(struct stage *stage, const struct player *player);

/* A pace at which every round is long, and every slice is one step. */
#define PACE_HURRIED ((struct pace){1, 1, 0, 1})

static inline uint32_t below(GRand *dice, int32_t limit)
{
    return (uint32_t)g_rand_int_range(dice, 0, limit);
}

static inline uint32_t sometimes(GRand *dice, int32_t most)
{
    return below(dice, 5) ? 0 : 1 + below(dice, most);
}

#endif
