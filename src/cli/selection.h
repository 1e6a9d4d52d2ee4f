/* selection.h - the options that choose jobs, as squeue, sacct, scancel and others have them. */
#ifndef CLI_SELECTION_H
#define CLI_SELECTION_H

#include "base/arena.h"
#include "base/options.h"
#include "dialect/slurm/job_id.h"
#include "model/call.pb-c.h"

/* Start from SELECTION_INIT. The arena holds everything that the other members point to. */
struct selection {
    JobFilter filter;
    struct slurm_job_ids ids; /* filter.jobs, with their steps */
    bool names_steps;         /* whether any of them has one */
    uint32_t states;          /* filter.states, as SLURM_STATE_BITs */
    unsigned given;           /* the selection_lists that an option has named */
    struct arena arena;

    /* Set by the command, before its options are read. */
    bool last_option_wins;    /* else a repeated option adds to its list */
    bool skips_unknown_users; /* and reports them; else they are an error */
};

#define SELECTION_INIT \
    { \
        .filter = JOB_FILTER__INIT \
    }

enum selection_list {
    SELECTION_JOBS = 1 << 0,
    SELECTION_USERS = 1 << 1,
    SELECTION_NAMES = 1 << 2,
    SELECTION_PARTITIONS = 1 << 3,
    SELECTION_STATES = 1 << 4,
    SELECTION_ACCOUNTS = 1 << 5,
    SELECTION_NODES = 1 << 6,
    SELECTION_WCKEYS = 1 << 7,
    SELECTION_QOS = 1 << 8,
    SELECTION_LICENCES = 1 << 9,
    SELECTION_RESERVATIONS = 1 << 10,
};

void selection_free(struct selection *selection);
#define AUTO_SELECTION __attribute__((cleanup(selection_free)))

/* Each takes a list with commas. The option's `field` is the offset of the selection. */
option_fn selection_option_jobs;
option_fn selection_option_users;
option_fn selection_option_me; /* takes no value */
option_fn selection_option_names;
option_fn selection_option_partitions;
option_fn selection_option_states;
option_fn selection_option_accounts;
option_fn selection_option_qos;
option_fn selection_option_nodes;
option_fn selection_option_wckeys;
option_fn selection_option_licences;
option_fn selection_option_reservations;

/* These add to what is there, for operands and defaults. */
MUST_USE enum err_code selection_add_jobs(struct selection *selection, const char *text,
                                          struct err *err);
void selection_add_user(struct selection *selection, uint32_t uid);

void selection_set_states(struct selection *selection, uint32_t states);

/* Whether some list was given but came out empty, as with `-u ''` or `-t REVOKED`. To the
 * controller an empty list means every job, so such a filter must not be sent. */
bool selection_matches_nothing(const struct selection *selection);

#endif
