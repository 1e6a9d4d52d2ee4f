/* tally.h - what the emulated nodes and users have seen, and whether the controller agrees. */
#ifndef EMULATOR_TALLY_H
#define EMULATOR_TALLY_H

#include <glib.h>
#include <stdint.h>

#include "base/err.h"
#include "model/agent.pb-c.h"

struct tally {
    uint64_t connected; /* agents that have been welcomed on their present connection */
    uint64_t hang_ups;
    uint64_t wanted;    /* submissions, sent or not */
    uint64_t submitted; /* and acknowledged */
    uint64_t refused;
    uint64_t started;  /* scripts */
    uint64_t finished; /* by themselves, and the controller has stored that */
    uint64_t stopped;  /* on orders */
    uint64_t started_twice;
    uint64_t lost; /* these two as of tally_verify */
    uint64_t misreported;
    uint64_t latest_job;
    int64_t began_ms;
    GHashTable *jobs;
};

void tally_begin(struct tally *tally);
void tally_free(struct tally *tally);

void tally_note_submitted(struct tally *tally, uint64_t job_id);

/* Both are for an attempt's first node. */
void tally_note_started(struct tally *tally, const AttemptId *id);
void tally_note_finished(struct tally *tally, const AttemptId *id);

/* Compares every job that was seen with the queue and the history. It blocks. */
MUST_USE enum err_code tally_verify(struct tally *tally, struct err *err);

/* As one line of JSON. */
void tally_print(const struct tally *tally);

#endif
