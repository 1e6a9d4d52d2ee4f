/* spool.h - the files that an agent and its shepherds share, three for each attempt.
 *
 * A name is JOB.ATTEMPT.KIND, with .POSITION before the kind on any node but the job's first.
 * Paths are relative to the cluster's folder, which is the working directory of both programs.
 * The record says how an attempt ended. It exists before the script can run, at its full size so
 * that a full disk cannot lose the end, and each of its two parts has a checksum.
 *
 * Making files costs more than renaming them, so those of a forgotten attempt may pass to its
 * shepherd's next. A power cut can keep the new name and the old contents, so a record's parts also
 * say whose they are.
 */
#ifndef NET_SPOOL_H
#define NET_SPOOL_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/agent.pb-c.h"

/* In the order of removal: the record goes last, since its absence means that nothing ran. */
enum spool_file {
    SPOOL_SCRIPT,
    SPOOL_SOCKET,
    SPOOL_RECORD,
};

struct spool_path {
    char text[80];
};

struct spool_path spool_path(const AttemptId *id, enum spool_file file);

/* False if `name` is not that of an attempt's file. */
bool spool_parse_name(const char *name, AttemptId *id);

void spool_remove(const AttemptId *id);

/* Renames the file. */
bool spool_pass_on(const AttemptId *from, const AttemptId *to, enum spool_file file);

/* Gives an open record, which the caller closes. A failure leaves no file. */
MUST_USE enum err_code spool_begin_record(const AttemptId *id, int64_t start_ms, int *record,
                                          struct err *err);

/* The same with the open record of a forgotten attempt. False if `id` has been given none. */
bool spool_reuse_record(int record, const AttemptId *from, const AttemptId *id, int64_t start_ms);

/* It keeps as many of the first of Ended.steps as there is room for. */
MUST_USE enum err_code spool_end_record(int record, const Ended *ended, struct err *err);

/* Makes the record survive a power cut. It waits for the disk. */
MUST_USE enum err_code spool_sync_record(int record, struct err *err);

/* The end of an attempt whose shepherd is gone: NEVER_STARTED if it has no record, and LOST, as
 * of `now_ms`, if that holds no end. It lives in the arena. NULL if the answer must wait, for
 * want of descriptors or memory. */
Ended *spool_read_end(const AttemptId *id, int64_t now_ms, struct arena *arena);

#endif
