/* calls.h - the calls that several commands make. What they return lives in the arena. */
#ifndef CLI_CALLS_H
#define CLI_CALLS_H

#include <stdbool.h>

#include "model/tally.h"
#include "net/client.h"

JobRef *job_ref_new(uint64_t id, struct arena *arena);

/* For that job alone, which it points to. */
JobFilter *job_filter_new(JobRef *job, struct arena *arena);

/* Unlike client_ping, this waits out a restart of the controller. */
MUST_USE enum err_code call_ping(struct arena *arena, Health **health, struct err *err);

/* All its nodes, in brief. */
MUST_USE enum err_code call_list_cluster(struct arena *arena, ClusterInfo **cluster,
                                         struct err *err);

/* In brief, with all the nodes that the words could mean: just those named if each is a plain name,
 * and else every node. */
MUST_USE enum err_code call_list_likely_nodes(char *const *words, size_t count, struct arena *arena,
                                              ClusterInfo **cluster, struct err *err);

/* This and call_act_on_jobs add what job_paths.h finds. For an interactive job it puts the
 * variables of the site's file systems in this process's environment. */
MUST_USE enum err_code call_submit(Submit *submit, struct arena *arena, Submitted **submitted,
                                   struct err *err);

/* In order of id. See ListJobs for `brief`. */
MUST_USE enum err_code call_list_jobs(JobFilter *filter, bool brief, struct arena *arena,
                                      JobList **jobs, struct err *err);
MUST_USE enum err_code call_for_listing(ListJobs *list, struct arena *arena, JobList **jobs,
                                        struct err *err);

MUST_USE enum err_code call_list_history(ListHistory *list, struct arena *arena, JobList **jobs,
                                         struct err *err);

/* Returns when all have ended. Output is flushed first, for whoever reads a job's id from it.
 * `ticker` may be NULL. */
MUST_USE enum err_code call_wait_for_jobs(JobRef **jobs, size_t count,
                                          const struct client_ticker *ticker, struct arena *arena,
                                          Waited **waited, struct err *err);

MUST_USE enum err_code call_act_on_jobs(ActOnJobs *act, struct arena *arena, Acted **acted,
                                        struct err *err);

/* For a command that takes back its own jobs, and does not mind those that have ended. */
MUST_USE enum err_code call_cancel_jobs(JobFilter *filter, struct arena *arena, struct err *err);

MUST_USE enum err_code call_list_accounts_as(ListAccounts *asked, struct arena *arena,
                                             AccountList **accounts, struct err *err);
MUST_USE enum err_code call_list_accounts(struct arena *arena, AccountList **accounts,
                                          struct err *err);

/* Adds up, piece by piece, every attempt in the tally's period that matches the filter. */
MUST_USE enum err_code call_tally_history(JobFilter *filter, struct tally *tally, struct err *err);

#endif
