/* job_edits.h - the "Key=value" words of scontrol update that change a job. */
#ifndef DIALECT_SLURM_JOB_EDITS_H
#define DIALECT_SLURM_JOB_EDITS_H

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* Appends what the word asks for to act->edits, which live in the arena. */
MUST_USE enum err_code slurm_parse_job_edit(const char *word, int64_t now_ms, struct arena *arena,
                                            ActOnJobs *act, struct err *err);

/* See base/catalogue.h. */
void slurm_catalogue_job_keys(void);

#endif
