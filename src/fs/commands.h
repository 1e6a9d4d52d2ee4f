/* commands.h - the subcommands of drover-fs. Each is defined in a file of its own, and has a row
 * in main.c. */
#ifndef FS_COMMANDS_H
#define FS_COMMANDS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/options.h"

/* The first member of each subcommand's settings. */
struct command_line {
    bool help;
    char **operands;
    size_t operand_count;
};

/* clang-format off */
#define COMMAND_HELP_OPTION \
    {"help", 'h', NULL, option_set_flag, offsetof(struct command_line, help), "show this help"}
/* clang-format on */

struct command {
    const char *name;     /* as typed after `drover`: "fs scan" */
    const char *operands; /* as in the help */
    const char *summary;  /* one line, in the list of subcommands */
    const char *purpose;  /* in its own help */
    struct option_table options;
    size_t settings_size; /* they start zeroed */
    size_t least_operands;
    size_t most_operands;
    enum err_code (*run)(const void *settings, struct err *err);
};

/* On standard error, with control characters made harmless. Safe from any thread. */
void command_warn(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
