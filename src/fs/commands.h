/* commands.h - the subcommands of drover-fs. Each has a row in main.c. */
#ifndef FS_COMMANDS_H
#define FS_COMMANDS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/say.h"
#include "base/subcommand.h"

/* The first member of each subcommand's settings. */
struct command_line {
    bool help;
    char **operands;
    size_t operand_count;
};

#define COMMAND_HELP_OPTION SUBCOMMAND_HELP(struct command_line)

/* For settings with `unsigned threads` and `bool progress`. */
/* clang-format off */
#define COMMAND_WALK_OPTIONS(type) \
    {"threads", 0, "N", command_set_threads, offsetof(type, threads), \
     "use at most N threads; by default up to 64, as the file system is slow"}, \
    {"progress", 0, NULL, option_set_flag, offsetof(type, progress), \
     "report progress even if standard error is not a terminal"}
/* clang-format on */
option_fn command_set_threads;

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

/* Safe from any thread, as say_warning is. */
void command_warn_of_path(const char *what, const char *path, const char *why);

enum {
    COMMAND_MOST_WARNINGS = 20 /* about single files */
};

extern const struct command list_command;
extern const struct command copy_command;
extern const struct command schedule_command;
extern const struct command scan_command;
extern const struct command init_command;
extern const struct command purge_command;
extern const struct command due_command;
extern const struct command quarantine_command;
extern const struct command restore_command;
extern const struct command exemptions_command;
extern const struct command count_command;
extern const struct command quota_command;
extern const struct command backup_command;
extern const struct command backups_command;
extern const struct command recover_command;
extern const struct command serve_command;

#endif
