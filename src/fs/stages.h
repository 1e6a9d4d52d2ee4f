/* stages.h - the stages of a purge, in the order of a file's way through them.
 *
 * Trouble with one file or one user is recorded in the run, which goes on. An error ends it.
 */
#ifndef FS_STAGES_H
#define FS_STAGES_H

#include "fs/run.h"

/* Walks the tree and lists the old files of each user who has no list yet. Unless the rule gives
 * no notice, it then tells the owners. */
MUST_USE enum err_code survey_tree(struct run *run, struct err *err);

/* Moves to quarantine the files whose notice has run out. A list of which its owner was not told
 * is dropped, unless `takes_untold`. */
MUST_USE enum err_code take_due_files(struct run *run, bool takes_untold, struct err *err);

/* For a dry run: records what would be taken from a list that was never stored. */
void take_in_thought(struct run *run, uint32_t uid, PurgeList *list);

/* Finishes the moves that a crash interrupted. */
MUST_USE enum err_code take_resume(struct run *run, struct err *err);

/* Deletes the files whose quarantine has run out. */
MUST_USE enum err_code expire_held_files(struct run *run, struct err *err);

/* Sends a lot's owner its notice, and only then starts its time. */
MUST_USE enum err_code tell_owner(struct run *run, struct lot *lot, struct err *err);

#endif
