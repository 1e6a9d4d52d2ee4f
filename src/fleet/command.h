/* command.h - a subcommand as a table of verbs, as in `drover maintenance add`. The table gives
 * the parsing, the counting of operands and the help. */
#ifndef FLEET_COMMAND_H
#define FLEET_COMMAND_H

#include <limits.h>

#include "base/arena.h"
#include "base/subcommand.h"
#include "sheet/sheet.h"

/* The first member of every command's settings. */
struct common_settings {
    bool help;
    enum sheet_format format;
    const char *reason;
};

/* clang-format off */
#define COMMON_FIELD(name) offsetof(struct common_settings, name)
#define HELP_OPTION SUBCOMMAND_HELP(struct common_settings)
#define LISTING_OPTIONS SHEET_OPTIONS(struct common_settings)
#define REASON_OPTION {"reason", 'r', "TEXT", option_set_text, COMMON_FIELD(reason), "why"}
#define TABLE_OF(rows) {rows, COUNT_OF(rows)}
/* clang-format on */

#define ANY_NUMBER UINT_MAX

/* All of it lasts until the verb returns. */
struct invocation {
    void *settings; /* zeroed, then filled from the options */
    const struct common_settings *common;
    char **operands;
    size_t n_operands;
    struct arena *arena;
};

typedef enum err_code verb_fn(const struct invocation *invocation, struct err *err);

struct verb {
    const char *name; /* NULL for the only verb of a command that has no others */
    verb_fn *run;
    struct option_table options; /* with HELP_OPTION */
    const char *purpose;         /* a sentence */
    const char *operands;        /* as in the help, such as "NAME [NODES]"; NULL if it takes none */
    unsigned least_operands;
    unsigned most_operands;
};

struct command {
    const char *name;
    size_t settings_size;
    const struct verb *verbs; /* the first is run if none is named */
    size_t n_verbs;
};

/* argv[0] is the command's name. */
MUST_USE enum err_code command_run(const struct command *command, int argc, char **argv,
                                   struct err *err);

/* On standard output, in the format that LISTING_OPTIONS chose. */
void command_print(const struct invocation *invocation, const struct sheet *sheet);

/* The operands from `first` on, in the invocation's arena. */
char *command_join_operands(const struct invocation *invocation, size_t first,
                            const char *separator);

#endif
