/* q_evidence.h - what a command line shows of its dialect, before any dialect has read it. */
#ifndef CLI_Q_EVIDENCE_H
#define CLI_Q_EVIDENCE_H

#include <stdbool.h>

#include "model/dialect.pb-c.h"

/* Sets of dialects. */
enum {
    Q_TORQUE = 1 << DIALECT__TORQUE,
    Q_PRO = 1 << DIALECT__PBS_PRO,
    Q_GRID_ENGINE = 1 << DIALECT__GRID_ENGINE,
    Q_PBS = Q_TORQUE | Q_PRO,
    Q_ANY = Q_PBS | Q_GRID_ENGINE,
};

struct q_evidence {
    unsigned dialects;   /* those that could read it; never none */
    const char *operand; /* the first, if several could; NULL if there is none */
    bool asks_for_help;
    bool has_bare_resource; /* as in -l fast, which PBS takes too, but seldom gets */
};

/* Each takes a NULL-ended vector without the command's name. */
typedef struct q_evidence q_evidence_fn(char *const *words);

q_evidence_fn q_evidence_of_qsub;
q_evidence_fn q_evidence_of_qalter;
q_evidence_fn q_evidence_of_qstat;
q_evidence_fn q_evidence_of_qdel; /* and of qhold and qrls */

#endif
