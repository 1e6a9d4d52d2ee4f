/* drover.c - the `drover` command: it finds the subcommand, which is built in or a program. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/report.h"

/* These need libraries that would slow the start of every other command. */
static int run_in(const char *name, int argc, char **argv)
{
    AUTO_FREE char *folder = paths_program_folder();
    AUTO_FREE char *program = xasprintf("%s/%s", folder, name);
    AUTO_FREE char **words = xcalloc((size_t)argc + 2, sizeof *words);
    words[0] = program;
    memcpy(words + 1, argv, (size_t)argc * sizeof *words);
    execv(program, words);
    report_error("cannot run %s: %s", program, strerror(errno));
    return EXIT_FAILURE;
}

static int run_in_admin(int argc, char **argv)
{
    return run_in("drover-admin", argc, argv);
}

static int run_in_app(int argc, char **argv)
{
    return run_in("drover-app", argc, argv);
}

static int run_in_convert(int argc, char **argv)
{
    return run_in("drover-convert", argc, argv);
}

static int run_in_demo(int argc, char **argv)
{
    return run_in("drover-demo", argc, argv);
}

static int run_in_fs(int argc, char **argv)
{
    return run_in("drover-fs", argc, argv);
}

static int run_in_fleet(int argc, char **argv)
{
    return run_in("drover-fleet", argc, argv);
}

static int run_in_sim(int argc, char **argv)
{
    return run_in("drover-sim", argc, argv);
}

static int run_in_store(int argc, char **argv)
{
    return run_in("drover-store", argc, argv);
}

static int run_in_why(int argc, char **argv)
{
    return run_in("drover-why", argc, argv);
}

static int run_for_portal(int argc, char **argv)
{
    bool is_service = argc > 1 && (strcmp(argv[1], "start") == 0 || strcmp(argv[1], "stop") == 0);
    return (is_service ? run_in_admin : run_in_fleet)(argc, argv);
}

static const struct subcommand {
    const char *name;
    command_fn *run;
    const char *help;
} subcommands[] = {
    {"submit", drover_submit_main, "queue a script or a command"},
    {"lint", drover_lint_main, "check a job script, with no cluster"},
    {"jobs", drover_jobs_main, "list your jobs"},
    {"logs", drover_logs_main, "show a job's output, or follow it"},
    {"why", run_in_why, "tell why a job waits and what would help, or how it ended"},
    {"wait", drover_wait_main, "wait for jobs to end, and exit with their status"},
    {"cancel", drover_cancel_main, "cancel jobs"},
    {"restage", drover_restage_main, "try a job's failed stage-out again"},
    {"nodes", drover_nodes_main, "list the nodes, and how much of them is in use"},
    {"top", drover_top_main, "watch the cluster and its queue"},
    {"up", run_in_admin, "start a cluster, or restart whatever of it has died"},
    {"down", run_in_admin, "stop a cluster"},
    {"demo", run_in_demo, "rehearse a site, and fill it with jobs to watch"},
    {"pools", run_in_fleet, "list the allocations that the cluster has from Slurm, or waits for"},
    {"reload", run_in_admin, "put a changed site file in force"},
    {"check", run_in_admin, "check a site file"},
    {"describe", run_in_fleet, "print the hardware, storage and policies as Markdown"},
    {"app", run_in_app, "list or check the portal's interactive apps"},
    {"init", run_in_admin, "make this machine the head of a cluster that others can join"},
    {"token", run_in_admin, "make a token with which a node can join"},
    {"join", run_in_admin, "make this machine a node, with a token"},
    {"revoke", run_in_admin, "cut a node off"},
    {"store", run_in_store, "back up, restore or move the cluster's store, and read its archives"},
    {"quota", run_in_fs, "show your space on each file system, and its limits"},
    {"fs", run_in_fs, "scan, purge and back up file systems, and bring files back"},
    {"condo", run_in_fleet, "list the condos, and manage their members"},
    {"maintenance", run_in_fleet, "declare, list or end times when nodes take no jobs"},
    {"reboot", run_in_fleet, "reboot nodes as they go idle, a few at a time"},
    {"advisory", run_in_fleet, "record security advisories, and shut nodes down for them"},
    {"drift", run_in_fleet, "list the nodes that differ from the site's baseline"},
    {"inventory", run_in_fleet,
     "list, set or import the owners, warranties and retirement of nodes"},
    {"repair", run_in_fleet, "list, open or close faults of the hardware"},
    {"audit", run_in_fleet, "list administrative actions: who, when, what and why"},
    {"notices", run_in_fleet, "show the notices to you, or send one"},
    {"portal", run_for_portal, "make, list or revoke tokens for the portal, or start or stop it"},
    {"import", run_in_convert, "make a site file of a slurm.conf, or take in Slurm's history"},
    {"export", run_in_convert, "write a site as Slurm's configuration"},
    {"sim", run_in_sim, "replay a log of jobs, to try a policy or a machine"},
};

static void print_help(FILE *out)
{
    fputs("Usage: drover COMMAND [ARGUMENT]...\n\n", out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(out, "  %-12s %s\n", subcommands[i].name, subcommands[i].help);
    fputs("\n'drover COMMAND --help' tells more, and 'drover --version' gives the version.\n"
          "Jobs are run and watched with sbatch, squeue, sinfo, scancel, scontrol and sacct.\n",
          out);
}

static int run_subcommand(int argc, char **argv)
{
    struct spelling spelling = {.typed = argv[0]};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (strcmp(argv[0], subcommands[i].name) == 0)
            return subcommands[i].run(argc, argv);
        spelling_offer(&spelling, subcommands[i].name);
    }
    if (spelling_is_close(&spelling))
        report_error("unknown command '%.80s'; did you mean '%s'?", argv[0], spelling.nearest);
    else
        report_error("unknown command '%.80s'; see 'drover --help'", argv[0]);
    return EXIT_FAILURE;
}

static bool is_form_of(const char *word, const char *name, const char *letter)
{
    return strcmp(word + (text_starts_with(word, "--") ? 2 : 0), name) == 0 ||
           strcmp(word, letter) == 0;
}

int drover_main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_FAILURE;
    }
    if (is_form_of(argv[1], "version", "-V")) {
        puts("drover " DROVER_VERSION);
        return EXIT_SUCCESS;
    }
    if (!is_form_of(argv[1], "help", "-h"))
        return run_subcommand(argc - 1, argv + 1);
    if (argc > 2)
        return run_subcommand(2, (char *[]){argv[2], "--help", NULL});
    print_help(stdout);
    return EXIT_SUCCESS;
}
