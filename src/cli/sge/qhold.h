/* qhold.h - holding and releasing, for qhold, qrls and qalter. */
#ifndef CLI_SGE_QHOLD_H
#define CLI_SGE_QHOLD_H

#include "cli/sge/targets.h"

/* By the letters of `qalter -h`: u, o or s holds, and n or a capital releases. It says what it did
 * to each job. */
MUST_USE enum err_code sge_change_holds(const char *letters, struct sge_targets *targets,
                                        struct arena *arena, struct err *err);

#endif
