/* main.c - drover-store: `drover store`, which works on a cluster's store and not through it. */
#include <glib.h>
#include <signal.h>
#include <sys/stat.h>

#include "admin/folder.h"
#include "admin/store/commands.h"
#include "base/io.h"
#include "base/say.h"
#include "net/client.h"

#define FIELD(name) offsetof(struct store_arguments, name)
/* clang-format off */
#define HELP_OPTION {"help", 'h', NULL, option_set_flag, FIELD(help), "show this help"}
#define FOLDER_OPTION \
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "by default that of the usual cluster"}
#define SITE_OPTION \
    {"site", 0, "FILE", option_set_text, FIELD(site), "a site file to go on with, in place of its own"}
#define TABLE(options) {options, COUNT_OF(options)}
/* clang-format on */

static const struct option_spec bare_options[] = {HELP_OPTION};
static const struct option_spec backup_options[] = {FOLDER_OPTION, HELP_OPTION};
static const struct option_spec move_options[] = {FOLDER_OPTION, SITE_OPTION, HELP_OPTION};

static const struct option_spec listing_options[] = {
    FOLDER_OPTION,
    SHEET_OPTIONS(struct store_arguments),
    HELP_OPTION,
};

static const struct option_spec restore_options[] = {
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "the cluster's folder; by default your own"},
    {"store", 0, "STORE", option_set_text, FIELD(store),
     "sqlite or a PostgreSQL URL; by default as in the site file"},
    SITE_OPTION,
    {"exact", 0, NULL, option_set_flag, FIELD(is_exact),
     "the controller has not run since the backup: hold no job, and skip no id"},
    {"next-job-id", 0, "ID", option_set_text, FIELD(next_job_id),
     "an id above all that were ever given; by default a million or more are skipped"},
    {"listen", 0, "ADDRESS", option_set_text, FIELD(listen),
     "where nodes reach this head; by default where they reached the old one"},
    {"user", 0, "NAME", option_set_text, FIELD(user),
     "who runs the controller; by default as before"},
    HELP_OPTION,
};

static const struct subcommand {
    const char *name;
    store_command_fn *run;
    struct option_table options;
    const char *operand; /* in brackets if it is optional */
    const char *purpose; /* NULL if it is not for people */
} subcommands[] = {
    {"backup", store_backup_run, TABLE(backup_options), "FILE",
     "write the whole cluster to one file, while it runs"},
    {"verify", store_verify_run, TABLE(bare_options), "FILE",
     "check a backup, an archive or a folder of archives"},
    {"restore", store_restore_run, TABLE(restore_options), "FILE",
     "bring a cluster back from a backup, into an empty store"},
    {"move", store_move_run, TABLE(move_options), "STORE",
     "move a stopped cluster's store to a PostgreSQL URL, or to sqlite"},
    {"audit", store_audit_run, TABLE(listing_options), "[ARCHIVES]",
     "list the audit entries that were archived"},
    {"notices", store_notices_run, TABLE(listing_options), "[ARCHIVES]",
     "list the notices that were archived"},
    {"recall", store_recall_run, TABLE(bare_options), "ARCHIVES"},
};

static void print_help(FILE *out)
{
    fputs("Usage: drover store COMMAND [OPTION]... [OPERAND]\n\n", out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (subcommands[i].purpose)
            fprintf(out, "  %-8s %-11s %s\n", subcommands[i].name, subcommands[i].operand,
                    subcommands[i].purpose);
    fputs("\n'sacct --file ARCHIVES' lists the jobs that were archived.\n", out);
}

static enum err_code read_arguments(const struct subcommand *command, int argc, char **argv,
                                    struct store_arguments *arguments, struct err *err)
{
    int next = 0;
    TRY(options_parse(&command->options, argc, argv, arguments, &next, err));
    arguments->operand = next < argc ? argv[next++] : NULL;
    if (next < argc)
        return err_set(err, ERR_INVALID, "unexpected argument '%.80s'", argv[next]);
    if (arguments->operand ? !*arguments->operand : !arguments->help && *command->operand != '[')
        return err_set(err, ERR_INVALID, "name the %s", command->operand);
    if (arguments->folder && !*arguments->folder)
        return err_set(err, ERR_INVALID, "--dir is empty");
    return ERR_NONE;
}

static enum err_code run_in_folder(const struct subcommand *command,
                                   struct store_arguments arguments, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    g_autofree char *folder = NULL;
    if (arguments.folder || command->run == store_restore_run)
        TRY(folder_choose(arguments.folder, &folder, err));
    else
        folder = g_path_get_dirname(client_socket_path(&arena));
    arguments.folder = folder;
    TRY(command->run(&arguments, err));
    return fflush(stdout) || ferror(stdout) ? err_sys(err, "cannot write the output") : ERR_NONE;
}

static int run(const struct subcommand *command, int argc, char **argv)
{
    struct store_arguments arguments = {0};
    struct err err;
    if (read_arguments(command, argc, argv, &arguments, &err)) {
        say_error("%s; see 'drover store %s --help'", err.message, command->name);
        return EXIT_FAILURE;
    }
    if (arguments.help) {
        printf("Usage: drover store %s [OPTION]... %s\nTo %s.\n\n", command->name, command->operand,
               command->purpose ? command->purpose : "serve 'sacct --file'");
        options_print_help(&command->options, stdout);
    } else if (run_in_folder(command, arguments, &err)) {
        say_error("%s", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

/* argv[1] is "store". */
int main(int argc, char **argv)
{
    io_fill_standard_descriptors();
    umask(022);
    signal(SIGXFSZ, SIG_IGN);
    const char *name = argc > 2 ? argv[2] : "";
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (g_str_equal(name, subcommands[i].name))
            return run(&subcommands[i], argc - 2, argv + 2);
    bool wants_help = g_str_equal(name, "--help") || g_str_equal(name, "-h");
    if (*name && !wants_help)
        say_error("unknown command 'store %.80s'; see 'drover store --help'", name);
    else
        print_help(wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_FAILURE;
}
