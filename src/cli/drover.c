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

static bool is_form_of(const char *word, const char *name, const char *letter)
{
    return strcmp(word + (text_starts_with(word, "--") ? 2 : 0), name) == 0 ||
           strcmp(word, letter) == 0;
}

/* Two programs share its verbs, and the one that gives the help knows only its own. */
static int run_for_portal(int argc, char **argv)
{
    if (argc == 2 && *argv[1] == '-' && is_form_of(argv[1], "help", "-h")) {
        puts("Usage: drover portal start|stop [OPTION]...\n\n"
             "  start     Starts the portal on this machine.\n"
             "  stop      Stops it.\n");
        fflush(stdout);
    }
    bool is_service = argc > 1 && (strcmp(argv[1], "start") == 0 || strcmp(argv[1], "stop") == 0);
    return run_in(is_service ? "drover-admin" : "drover-fleet", argc, argv);
}

static const struct entry {
    const char *name;
    const char *program; /* NULL if it is built in */
    const char *help;
    command_fn *run;
} subcommands[] = {
    {"submit", NULL, "queue a script or a command", drover_submit_main},
    {"lint", NULL, "check a job script, with no cluster", drover_lint_main},
    {"jobs", NULL, "list your jobs", drover_jobs_main},
    {"logs", NULL, "show a job's output, or follow it", drover_logs_main},
    {"why", "drover-why", "tell why a job waits and what would help, or how it ended"},
    {"wait", NULL, "wait for jobs to end, and exit with their status", drover_wait_main},
    {"cancel", NULL, "cancel jobs", drover_cancel_main},
    {"restage", NULL, "try a job's failed stage-out again", drover_restage_main},
    {"nodes", NULL, "list the nodes, and how much of them is in use", drover_nodes_main},
    {"top", NULL, "watch the cluster and its queue", drover_top_main},
    {"up", "drover-admin", "start a cluster, or restart whatever of it has died"},
    {"down", "drover-admin", "stop a cluster"},
    {"demo", "drover-demo", "rehearse a site, and fill it with jobs to watch"},
    {"pools", "drover-fleet", "list the allocations that the cluster has from Slurm, or waits for"},
    {"reload", "drover-admin", "put a changed site file in force"},
    {"check", "drover-admin", "check a site file"},
    {"doctor", "drover-admin", "check this node or the cluster, and say how to fix faults"},
    {"describe", "drover-fleet", "print the hardware, storage and policies as Markdown"},
    {"app", "drover-app", "list or check the portal's interactive apps"},
    {"init", "drover-admin", "make this machine the head of a cluster that others can join"},
    {"token", "drover-admin", "make a token with which a node can join"},
    {"join", "drover-admin", "make this machine a node, with a token"},
    {"revoke", "drover-admin", "cut a node off"},
    {"store", "drover-store",
     "back up, restore or move the cluster's store, and read its archives"},
    {"quota", "drover-fs", "show your space on each file system, and its limits"},
    {"fs", "drover-fs", "scan, purge and back up file systems, and bring files back"},
    {"condo", "drover-fleet", "list the condos, and manage their members"},
    {"maintenance", "drover-fleet", "declare, list or end times when nodes take no jobs"},
    {"reboot", "drover-fleet", "reboot nodes as they go idle, a few at a time"},
    {"advisory", "drover-fleet", "record security advisories, and shut nodes down for them"},
    {"drift", "drover-fleet", "list the nodes that differ from the site's baseline"},
    {"inventory", "drover-fleet",
     "list, set or import the owners, warranties and retirement of nodes"},
    {"repair", "drover-fleet", "list, open or close faults of the hardware"},
    {"audit", "drover-fleet", "list administrative actions: who, when, what and why"},
    {"notices", "drover-fleet", "show the notices to you, or send one"},
    {"portal", NULL, "make, list or revoke tokens for the portal, or start or stop it",
     run_for_portal},
    {"import", "drover-convert", "make a site file of a slurm.conf, or take in Slurm's history"},
    {"export", "drover-convert", "write a site as Slurm's configuration"},
    {"sim", "drover-sim", "replay a log of jobs, to try a policy or a machine"},
};

static void print_help(FILE *out)
{
    fputs("Usage: drover COMMAND [ARGUMENT]...\n\n", out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(out, "  %-12s %s\n", subcommands[i].name, subcommands[i].help);
    fputs(
        "\n'drover COMMAND --help' tells more, and 'drover --version' gives the version.\n"
        "Jobs can also be run and watched with Slurm's sbatch, srun, squeue, sacct and the rest,\n"
        "or with the qsub, qstat and qdel of PBS and Grid Engine.\n",
        out);
}

static int run_subcommand(int argc, char **argv)
{
    struct spelling spelling = {.typed = argv[0]};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        const struct entry *row = &subcommands[i];
        if (strcmp(argv[0], row->name) == 0)
            return row->program ? run_in(row->program, argc, argv) : row->run(argc, argv);
        spelling_offer(&spelling, row->name);
    }
    if (spelling_is_close(&spelling))
        report_error("unknown command '%.80s'; did you mean '%s'?", argv[0], spelling.nearest);
    else
        report_error("unknown command '%.80s'; see 'drover --help'", argv[0]);
    return EXIT_FAILURE;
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
