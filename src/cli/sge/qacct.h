/* qacct.h - attempts that have ended, as qacct shows them: one by one, or added up. */
#ifndef CLI_SGE_QACCT_H
#define CLI_SGE_QACCT_H

#include "base/buf.h"
#include "model/job.pb-c.h"

void qacct_add_record(struct buf *out, const Job *job);

#endif
