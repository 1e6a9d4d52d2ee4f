/* head.h - controllers: the real engine, core and store, on a host that the simulation runs. */
#ifndef SIMULATION_HEAD_H
#define SIMULATION_HEAD_H

#include "controller/engine.h"
#include "network.h"
#include "people.h"

struct head {
    struct engine_host host; /* its engine is NULL once it has gone */
    int number;
    struct site *site;
    struct store_term term;
    struct store_place place;
    struct store *store; /* the engine's */
    struct roster *roster;
    bool is_roster_stale;
    GPtrArray *conversations; /* by peer, from 1; see desk.c */

    bool wants_turn;
    bool is_peeked_at;
    bool is_writing;
    bool has_written;
    bool is_in_turn;
    int64_t wake_ms;
    struct timer turn, wake, probe, write, beat;
};

/* `key` must outlive the run. */
void heads_begin(const struct grant_key *key);
void heads_end(void);

/* NULL while there is none. */
struct head *heads_leader(void);

/* What a connection reaches: mostly the leader, but perhaps one that was. It may be NULL. */
struct head *heads_reached(bool by_agent);

/* Its core, told the time, with no turn asked for. */
struct core *head_peek(struct head *head);

/* Whether its store should hold just what its core does. */
bool head_is_at_rest(struct head *head);

/* After each event: acts on a death in the middle of a write, or on the end of a term. */
void heads_look_after(void);

void heads_crash(bool with_power_cut);
void heads_crash_while_writing(void);
/* Likewise, and then the power goes as the next controller begins. */
void heads_crash_twice(void);
void heads_fail_over(void);
void heads_step_clock(int64_t by_ms);
void heads_reload(void);

#endif
