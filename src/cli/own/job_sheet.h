/* job_sheet.h - jobs as `drover jobs` and `drover top` show them. */
#ifndef CLI_OWN_JOB_SHEET_H
#define CLI_OWN_JOB_SHEET_H

#include "model/job.pb-c.h"
#include "sheet/sheet.h"

/* The caller frees it. */
struct sheet job_sheet(Job *const *jobs, size_t count, int64_t now_ms);

/* "waiting", "timed out". */
const char *job_sheet_state(JobState state);

#endif
