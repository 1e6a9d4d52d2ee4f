#include "cli/slurm/sacct_options.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/report.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/instants.h"
#include "dialect/slurm/values.h"
#include "net/people.h"

#define AT(member) offsetof(struct sacct_options, member)

static const char default_format[] = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
static const char brief_format[] = "JobID,State,ExitCode,";
static const char long_format[] =
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,"
    "MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,"
    "MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,"
    "ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,"
    "MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,"
    "ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,"
    "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot,";

static enum err_code set_style(void *settings, const struct option_spec *option,
                               UNUSED const char *value, UNUSED struct err *err)
{
    struct sacct_options *options = settings;
    options->style = (enum sacct_style)option->field;
    return ERR_NONE;
}

static enum err_code set_unit(void *settings, UNUSED const struct option_spec *option,
                              const char *value, struct err *err)
{
    struct sacct_options *options = settings;
    options->unit = (char)toupper((unsigned char)value[0]);
    if (!options->unit || !strchr("KMGTP", options->unit))
        return err_set(err, ERR_INVALID, "--units takes K, M, G, T or P, not '%.80s'", value);
    return ERR_NONE;
}

static enum err_code set_instant(void *settings, const struct option_spec *option,
                                 const char *value, struct err *err)
{
    const struct sacct_options *options = settings;
    if (slurm_parse_instant(value, options->now_ms, SLURM_PAST, option_member(settings, option),
                            err))
        return err_prefix(err, "--%s", option->name);
    return ERR_NONE;
}

static enum err_code set_range(void *settings, const struct option_spec *option, const char *value,
                               struct err *err)
{
    uint32_t least = 0;
    uint32_t most = 0;
    if (slurm_parse_node_range(value, &least, &most, err))
        return err_prefix(err, "--%s", option->name);
    *(struct slurm_bounds *)option_member(settings, option) =
        (struct slurm_bounds){true, least, most};
    return ERR_NONE;
}

static enum err_code set_limit(void *settings, const struct option_spec *option, const char *value,
                               struct err *err)
{
    int64_t *limit_s = option_member(settings, option);
    if (slurm_parse_time_limit(value, limit_s, err))
        return err_prefix(err, "--%s", option->name);
    if (*limit_s == TIME_UNLIMITED)
        *limit_s = INT64_MAX;
    return ERR_NONE;
}

static enum err_code add_groups(void *settings, const struct option_spec *option, const char *value,
                                struct err *err)
{
    struct slurm_history_filter *history = option_member(settings, option);
    AUTO_STRLIST struct strlist groups = {0};
    strlist_split(&groups, value, ",");
    for (size_t i = 0; i < groups.count; i++) {
        history->gids = xgrow(history->gids, history->gid_count, sizeof *history->gids);
        TRY(people_parse_group(groups.items[i], &history->gids[history->gid_count++], err));
    }
    return ERR_NONE;
}

static const struct option_spec rows[] = {
    {"jobs", 'j', "IDS", selection_option_jobs, AT(selection), "only these jobs or steps"},
    {"starttime", 'S', "TIME", set_instant, AT(history.since_ms), "the start of the period"},
    {"endtime", 'E', "TIME", set_instant, AT(history.until_ms), "the end of the period"},
    {"state", 's', "STATES", selection_option_states, AT(selection),
     "only jobs in these states during the period"},
    {"states"},
    {"user", 'u', "USERS", selection_option_users, AT(selection), "only these users' jobs"},
    {"users"},
    {"uid"},
    {"allusers", 'a', NULL, option_set_flag, AT(all_users), "every user's jobs"},
    {"group", 'g', "GROUPS", add_groups, AT(history), "only these groups' jobs"},
    {"gid"},
    {"accounts", 'A', "NAMES", selection_option_accounts, AT(selection),
     "only these accounts' jobs"},
    {"name", 0, "NAMES", selection_option_names, AT(selection), "only jobs of these names"},
    {"partition", 'r', "NAMES", selection_option_partitions, AT(selection),
     "only these partitions' jobs"},
    {"nodelist", 'N', "NODES", selection_option_nodes, AT(selection),
     "only jobs that ran on any of these nodes"},
    {"reservation", 0, "NAMES", selection_option_reservations, AT(selection),
     "only jobs of these reservations"},
    {"wckeys", 'W', "KEYS", selection_option_wckeys, AT(selection), "only jobs with these keys"},
    {"constraints", 'C', "FEATURES", slurm_option_words, AT(history.features),
     "only jobs that asked for all of these"},
    {"reason", 'R', "REASONS", slurm_option_words, AT(history.reasons),
     "only jobs with these reasons"},
    {"nnodes", 'i', "MIN[-MAX]", set_range, AT(history.nodes), "only jobs of so many nodes"},
    {"ncpus", 'I', "MIN[-MAX]", set_range, AT(history.cpus), "only jobs of so many CPUs"},
    {"timelimit-min", 'k', "TIME", set_limit, AT(history.limit_s.least),
     "only jobs with this time limit"},
    {"timelimit-max", 'K', "TIME", set_limit, AT(history.limit_s.most),
     "with -k: or any limit up to this"},
    {"qos", 'q', "NAMES", selection_option_qos, AT(selection), "only jobs of these QOS"},

    {"allocations", 'X', NULL, option_set_flag, AT(no_steps), "leave out the steps"},
    {"duplicates", 'D', NULL, option_set_flag, AT(every_attempt),
     "every attempt of a requeued job"},
    {"format", 'o', "FIELDS", slurm_option_fields, AT(format), "the columns: 'JobID,JobName%-30'"},
    {"fields"},
    {"brief", 'b', NULL, option_set_flag, AT(brief), "id, state and exit code"},
    {"long", 'l', NULL, option_set_flag, AT(long_form), "many more columns"},
    {"helpformat", 'e', NULL, option_set_flag, AT(lists_fields), "list the names of the fields"},
    {"noheader", 'n', NULL, option_set_flag, AT(no_header), "leave out the header"},
    {"parsable", 'p', NULL, set_style, SACCT_DELIMITED_AND_ENDED, "a | after each field"},
    {"parsable2", 'P', NULL, set_style, SACCT_DELIMITED, "a | between the fields"},
    {"delimiter", 0, "TEXT", option_set_text, AT(delimiter), "with -p or -P: in place of |"},
    {"units", 0, "K|M|G|T|P", set_unit, 0, "show memory in this unit"},
    {"noconvert", 0, NULL, option_set_flag, AT(unconverted),
     "show requests in MiB and usage in bytes"},
    {"truncate", 'T', NULL, option_set_flag, AT(clips_times), "clip times to the period"},
    {"batch-script", 'B', NULL, option_set_flag, AT(prints_scripts),
     "with -j: print the jobs' scripts"},
    {"env-vars", 0, NULL, option_set_flag, AT(prints_variables),
     "with -j: print the variables that your jobs were sent"},
    {"array", 0, NULL, option_set_flag, AT(each_task), "a line for each waiting task of an array"},
    {"expand-patterns", 0, NULL, NULL, 0, "the default: file names are shown as they are opened"},
    {"helpstate", 0, NULL, option_set_flag, AT(lists_states), "list the states"},
    {"helpreason", 0, NULL, option_set_flag, AT(lists_reasons), "list the reasons"},
    {"verbose", 'v', NULL, option_set_flag, AT(verbose), "tell which period is searched"},

    {"local", 0, NULL, NULL, 0, "the default: this cluster's jobs", "SACCT_LOCAL"},
    {"allclusters", 'L', NULL, NULL, 0, "the same, since a cluster stands alone"},
    {"federation", .environment = "SACCT_FEDERATION"},
    {"use-local-uid", .help = "a user has one id throughout the cluster",
     .support = OPTION_IGNORED},
    {"whole-hetjob", 0, "[yes|no]", .help = "a job's id lists all its components, and ID+N one",
     .support = OPTION_IGNORED},
    {"associations", 'x', "IDS", .help = "choose jobs with --user and --accounts",
     .support = OPTION_REFUSED},
    {"completion", 'c', .help = "there is one history, and no completion log",
     .support = OPTION_REFUSED},
    {"file", 'f', "PATH", option_set_text, AT(archives),
     "read an archive, or a folder of them, and not the store"},
    {"flags", 'F', "FLAGS", .help = "one scheduler starts every job", .support = OPTION_REFUSED},
    SLURM_JSON_OPTIONS(offsetof(struct sacct_options, json)),
    SLURM_COMMON_OPTIONS(struct sacct_options, 'h'),
};

const struct option_table sacct_option_table = {rows, COUNT_OF(rows)};

static void choose_format(struct sacct_options *options)
{
    if (options->brief)
        buf_add_text(&options->format, brief_format);
    if (options->long_form)
        buf_add_text(&options->format, long_format);
    const char *preferred = getenv("SACCT_FORMAT");
    if (options->format.len == 0)
        buf_add_text(&options->format, preferred && *preferred ? preferred : default_format);
}

static void choose_users(struct sacct_options *options)
{
    struct selection *selection = &options->selection;
    if (options->all_users) {
        selection->filter.n_uids = 0;
        selection->given &= ~(unsigned)SELECTION_USERS;
    } else if (!(selection->given & (SELECTION_USERS | SELECTION_JOBS)) && getuid() != 0) {
        selection_add_user(selection, getuid());
    }
}

static void choose_limits(struct slurm_bounds *limit_s)
{
    limit_s->given = limit_s->least != 0;
    if (!limit_s->most)
        limit_s->most = limit_s->least;
    else if (!limit_s->given)
        report_warning("--timelimit-max is ignored without --timelimit-min");
}

static enum err_code choose_window(struct sacct_options *options, struct err *err)
{
    struct slurm_history_filter *history = &options->history;
    history->names_jobs = options->selection.given & SELECTION_JOBS;
    history->names_states = options->selection.given & SELECTION_STATES;
    history->states = options->selection.states;
    int64_t midnight_ms = 0;
    TRY(slurm_parse_instant("today", options->now_ms, SLURM_PAST, &midnight_ms, err));
    if (options->archives) /* then the period starts at the beginning */
        slurm_history_settle_window(history, 0, 0);
    else
        slurm_history_settle_window(history, options->now_ms, midnight_ms);
    if (history->since_ms <= history->until_ms)
        return ERR_NONE;

    AUTO_BUF struct buf since = {0};
    AUTO_BUF struct buf until = {0};
    slurm_format_instant(&since, history->since_ms, "");
    slurm_format_instant(&until, history->until_ms, "");
    return err_set(err, ERR_INVALID, "Start time (%s) requested is after end time (%s)",
                   buf_text(&since), buf_text(&until));
}

enum err_code sacct_read_options(struct sacct_options *options, int argc, char **argv,
                                 struct err *err)
{
    *options = (struct sacct_options){
        .selection = SELECTION_INIT,
        .now_ms = clock_wall_ms(),
        .delimiter = "|",
    };
    int operand = 0;
    TRY(options_read_environment(&sacct_option_table, argv[0], options, err));
    TRY(options_parse(&sacct_option_table, argc, argv, options, &operand, err));
    if (operand < argc)
        return err_set(err, ERR_INVALID, "Unknown arguments: %.80s (name jobs with -j)",
                       argv[operand]);
    if (options->prints_scripts && options->prints_variables)
        return err_set(err, ERR_INVALID, "--batch-script and --env-vars are mutually exclusive");
    options->prints_scripts |= options->prints_variables;
    if (options->prints_scripts && options->archives)
        return err_set(err, ERR_INVALID, "archives hold no scripts and no environments");
    if (options->prints_scripts && !(options->selection.given & SELECTION_JOBS))
        return err_set(err, ERR_INVALID, "--%s needs jobs to be named with -j",
                       options->prints_variables ? "env-vars" : "batch-script");
    choose_format(options);
    choose_users(options);
    choose_limits(&options->history.limit_s);
    return choose_window(options, err);
}

void sacct_options_free(struct sacct_options *options)
{
    selection_free(&options->selection);
    slurm_history_filter_free(&options->history);
    buf_free(&options->format);
}
