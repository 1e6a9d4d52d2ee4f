/* run.h - one run of a purge: what its stages share. */
#ifndef FS_PURGE_RUN_H
#define FS_PURGE_RUN_H

#include <stdatomic.h>

#include "fs/purge/batch.h"
#include "fs/purge/protections.h"
#include "fs/show.h"
#include "fs/workers.h"

enum action {
    ACTION_LISTED,
    ACTION_QUARANTINED,
    ACTION_DELETED,
    ACTION_RETURNED, /* from quarantine, by the purge itself */
    ACTION_GONE,     /* from quarantine before its time: restored, as a rule */
    ACTION_FAILED,
    ACTION_COUNT,
};

extern const struct action_words {
    const char *done;
    const char *foreseen; /* by a dry run */
} action_words[ACTION_COUNT];

enum stage {
    STAGE_LIST,
    STAGE_QUARANTINE,
    STAGE_DELETE,
};

struct tally {
    uint64_t files;
    uint64_t bytes;
};

/* What a stage has used of the cap. */
struct cap_use {
    GMutex lock;
    struct tally used;
    atomic_bool is_spent;
};

struct run {
    const FileSystem *filesystem;
    const PurgeRule *rule;
    const struct root *root;
    bool is_dry;
    bool prints_actions;
    int64_t now_ns; /* when it began, by the earlier of our clock and the file system's */
    struct workers *workers;
    struct progress progress;
    struct cap_use moves;
    struct cap_use deletions;
    struct tally tallies[ACTION_COUNT];

    struct protections *protections;
    int64_t began_ms;
    int64_t asking_ms; /* spent so far on asking for them */

    int log;
    struct buf lines; /* on their way to it */
    char stamp[sizeof "2031-06-30T09:00:00Z"];
};

/* But for the first four, these are for one thread at a time. */

/* Whether a file is left alone at a stage, for being too young or for the protections over it. */
bool run_spares(const struct run *run, enum stage stage, unsigned protection_flags,
                int64_t newest_ns);

/* The same for a file of a list, given the protection of its folder. */
bool run_spares_file(const struct run *run, enum stage stage, struct protection folder,
                     uint32_t uid, const PurgeFile *file);

/* Claims a file's share of the cap. Gives 0, EDQUOT if the cap is reached, or EFBIG if the file
 * alone is over it. */
int run_claim(const struct run *run, struct cap_use *cap_use, uint64_t bytes);

/* Words for that, or for any other errno. */
const char *run_why_failed(int error);

/* Sets now_ns. Fails if reads move no access time, unless the rule does without. */
MUST_USE enum err_code run_probe_times(struct run *run, struct err *err);

/* Asks the controller again, unless so long a queue makes that much of the run's time. */
MUST_USE enum err_code run_refresh_protections(struct run *run, struct err *err);

/* Counts and logs an action. `why` may be NULL. */
void run_record(struct run *run, enum action action, uint32_t uid, const PurgeList *list,
                const PurgeFile *file, const char *why);
void run_record_failure(struct run *run, const char *message);
void run_flush_log(struct run *run);

/* Calls `handle` for each batch of a kind, and records those that cannot be opened. */
typedef enum err_code batch_fn(struct run *run, struct batch *batch, void *context,
                               struct err *err);
MUST_USE enum err_code run_each_batch(struct run *run, enum batch_kind kind, batch_fn *handle,
                                      void *context, struct err *err);

/* Whether the batch's time is up, both as its owner was told and by today's rule. */
bool run_period_is_over(const struct batch *batch, int64_t period_s);

/* Has workers call `handle` for short stretches of a list's files, each within one folder. */
typedef void stretch_fn(void *context, size_t first, size_t end);
void run_share_out(struct run *run, const PurgeList *list, stretch_fn *handle, void *context);

#endif
