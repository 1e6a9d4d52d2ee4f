/* hosting.h - runs sbatch or qsub inside the worker, which saves starting a program for each job.
 *
 * The worker's folder, variables, time zone and streams are afterwards as they were.
 */
#ifndef API_RESOURCES_HOSTING_H
#define API_RESOURCES_HOSTING_H

#include "base/buf.h"
#include "base/strlist.h"
#include "cli/embedding.h"
#include "cli/own/script_dialects.h"

struct hosted {
    enum script_kind kind;
    struct strlist argv;      /* from the command's name on */
    struct strlist variables; /* NAME=value, over the worker's own */
    const char *folder;
    const char *input; /* may be NULL */

    struct embedding embedding;
    bool succeeded;
    struct buf remarks; /* its standard error */
};

void hosted_free(struct hosted *hosted);
#define AUTO_HOSTED __attribute__((cleanup(hosted_free)))

/* It fails only if the command could not be run. */
MUST_USE enum err_code hosting_run(struct hosted *hosted, struct err *err);

#endif
