/* qstat.h - the options of PBS's qstat and qselect, and the two kinds of listing. */
#ifndef CLI_PBS_QSTAT_H
#define CLI_PBS_QSTAT_H

#include "cli/pbs/common.h"
#include "cli/pbs/printer.h"
#include "dialect/pbs/columns.h"

struct qstat {
    struct pbs_common common;
    struct q_command *command;
    struct pbs_view view;
    struct pbs_layout layout;
    struct pbs_printer printer;
    JobFilter filter;
    char **operands; /* NULL-ended */
    const char *users;
    const char *states; /* the letters of those to show; NULL for all */
    bool full;
    bool x; /* XML to Torque, and history to Pro */
    bool wants_xml;
    bool wants_json;
    bool with_history;
    bool hides_ended;
    bool with_tasks;
    bool only_arrays;
    bool only_ids;
    bool lists_queues;
    bool lists_limits;
    bool lists_server;
    int status;
};

/* Both set `status` for an operand that fails, and go on. */
MUST_USE enum err_code qstat_list_jobs(struct qstat *qstat, struct err *err);
MUST_USE enum err_code qstat_list_queues(struct qstat *qstat, struct err *err);

/* Of "QUEUE", "QUEUE@SERVER" or "@SERVER": the queue, or NULL for all. */
MUST_USE enum err_code qstat_find_queue(struct qstat *qstat, const ClusterInfo *cluster,
                                        const char *destination, const PartitionInfo **queue,
                                        struct err *err);

#endif
