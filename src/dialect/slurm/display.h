/* display.h - instants, limits and amounts, as Slurm's commands print them. */
#ifndef DIALECT_SLURM_DISPLAY_H
#define DIALECT_SLURM_DISPLAY_H

#include <stdint.h>

#include "base/buf.h"
#include "model/job.h"
#include "model/step.pb-c.h"

/* A unit is one of the letters KMGTP, or this: the largest in which the amount is a whole number
 * or a half, as in "100M", "1.50G" and "2G". */
#define SLURM_BEST_UNIT '\0'

/* In local time, as $SLURM_TIME_FORMAT says: "standard", "relative" or a strftime format. An
 * instant of 0 is shown as `unset`. */
void slurm_format_instant(struct buf *out, int64_t instant_ms, const char *unset);

/* "*** JOB 12 ON n1 CANCELLED AT 2027-01-02T09:30:00 DUE TO TIME LIMIT ***", at the present time.
 * `why` is empty, or has its own leading blank or colon. */
void slurm_format_end_note(struct buf *out, const char *subject, const char *node,
                           const char *event, const char *why);

/* "REQUEUE" and the like, or "OFF" for NULL. */
const char *slurm_preempt_mode(const PreemptRule *rule);

/* "Sat Jan 02 09:30:00 2027", whatever $SLURM_TIME_FORMAT says. */
void slurm_format_date(struct buf *out, int64_t instant_ms);

/* The present one, as it heads a long or repeated listing. */
void slurm_add_date_line(struct buf *out);

/* "10:00" as in squeue, and "00:10:00" as in scontrol and sacct; or "UNLIMITED". */
void slurm_format_limit_short(struct buf *out, int64_t limit_s);
void slurm_format_limit_full(struct buf *out, int64_t limit_s);

/* A count of 0 is shown as `unset`. */
void slurm_format_count(struct buf *out, uint64_t count, const char *unset);

void slurm_format_memory(struct buf *out, uint64_t kib, char unit);

enum slurm_tres_style {
    SLURM_TRES_QUEUE,      /* cpu=2,mem=1G,node=1,billing=2 */
    SLURM_TRES_ACCOUNTING, /* billing=2,cpu=2,mem=1G,node=1 */
    SLURM_TRES_STEP,       /* cpu=2,mem=1G,node=1 */
};

/* Memory is left out where it is not known. */
void slurm_format_tres(struct buf *out, struct job_size size, enum slurm_tres_style style,
                       char unit);

/* The same, with the job's licences and the types of its GPUs: those of `placement`, or if that is
 * NULL those that it asks for. */
void slurm_format_job_tres(struct buf *out, struct job_size size, const Resources *resources,
                           const Placement *placement, enum slurm_tres_style style, char unit);

/* As a host list. */
void slurm_format_step_nodes(struct buf *out, const Step *step);

/* The partition that the job was placed in, or else all that it may use. */
void slurm_format_partitions(struct buf *out, const Job *job);

/* "3:0" or "0:9". */
void slurm_format_status(struct buf *out, uint32_t exit_status, uint32_t signal);

/* That of the script. A job that failed before its script could run shows "1:0". */
void slurm_format_exit_code(struct buf *out, const Job *job);

#endif
