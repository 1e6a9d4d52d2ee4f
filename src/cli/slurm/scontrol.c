/* scontrol.c - scontrol's options and commands, from the command line or from standard input. */
#include "cli/slurm/scontrol.h"

#include <string.h>
#include <unistd.h>

#include "base/catalogue.h"
#include "base/strlist.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/console.h"
#include "dialect/slurm/job_edits.h"
#include "dialect/slurm/keywords.h"
#include "dialect/slurm/version.h"
#include "net/client.h"
#include "net/reload.h"

#define SYNOPSIS "[OPTION]... [COMMAND]"
#define ANY_NUMBER SIZE_MAX
#define SETTING(member) offsetof(struct scontrol, member)

static const struct option_spec options[] = {
    {"all", 'a', .help = "show every partition, as is always done", "SCONTROL_ALL"},
    {"details", 'd', NULL, option_set_flag, SETTING(style.details), "show what is on each node"},
    {"federation", .help = "show every cluster, which is this one", "SCONTROL_FEDERATION"},
    {"future", 'F', .help = "show future nodes, of which there are none", "SCONTROL_FUTURE"},
    {"hide", .help = "leave out hidden partitions, of which there are none"},
    {"local", .help = "show only this cluster", "SCONTROL_LOCAL"},
    {"oneliner", 'o', NULL, option_set_flag, SETTING(style.one_line), "a line for each record"},
    {"quiet", 'Q', NULL, option_set_flag, SETTING(quiet), "say nothing of jobs that are gone"},
    {"sibling", .help = "there is no federation", "SCONTROL_SIBLING", OPTION_IGNORED},
    {"uid", 'u', "USER", .help = "run the command as that user", .support = OPTION_REFUSED},
    {"verbose", 'v', .help = "there is nothing more to tell", .support = OPTION_IGNORED},
    CLIENT_REASON_OPTION,
    SLURM_JSON_OPTIONS(SETTING(json)),
    SLURM_COMMON_OPTIONS(struct scontrol, 'h'),
};

static const struct option_table table = {options, COUNT_OF(options)};

static enum err_code ping(struct scontrol_request *request, struct err *err)
{
    Health *health = NULL;
    if (client_ping(NULL, request->arena, &health, err)) {
        char host[256] = "";
        gethostname(host, sizeof host - 1);
        printf("Slurmctld(primary) at %s is DOWN\n", host);
        return err->code;
    }
    printf("Slurmctld(primary) at %s is UP\n", health->host);
    if (*health->alarm)
        printf("Alarm: %s\n", health->alarm);
    if (*health->site_problem)
        printf("An earlier site file is in force: %s\n", health->site_problem);
    return ERR_NONE;
}

static enum err_code reconfigure(struct scontrol_request *request, struct err *err)
{
    Health *health = NULL;
    return reload_site(request->arena, &health, err);
}

static enum err_code version(UNUSED struct scontrol_request *request, UNUSED struct err *err)
{
    puts(SLURM_VERSION_LINE);
    return ERR_NONE;
}

static enum err_code turn_on(struct scontrol_request *request, UNUSED struct err *err)
{
    *(bool *)((char *)request->scontrol + request->variant) = true;
    return ERR_NONE;
}

static enum err_code already_so(UNUSED struct scontrol_request *request, UNUSED struct err *err)
{
    return ERR_NONE;
}

static scontrol_fn help;

#define ON_JOBS(action) scontrol_act, JOB_ACTION__##action, 1, ANY_NUMBER
#define ON_RESERVATION(verb) \
    scontrol_change_reservation, CHANGE_RESERVATION__VERB__##verb, 1, ANY_NUMBER
#define NO_LOG_LEVEL "a daemon's log level is set when it starts"

static const struct command {
    struct slurm_keyword keyword;
    const char *help; /* or why it is refused; NULL to leave it out of the help */
    scontrol_fn *run; /* NULL if it is refused */
    size_t variant;
    size_t fewest_words;
    size_t most_words;
} commands[] = {
    {{"show", 3},
     "job, node, partition, reservation, config, hostnames, hostlist",
     scontrol_show,
     0,
     1,
     2},
    {{"update", 1},
     "JobId=JOBS, NodeName=NODES or ReservationName=NAME, and KEY=VALUE...",
     scontrol_update,
     0,
     1,
     ANY_NUMBER},
    {{"create", 2}, "reservation KEY=VALUE...", ON_RESERVATION(CREATE)},
    {{"delete", 3}, "ReservationName=NAME", ON_RESERVATION(DELETE)},
    {{"hold", 4}, "JOBS: keep them from starting", ON_JOBS(HOLD)},
    {{"uhold", 2}, "JOBS: the same, but their owners may release them", ON_JOBS(USER_HOLD)},
    {{"holdu", 5}, NULL, ON_JOBS(USER_HOLD)},
    {{"release", 3}, "JOBS: let them start", ON_JOBS(RELEASE)},
    {{"requeue", 3}, "JOBS: run them again", ON_JOBS(REQUEUE)},
    {{"requeuehold", 8}, "JOBS: requeue and hold them", ON_JOBS(REQUEUE_HOLD)},
    {{"suspend", 2}, "JOBS: stop their processes", ON_JOBS(SUSPEND)},
    {{"resume", 3}, "JOBS: let their processes go on", ON_JOBS(RESUME)},
    {{"reboot", 3},
     "[ASAP] [nextstate=RESUME|DOWN] [reason=WHY] NODES or ALL",
     scontrol_reboot,
     0,
     0,
     4},
    {{"cancel_reboot", 3},
     "NODES: withdraw reboots that have not been issued",
     scontrol_cancel_reboot,
     0,
     1,
     1},
    {{"write", 2}, "batch_script JOB [FILE or -]", scontrol_write, 0, 1, 3},
    {{"notify", 1}, "JOB MESSAGE...: write to its error file", scontrol_notify, 0, 2, ANY_NUMBER},
    {{"wait_job", 2}, "JOB: succeed if it has its nodes", scontrol_wait_job, 0, 1, 1},
    {{"listpids", 1}, "[JOB[.STEP] or *] [NODE]: list processes", scontrol_list_pids, 0, 0, 2},
    {{"pidinfo", 3}, "PID: tell which job a process here is in", scontrol_pid_info, 0, 1, 1},
    {{"completing", 2}, "list the jobs that are being stopped", scontrol_completing},
    {{"ping", 3}, "tell whether the controller answers", ping},
    {{"reconfigure", 3}, "have the controller read the site file again", reconfigure},
    {{"version", 4}, "show the version", version},
    {{"help", 2}, "list the commands", help},
    {{"all", 3}, NULL, already_so},
    {{"hide", 2}, NULL, already_so},
    {{"verbose", 4}, NULL, already_so},
    {{"details", 3}, NULL, turn_on, SETTING(style.details)},
    {{"oneliner", 1}, NULL, turn_on, SETTING(style.one_line)},
    {{"quiet", 4}, NULL, turn_on, SETTING(quiet)},
    {{"exit", 2}, NULL, turn_on, SETTING(finished)},
    {{"quit", 4}, NULL, turn_on, SETTING(finished)},

    {{"abort", 5}, "stop the cluster with 'drover down'"},
    {{"cluster", 2}, "a cluster is chosen by DROVER_SOCKET"},
    {{"errnumstr", 2}, "errors are told in words, and have no numbers"},
    {{"fsdampeningfactor", 2}, "Fair Tree has no dampening factor"},
    {{"getaddrs", 4}, "a node's address is in the site file"},
    {{"getent", 4}, "nodes keep no list of users; use getent"},
    {{"hash_file", 6}, "the commands read no file whose hash could differ"},
    {{"hash_value", 6}, "the commands read no file whose hash could differ"},
    {{"listjobs", 5}, "use 'squeue -w NODE'"},
    {{"liststeps", 5}, "use 'squeue -s -w NODE'"},
    {{"power", 3}, "nodes are not powered down when idle"},
    {{"schedloglevel", 2}, NO_LOG_LEVEL},
    {{"setdebug", 2}, NO_LOG_LEVEL},
    {{"setdebugflags", 9}, NO_LOG_LEVEL},
    {{"shutdown", 3}, "stop the cluster with 'drover down'"},
    {{"takeover", 2}, "a standby takes over by itself; run 'drover down' on the leader"},
    {{"token", 3}, "callers are known by their Unix socket, and need no token"},
    {{"top", 3}, "put other jobs back with 'scontrol update JobId=JOBS Nice=100'"},
};

static void catalogue_commands(void)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        catalogue_add("Commands", commands[i].keyword.name,
                      commands[i].run ? OPTION_HONOURED : OPTION_REFUSED, commands[i].help);
    scontrol_catalogue_entities();
    scontrol_catalogue_targets();
    slurm_catalogue_job_keys();
}

static void print_commands(void)
{
    if (catalogue_is_wanted()) {
        catalogue_commands();
        return;
    }
    puts("Commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].run && commands[i].help)
            printf("  %-13s %s\n", commands[i].keyword.name, commands[i].help);
}

static enum err_code help(UNUSED struct scontrol_request *request, UNUSED struct err *err)
{
    print_commands();
    return ERR_NONE;
}

static enum err_code dispatch(const char *name, struct scontrol_request *request, struct err *err)
{
    const struct command *command = SLURM_KEYWORD_FIND(commands, name);
    if (!command || slurm_keyword_value(name))
        return err_set(err, ERR_INVALID, "invalid keyword: %.80s; 'scontrol help' lists them",
                       name);
    if (!command->run)
        return err_set(err, ERR_INVALID, "%s is not supported: %s", command->keyword.name,
                       command->help);
    if (request->count < command->fewest_words || request->count > command->most_words)
        return err_set(err, ERR_INVALID, "too %s arguments for keyword:%s",
                       request->count < command->fewest_words ? "few" : "many",
                       command->keyword.name);
    request->variant = command->variant;
    return command->run(request, err);
}

static int run_command(void *context, char **words, size_t count)
{
    struct scontrol *scontrol = context;
    AUTO_ARENA struct arena arena = {0};
    struct scontrol_request request = {scontrol, words + 1, count - 1, .arena = &arena};
    struct err err;
    if (dispatch(words[0], &request, &err) == ERR_NONE)
        return request.failed ? EXIT_FAILURE : EXIT_SUCCESS;
    if (scontrol->quiet && err.code == ERR_NO_SUCH_JOB)
        return EXIT_FAILURE;
    return slurm_report_failure(NULL, &err);
}

int scontrol_main(int argc, char **argv)
{
    struct scontrol scontrol = {0};
    struct err err;
    int first = 0;
    int status = 0;
    if (options_read_environment(&table, argv[0], &scontrol, &err) ||
        options_parse(&table, argc, argv, &scontrol, &first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&scontrol.common, &table, SYNOPSIS, &status)) {
        if (scontrol.common.help)
            print_commands();
        return status;
    }
    if (first == argc)
        return console_run(run_command, &scontrol, &scontrol.finished);
    return run_command(&scontrol, argv + first, (size_t)(argc - first));
}
