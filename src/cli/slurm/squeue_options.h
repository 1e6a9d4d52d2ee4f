/* squeue_options.h - squeue's command line and variables. */
#ifndef CLI_SLURM_SQUEUE_OPTIONS_H
#define CLI_SLURM_SQUEUE_OPTIONS_H

#include "cli/selection.h"
#include "cli/slurm/common.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/listing_help.h"

/* Free the selection afterwards. The strings belong to the arguments or the environment. */
struct squeue_options {
    struct slurm_common common;
    struct selection selection;
    const char *format;       /* -o */
    const char *named_format; /* -O */
    const char *sort;
    int64_t interval_s;
    int64_t run_over_s;
    int64_t run_under_s;
    struct listing_help lists;
    bool not_me;
    bool only_states;
    bool takes_ids; /* as operands, after -j or -s */
    bool json;
    bool steps;
    bool start;
    bool long_form;
    bool no_header;
    bool each_task;
    bool each_partition;
    bool unconverted;
};

extern const struct option_table squeue_option_table;

MUST_USE enum err_code squeue_read_options(struct squeue_options *options, int argc, char **argv,
                                           struct err *err);

#endif
