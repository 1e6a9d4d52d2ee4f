/* state.h - the core's data, shared by its own files and by nothing else. */
#ifndef CORE_STATE_H
#define CORE_STATE_H

#include <glib.h>

#include "base/indexset.h"
#include "core/accounts/meter.h"
#include "core/core.h"
#include "core/jobs/job_table.h"
#include "core/statistics.h"
#include "core/tidying.h"
#include "sched/queue/queue.h"

/* The records of one job array. Every count is of records, and follows from them. */
struct array {
    uint64_t id;
    GQueue members;
    GHashTable *by_task; /* the members that have one task */
    GPtrArray *groups;   /* those that have several */
    size_t unstarted;
    size_t unfinished;
    size_t failed;
    size_t active;
    size_t queued;
    GSequence *throttled; /* free to start but for the throttle, by task */
    int64_t last_start_ms;
    int64_t last_end_ms;
    int64_t kept_until_ms; /* the latest of its members', for their staging */
    bool was_told_of_stage_out;
};

struct membership {
    struct array *array;
    ArrayPart part; /* its `tasks` text is made when it is needed; see job_spell_tasks */
    struct indexset tasks;
    GList member_link;
    GSequenceIter *throttled; /* NULL unless it is */
};

/* What a job needs only once its attempt has started. */
struct run {
    struct holding *holding; /* the queue's; NULL unless the job is active */
    struct stint stint;      /* as its meters have it */
    int64_t stopping_ms;     /* since when it has been; 0 if it is not */
    int64_t overdue_ms;      /* when it was first seen to be there still; 0 if it has not been */
};

/* There may be millions, so every member counts. */
struct job {
    /* The owner and the request are interned, and the other parts are its own clones. The name,
     * comment, batch and payload hashes are not here: see job_record. */
    Job record;
    struct particulars *particulars;
    struct membership *member; /* NULL unless it is part of an array */
    struct queue_entry entry;  /* its shape is NULL unless the job waits and could fit */
    struct contract *contract; /* NULL unless it is indexed; see terms.h */
    struct run *run;           /* NULL unless the record has a placement */
    uint32_t counted_tasks;    /* with counts_as_running, its part of the core's totals */
    bool counts_as_running : 1;
    bool is_indexed : 1;
    bool is_unsaved : 1;      /* the store is behind */
    bool is_unfit : 1;        /* its explanation says why it has no shape */
    bool is_hurried : 1;      /* it is stopping, and a job that may preempt it can wait no longer */
    bool is_called_stuck : 1; /* the administrators have been told; see stuck.h */
    bool may_go_early : 1;    /* its timer is among the core's `ended` */
    struct watch *watches;    /* while it waits: one for each dependency, and one for all */
    struct open_steps *steps; /* NULL while it has none; see steps.h */
    struct shelf *shelf;      /* NULL unless it is on one; see shelves.h */
    int64_t wake_ms;          /* 0 unless it is among the timers */
};

/* A connection that has said Hello. */
struct agent {
    peer_id peer;
    unsigned silent_beats;
    struct bitmap *nodes;   /* that it stands for */
    Owner *user;            /* a clone of Hello.user, or NULL */
    GHashTable *superseded; /* its attempts that no job answers to, and that have yet to end */
    char *node;             /* NULL unless it names one */
    Vitals *vitals;         /* a clone, or NULL; see examination.h */
    int64_t skew_ms;
    GArray *false_starts; /* the latest that it has reported; see agents.c */
};

/* Something that a node's agent found wrong. It is not stored: each Hello tells it again. */
struct trouble {
    char *reason; /* NULL if there is none */
    int64_t since_ms;
};

struct node {
    NodeStatus *status;            /* a clone */
    const NodeStatus *status_kind; /* interned, without what is the node's alone */
    bool stored;
    peer_id agent;   /* 0 while none is connected */
    GPtrArray *jobs; /* those with a share of it that has not ended */
    unsigned silent_beats;
    uint32_t transfers; /* of its jobs */
    int64_t guest_cpus;
    bool unchecked;  /* its agent's first report is awaited */
    Hardware *found; /* a clone, or NULL */
    struct trouble shortfall;
    struct trouble sickness;
    struct allocation *allocation; /* NULL unless it is a pool's, and not vacant; see berths.h */
    size_t rank;                   /* among that one's nodes */
    bool was_used;                 /* since that was last judged */
    bool departed;                 /* its agent there has hung up */
};

struct core {
    unsigned beats;
    const struct site *site;
    struct core_sink sink;
    int64_t now_ms;
    int64_t worked_ms; /* the time of the last core_work */
    struct err alarm;

    uint64_t next_job_id;
    uint64_t import_turn; /* counts the imports of history that changed something */
    struct job_table jobs;
    GHashTable *users;       /* by uid; see user_jobs.h */
    GHashTable *arrays;      /* by id */
    GTree *timers;           /* jobs, by wake_ms */
    GTree *ended;            /* likewise, those that only wait to be forgotten */
    struct shelves *shelves; /* NULL until a page is asked for */
    struct job_table active; /* the jobs that have processes */
    struct interner *interner;
    struct blobs *blobs;

    struct node *nodes; /* as in the site */
    struct interner *status_kinds;
    size_t node_records;
    GHashTable *agents; /* by peer */
    struct pool *pool;
    struct queue *queue;
    struct accounting *accounting;
    struct prognosis *prognosis; /* the latest; see outlook.h */
    uint64_t job_changes;
    GPtrArray *resuming; /* suspended jobs that want their CPUs back, oldest first */

    struct watches *watches;
    GHashTable *waiters; /* by peer */
    struct answers *answers;
    struct tidying tidying;
    struct statistics statistics;
    uint64_t waiting_tasks;
    uint64_t running_jobs;
    struct change_feed *change_feed; /* NULL while nobody follows the cluster */
    struct trust *trust;
    struct crontabs *crontabs;
    struct passes *passes;
    struct mounts *mounts;
    struct quotas *quotas;
    struct errand_posts *errands;
    struct transfers *transfers;
    struct scheduled_runs *scheduled_runs;
    struct condos *condos;
    ArchiveMarks archive;
    struct audit_notes *audit_notes; /* NULL but while a call is answered */
    struct assets *assets;
    struct reservations *reservations;
    struct upkeep *upkeep;
    struct allocations *allocations;

    struct step_queue *step_queue;
    struct ties *ties;
    size_t open_steps;

    GArray *changed_jobs; /* the ids of all that are unsaved, and maybe of others */
    GQueue changed_steps;
    struct changes changes;
};

void core_log(const struct core *core, enum log_level level, uint64_t job_id, const char *format,
              ...) PRINTF_LIKE(4, 5);

#endif
