/* listing_help.h - the lists of fields and states that --helpformat and its like print. */
#ifndef CLI_SLURM_LISTING_HELP_H
#define CLI_SLURM_LISTING_HELP_H

#include "base/options.h"
#include "dialect/slurm/columns.h"

/* The options that list what squeue's and sinfo's other options take. */
struct listing_help {
    bool letters;
    bool names;
    bool states;
};

/* clang-format off */
#define LISTING_HELP_OPTIONS(type) \
    {"helpformat", 0, NULL, option_set_flag, offsetof(type, lists.letters), "list the letters of -o"}, \
    {"helpFormat", 0, NULL, option_set_flag, offsetof(type, lists.names), "list the names of -O"}, \
    {"helpstate", 0, NULL, option_set_flag, offsetof(type, lists.states), "list the states"}
/* clang-format on */

/* True if there was anything to list. */
bool listing_help_finishes(struct listing_help help, const struct slurm_fields *fields,
                           void (*print_states)(void));

/* For --helpformat. */
void listing_print_field_names(const struct slurm_fields *fields);

#endif
