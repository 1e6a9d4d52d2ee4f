/* asks.h - the calls that users make, written briefly. Each gives the code of its first failure. */
#ifndef TESTS_CORE_ASKS_H
#define TESTS_CORE_ASKS_H

#include "rig.h"

struct submission {
    enum who who;
    const char *name;
    const char *array;
    uint32_t throttle;
    /* Terms such as ok:1, notok:1_2, any:1, corr:1, start:1+60 or singleton, joined by , or ?.
     * A loose one has a ~ and then an id or a pattern, as in any:~1 or any:~pre*. */
    const char *after;
    bool cancel_if_dependency_fails;
    bool hold;
    bool no_requeue;
    uint32_t nodes;
    uint32_t cpus;       /* on each node */
    uint64_t memory_mib; /* on each node; 1 if not given */
    const char *on;
    const char *reservation;
    const char *account;
    const char *qos;
    const char *partitions; /* with commas */
    bool exclusive;
    int32_t nice;
    int64_t time_limit_s;
    int64_t begin_ms;
    int64_t deadline_ms;
    bool test_only;
    bool interactive;
    bool untied;
    const char *key;
    const char *stage_in;
    const char *stage_out;
    const char *licence; /* one of it */
    const char *named; /* resources, as NAME=VALUE with commas; a value counts as MiB and seconds */
    Chunk *chunk;      /* in place of the nodes, CPUs and memory */
    Parallel *parallel;
    Component *component; /* a second, with the same chunk */
};

const Reply *ask_submit(struct rig *rig, struct submission submission);
enum err_code reply_code(const Reply *reply);

#define TRY_SUBMIT(...) reply_code(ask_submit(rig, (struct submission){__VA_ARGS__}))
#define SUBMIT(...) assert_int_equal(TRY_SUBMIT(__VA_ARGS__), ERR_NONE)

/* `job` is NULL for all that the caller may change, and `edit` may be NULL. */
enum err_code ask_act(struct rig *rig, enum who who, JobAction action, const char *job,
                      JobEdit *edit);

/* The text of DEPENDENCIES is written as `after` is. */
JobEdit *new_edit(struct rig *rig, JobField field, int64_t number, const char *text);

#define TRY_ACT(who, action, job) ask_act(rig, who, JOB_ACTION__##action, job, NULL)
#define ACT(who, action, job) assert_int_equal(TRY_ACT(who, action, job), ERR_NONE)
#define TRY_UPDATE(who, job, field, number, text) \
    ask_act(rig, who, JOB_ACTION__UPDATE, job, new_edit(rig, JOB_FIELD__##field, number, text))
#define UPDATE(...) assert_int_equal(TRY_UPDATE(__VA_ARGS__), ERR_NONE)

enum err_code ask_act_on_nodes(struct rig *rig, enum who who, NodeAction action, const char *nodes);
enum err_code ask_wait(struct rig *rig, const char *job);

#endif
