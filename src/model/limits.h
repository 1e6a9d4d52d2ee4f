/* limits.h - the stated limits and fixed periods. docs/jobs.md lists them for users. */
#ifndef MODEL_LIMITS_H
#define MODEL_LIMITS_H

enum {
    LIMIT_SCRIPT_BYTES = 16 << 20,
    LIMIT_ENVIRONMENT_BYTES = 4 << 20,
    LIMIT_ARGUMENT_BYTES = 4 << 20,
    LIMIT_FRAME_BYTES = 32 << 20,    /* any one message */
    LIMIT_PIECE_BYTES = 128 << 10,   /* a piece of a listing ends with the job that passes this */
    LIMIT_REQUEST_BYTES = 256 << 10, /* a job's options, all together */
    LIMIT_NAME_BYTES = 1024,
    LIMIT_DISPLAYED_COMMAND_BYTES = 4096, /* the rest is cut from the record, not from the job */
    LIMIT_DEPENDENCIES = 20000,
    LIMIT_NAMED_RESOURCES = 1000,
    LIMIT_PARTITIONS_LISTED = 256,
    LIMIT_RESTARTS = 1000000,
    LIMIT_WAITED_FOR = 100000, /* jobs, and array tasks that are named one by one */
    LIMIT_COUNT = 100000000,   /* of nodes, tasks or CPUs in a request */
    LIMIT_CHUNKS = 256,        /* in a request */
    LIMIT_COMPONENTS = 128,
    LIMIT_SLOT_RANGES = 256,
    LIMIT_HOST_PATTERNS = 1024, /* likewise, not counting plain names */
    LIMIT_NODE_GPUS = 64,
    LIMIT_GPU_TYPES = 8,      /* in a request */
    LIMIT_LICENCES = 64,      /* likewise */
    LIMIT_STEPS = 10000000,   /* in one attempt of a job */
    LIMIT_OPEN_STEPS = 20000, /* of those, at once; more wait */
    LIMIT_STEP_TASKS = 1000000,
    LIMIT_OVERCOMMITTED_TASKS = 4096, /* of a step on one node */
    LIMIT_ADVISORIES = 10000,
    LIMIT_TOKEN_DAYS = 7,
    LIMIT_CRONTAB_BYTES = 64 << 10,
    LIMIT_CRONTAB_ENTRIES = 200,
    LIMIT_RESERVATIONS = 1000, /* in the site file, and again by command */
    LIMIT_GUESTS = 10000,      /* in one list of a reservation */
    LIMIT_NOTICE_BYTES = 256 << 10,
    LIMIT_REASON_BYTES = 1024,
    LIMIT_ASSETS = 100000, /* nodes and components in the inventory */

    /* For each user, at the controller and again at each node's relay. */
    LIMIT_USER_BYTES = 256 << 20, /* of calls, whole or not, and of replies not yet taken */
    LIMIT_USER_RELAYED_CALLS = 65536,
    LIMIT_USER_SEARCHES = 4, /* of history, at once; more wait their turn */

    ENDED_JOBS_LISTED_S = 300,
    ENDED_JOBS_LISTED = 50000, /* beyond so many, the earliest go sooner */
    ENDED_JOBS_LISTED_AT_LEAST_S = 10,
    REQUEUE_PAUSE_S = 5,
    KILL_GRACE_S = 30,         /* from SIGTERM to SIGKILL */
    SUSPEND_NOTICE_S = 3,      /* for a job that asks to be warned */
    HEARTBEATS_A_TIMEOUT = 10, /* in the site's node_timeout */
    HEARTBEATS_MISSED = 4,     /* after which either end gives up a connection */
    POWER_OFF_PATIENCE_S = 90, /* for a node's jobs to stop */
    DRIFT_NOTICE_PAUSE_S = 600,
    BULLETIN_QUIET_S = 10,
    CALL_PATIENCE_S = 60,
    ANSWERS_KEPT_S = 600, /* for retries, so well above CALL_PATIENCE_S */
};

#endif
