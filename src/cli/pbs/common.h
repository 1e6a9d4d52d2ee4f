/* common.h - what PBS's commands share: their messages, and the jobs that their operands name. */
#ifndef CLI_PBS_COMMON_H
#define CLI_PBS_COMMON_H

#include "base/options.h"
#include "cli/q_command.h"
#include "dialect/pbs/record.h"

struct pbs_common {
    bool help;
    bool version;
};

/* Rows for settings with a member `common`. */
/* clang-format off */
#define PBS_COMMON_OPTIONS(type) \
    {"help", 0, NULL, option_set_flag, offsetof(type, common.help), "show this help"}, \
    {"version", 0, NULL, option_set_flag, offsetof(type, common.version), "show the version"}
/* clang-format on */

struct pbs_syntax {
    const struct option_table *table;
    const char *synopsis;
    bool needs_operand;
    bool describes_job; /* so it has the resources of -l and the attributes of -W */
};

/* Reads the options into `settings`, of which `common` is a member, and gives the NULL-ended
 * operands. NULL if that ends the command, with *status. */
char **pbs_begin(struct q_command *command, const struct pbs_syntax *syntax, void *settings,
                 const struct pbs_common *common, int *status);

/* Shows the help or the version, if either is asked for. */
bool pbs_answer_questions(const struct q_command *command, const struct pbs_syntax *syntax,
                          struct pbs_common common);

/* Each reports, and gives the status to exit with. `subject`, which may be NULL, is the operand. */
int pbs_fail(const struct q_command *command, const struct err *err, const char *subject);
int pbs_refuse_usage(const struct pbs_syntax *syntax, const struct err *err);

MUST_USE enum err_code pbs_open_view(struct q_command *command, struct pbs_view *view,
                                     struct err *err);

/* A server's name may be cut short, as listings do, or have a domain. */
MUST_USE enum err_code pbs_check_server(struct q_command *command, const char *server,
                                        struct err *err);

/* ERR_NO_SUCH_JOB if the id is another server's. */
MUST_USE enum err_code pbs_read_id(struct q_command *command, const char *text, JobRef **job,
                                   struct err *err);

/* Those that the controller has in memory, sorted by jobs_sort_by_number; none if it has none. */
MUST_USE enum err_code pbs_list_jobs(struct q_command *command, ListJobs *asked, JobList **jobs,
                                     struct err *err);

/* The same from history, which may leave out the jobs that wait. */
MUST_USE enum err_code pbs_list_history(struct q_command *command, JobFilter *filter,
                                        int64_t since_ms, JobList **jobs, struct err *err);

/* Applies `act`, but for its filter, to one job or array. */
MUST_USE enum err_code pbs_act(struct q_command *command, const ActOnJobs *act, JobRef *job,
                               struct err *err);

#endif
