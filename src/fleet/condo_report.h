/* condo_report.h - `drover condo report`, added up from the history of jobs. */
#ifndef FLEET_CONDO_REPORT_H
#define FLEET_CONDO_REPORT_H

#include "fleet/command.h"
#include "fleet/periods.h"
#include "model/preemption.pb-c.h"

struct condo_settings {
    struct common_settings common;
    struct period_options when;
    bool gpus;
};

/* `condos` are those that there are now. */
MUST_USE enum err_code condo_report(const struct invocation *invocation, const CondoList *condos,
                                    struct err *err);

/* NULL if there is none of that name. */
const CondoInfo *condo_find(const CondoList *condos, const char *name);

#endif
