/* main.c - drover-convert: `drover import` and `drover export`. */
#include <string.h>

#include "base/io.h"
#include "base/number.h"
#include "base/say.h"
#include "base/subcommand.h"
#include "convert/export.h"
#include "convert/files.h"
#include "convert/history.h"
#include "model/past.h"
#include "net/client.h"

struct settings {
    bool help;
    struct slurm_paths paths;
    const char *next_id;
    const char *out;
    const char *controller;
    bool force;
};

static enum err_code import_slurm(struct settings *settings, const char *path, struct err *err)
{
    __attribute__((cleanup(conf_free))) struct conf conf = {0};
    AUTO_BUF struct buf site = {0};
    AUTO_BUF struct buf notes = {0};
    struct slurm_files files;
    settings->paths.main = path;
    enum err_code code = files_read(&settings->paths, &conf, &files, err);
    if (!code)
        code = draft_site(&conf, &files, &site, err);
    conf_format_notes(&conf, &notes);
    fputs(buf_text(&notes), stderr);
    fputs(buf_text(&site), stdout);
    return code;
}

static enum err_code import_sacct(struct settings *settings, const char *path, struct err *err)
{
    int64_t next_id = 0;
    if (settings->next_id && number_parse(settings->next_id, 1, PAST_LARGEST_ID, &next_id, err))
        return err_prefix(err, "--next-id");
    return history_import(path, (uint64_t)next_id, err);
}

static enum err_code write_files(const struct settings *settings, const struct outbound *outbound,
                                 struct err *err)
{
    TRY(io_make_folders(settings->out, 0755, err));
    AUTO_FREE char *main_file = xasprintf("%s/%s", settings->out, export_file_names[EXPORT_MAIN]);
    g_autofree char *former = NULL;
    if (!settings->force && g_file_get_contents(main_file, &former, NULL, NULL) &&
        !g_str_has_prefix(former, EXPORT_HEADING))
        return err_set(err, ERR_EXISTS, "%s is not from an export; --force replaces it", main_file);
    for (size_t i = 0; i < EXPORT_FILES; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", settings->out, export_file_names[i]);
        g_autoptr(GError) fault = NULL;
        if (!g_file_set_contents(path, buf_text(&outbound->files[i]), -1, &fault))
            return err_set(err, ERR_SYSTEM, "%s", fault->message);
    }
    return ERR_NONE;
}

static enum err_code export_slurm(struct settings *settings, const char *path, struct err *err)
{
    if (!settings->out)
        return err_set(err, ERR_INVALID, "name a folder with --out");
    g_autofree char *host = g_strdup(g_get_host_name());
    *strchrnul(host, '.') = '\0';
    struct site *site = NULL;
    TRY(site_load(path, &site, err));
    struct outbound outbound = {site, settings->controller ? settings->controller : host};
    export_site(&outbound);
    enum err_code code = write_files(settings, &outbound, err);
    if (!code)
        fputs(buf_text(&outbound.notes), stderr);
    export_free(&outbound);
    site_free(site);
    return code;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec slurm_options[] = {
    {"accounts", 0, "FILE", option_set_text, FIELD(paths.accounts), "from: sacctmgr dump CLUSTER"},
    {"qos", 0, "FILE", option_set_text, FIELD(paths.qos), "from: sacctmgr -P show qos"},
    {"topology", 0, "FILE", option_set_text, FIELD(paths.topology),
     "topology.conf, if it is not beside slurm.conf"},
    {"gres", 0, "FILE", option_set_text, FIELD(paths.gres), "gres.conf, likewise"},
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_spec sacct_options[] = {
    {"next-id", 0, "ID", option_set_text, FIELD(next_id), "give out no job id below this"},
    CLIENT_REASON_OPTION,
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_spec export_options[] = {
    {"out", 'o', "DIR", option_set_text, FIELD(out), "the folder to write"},
    {"controller", 0, "HOST", option_set_text, FIELD(controller),
     "where slurmctld is to run; by default, here"},
    {"force", 0, NULL, option_set_flag, FIELD(force), "replace a slurm.conf that is not ours"},
    SUBCOMMAND_HELP(struct settings),
};

static const struct form {
    const char *verb;
    const char *kind;
    enum err_code (*run)(struct settings *settings, const char *path, struct err *err);
    struct option_table options;
    const char *help;
} forms[] = {
    {"import",
     "slurm",
     import_slurm,
     {slurm_options, COUNT_OF(slurm_options)},
     "FILE\nPrints a slurm.conf as a site file, and lists on standard error what is left out."},
    {"import",
     "sacct",
     import_sacct,
     {sacct_options, COUNT_OF(sacct_options)},
     "FILE\nPuts Slurm's ended jobs in the running cluster's history and fair share. Make FILE "
     "with\n"
     "  sacct -aXPD -S DATE -o JobID,JobIDRaw,User,UID,Group,Account,Partition,QOS,Submit,\\\n"
     "Eligible,Start,End,Elapsed,Timelimit,State,ExitCode,NodeList,ReqTRES,AllocTRES,JobName"},
    {"export",
     "slurm",
     export_slurm,
     {export_options, COUNT_OF(export_options)},
     "SITE --out DIR\nWrites a site file as Slurm's files, and lists what they cannot express."},
};

static void print_help(const struct form *form)
{
    printf("Usage: drover %s %s [OPTION]... %s\n\n", form->verb, form->kind, form->help);
    options_print_help(&form->options, stdout);
    putchar('\n');
}

static enum err_code run_form(const struct form *form, int argc, char **argv, struct err *err)
{
    struct settings settings = {0};
    int first = 0;
    TRY(options_parse(&form->options, argc, argv, &settings, &first, err));
    if (settings.help)
        print_help(form);
    else if (argc - first != 1)
        return err_set(err, ERR_INVALID, "name one file; see 'drover %s --help'", form->verb);
    else
        TRY(form->run(&settings, argv[first], err));
    return fflush(stdout) || ferror(stdout) ? err_sys(err, "cannot write") : ERR_NONE;
}

static enum err_code run(int argc, char **argv, struct err *err)
{
    if (argc < 2)
        return err_set(err, ERR_INVALID, "this program is run by 'drover'; see 'drover --help'");
    const char *kind = argc > 2 ? argv[2] : "";
    bool wants_help = strcmp(kind, "--help") == 0 || strcmp(kind, "-h") == 0;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(argv[1], forms[i].verb) != 0)
            continue;
        if (strcmp(kind, forms[i].kind) == 0)
            return run_form(&forms[i], argc - 2, argv + 2, err);
        if (wants_help)
            print_help(&forms[i]);
    }
    return wants_help ? ERR_NONE
                      : err_set(err, ERR_INVALID, "say what to %s, as in 'drover %s slurm FILE'",
                                argv[1], argv[1]);
}

int main(int argc, char **argv)
{
    struct err err;
    if (!run(argc, argv, &err))
        return EXIT_SUCCESS;
    say_error("%s", err.message);
    return EXIT_FAILURE;
}
