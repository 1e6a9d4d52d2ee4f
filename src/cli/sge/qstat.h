/* qstat.h - what qstat has gathered, for its printers. All of it lives in the command's arena. */
#ifndef CLI_SGE_QSTAT_H
#define CLI_SGE_QSTAT_H

#include "cli/sge/queues.h"
#include "cli/sge/targets.h"

struct qstat {
    struct sge_common common;
    struct sge_choice choice;
    struct sge_list places;
    struct sge_list wishes;
    struct sge_list shown_resources;
    struct sge_list environments;
    const char *states;
    bool by_queue;
    bool summary;
    bool each_task;
    bool each_slot;
    bool extended;
    bool hides_empty;
    bool explains;
    bool with_requests;

    bool xml;

    struct sge_instances instances; /* only if they are needed */
    JobList *jobs;                  /* those to show */
};

/* A line of a listing. */
struct qstat_row {
    const Job *job;
    const char *queue; /* QUEUE@HOST; NULL where it has no column */
    uint64_t slots;
    const char *role; /* MASTER, SLAVE or empty, if it is shown in place of the slots */
    const char *tasks;
    bool continues; /* it is of the same job and host as the one before */
};

/* The parts of a listing, in the order that they are called. */
struct qstat_printer {
    void (*begin)(struct buf *out, const struct qstat *qstat);
    void (*begin_queue)(struct buf *out, const struct qstat *qstat,
                        const struct sge_instance *instance);
    void (*row)(struct buf *out, const struct qstat *qstat, const struct qstat_row *row);
    void (*end_queue)(struct buf *out);
    void (*begin_waiting)(struct buf *out, const struct qstat *qstat, bool any);
    void (*end)(struct buf *out);
};

extern const struct qstat_printer qstat_text;
extern const struct qstat_printer qstat_xml;

#define QSTAT_XML_HEAD "<?xml version='1.0'?>\n"

void qstat_list(struct buf *out, const struct qstat *qstat);

/* -g c */
void qstat_summarise(struct buf *out, const struct qstat *qstat);

#endif
