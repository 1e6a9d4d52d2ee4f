/* pool_commands.h - the words of the Slurm that pools borrow from: its commands, and what they
 * answer. */
#ifndef CONTROLLER_POOL_COMMANDS_H
#define CONTROLLER_POOL_COMMANDS_H

#include "controller/hook_queue.h"
#include "core/nodes/allocations.h"

#define POOL_TOKENS_SUFFIX ".tokens"
#define POOL_LOG_SUFFIX ".log"

/* Fills in the task's program and input. `folder` holds the allocations' tokens and logs. */
MUST_USE enum err_code pool_command_prepare(struct hook_task *task, const struct pool_chore *chore,
                                            const char *folder, struct err *err);

/* These read a finished task, and their results live in its arena. */

/* All that the command said, on one line; NULL if it succeeded. */
const char *pool_command_failure(struct hook_task *task);

/* 0 if it gave none. */
uint64_t pool_command_read_id(const struct hook_task *task);

/* A listing that cannot be read becomes the task's failure. */
size_t pool_command_read_sightings(struct hook_task *task, struct sighting **sightings);

#endif
