/* rig.h - a core with a clock, a store and an agent that the test controls.
 *
 * Jobs are named as users name them: "7", "7_3", "7_1-4", "7.0". Unless the rig is `manual`, every
 * event is followed by rig_settle. Whatever a call returns lasts as long as the rig.
 */
#ifndef TESTS_CORE_RIG_H
#define TESTS_CORE_RIG_H

#include "fake_agent.h"
#include "memory_store.h"
#include "unit.h"

#define RIG_START_MS INT64_C(1800000000000)
#define RIG_SITE "cluster: rig\nnodes: [{names: 'n[1-2]', cpus: 4, memory: 4G}]\n"

/* Also their uids, by which each is in the group "even" or "odd". */
enum who {
    ALICE,
    BOB,
    ADMIN,
    CAROL,
    DAVE,
    ERIN,
    FRANK,
};

const char *rig_name(enum who who);

struct rig {
    struct site *site;
    struct core *core;
    struct roster *roster;
    int64_t now_ms;
    struct memory_store store;
    struct fake_agent agent;
    struct fake_agent second; /* see rig_split */
    GPtrArray *second_letters;
    bool manual;
    struct screenings *screenings; /* for each call; the test owns them */
    GPtrArray *letters;            /* for the agent, once the changes are committed */
    peer_id last_peer;
    const Reply *waited; /* the last reply to a waiter */
    GHashTable *heard;   /* the last reply to each, by peer */
    struct arena arena;
};

struct rig *rig_new(void);
void rig_free(struct rig *rig);

#define RIG_TEST(name) \
    static void name##_on(struct rig *rig); \
    TEST(name) \
    { \
        struct rig *rig = rig_new(); \
        name##_on(rig); \
        rig_free(rig); \
    } \
    static void name##_on(struct rig *rig)

/* The driver's steps. rig_settle does the other three. */
void rig_work(struct rig *rig);
void rig_commit(struct rig *rig);
void rig_deliver(struct rig *rig);
void rig_settle(struct rig *rig);

void rig_pass_ms(struct rig *rig, int64_t duration_ms);
void rig_connect_agent(struct rig *rig, struct fake_agent *agent);
void rig_disconnect_agent(struct rig *rig, struct fake_agent *agent);
#define rig_connect(rig) rig_connect_agent(rig, &(rig)->agent)
#define rig_disconnect(rig) rig_disconnect_agent(rig, &(rig)->agent)

/* Before any job: from here on `agent` stands for n1, and `second` for n2. */
void rig_split(struct rig *rig);

/* So many times: the agents send their heartbeats, and the core is given a beat. */
void rig_beat(struct rig *rig, int count);

/* Drops all that is not committed or not delivered, and leaves the agents unconnected. A
 * `site_text` that is not NULL replaces the site. */
void rig_crash(struct rig *rig, const char *site_text);

/* Another core, built from the store, which sends nothing. The caller frees it. */
struct core *rig_twin(const struct rig *rig);

/* NULL for a wait; see `waited`. */
const Reply *rig_call(struct rig *rig, enum who who, Call call);

/* `job` is NULL for all of them. */
JobList *rig_list(struct core *core, const char *job, struct arena *arena);
JobRef *rig_ref(const char *job, struct arena *arena);

/* Both end the job's present attempt: on one of its nodes, or on the first and then on the rest. */
void rig_end_at(struct rig *rig, const char *job, uint32_t position, EndCause cause);
void rig_end(struct rig *rig, const char *job, EndCause cause, uint32_t exit_status);
#define rig_exit(rig, job, status) rig_end(rig, job, END_CAUSE__EXITED, status)

/* Ends each attempt that the agent was told to kill because no job answers to it. */
void rig_end_superseded(struct rig *rig);

/* These two fail the test if there is none. */
const Job *rig_job(struct rig *rig, const char *job);
struct fake_attempt *rig_attempt_at(struct rig *rig, const char *job, uint32_t position);
#define rig_attempt(rig, job) rig_attempt_at(rig, job, 0)

/* Its reason if it waits, and else its state, by their names; "GONE" if it is not listed. */
const char *rig_status(struct rig *rig, const char *job);
#define assert_job(job, status) assert_string_equal(rig_status(rig, job), status)

#endif
