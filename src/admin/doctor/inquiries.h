/* inquiries.h - gathering what `drover doctor` judges. Each inquiry is made by a child process with
 * a deadline, so that no mount, name service or daemon can hang the command. */
#ifndef ADMIN_DOCTOR_INQUIRIES_H
#define ADMIN_DOCTOR_INQUIRIES_H

#include "base/arena.h"
#include "base/err.h"
#include "model/chart.pb-c.h"

/* `folder` is NULL for the usual cluster. It fails only if no cluster is there; whatever else goes
 * wrong is on the chart, which lives in the arena. */
MUST_USE enum err_code inquiries_make(const char *folder, int patience_ms, struct arena *arena,
                                      Chart **chart, struct err *err);

#endif
