/* commands.h - the subcommands of `drover store`. */
#ifndef ADMIN_STORE_COMMANDS_H
#define ADMIN_STORE_COMMANDS_H

#include "base/err.h"
#include "sheet/sheet.h"

struct store_arguments {
    const char *operand;
    const char *folder; /* never NULL */
    const char *store;
    const char *site;
    const char *listen;
    const char *user;
    const char *next_job_id;
    enum sheet_format format;
    bool is_exact;
    bool help;
};

typedef enum err_code store_command_fn(const struct store_arguments *arguments, struct err *err);

store_command_fn store_backup_run;
store_command_fn store_verify_run;
store_command_fn store_restore_run;
store_command_fn store_move_run;
store_command_fn store_audit_run;
store_command_fn store_notices_run;

/* For `sacct --file`: a packed ListHistory comes on standard input, and a JobList goes out. */
store_command_fn store_recall_run;

#endif
