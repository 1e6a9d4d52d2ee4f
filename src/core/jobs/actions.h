/* actions.h - what callers do to existing jobs: cancel, signal, hold, requeue, suspend, update. */
#ifndef CORE_JOBS_ACTIONS_H
#define CORE_JOBS_ACTIONS_H

#include "core/state.h"

/* Fails only if the request as a whole is malformed. What `acted` points to lives in the arena. */
MUST_USE enum err_code actions_apply(struct core *core, const struct caller *caller,
                                     const ActOnJobs *act, struct arena *arena, Acted *acted,
                                     struct err *err);

/* One action on one record. Each first checks everything, and only then calls deed_target. */
struct deed {
    struct core *core;
    const struct caller *caller;
    const ActOnJobs *act;
    struct job *job;
    const struct indexset *tasks; /* empty for all of the record's */
    const JobRef *ref;            /* NULL if the job was not named */
    bool only_screens;            /* to find what the site must judge, with nothing changed */
    Acted *acted;                 /* for notices, which go in the arena; may be NULL */
    struct arena *arena;
};

/* The record to change, split off if only some tasks are meant. */
struct job *deed_target(const struct deed *deed);

/* For a part of an array: fills an empty set with those of its tasks that the deed reaches. */
void deed_find_tasks(const struct deed *deed, struct indexset *tasks);

/* How many of the job's tasks it reaches. */
size_t deed_task_count(const struct deed *deed);

/* Always fails, with a message that says what state the job is in. */
enum err_code deed_wrong_state(const struct deed *deed, enum err_code code, struct err *err);

/* The hold that the caller would put on the job. */
Hold deed_hold(const struct deed *deed);

/* Sets the hold, and notes who did. The caller then touches the job. */
void deed_put_hold(const struct deed *deed, struct job *job, Hold hold);

#endif
