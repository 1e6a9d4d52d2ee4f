/* commands.h - the subcommands of `drover app`. Each takes its own name as argv[0]. */
#ifndef APP_COMMANDS_H
#define APP_COMMANDS_H

#include "base/err.h"

typedef enum err_code app_command_fn(int argc, char **argv, int *status, struct err *err);

app_command_fn app_check_main;
app_command_fn app_list_main;
app_command_fn app_run_main;

#endif
