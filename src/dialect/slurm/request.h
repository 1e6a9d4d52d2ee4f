/* request.h - what a job's options mean: from their text to a submission. */
#ifndef DIALECT_SLURM_REQUEST_H
#define DIALECT_SLURM_REQUEST_H

#include "dialect/slurm/job_options.h"
#include "model/call.pb-c.h"

/* Slurm exits with this when it cannot read an option, and with 1 for other failures. */
enum {
    SLURM_EXIT_BAD_OPTION = 255
};

struct slurm_request {
    struct slurm_job_options *options; /* may gain notices */
    int64_t now_ms;
    const char *folder; /* the absolute one that the command runs in */

    /* The result, in the options' arena. It has a request with a batch and one chunk. The payload,
     * the default name and the facts about the submitter are the caller's to add. */
    Submit *submit;
    int exit_status; /* after a failure */
};

MUST_USE enum err_code slurm_build_request(struct slurm_request *request, struct err *err);

/* `path` made absolute, in the arena. */
char *slurm_request_path(const struct slurm_request *request, const char *path);

#endif
