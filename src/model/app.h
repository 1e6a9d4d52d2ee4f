/* app.h - how an ordinary job is known to be an interactive app, and where that app listens.
 *
 * The job's `extra`, which cannot be changed, marks it. Its comment tells how far it has come, so
 * that whoever follows the job's changes hears when it is ready.
 */
#ifndef MODEL_APP_H
#define MODEL_APP_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/job.pb-c.h"

#define APP_PROGRAM "drover-app"

/* In the job's private folder, which this variable names. */
#define APP_SPACE_VARIABLE "SLURM_TMPDIR"
#define APP_FOLDER "drover-app"
#define APP_SOCKET APP_FOLDER "/socket"

/* On the apps' origin, the job's id and a "/" follow. */
#define APP_URL_PREFIX "/app/"

#define APP_READY_COMMENT "ready"
#define APP_FAILED_COMMENT "failed: " /* and a sentence, which any user may read */

enum app_kind {
    APP_WEB,
    APP_DESKTOP,
    APP_KIND_COUNT,
};

const char *app_kind_name(enum app_kind kind);
bool app_kind_parse(const char *name, enum app_kind *kind);

struct app_mark {
    enum app_kind kind;
    const char *name;
};

NEVER_NULL char *app_mark_format(struct app_mark mark, struct arena *arena);

/* False for a job that is no app. The name points into the job. */
bool app_mark_read(const Job *job, struct app_mark *mark);

#endif
