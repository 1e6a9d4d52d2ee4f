/* tally.h - counts of what a run exercised. A full run fails if one of them is 0. */
#ifndef SIMULATION_TALLY_H
#define SIMULATION_TALLY_H

#include <stdint.h>

/* A kind of job counts when a node starts one, and a command when it succeeds. */
#define TALLIES(X) \
    X(EVENTS) \
    X(COMMITS) \
    X(RECOUNTS) X(COMPARISONS_WITH_THE_STORE) X(AUDITS_OF_HISTORY) X(CONTROLLER_CRASHES) X( \
        CRASHES_WITHIN_A_COMMIT) X(POWER_CUTS) X(UNSYNCED_SECTORS_LOST) X(WRITES_TO_A_FULL_DISK) \
        X(FAILED_WRITES_AND_SYNCS) X(SPELLS_WITH_NO_WRITABLE_STORE) X(COMMITS_OF_UNKNOWN_OUTCOME) \
            X(FAILOVERS) X(COMMITS_BY_A_DEPOSED_LEADER) X(MESSAGES_TO_A_DEPOSED_LEADER) X( \
                AGENT_CRASHES) X(NODE_CRASHES) X(SHEPHERD_CRASHES) X(FAILED_LAUNCHES) \
                X(SICK_NODES) X(MISSING_MOUNTS) X(PARTITIONS) X(CONNECTIONS_RESET) X( \
                    MESSAGES_LOST) X(MESSAGES_DELAYED) X(MESSAGES_REPEATED) X(CLOCK_STEPS_FORWARD) \
                    X(CLOCK_STEPS_BACK) X(SITE_RELOADS) X(SITE_RELOADS_REFUSED) X( \
                        PREEMPTION_STORMS) X(JOBS_ACKNOWLEDGED) X(JOBS_REFUSED) \
                        X(CALLS_SENT_AGAIN) X(CALLS_GIVEN_UP) X(ATTEMPTS) X(LATER_ATTEMPTS) X( \
                            ATTEMPTS_PREEMPTED) X(ATTEMPTS_SUSPENDED) X(ATTEMPTS_SUPERSEDED) \
                            X(ATTEMPTS_TIMED_OUT) X(ARRAY_TASKS) X(DEPENDENT_JOBS) X(WIDE_JOBS) X( \
                                GPU_JOBS) X(CHUNKED_JOBS) X(PARALLEL_ENVIRONMENT_JOBS) \
                                X(HETEROGENEOUS_JOBS) X(INTERACTIVE_JOBS) X(LICENSED_JOBS) X( \
                                    RESERVED_JOBS) X(CONDO_OWNERS_JOBS) X(GUEST_JOBS) \
                                    X(URGENT_QOS_JOBS) X(STAGE_INS) X(STAGE_OUTS) X( \
                                        SCHEDULED_ERRANDS) X(STEPS) X(REBOOTS) X(ACTIONS_ON_JOBS) \
                                        X(UPDATES_OF_JOBS) X(ACTIONS_ON_NODES) \
                                            X(CHANGES_OF_RESERVATIONS) X(CHANGES_OF_ACCOUNTS) X( \
                                                CHANGES_OF_CONDO_MEMBERS) X(CHANGES_OF_ADVISORIES) \
                                                X(CHANGES_OF_REPAIRS) X(CHANGES_OF_INVENTORY) \
                                                    X(CHANGES_OF_CRONTABS) X(REPORTS_OF_SPACE) \
                                                        X(WAITS) X(EXPLANATIONS) X(FORECASTS) \
                                                            X(LISTINGS) X(RECALLS_FROM_HISTORY) \
                                                                X(OTHER_CALLS)

#define TALLY_NAME(name) TALLY_##name,
enum tally {
    TALLIES(TALLY_NAME) TALLY_COUNT
};

extern uint64_t *tallies;

#define TALLY(name) ((void)tallies[TALLY_##name]++)

#endif
