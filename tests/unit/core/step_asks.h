/* step_asks.h - the calls of srun and salloc. Those that may wait give the caller's peer. */
#ifndef TESTS_CORE_STEP_ASKS_H
#define TESTS_CORE_STEP_ASKS_H

#include "rig.h"

/* In place of a step. */
enum {
    WHOLE_JOB = -1
};

struct step_ask {
    uint64_t job;
    enum who who;
    uint32_t tasks;
    char *on;
    bool exact;
    bool overlap;
    bool immediate;
    bool unlisted;
    const char *key;
};

peer_id ask_step(struct rig *rig, struct step_ask ask);
peer_id ask_join(struct rig *rig, enum who who, uint64_t job, uint32_t step);
peer_id ask_attend(struct rig *rig, enum who who, uint64_t job, int step);
enum err_code ask_finish(struct rig *rig, enum who who, uint64_t job, int step,
                         uint32_t exit_status);

/* The last reply to the peer; NULL while it has had none. */
const Reply *heard_by(const struct rig *rig, peer_id peer);

#endif
