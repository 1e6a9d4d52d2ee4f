#include "cli/slurm/squeue_options.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "dialect/slurm/names.h"

#define AT(member) offsetof(struct squeue_options, member)

static enum err_code set_jobs(void *settings, const struct option_spec *option, const char *value,
                              struct err *err)
{
    struct squeue_options *options = settings;
    options->takes_ids = true;
    return value ? selection_option_jobs(settings, option, value, err) : ERR_NONE;
}

static enum err_code set_steps(void *settings, const struct option_spec *option, const char *value,
                               struct err *err)
{
    struct squeue_options *options = settings;
    options->steps = true;
    return set_jobs(settings, option, value, err);
}

static enum err_code set_nodes(void *settings, const struct option_spec *option, const char *value,
                               struct err *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    if (strcmp(value, "localhost") == 0 && gethostname(host, HOST_NAME_MAX) == 0) {
        host[strcspn(host, ".")] = '\0';
        value = host;
    }
    return selection_option_nodes(settings, option, value, err);
}

static enum err_code set_run_time(void *settings, const struct option_spec *option,
                                  const char *value, struct err *err)
{
    if (duration_parse_clock(value, option_member(settings, option), err))
        return err_prefix(err, "--%s", option->name);
    return ERR_NONE;
}

static const struct option_spec rows[] = {
    {"account", 'A', "NAMES", selection_option_accounts, AT(selection), "only these accounts' jobs",
     "SQUEUE_ACCOUNT"},
    {"accounts"},
    {"jobs", 'j', "[IDS]", set_jobs, AT(selection), "only these jobs"},
    {"me", 0, NULL, selection_option_me, AT(selection), "only your own jobs"},
    {"notme", 0, NULL, option_set_flag, AT(not_me), "only other people's jobs"},
    {"running-over", 0, "TIME", set_run_time, AT(run_over_s), "only jobs that have run so long"},
    {"running-under", 0, "TIME", set_run_time, AT(run_under_s), "only jobs that have run for less"},
    {"name", 'n', "NAMES", selection_option_names, AT(selection), "only jobs of these names",
     "SQUEUE_NAMES"},
    {"names"},
    {"nodelist", 'w', "NODES", set_nodes, AT(selection), "only jobs on any of these nodes"},
    {"nodes"},
    {"partition", 'p', "NAMES", selection_option_partitions, AT(selection),
     "only these partitions' jobs", "SQUEUE_PARTITION"},
    {"partitions"},
    {"states", 't', "STATES", selection_option_states, AT(selection),
     "only jobs in these states, or all", "SQUEUE_STATES"},
    {"user", 'u', "USERS", selection_option_users, AT(selection), "only these users' jobs",
     "SQUEUE_USERS"},
    {"users", 'U'},
    {"licenses", 'L', "NAMES", selection_option_licences, AT(selection),
     "only jobs that ask for any of these licences", "SQUEUE_LICENSES"},
    {"qos", 'q', "NAMES", selection_option_qos, AT(selection), "only jobs of these QOS",
     "SQUEUE_QOS"},
    {"reservation", 'R', "NAMES", selection_option_reservations, AT(selection),
     "only jobs of these reservations"},

    {"array", 'r', NULL, option_set_flag, AT(each_task), "a line for each task of an array",
     "SQUEUE_ARRAY"},
    {"priority", 'P', NULL, option_set_flag, AT(each_partition),
     "a line for each partition that a job waits in", "SQUEUE_PRIORITY"},
    {"steps", 's', "[IDS]", set_steps, AT(selection), "list steps instead of jobs"},
    {"start", 0, NULL, option_set_flag, AT(start), "list waiting jobs by their start times"},
    {"format", 'o', "FORMAT", option_set_text, AT(format), "columns by letter: '%.9i %j'"},
    {"Format", 'O', "FIELDS", option_set_text, AT(named_format),
     "columns by name: 'JobID:.9 ,Name'"},
    {"long", 'l', NULL, option_set_flag, AT(long_form), "more columns"},
    {"only-job-state", 0, NULL, option_set_flag, AT(only_states), "only the id and the state"},
    {"expand-patterns", 0, NULL, NULL, 0, "the default: file names are shown as they are opened"},
    LISTING_HELP_OPTIONS(struct squeue_options),
    {"noheader", 'h', NULL, option_set_flag, AT(no_header), "leave out the header"},
    {"noconvert", 0, NULL, option_set_flag, AT(unconverted), "show memory in MiB"},
    {"sort", 'S', "KEYS", option_set_text, AT(sort), "the order, by letter: 'P,t,-p'",
     "SQUEUE_SORT"},
    {"iterate", 'i', "SECONDS", slurm_option_count, AT(interval_s),
     "list again and again, with this pause"},

    {"all", 'a', NULL, NULL, 0, "the default: no partition is hidden", "SQUEUE_ALL"},
    {"hide", 0, NULL, NULL, 0, "the default: there is no partition to hide"},
    {"array-unique", 0, NULL, NULL, 0, "the default: tasks singled out are listed apart"},
    {"local", 0, NULL, NULL, 0, "the default: this cluster's jobs", "SQUEUE_LOCAL"},
    {"federation", 0, NULL, NULL, 0, "the same, since a cluster stands alone", "SQUEUE_FEDERATION"},
    {"sibling", .environment = "SQUEUE_SIBLING"},
    {"verbose", 'v', .help = "squeue has no more to tell", .support = OPTION_IGNORED},
    SLURM_JSON_OPTIONS(offsetof(struct squeue_options, json)),
    SLURM_COMMON_OPTIONS(struct squeue_options, 0),
};

const struct option_table squeue_option_table = {rows, COUNT_OF(rows)};

/* The variables give only the default layout, which any option that chooses one replaces. */
static void take_format_from_environment(struct squeue_options *options)
{
    if (options->format || options->named_format || options->long_form || options->start ||
        options->only_states)
        return;
    const char *format = getenv("SQUEUE_FORMAT");
    const char *named_format = getenv("SQUEUE_FORMAT2");
    if (format && *format)
        options->format = format;
    else if (named_format && *named_format)
        options->named_format = named_format;
}

static void choose_states(struct squeue_options *options)
{
    uint32_t waiting = SLURM_STATE_BIT(JOB_STATE__PENDING);
    uint32_t active = SLURM_ACTIVE_STATES;
    struct selection *selection = &options->selection;
    bool given = selection->given & SELECTION_STATES;
    if (options->steps)
        selection_set_states(selection, given ? selection->states & active : active);
    else if (!given)
        selection_set_states(selection, options->start ? waiting : waiting | active);
}

enum err_code squeue_read_options(struct squeue_options *options, int argc, char **argv,
                                  struct err *err)
{
    *options = (struct squeue_options){.selection = SELECTION_INIT};
    options->selection.last_option_wins = true;
    options->selection.skips_unknown_users = true;
    int operand = 0;
    TRY(options_read_environment(&squeue_option_table, argv[0], options, err));
    TRY(options_parse(&squeue_option_table, argc, argv, options, &operand, err));
    for (; operand < argc; operand++) {
        if (!options->takes_ids)
            return err_set(err, ERR_INVALID, "Unrecognized option: %.80s (name jobs with -j)",
                           argv[operand]);
        TRY(selection_add_jobs(&options->selection, argv[operand], err));
    }
    if (options->format && options->named_format)
        return err_set(err, ERR_INVALID, "-O (--Format) is incompatible with -o (--format)");
    take_format_from_environment(options);
    choose_states(options);
    return ERR_NONE;
}
