/* crontab.h - the file that scrontab reads: cron's lines, each after its #SCRON options. */
#ifndef DIALECT_SLURM_CRONTAB_H
#define DIALECT_SLURM_CRONTAB_H

#include "base/buf.h"
#include "base/words.h"
#include "model/crontab.pb-c.h"

struct slurm_cron_job {
    CronEntry *entry; /* without its job */
    struct words options;
    const char *command;
    const char *script; /* the variables that were set above it, and the command */
};

/* It all lives in the arena that it was read into. */
struct slurm_cron_jobs {
    struct slurm_cron_job *items;
    size_t count;
};

/* `text` has been through script_clean. An error begins with its line. */
MUST_USE enum err_code slurm_read_crontab(const struct buf *text, struct arena *arena,
                                          struct slurm_cron_jobs *jobs, struct err *err);

/* Reads "30 2 * * mon-fri" or "@daily", and moves past it. */
MUST_USE enum err_code slurm_read_cron_times(const char **cursor, CronTimes *times,
                                             struct err *err);

/* The text, with each entry that has stopped made a comment, and its options too. */
void slurm_format_crontab(struct buf *out, const Crontab *table);

#endif
