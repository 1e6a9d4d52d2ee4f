/* main.c - drover-admin: the subcommands of `drover` that need the site file, hwloc or TLS. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "admin/commands.h"
#include "base/io.h"
#include "base/options.h"
#include "base/say.h"
#include "net/client.h"

#define FIELD(name) offsetof(struct arguments, name)
/* clang-format off */
#define HELP_OPTION {"help", 'h', NULL, option_set_flag, FIELD(help), "show this help"}
/* clang-format on */

static const struct option_spec up_options[] = {
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "the cluster's folder; by default your own"},
    {"site", 0, "FILE", option_set_text, FIELD(site),
     "the site file; by default the last one, or this machine"},
    {"log-level", 0, "LEVEL", option_set_text, FIELD(log_level),
     "error, warning, info (the default) or debug"},
    {"on", 0, "WHAT", option_set_text, FIELD(on),
     "slurm: get nodes from it, with the sbatch options after --; or allocation: use this one"},
    {"max-allocations", 0, "N", option_set_text, FIELD(max_allocations),
     "with --on slurm, the most at once; by default 4"},
    {"idle", 0, "TIME", option_set_text, FIELD(idle),
     "with --on slurm, how long an unused one is kept; by default 2m"},
    {"listen", 0, "ADDRESS", option_set_text, FIELD(listen),
     "where allocations reach this machine; by default its host name"},
    {"no-portal", 0, NULL, option_set_flag, FIELD(no_portal),
     "do without the portal, as DROVER_PORTAL=off does"},
    HELP_OPTION,
};

static const struct option_spec portal_options[] = {
    {"dir", 0, "DIR", option_set_text, FIELD(folder),
     "by default that of $DROVER_SOCKET, else your own"},
    {"log-level", 0, "LEVEL", option_set_text, FIELD(log_level),
     "error, warning, info (the default) or debug, which logs every request"},
    HELP_OPTION,
};

static const struct option_spec down_options[] = {
    {"dir", 0, "DIR", option_set_text, FIELD(folder),
     "by default that of $DROVER_SOCKET, else your own"},
    {"cancel-jobs", 0, NULL, option_set_flag, FIELD(cancel_jobs),
     "first cancel all jobs, and wait for them to end"},
    CLIENT_REASON_OPTION,
    HELP_OPTION,
};

static const struct option_spec check_options[] = {HELP_OPTION};

static const struct option_spec doctor_options[] = {
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "by default that of the usual cluster"},
    {"json", 0, NULL, option_set_flag, FIELD(json), "print JSON"},
    {"timeout", 0, "TIME", option_set_text, FIELD(timeout),
     "how long each inquiry may take; by default 15s"},
    HELP_OPTION,
};

static const struct option_spec init_options[] = {
    {"site", 0, "FILE", option_set_text, FIELD(site), "the site file"},
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "the cluster's folder; by default your own"},
    {"listen", 0, "ADDRESS", option_set_text, FIELD(listen),
     "where nodes reach it; by default its host name, on every address"},
    {"user", 0, "NAME", option_set_text, FIELD(user), "who runs the controller; by default drover"},
    {"certificate-life", 0, "TIME", option_set_text, FIELD(certificate_life),
     "how long a certificate lasts; by default 365d"},
    HELP_OPTION,
};

static const struct option_spec token_options[] = {
    {"valid", 0, "TIME", option_set_text, FIELD(valid), "how long it lasts; by default 15m"},
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "by default that of the usual cluster"},
    CLIENT_REASON_OPTION,
    HELP_OPTION,
};

static const struct option_spec join_options[] = {
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "the node's folder; by default your own"},
    {"token-file", 0, "FILE", option_set_text, FIELD(token_file), "in place of standard input"},
    HELP_OPTION,
};

static const struct option_spec lodge_options[] = {
    {"patience", 0, "TIME", option_set_text, FIELD(valid),
     "how long it goes on without a controller"},
    HELP_OPTION,
};

static const struct option_spec folder_options[] = {
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "by default that of the usual cluster"},
    CLIENT_REASON_OPTION,
    HELP_OPTION,
};

static const struct subcommand {
    const char *name;
    subcommand_fn *run;
    struct option_table options;
    const char *purpose;
    const char *operand; /* its one operand, as in the help; NULL if it takes none */
    const char *operand_meaning;
    size_t operand_field;
    bool operand_is_optional;
} subcommands[] = {
    {"up",
     up_run,
     {up_options, COUNT_OF(up_options)},
     "Starts a cluster in the background, or restarts whatever of it has died."},
    {"down",
     down_run,
     {down_options, COUNT_OF(down_options)},
     "Stops a cluster. Running jobs go on, and are recorded when it is next started."},
    {"portal",
     portal_run,
     {portal_options, COUNT_OF(portal_options)},
     "Starts or stops the portal on this machine. On a site's node, 'drover up' then does too.",
     " start|stop",
     "start or stop",
     FIELD(verb)},
    {"check",
     check_run,
     {check_options, COUNT_OF(check_options)},
     "Checks a site file, and sums up what it declares.",
     " FILE",
     "the site file",
     FIELD(site)},
    {"doctor",
     doctor_run,
     {doctor_options, COUNT_OF(doctor_options)},
     "Checks this node, or for an administrator the cluster, and says how to fix what is wrong."},
    {"reload",
     reload_run,
     {folder_options, COUNT_OF(folder_options)},
     "Puts the cluster's site file in force, or installs FILE as that. No job is disturbed.",
     " [FILE]",
     "the site file",
     FIELD(site),
     .operand_is_optional = true},
    {"init",
     init_run,
     {init_options, COUNT_OF(init_options)},
     "Makes this machine the head of a cluster that others can join, and starts its controller."},
    {"token",
     token_run,
     {token_options, COUNT_OF(token_options)},
     "Prints a secret token with which the node can join, once.",
     " NODE",
     "the node",
     FIELD(node)},
    {"join",
     join_run,
     {join_options, COUNT_OF(join_options)},
     "Reads a token, makes this machine the node that it is for, and starts its agent."},
    {"lodge",
     lodge_run,
     {lodge_options, COUNT_OF(lodge_options)},
     "Serves one node of an allocation. The controller has Slurm run it.",
     " FILE",
     "the file of tokens",
     FIELD(token_file)},
    {"revoke",
     revoke_run,
     {folder_options, COUNT_OF(folder_options)},
     "Cuts a node off, until it joins again with a new token.",
     " NODE",
     "the node",
     FIELD(node)},
};

static enum err_code read_arguments(const struct subcommand *command, int argc, char **argv,
                                    struct arguments *arguments, struct err *err)
{
    int next = 0;
    TRY(options_parse(&command->options, argc, argv, arguments, &next, err));
    if (command->operand && !arguments->help && (next < argc || !command->operand_is_optional)) {
        if (next == argc)
            return err_set(err, ERR_INVALID, "name %s", command->operand_meaning);
        *(const char **)((char *)arguments + command->operand_field) = argv[next++];
    }
    if (arguments->on && strcmp(arguments->on, "slurm") == 0) {
        arguments->passed = argv + next;
        arguments->passed_count = argc - next;
        next = argc;
    } else if (arguments->max_allocations || arguments->idle) {
        return err_set(err, ERR_INVALID, "--max-allocations and --idle go with --on slurm");
    }
    if (next < argc && command->run == join_run)
        return err_set(
            err, ERR_INVALID,
            "a token is read from standard input or a file, since anyone can see a command line");
    if (next < argc)
        return err_set(err, ERR_INVALID, "unexpected argument '%.80s'", argv[next]);
    if (arguments->folder && !*arguments->folder)
        return err_set(err, ERR_INVALID, "--dir is empty");
    return ERR_NONE;
}

static int run(const struct subcommand *command, int argc, char **argv)
{
    struct arguments arguments = {0};
    struct err err;
    if (read_arguments(command, argc, argv, &arguments, &err)) {
        say_error("%s; see 'drover %s --help'", err.message, command->name);
        return EXIT_FAILURE;
    }
    if (arguments.help) {
        printf("Usage: drover %s [OPTION]...%s\n%s\n\n", command->name,
               command->operand ? command->operand : "", command->purpose);
        options_print_help(&command->options, stdout);
    } else if (command->run(&arguments, &err)) {
        say_failure(&err);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    io_fill_standard_descriptors();
    umask(022);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return run(&subcommands[i], argc - 1, argv + 1);
    say_error("this program is run by 'drover'; see 'drover --help'");
    return EXIT_FAILURE;
}
