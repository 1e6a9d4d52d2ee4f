/* checks.h - the doctor's table of checks. They judge a chart, and touch nothing. */
#ifndef ADMIN_DOCTOR_CHECKS_H
#define ADMIN_DOCTOR_CHECKS_H

#include "admin/doctor/findings.h"
#include "model/chart.pb-c.h"

/* Adds at least one finding for each check. They point into the chart. */
void checks_run(const Chart *chart, struct findings *findings);

#endif
