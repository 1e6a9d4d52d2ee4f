/* stages.h - the stages of a purge, in the order of a file's way through them.
 *
 * Trouble with one file or one user is recorded in the run, which goes on. An error ends it.
 */
#ifndef FS_PURGE_STAGES_H
#define FS_PURGE_STAGES_H

#include "fs/purge/run.h"

/* Walks the tree and lists the old files of each user who has no list yet. Unless the rule gives
 * no notice, it then tells the owners. */
MUST_USE enum err_code survey_tree(struct run *run, struct err *err);

/* Moves to quarantine the files whose notice has run out. A list of which its owner was not told
 * is dropped, unless `includes_unnotified`. */
MUST_USE enum err_code quarantine_due_files(struct run *run, bool includes_unnotified,
                                            struct err *err);

/* For a dry run: records what would be taken from a list that was never stored. */
void quarantine_foresee(struct run *run, uint32_t uid, PurgeList *list);

/* Finishes the moves that a crash interrupted. */
MUST_USE enum err_code quarantine_resume(struct run *run, struct err *err);

/* Deletes the files whose quarantine has run out. */
MUST_USE enum err_code expire_held_files(struct run *run, struct err *err);

/* Sends a batch's owner its notice, and only then starts its time. */
MUST_USE enum err_code notify_owner(struct run *run, struct batch *batch, struct err *err);

#endif
