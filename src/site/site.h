/* site.h - what the site file declares. Read-only once it is loaded. */
#ifndef SITE_SITE_H
#define SITE_SITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bitmap.h"
#include "base/err.h"
#include "model/account.pb-c.h"
#include "model/chunks.pb-c.h"
#include "model/dialect.pb-c.h"
#include "model/filesystem.pb-c.h"
#include "model/inventory.pb-c.h"
#include "model/node.pb-c.h"
#include "model/pool.pb-c.h"
#include "model/preemption.pb-c.h"
#include "model/upkeep.pb-c.h"

#define SITE_NOT_FOUND SIZE_MAX
#define SITE_DEFAULT_TMP_FOLDER "/var/tmp"
#define SITE_OWN_LOGIN "login" /* the machine that runs a site with pools */

enum {
    SITE_MOST_SWITCH_LEVELS = 8,
    SITE_GPU_GRADE = 12, /* nodes with GPUs, and no others, have this grade or more */
};

enum site_role {
    SITE_ROLE_COMPUTE,
    SITE_ROLE_LOGIN,
};

enum site_service {
    SITE_SERVICE_SSH,
    SITE_SERVICE_PORTAL,
    SITE_SERVICE_TRANSFER,
    SITE_SERVICE_COUNT,
};

extern const char *const site_service_names[SITE_SERVICE_COUNT];

/* These two decide nothing; they are for the site's description. Any text may be NULL. */
struct site_labels {
    const char *description;
    const char *cpu_model;
    const char *gpu_model;
    const char *alias;
    unsigned services; /* a bit for each */
};

struct site_about {
    const char *title;
    const char *description;
    const char *organization;
    const char *operating_system;
    const char *support;
    const char *documentation;
};

/* A login node has no hardware: its numbers are 0. */
struct site_node {
    const char *name;
    const char *address; /* a host name or an IP address; the name, if none is given */
    enum site_role role;
    uint32_t cpus; /* sockets x cores_per_socket x threads_per_core */
    uint32_t sockets;
    uint32_t cores_per_socket;
    uint32_t threads_per_core;
    uint64_t memory_mib;
    char **features;
    size_t feature_count;
    /* All of the above, its GPUs and its tmp. Never NULL. Alike nodes share it, and so have the
     * same `whole_node_jobs_only` and `grade`. */
    Hardware *hardware;
    size_t island;                  /* the position of its switch, or SITE_NOT_FOUND */
    const struct site_condo *condo; /* NULL if the site owns it */
    bool whole_node_jobs_only;
    int grade;          /* jobs take nodes of lower grades first */
    size_t alike_until; /* up to this position, those that follow have the same to give a job */
    const Baseline *baseline; /* NULL if it has none */
    const Asset *asset;       /* what the file says of its life, with no name; NULL if nothing */
    const struct site_pool *pool;     /* NULL unless it is a berth for a node of an allocation */
    const struct site_labels *labels; /* NULL for a berth */
};

/* It has max_allocations x nodes_each nodes. */
struct site_pool {
    const char *name;
    char **options; /* for Slurm's sbatch */
    size_t option_count;
    const char *terms; /* all that decides what an allocation gets, as one text */
    uint64_t within;   /* a Slurm job that is running, and is its one allocation; else 0 */
    uint32_t max_allocations;
    uint32_t nodes_each;
    bool takes_whole_nodes; /* since its options give no size */
    int64_t time_s;
    int64_t longest_job_s;
    int64_t idle_s;
    int64_t max_wait_s;
    uint32_t abandon_after_s;
    char *commands; /* the folder of Slurm's; NULL to look on the PATH */
    char **variables;
    size_t variable_count;
    const LearntPool *learnt; /* NULL while its nodes have only a guessed size */
};

struct site_switch {
    const char *name;
    size_t parent; /* a position, or SITE_NOT_FOUND */
    size_t level;  /* 0 for an island, the only kind with nodes; else above its highest child */
    const char *network; /* what kind it is, for the description; NULL if not given */
};

/* Names only: the site looks up no user. */
struct site_people {
    char **users;
    size_t user_count;
    char **groups;
    size_t group_count;
};

struct site_limits {
    Limit **items;
    size_t count;
};

struct site_partition {
    const char *name;
    struct bitmap *nodes;                /* positions in site.nodes; never empty */
    int64_t default_time_s;              /* 0 if not given */
    int64_t max_time_s;                  /* TIME_UNLIMITED if not given */
    uint64_t default_memory_per_cpu_mib; /* 0 for the node's share */
    int64_t min_time_s;                  /* 0 if not given */
    uint32_t min_nodes;                  /* of a job; 0 if not given */
    uint32_t max_nodes;                  /* likewise */
    uint32_t priority;                   /* of those that a job lists, the higher is tried first */
    bool whole_nodes;                    /* every job is given its nodes whole */
    bool is_default;
    bool is_guest; /* its jobs may use the idle nodes of condos that are not their own */
    const struct site_condo *condo; /* whose owners alone may use it; else NULL */
    struct site_limits limits;
    struct site_people submitters; /* empty for everyone */
};

/* It has a partition of the same name. No node is in two. */
struct site_condo {
    const char *name;
    const struct bitmap *nodes;
    int64_t cpus;
    struct site_people owners;   /* never empty; they may add members, who are in the store */
    struct site_people managers; /* who alone may do that; if it is empty, the owners */
    PreemptRule rule;            /* for its guests */
};

/* A parallel environment. */
struct site_environment {
    const char *name;
    struct bitmap *nodes;
    AllocationRule rule;
    uint32_t slots_per_node; /* with FIXED_PER_NODE */
};

struct site_licence {
    const char *name;
    uint32_t count;
};

struct site_filesystem {
    FileSystem *record;
    struct bitmap *nodes; /* the compute nodes that reach it; it may be empty */
};

struct site_submit_hook {
    const char *program; /* NULL for none */
    int64_t timeout_s;
};

struct site_reboots {
    uint32_t at_once; /* 0 if not given */
    int64_t timeout_s;
};

struct site_mail {
    const char *program;
    const char *from;   /* NULL to leave it to the program */
    const char *domain; /* for addresses that have none; NULL to leave them as they are */
};

struct site_inventory {
    uint32_t min_warranty_months; /* 0 for no minimum */
    int64_t *notice_s;            /* how long before a warranty ends or a node retires */
    size_t notice_count;
};

enum site_policy {
    SITE_POLICY_DEFAULT,
    SITE_POLICY_EASY,
    SITE_POLICY_FCFS,
};

/* How long history stays in the store; 0 is for ever. */
struct site_retention {
    int64_t jobs_s;
    int64_t audit_s;
    int64_t notices_s;
    char *folder; /* for the archives; NULL for the usual one */
};

/* There is at least one compute node and one partition. */
struct site {
    const char *cluster;
    struct site_about about;
    const char *database; /* the URL of a PostgreSQL store; NULL for SQLite */
    struct site_retention retention;
    struct site_node *nodes; /* the compute nodes, in the order of the file */
    size_t node_count;
    struct site_node *logins; /* they run no job, and are in no partition */
    size_t login_count;
    struct site_pool *pools;
    size_t pool_count;
    struct site_partition *partitions;
    size_t partition_count;
    size_t default_partition; /* the first such; SITE_NOT_FOUND if jobs must name one */
    struct site_condo *condos;
    size_t condo_count;
    struct bitmap *condo_nodes; /* of all of them; NULL if there are none */
    struct site_switch *switches;
    size_t switch_count;
    size_t top_switch_level;
    int64_t island_wait_s; /* the longest that a job holds out for fewer islands */
    struct site_people administrators;
    struct site_people operators;
    struct site_people submitters; /* empty for everyone */
    bool require_account;
    /* Never NULL. The accounts, members, users and QOS in the order of the file, and the settings
     * of fair share. */
    AccountList *accounting;
    struct site_licence *licences;
    size_t licence_count;
    struct site_environment *environments;
    size_t environment_count;
    bool environments_implied; /* it declares none, so they are smp and then mpi, by any name */
    struct site_filesystem *filesystems; /* at most FILESYSTEMS_MOST */
    size_t filesystem_count;
    int64_t node_timeout_s;
    enum site_policy policy;
    /* No key sets it. It is the simulator's baseline: victims and guests' nodes in plain order. */
    bool evicts_in_node_order;
    const char *time_zone;  /* NULL if it names none */
    struct window *windows; /* its reservations; see window.h */
    size_t window_count;
    JobSettings *settings; /* never NULL, nor are its hooks and software */
    struct site_submit_hook submit_hook;
    struct site_reboots reboots;
    struct site_mail mail;
    struct site_inventory inventory;
    struct site_portal *portal; /* never NULL; see portal.h */
    Dialect dialect;            /* of qsub and qstat, where nothing else tells */
    ResourceName **resource_names;
    size_t resource_name_count;
    struct site_storage *storage;
};

/* Messages start with "name:line:". The caller owns the result. site_free accepts NULL. */
MUST_USE enum err_code site_parse(const char *name, const char *text, size_t length,
                                  struct site **site, struct err *err);
MUST_USE enum err_code site_load(const char *path, struct site **site, struct err *err);
void site_free(struct site *site);

/* Gives the nodes of pools their real sizes. Only before the site is first used. */
void site_learn(struct site *site, const Learnt *learnt);

/* The file's rules for a name, and for a short line such as a user's name or a description. */
MUST_USE enum err_code site_check_name(const char *name, struct err *err);
MUST_USE enum err_code site_check_text(const char *text, struct err *err);

/* A position, or SITE_NOT_FOUND. Each takes constant time. Only compute nodes have a position. */
size_t site_find_node(const struct site *site, const char *name);
size_t site_find_partition(const struct site *site, const char *name);
size_t site_find_licence(const struct site *site, const char *name);

/* NULL if there is none. A node names its own. */
const struct site_condo *site_find_condo(const struct site *site, const char *name);
const struct site_pool *site_find_pool(const struct site *site, const char *name);

/* Likewise, by a search through the few that there are. */
size_t site_find_filesystem(const struct site *site, const char *name);

/* The highest switch over an island, up to `level`. SITE_NOT_FOUND gives itself. */
size_t site_switch_at(const struct site *site, size_t island, size_t level);

/* A node of any role, or NULL. */
const struct site_node *site_find_host(const struct site *site, const char *name);

const char *site_policy_name(enum site_policy policy);
MUST_USE enum err_code site_find_policy(const char *name, enum site_policy *policy,
                                        struct err *err);

#endif
