/* q_command.h - qsub, qstat, qdel, qhold, qrls and qalter, which PBS and Grid Engine both have.
 *
 * The dialect is chosen first, by what the options and the script show, then by $DROVER_DIALECT,
 * and then by the site. The dialect's own function then reads the whole command line.
 */
#ifndef CLI_Q_COMMAND_H
#define CLI_Q_COMMAND_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* All that the calls below make lives in its arena, which the caller of a q_fn frees. */
struct q_command {
    struct arena arena;
    int argc;
    char **argv;
    Dialect dialect;
    /* For qsub, which asks the site nothing beforehand: the other dialects that the call may be in.
     */
    bool may_be_other_pbs;
    bool may_be_grid_engine;
    const char *cluster; /* read it through q_cluster_name */
    struct q_script {
        struct buf text;      /* cleaned */
        const char *path;     /* as typed; NULL for standard input */
        const char *label;    /* for messages; NULL until it is loaded */
        const char *job_name; /* unless an option gives one */
    } script;
};

/* Gives the status to exit with. */
typedef int q_fn(struct q_command *command);

q_fn pbs_qsub, pbs_qstat, pbs_qdel, pbs_qhold, pbs_qrls, pbs_qalter;
q_fn sge_qsub, sge_qstat, sge_qdel, sge_qhold, sge_qrls, sge_qalter;

/* From pbs_qsub, which has then printed nothing: the call is Grid Engine's after all. */
enum {
    Q_TRY_GRID_ENGINE = -1
};

/* Fills command->script, unless choosing the dialect has done so. NULL or "-" is standard input. */
MUST_USE enum err_code q_load_script(struct q_command *command, const char *operand,
                                     struct err *err);

/* Adds the dialect, and the facts about the submitter: folder, host, umask and command line. */
MUST_USE enum err_code q_describe(struct q_command *command, Batch *batch, struct err *err);

/* Submits, and shows the controller's notices. */
MUST_USE enum err_code q_submit(struct q_command *command, Submit *submit, Submitted **submitted,
                                struct err *err);

/* It costs a call, unless one has told already. */
MUST_USE enum err_code q_cluster_name(struct q_command *command, const char **name,
                                      struct err *err);

/* Asks the site, if the options and the user have left the dialect open. */
MUST_USE enum err_code q_settle_dialect(struct q_command *command, struct err *err);

#endif
