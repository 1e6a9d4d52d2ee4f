/* record.h - a job of any dialect, in Grid Engine's terms. */
#ifndef DIALECT_SGE_RECORD_H
#define DIALECT_SGE_RECORD_H

#include <stdbool.h>

#include "dialect/sge/syntax.h"
#include "model/job.pb-c.h"

/* The names of a job's attributes. */
#define SGE_HARD_RESOURCES "l"
#define SGE_SOFT_RESOURCES "soft l"
#define SGE_HARD_QUEUES "q"
#define SGE_SOFT_QUEUES "soft q"
#define SGE_MASTER_QUEUES "masterq"
#define SGE_CONTEXT "context"
#define SGE_JOINED "j"
#define SGE_LAST_TASK "last task"

#define SGE_USUAL_ACCOUNT "sge"

enum {
    SGE_STATUS_REQUEUE = 99,
    SGE_STATUS_ERROR = 100,
};

/* Empty if it has none such, is another dialect's, or was listed without its Batch. */
const char *sge_attribute(const JobRequest *request, const char *name);

/* An empty value removes it. Neither text is copied. */
void sge_set_attribute(Batch *batch, const char *name, const char *value, struct arena *arena);

/* The label of -A, or else the usual one. */
const char *sge_account(const JobRequest *request);

/* QUEUE@HOST, of one of a placed job's nodes. */
char *sge_queue_instance(const Job *job, size_t position, struct arena *arena);

/* As the array was typed. */
uint32_t sge_last_task(const Job *job);

/* s_rt; 0 if it has none. */
int64_t sge_soft_time_s(const JobRequest *request);

/* What it has or had, or else the least that it asks for. */
uint64_t sge_slots(const Job *job);
uint64_t sge_slots_on(const Job *job, size_t position);

/* Whether it waits for a release or for other jobs. */
bool sge_is_held(const Job *job);

/* As in "hqw", "Rr" or "Eqw"; "z" once it has ended. */
struct sge_state {
    char text[8];
};

struct sge_state sge_state(const Job *job);

/* From 0 to 1, and 0.5 for the usual. */
double sge_priority(const Job *job);

/* Its hard requests, as NAME=VALUE, with times in seconds. */
struct sge_list sge_hard_requests(const Job *job, struct arena *arena);

/* The numbers of the jobs that it still waits for. */
struct sge_list sge_predecessors(const Job *job, struct arena *arena);

enum sge_date_style {
    SGE_LONG_DATE,
    SGE_LISTED_DATE,
    SGE_XML_DATE,
};

/* In the local zone. */
struct sge_date {
    char text[48];
};

struct sge_date sge_date(int64_t instant_ms, enum sge_date_style style);

#endif
