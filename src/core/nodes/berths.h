/* berths.h - the nodes of pools, as the core's own files see them. See allocations.h. */
#ifndef CORE_NODES_BERTHS_H
#define CORE_NODES_BERTHS_H

#include "core/nodes/allocations.h"
#include "core/state.h"
#include "sched/allocations/pacing.h"

struct allocation {
    Allocation *record; /* a clone */
    const struct site_pool *pool;
    char *message;     /* may be NULL */
    int64_t needed_ms; /* when it last had or was wanted for a job; 0 until that is judged */
    int64_t cancelled_ms;
};

struct pool_state {
    struct pacing pacing;
    char *trouble; /* NULL while there is none */
};

struct allocations {
    GPtrArray *all;
    struct pool_state *pools; /* as in the site */
    bool closed;
    bool is_checked;
    char *obstacle; /* NULL if there is none */
    uint64_t judged_version;
    int64_t judged_ms;
};

void berths_init(struct core *core);
void berths_free(struct core *core);
MUST_USE enum err_code berths_load(struct core *core, struct bytes body, struct err *err);
size_t berths_record_count(const struct core *core);

/* Each of these may be given any node. */
bool berths_allow_work(const struct core *core, const struct node *node);
bool berths_expect_agent(const struct core *core, const struct node *node);
int64_t berths_closing_ms(const struct core *core, size_t position);   /* 0 for never */
const char *berths_address(const struct core *core, const char *node); /* empty for the site's */
void berths_greeted(struct core *core, struct node *node, const Hello *hello);
void berths_agent_left(struct core *core, struct node *node);

/* What a berth that takes no work waits for, in the arena; NULL for any other node. */
char *berths_explain(const struct core *core, const struct node *node, struct arena *arena);
void berths_describe(const struct core *core, const struct node *node, NodeInfo *info,
                     struct arena *arena);

/* For a job of which a share has just failed: stops it for the loss of another of its nodes, if the
 * agent there has gone, as it does when Slurm ends an allocation. */
void berths_blame_departure(struct core *core, struct job *job);

/* Refuses a job that is too long for the pools that it needs. */
MUST_USE enum err_code berths_admit(const struct core *core, const struct demand *demand,
                                    struct err *err);
MUST_USE enum err_code berths_check_site(const struct core *core, const struct site *site,
                                         struct err *err);

/* Gives everything back, and asks for no more while this core lasts. */
void allocations_close(struct core *core);

/* Between berths.c, berths_view.c and allocations.c. */
struct pool_state *berths_pool_state(const struct core *core, const struct site_pool *pool);
struct allocation *berths_find(const struct core *core, const char *name);
struct node *berths_node(const struct core *core, const Lodger *lodger);
const Lodging *berths_lodging(const struct node *node); /* NULL until an agent has come */
const Hardware *berths_usual_hardware(const struct site_pool *pool); /* NULL until it is known */
struct allocation *berths_add(struct core *core, const Allocation *record);
void berths_store(struct core *core, struct allocation *allocation, const Allocation *record);
void berths_vacate(struct core *core, struct allocation *allocation, const char *why);
void berths_set_text(char **text, const char *value);

#endif
