/* sacct_options.h - sacct's command line and variables. */
#ifndef CLI_SLURM_SACCT_OPTIONS_H
#define CLI_SLURM_SACCT_OPTIONS_H

#include "cli/selection.h"
#include "cli/slurm/common.h"
#include "dialect/slurm/history_filter.h"

enum sacct_style {
    SACCT_COLUMNS,
    SACCT_DELIMITED,
    SACCT_DELIMITED_AND_ENDED,
};

struct sacct_options {
    struct slurm_common common;
    struct selection selection;
    struct slurm_history_filter history;
    int64_t now_ms;
    struct buf format;
    const char *delimiter;
    const char *archives;
    enum sacct_style style;
    char unit;
    bool json;
    bool all_users;
    bool no_steps;
    bool every_attempt;
    bool brief;
    bool long_form;
    bool no_header;
    bool unconverted;
    bool clips_times;
    bool verbose;
    bool lists_fields;
    bool lists_states;
    bool lists_reasons;
    bool prints_scripts; /* set with the next too, which prints variables in their place */
    bool prints_variables;
    bool each_task;
};

extern const struct option_table sacct_option_table;

/* Fills in the defaults too. The options must be freed even if this fails. */
MUST_USE enum err_code sacct_read_options(struct sacct_options *options, int argc, char **argv,
                                          struct err *err);
void sacct_options_free(struct sacct_options *options);

#endif
