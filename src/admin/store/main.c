/* main.c - drover-store: `drover store`, which works on a cluster's store and not through it. */
#include <glib.h>
#include <signal.h>
#include <sys/stat.h>

#include "admin/folder.h"
#include "admin/store/commands.h"
#include "base/io.h"
#include "base/say.h"
#include "base/subcommand.h"
#include "net/client.h"

#define FIELD(name) offsetof(struct store_arguments, name)
/* clang-format off */
#define HELP_OPTION SUBCOMMAND_HELP(struct store_arguments)
#define FOLDER_OPTION \
    {"dir", 0, "DIR", option_set_text, FIELD(folder), "by default that of the usual cluster"}
#define SITE_OPTION \
    {"site", 0, "FILE", option_set_text, FIELD(site), "a site file to go on with, in place of its own"}
#define OPTIONS(specs) &(const struct option_table){specs, COUNT_OF(specs)}
#define PREFIX "store "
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

static const struct command {
    struct subcommand form;
    store_command_fn *run;
    bool is_unlisted;
} commands[] = {
    {{PREFIX "backup", "FILE", "Writes the whole cluster to one file, while it runs.",
      OPTIONS(backup_options), 1, 1},
     store_backup_run},
    {{PREFIX "verify", "FILE", "Checks a backup, an archive or a folder of archives.",
      OPTIONS(bare_options), 1, 1},
     store_verify_run},
    {{PREFIX "restore", "FILE", "Brings a cluster back from a backup, into an empty store.",
      OPTIONS(restore_options), 1, 1},
     store_restore_run},
    {{PREFIX "move", "STORE", "Moves a stopped cluster's store to a PostgreSQL URL, or to sqlite.",
      OPTIONS(move_options), 1, 1},
     store_move_run},
    {{PREFIX "audit", "[ARCHIVES]", "Lists the audit entries that were archived.",
      OPTIONS(listing_options), 0, 1},
     store_audit_run},
    {{PREFIX "notices", "[ARCHIVES]", "Lists the notices that were archived.",
      OPTIONS(listing_options), 0, 1},
     store_notices_run},
    {{PREFIX "recall", "ARCHIVES", "Serves 'sacct --file'.", OPTIONS(bare_options), 1, 1},
     store_recall_run,
     .is_unlisted = true},
};

static const char *verb_of(const struct command *command)
{
    return command->form.name + strlen(PREFIX);
}

static void print_commands(FILE *out)
{
    fputs("Usage: drover store COMMAND [OPTION]... [OPERAND]\n\n", out);
    for (const struct command *each = commands; each < commands + COUNT_OF(commands); each++)
        if (!each->is_unlisted)
            fprintf(out, "  %-8s %-11s %s\n", verb_of(each), each->form.operands,
                    each->form.purpose);
    fputs("\n'sacct --file ARCHIVES' lists the jobs that were archived.\n", out);
}

static enum err_code run(const struct command *command, int argc, char **argv, struct err *err)
{
    struct store_arguments arguments = {0};
    int first = 0;
    TRY(subcommand_read(&command->form, argc, argv, &arguments, &arguments.help, &first, err));
    if (arguments.help) {
        subcommand_print_help(&command->form);
        return ERR_NONE;
    }
    arguments.operand = argv[first];
    if (arguments.operand && !*arguments.operand)
        return err_set(err, ERR_INVALID, "%s is empty", command->form.operands);
    if (arguments.folder && !*arguments.folder)
        return err_set(err, ERR_INVALID, "--dir is empty");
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

/* The words are those typed after `drover store`. */
static enum err_code choose_and_run(int argc, char **argv, struct err *err)
{
    if (argc < 1) {
        print_commands(stderr);
        return err_set(err, ERR_INVALID, "name a command");
    }
    if (g_str_equal(argv[0], "--help") || g_str_equal(argv[0], "-h")) {
        print_commands(stdout);
        return ERR_NONE;
    }
    struct spelling spelling = {.typed = argv[0]};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (g_str_equal(argv[0], verb_of(&commands[i])))
            return run(&commands[i], argc, argv, err);
        spelling_offer(&spelling, verb_of(&commands[i]));
    }
    return subcommand_refuse_unknown("command", &spelling, "store", err);
}

int main(int argc, char **argv)
{
    io_fill_standard_descriptors();
    umask(022);
    signal(SIGXFSZ, SIG_IGN);
    struct err err;
    if (!choose_and_run(argc - 2, argv + 2, &err))
        return EXIT_SUCCESS;
    say_error("%s", err.message);
    return EXIT_FAILURE;
}
