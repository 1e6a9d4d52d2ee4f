/* commands.h - the subcommands that `drover` hands to drover-admin, and what they share. */
#ifndef ADMIN_COMMANDS_H
#define ADMIN_COMMANDS_H

#include <stdbool.h>

#include "base/err.h"

/* What the command line gave; each subcommand has some of these. */
struct arguments {
    const char *folder;
    const char *site;
    const char *log_level;
    const char *listen;
    const char *user;
    const char *certificate_life;
    const char *valid;
    const char *patience;
    const char *token_file;
    const char *on;
    const char *max_allocations;
    const char *idle;
    const char *timeout;
    char **operands; /* ends with NULL */
    bool cancel_jobs;
    bool no_portal;
    bool json;
    bool help;
};

typedef enum err_code subcommand_fn(const struct arguments *arguments, struct err *err);

subcommand_fn check_run;
subcommand_fn doctor_run;
subcommand_fn down_run;
subcommand_fn init_run;
subcommand_fn join_run;
subcommand_fn lodge_run;
subcommand_fn portal_run;
subcommand_fn reload_run;
subcommand_fn revoke_run;
subcommand_fn token_run;
subcommand_fn up_run;

#endif
