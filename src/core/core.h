/* core.h - the cluster as a state machine.
 *
 * Events and the time go in; changes to store and messages to send come out. It opens nothing,
 * reads no clock and looks up no user. Whoever drives it must let no reply or message leave until
 * the changes taken after it are durable, and if they cannot be made so, must drop them all and
 * build a new core from the store. Not thread-safe.
 */
#ifndef CORE_CORE_H
#define CORE_CORE_H

#include "base/buf.h"
#include "base/log.h"
#include "model/call.pb-c.h"
#include "model/changes.h"
#include "site/calendar.h"
#include "site/site.h"

struct core;

/* The driver's name for a connection. Never 0. */
typedef uint64_t peer_id;

/* Something that a job's owner has asked to be told. */
struct mail {
    MailEvent event;
    const Job *job;
    int64_t now_ms;
    bool sums_up_array; /* at its end; then `job` is its last task */
    size_t failed_tasks;
    size_t cancelled_tasks;
};

/* Arguments are lent for the call only. None of these may call the core. */
struct core_sink {
    /* A Launch never has a payload. If its job has payload_hashes, the driver adds it. */
    void (*to_agent)(void *context, peer_id agent, const ToAgent *message);
    /* A StepGranted lacks its grant, which the driver signs. */
    void (*to_waiter)(void *context, peer_id waiter, const Reply *reply);
    /* May be NULL, and then no line is made. */
    void (*log)(void *context, enum log_level level, uint64_t job_id, const char *text);
    void *context;
    void (*mail)(void *context, const struct mail *mail); /* may be NULL */
    bool stores_no_jobs;     /* so their records are left out of the changes */
    zone_load_fn *load_zone; /* may be NULL, and then commands can name only UTC */
    void (*notice)(void *context, const Notice *notice);  /* to be mailed; may be NULL */
    void (*attempt_ended)(void *context, const Job *job); /* on all its nodes; may be NULL */
    bool is_live; /* its clock is real and others wait on its thread; see queue_set_pace */
};

/* Whose word it is that says who is calling. */
enum route {
    ROUTE_LOCAL, /* the kernel of the controller's machine */
    ROUTE_LOGIN_NODE,
    ROUTE_COMPUTE_NODE, /* which trust_vouch has passed */
    ROUTE_AGENT,        /* no user, but the node's agent itself */
};

struct caller {
    peer_id peer;
    bool is_administrator; /* root or the controller's user; the roster may name others */
    const Owner *identity; /* the names matter only to a submission */
    enum route route;
    const char *node;              /* as its certificate names it; NULL if the route is local */
    const struct roster *roster;   /* may be NULL */
    struct screenings *screenings; /* likewise; see screening.h */
    struct outlook *outlook;       /* may be NULL; see outlook.h */
};

/* `site` must outlive the core. The caller owns the result. core_free accepts NULL. */
struct core *core_new(const struct site *site, struct core_sink sink);
void core_free(struct core *core);

/* Every event happens at the time last given. */
void core_set_time(struct core *core, int64_t now_ms);

/* Loading: all the records, all the live jobs, all the open steps, and then the end. */
MUST_USE enum err_code core_load_record(struct core *core, enum record_kind kind, struct bytes name,
                                        struct bytes body, struct err *err);
MUST_USE enum err_code core_load_job(struct core *core, struct bytes packed, struct err *err);
MUST_USE enum err_code core_load_step(struct core *core, const Step *record, struct err *err);
void core_finish_loading(struct core *core, uint64_t next_job_id);

/* What the driver must find out before the call can be answered. */
struct call_needs {
    bool names;         /* of the caller */
    bool name_if_known; /* for the audit log; the call goes on without it */
    bool durable;       /* it may change what is stored */
    JobFilter history;  /* jobs that it refers to, and that only the store remembers */
};

/* Whether it would change something that takes a role, and is not work on a job. */
bool core_call_is_administrative(const Call *call);

/* Refuses what the caller may not ask. The result lives in the arena. */
MUST_USE enum err_code core_vet_call(const struct core *core, const struct caller *caller,
                                     const Call *call, struct arena *arena,
                                     struct call_needs *needs, struct err *err);

/* Whether the core needs this ended job to judge the array that it is part of. */
bool core_needs_recalled(const Job *record);

/* Answers a vetted call, other than a listing of jobs, a reload or a Hello. `recalled` holds the
 * jobs of needs.history. The reply lives in the arena, and a script in it is only its hash. NULL
 * means that it will come through to_waiter. */
Reply *core_answer(struct core *core, const struct caller *caller, const Call *call,
                   const JobList *recalled, struct arena *arena);

/* Whether core_answer would only give this call its stored reply again. */
bool core_has_answered(const struct core *core, const struct caller *caller, const Call *call);

/* The stored replies outlast any retry that is under way, however old the clock makes them. */
void core_prolong_answers(struct core *core);

/* A Reply that holds the failure. */
Reply *core_refusal(struct arena *arena, const struct err *err);

MUST_USE enum err_code core_agent_joined(struct core *core, peer_id agent, const Hello *hello,
                                         struct err *err);
void core_agent_said(struct core *core, peer_id agent, const FromAgent *message);
void core_agent_left(struct core *core, peer_id agent);

/* `hung_up` says that the command itself went away, and not just the link to it. */
void core_waiter_left(struct core *core, peer_id waiter, bool hung_up);

/* The only measure of silence. Call it once in each core_beat_period_ms of a steady clock, and only
 * while agents can be heard; beats that were missed are not made up for. So neither an outage of
 * the controller nor a step of the clock loses a node. It gives the agents that are to be hung up
 * on, which have left already. They live in the arena. */
size_t core_beat(struct core *core, struct arena *arena, peer_id **silent);
int64_t core_beat_period_ms(const struct core *core);

/* Whether a core on `site` could carry on with this one's jobs. */
MUST_USE enum err_code core_check_site(const struct core *core, const struct site *site,
                                       struct err *err);

/* While `alarm` has a code, submissions are refused with it and no job starts. */
void core_set_alarm(struct core *core, const struct err *alarm);

/* Does a bounded slice of what is due: timers, and starting jobs. True if there is more. */
bool core_work(struct core *core);

/* When core_work next has something to do, if nothing else happens; 0 for never. */
int64_t core_next_wake_ms(const struct core *core);

/* Those that will be taken next, for the driver to add changes to what the core never loads. */
struct changes *core_next_changes(struct core *core);

/* All that has changed since they were last taken, but for usage. */
const struct changes *core_changes_so_far(struct core *core);

/* Moves out all that has changed since the last time. */
void core_take_changes(struct core *core, struct changes *changes);

#endif
