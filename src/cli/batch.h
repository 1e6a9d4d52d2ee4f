/* batch.h - the parts of a submission that are the same in every dialect: who sends it, from where,
 * and with what. All that the calls make lives in the arena. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* The current one, in full. */
MUST_USE enum err_code batch_find_folder(struct arena *arena, char **folder, struct err *err);

/* Adds the command line that submits the job, the host and the umask. */
void batch_describe_submitter(struct arena *arena, char *const *words, size_t count, Batch *batch);

/* Adds what the job runs. It is for the record only, so a long line is cut. */
void batch_describe_command(Batch *batch, const char *path, char *const *arguments, size_t count,
                            struct arena *arena);

/* Gives the submission a payload, which has copies of the environment and of the script's
 * arguments, and no script. */
void batch_add_payload(Submit *submit, const struct buf *environment, char *const *arguments,
                       size_t count, struct arena *arena);

#endif
