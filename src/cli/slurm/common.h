/* common.h - what all of Slurm's commands share: some options, and the form of a failure.
 *
 *     struct settings { struct slurm_common common; ... };
 *     static const struct option_spec rows[] = {..., SLURM_COMMON_OPTIONS(struct settings, 0)};
 *
 *     if (options_parse(&table, argc, argv, &settings, &first, &err))
 *         return slurm_report_usage(&err);
 *     if (slurm_common_finishes(&settings.common, &table, "[OPTION]... JOB...", &status))
 *         return status;
 */
#ifndef CLI_SLURM_COMMON_H
#define CLI_SLURM_COMMON_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/options.h"
#include "dialect/slurm/json.h"

struct slurm_common {
    bool help;
    bool usage;
    bool version;
    const char *clusters;
};

/* Rows for settings with a member `common`. `help_letter` is 'h', or 0 where -h has another use. */
/* clang-format off */
#define SLURM_COMMON_OPTIONS(type, help_letter) \
    {"help", help_letter, NULL, option_set_flag, offsetof(type, common.help), "show this help"}, \
    {"usage", 0, NULL, option_set_flag, offsetof(type, common.usage), "show a short summary"}, \
    {"version", 'V', NULL, option_set_flag, offsetof(type, common.version), "show the version"}, \
    {"clusters", 'M', "NAMES", option_set_text, offsetof(type, common.clusters), \
     "this cluster's name, or all", "SLURM_CLUSTERS"}, \
    {"cluster"}
/* clang-format on */

/* For rows whose `field` is an offset into the settings. */
option_fn slurm_option_words;  /* adds what commas separate to a strlist */
option_fn slurm_option_fields; /* adds to a buf, with a comma after it */
option_fn slurm_option_count;  /* sets an int64_t, of at least 1 */

/* Acts on those options. True if that ends the command, with *status: help or the version was
 * shown, or another cluster was named. `synopsis` follows the command's name in the help. */
bool slurm_common_finishes(const struct slurm_common *common, const struct option_table *table,
                           const char *synopsis, int *status);

/* For a command that takes none: fails if there is one from `first` on. */
MUST_USE enum err_code slurm_refuse_operands(int argc, char **argv, int first, struct err *err);

/* Fails if the list names any cluster but this one, or "all". */
MUST_USE enum err_code slurm_check_clusters(const char *list, struct err *err);

/* Asks the controller. The name lives in the arena. */
MUST_USE enum err_code slurm_cluster_name(struct arena *arena, const char **name, struct err *err);

/* Prints a job's script or variables. A terminal is sent no control characters but newlines and
 * tabs; a file or a pipe gets every byte. */
void slurm_print_script(const void *bytes, size_t length);

/* Reports "sbatch: error: CONTEXT: SLURM'S PHRASE", and then the cause on a line of its own. Where
 * Slurm has no phrase, the cause takes its place. `context` may be NULL. Returns EXIT_FAILURE. */
int slurm_report_failure(const char *context, const struct err *err);

/* Reports a bad command line, and points to --help. Returns EXIT_FAILURE. */
int slurm_report_usage(const struct err *err);

#endif
