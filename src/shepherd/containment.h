/* containment.h - what holds a job's processes on its node: cgroups, mounts and ulimits, or, where
 * those cannot be had, the shepherd's place as their subreaper.
 *
 * A job has parts: its script, each of its steps, and the guests that logged in to it. The caller
 * is the shepherd, which stays outside them all and reaps its own children. Nothing here waits for
 * the job or for a user's file system.
 */
#ifndef SHEPHERD_CONTAINMENT_H
#define SHEPHERD_CONTAINMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/err.h"
#include "model/agent.pb-c.h"
#include "shepherd/census.h"
#include "shepherd/node.h"
#include "shepherd/tmp_folder.h"

/* A part's `id` is a step's, or one of these. */
enum {
    PART_SCRIPT = -1,
    PART_GUESTS = -2,
    PART_WHOLE_JOB = -3, /* only where a call says so */
};

struct containment;

/* After the prolog. The arguments must outlive the result. A failure leaves nothing behind, and
 * is the node's fault. This may start a short-lived child. */
MUST_USE enum err_code containment_create(const Launch *launch, const struct node *node,
                                          struct tmp_folder *tmp_folder, struct containment **made,
                                          struct err *err);

/* Once the whole job is empty: removes its cgroups and private space. Accepts NULL. */
void containment_destroy(struct containment *containment);

/* A step with no CPUs or memory in its share is bounded by the job's alone. It may use only the
 * GPUs of its share; with no share at all, it has what the job has. */
MUST_USE enum err_code containment_open_step(struct containment *containment, uint32_t step,
                                             const StepShare *share, struct err *err);

/* Once it is empty and measured. */
void containment_close_step(struct containment *containment, uint32_t step);

/* Like fork, for the first process of the script or of an open step: its leader. For a step
 * without a cgroup, the caller is given the pid of the leader's keeper, which ends as it does. */
MUST_USE enum err_code containment_fork(struct containment *containment, int64_t id, pid_t *pid,
                                        struct err *err);

/* The leader's first call, before it closes descriptors or drops privilege. It is then in the
 * part's cgroups and the job's mounts, with the site's ulimits, and its working directory is
 * unspecified. A failure is the node's fault, and the child must exit. `step` may be NULL. */
MUST_USE enum err_code containment_enter(struct containment *containment, int64_t id,
                                         const StepRequest *step, struct err *err);

/* Drops privilege, and only then takes the ulimits that the submitter chose, so that nothing that
 * root does can be made to fail by them. After a failure the child must exit. */
MUST_USE enum err_code containment_become_owner(const struct containment *containment,
                                                struct err *err);

/* Ask after reaping: true, once, if the child that containment_create started has failed. */
bool containment_has_failed(struct containment *containment, struct err *err);

/* Makes a guest of a process that is not the shepherd's. `mounts` is for it to pass to setns, and
 * for the caller to close; -1 if the job has the host's. ERR_UNSUPPORTED without cgroups, and
 * ERR_TRY_LATER while the job's mounts are being made. */
MUST_USE enum err_code containment_adopt(struct containment *containment, pid_t pid, int *mounts,
                                         struct err *err);

/* For processes inside it: TMPDIR and SLURM_TMPDIR, as NAME=value strings
 * that each end with a NUL. They replace any of the same name. */
void containment_add_variables(const struct containment *containment, struct buf *out);

/* Whether the kernel keeps each part from the GPUs that it was not given. */
bool containment_denies_gpus(const struct containment *containment);

/* Tell it of every child that wait4 gives. */
void containment_reaped(struct containment *containment, pid_t pid, const struct rusage *usage);

/* These take PART_WHOLE_JOB too. A step's leader carries its tasks' last words, so it is spared
 * by the first, and must have SIGTERM blocked. */
void containment_signal(struct containment *containment, int64_t id, int number);
void containment_terminate(struct containment *containment, int64_t id); /* wakes it too */
void containment_freeze(struct containment *containment, int64_t id, bool frozen);

/* Whether a freeze has not caught every process, and is to be repeated. */
bool containment_is_freezing(struct containment *containment, int64_t id);

/* SIGKILL, frozen or not. Returns how many it found; repeat it until the part is empty. */
size_t containment_kill(struct containment *containment, int64_t id);

/* False until the leader is reaped. The last process need not be the shepherd's child, so ask
 * again after a pause. Takes PART_WHOLE_JOB too. */
bool containment_is_empty(struct containment *containment, int64_t id);

/* Its processes, without steps' leaders. The caller frees them. */
struct processes containment_list(struct containment *containment, int64_t id);

/* Sets the CPU times, the peak memory and out_of_memory, so far or in all. */
void containment_measure(struct containment *containment, int64_t id, Outcome *outcome);

/* Of the whole job: its CPU time so far, and the memory that it holds now. */
struct consumption {
    uint64_t cpu_ms;
    uint64_t memory_kib;
};

struct consumption containment_consumption(struct containment *containment);

/* Among the steps that have been measured. */
bool containment_step_ran_out_of_memory(const struct containment *containment);

/* A sentence with the peak and the limit, for a part that ran out of memory. */
void containment_explain_memory(struct containment *containment, int64_t id, struct buf *out);

/* Moves a suspended job to other CPUs. */
MUST_USE enum err_code containment_move(struct containment *containment,
                                        const Confinement *confinement, struct err *err);

#endif
