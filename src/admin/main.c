/* main.c - drover-admin: the subcommands of `drover` that need the site file, hwloc or TLS. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "admin/commands.h"
#include "base/io.h"
#include "base/log.h"
#include "base/say.h"
#include "base/subcommand.h"
#include "net/client.h"

#define FIELD(name) offsetof(struct arguments, name)
/* clang-format off */
#define HELP_OPTION SUBCOMMAND_HELP(struct arguments)
#define FOLDER_OPTION(help) {"dir", 0, "DIR", option_set_text, FIELD(folder), help}
#define OWN_FOLDER_OPTION FOLDER_OPTION("the cluster's folder; by default your own")
#define SOCKETS_FOLDER_OPTION FOLDER_OPTION("by default that of $DROVER_SOCKET, else your own")
#define USUAL_FOLDER_OPTION FOLDER_OPTION("by default that of the usual cluster")
#define OPTIONS(specs) &(const struct option_table){specs, COUNT_OF(specs)}
/* clang-format on */

static const struct option_spec up_options[] = {
    OWN_FOLDER_OPTION,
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
    SOCKETS_FOLDER_OPTION,
    {"log-level", 0, "LEVEL", option_set_text, FIELD(log_level),
     "error, warning, info (the default) or debug, which logs every request"},
    HELP_OPTION,
};

static const struct option_spec down_options[] = {
    SOCKETS_FOLDER_OPTION,
    {"cancel-jobs", 0, NULL, option_set_flag, FIELD(cancel_jobs),
     "first cancel all jobs, and wait for them to end"},
    CLIENT_REASON_OPTION,
    HELP_OPTION,
};

static const struct option_spec check_options[] = {HELP_OPTION};

static const struct option_spec doctor_options[] = {
    USUAL_FOLDER_OPTION,
    {"json", 0, NULL, option_set_flag, FIELD(json), "print JSON"},
    {"timeout", 0, "TIME", option_set_text, FIELD(timeout),
     "how long each inquiry may take; by default 15s"},
    HELP_OPTION,
};

static const struct option_spec init_options[] = {
    {"site", 0, "FILE", option_set_text, FIELD(site), "the site file"},
    OWN_FOLDER_OPTION,
    {"listen", 0, "ADDRESS", option_set_text, FIELD(listen),
     "where nodes reach it; by default its host name, on every address"},
    {"user", 0, "NAME", option_set_text, FIELD(user), "who runs the controller; by default drover"},
    {"certificate-life", 0, "TIME", option_set_text, FIELD(certificate_life),
     "how long a certificate lasts; by default 365d"},
    HELP_OPTION,
};

static const struct option_spec token_options[] = {
    {"valid", 0, "TIME", option_set_text, FIELD(valid), "how long it lasts; by default 15m"},
    USUAL_FOLDER_OPTION,
    CLIENT_REASON_OPTION,
    HELP_OPTION,
};

static const struct option_spec join_options[] = {
    FOLDER_OPTION("the node's folder; by default your own"),
    {"token-file", 0, "FILE", option_set_text, FIELD(token_file), "in place of standard input"},
    HELP_OPTION,
};

static const struct option_spec lodge_options[] = {
    {"patience", 0, "TIME", option_set_text, FIELD(patience),
     "how long it goes on without a controller"},
    HELP_OPTION,
};

static const struct option_spec folder_options[] = {
    USUAL_FOLDER_OPTION,
    CLIENT_REASON_OPTION,
    HELP_OPTION,
};

static const struct command {
    struct subcommand form;
    subcommand_fn *run;
} commands[] = {
    {{"up", "[-- SBATCH-OPTION...]",
      "Starts a cluster in the background, or restarts whatever of it has died.",
      OPTIONS(up_options), 0, SIZE_MAX},
     up_run},
    {{"down", NULL,
      "Stops a cluster. Running jobs go on, and are recorded when it is next started.",
      OPTIONS(down_options)},
     down_run},
    {{"portal", "start|stop",
      "Starts or stops the portal on this machine. On a site's node, 'drover up' then does too.",
      OPTIONS(portal_options), 1, 1},
     portal_run},
    {{"check", "FILE", "Checks a site file, and sums up what it declares.", OPTIONS(check_options),
      1, 1},
     check_run},
    {{"doctor", NULL,
      "Checks this node, or for an administrator the cluster, and says how to fix what is wrong.",
      OPTIONS(doctor_options)},
     doctor_run},
    {{"reload", "[FILE]",
      "Puts the cluster's site file in force, or installs FILE as that. No job is disturbed.",
      OPTIONS(folder_options), 0, 1},
     reload_run},
    {{"init", NULL,
      "Makes this machine the head of a cluster that others can join, and starts its controller.",
      OPTIONS(init_options)},
     init_run},
    {{"token", "NODE", "Prints a secret token with which the node can join, once.",
      OPTIONS(token_options), 1, 1},
     token_run},
    {{"join", NULL,
      "Reads a token, makes this machine the node that it is for, and starts its agent.",
      OPTIONS(join_options), 0, SIZE_MAX},
     join_run},
    {{"lodge", "FILE", "Serves one node of an allocation. The controller has Slurm run it.",
      OPTIONS(lodge_options), 1, 1},
     lodge_run},
    {{"revoke", "NODE", "Cuts a node off, until it joins again with a new token.",
      OPTIONS(folder_options), 1, 1},
     revoke_run},
};

static enum err_code run(const struct command *command, int argc, char **argv, struct err *err)
{
    struct arguments arguments = {0};
    int first = 0;
    TRY(subcommand_read(&command->form, argc, argv, &arguments, &arguments.help, &first, err));
    if (arguments.help) {
        subcommand_print_help(&command->form);
        return ERR_NONE;
    }
    if (arguments.folder && !*arguments.folder)
        return err_set(err, ERR_INVALID, "--dir is empty");
    if (arguments.log_level)
        TRY(log_set_level(arguments.log_level, err));
    arguments.operands = argv + first;
    return command->run(&arguments, err);
}

static enum err_code choose_and_run(int argc, char **argv, struct err *err)
{
    for (size_t i = 0; argc > 0 && i < COUNT_OF(commands); i++)
        if (strcmp(argv[0], commands[i].form.name) == 0)
            return run(&commands[i], argc, argv, err);
    return err_set(err, ERR_INVALID, "this program is run by 'drover'; see 'drover --help'");
}

int main(int argc, char **argv)
{
    io_fill_standard_descriptors();
    umask(022);
    struct err err;
    if (!choose_and_run(argc - 1, argv + 1, &err))
        return EXIT_SUCCESS;
    say_failure(&err);
    return EXIT_FAILURE;
}
