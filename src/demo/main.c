/* main.c - drover-demo: `drover demo SITE`, a rehearsed site with work to watch. */
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "base/subcommand.h"
#include "demo/history.h"
#include "demo/stream.h"

/* In the cluster's folder. It holds the jobs' files, and marks the cluster as a demonstration. */
#define WORK "demo"

struct settings {
    bool help;
    const char *folder;
};

static const struct option_spec options[] = {
    {"dir", 0, "DIR", option_set_text, offsetof(struct settings, folder),
     "the cluster's folder; by default a new one, which is removed afterwards"},
    SUBCOMMAND_HELP(struct settings),
};

static enum err_code find_site(const char *given, char **path, struct err *err)
{
    AUTO_FREE char *programs = paths_program_folder();
    bool is_file = g_file_test(given, G_FILE_TEST_IS_REGULAR);
    *path = is_file ? xstrdup(given) : xasprintf("%s/sites/%s.yaml", programs, given);
    if (access(*path, F_OK) == 0)
        return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "'%.80s' is no file, nor one of grex, graham, mahone, mercury and ganymede2",
                   given);
}

static enum err_code run(char **words, struct err *err)
{
    g_autoptr(GError) fault = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                      &fault))
        return err_set(err, ERR_SYSTEM, "%s", fault->message);
    return status ? err_set(err, ERR_SYSTEM, "'%s %s' failed", words[0], words[1]) : ERR_NONE;
}

static enum err_code fill(const struct site *site, const char *folder, bool is_new,
                          const sigset_t *stops, struct err *err)
{
    AUTO_FREE char *socket = xasprintf("%s/" PATHS_SOCKET, folder);
    AUTO_FREE char *work = xasprintf("%s/" WORK, folder);
    TRY(io_make_folders(work, 0755, err));
    if (setenv(PATHS_SOCKET_VARIABLE, socket, true) || chdir(work))
        return err_sys(err, "cannot work in %s", work);
    if (is_new)
        TRY(history_invent(site, err));
    TRY(stream_join_condos(site, err));
    say("Jobs are arriving; they and the history are made up. Ctrl-C stops them and the cluster.");
    fflush(stdout);
    do {
        TRY(stream_top_up(site, err));
    } while (sigtimedwait(stops, NULL, &(struct timespec){.tv_sec = 1}) < 0);
    return ERR_NONE;
}

static bool is_empty(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return !listing || !g_dir_read_name(listing);
}

static enum err_code demonstrate(const struct site *site, char *site_path, char *folder,
                                 struct err *err)
{
    AUTO_FREE char *programs = paths_program_folder();
    AUTO_FREE char *drover = xasprintf("%s/drover", programs);
    AUTO_FREE char *work = xasprintf("%s/" WORK, folder);
    bool is_new = is_empty(folder);
    if (!is_new && access(work, F_OK))
        return err_set(
            err, ERR_EXISTS,
            "%s is not empty, and a demonstration would fill its cluster with made-up jobs",
            folder);
    TRY(run((char *[]){drover, "up", "--dir", folder, "--site", site_path, NULL}, err));

    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    enum err_code code = fill(site, folder, is_new, &stops, err);
    TRY(run((char *[]){drover, "down", "--dir", folder, "--cancel-jobs", NULL}, err));
    return code;
}

static enum err_code demonstrate_in_new_folder(const struct site *site, char *site_path,
                                               struct err *err)
{
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "drover-demo-XXXXXX", NULL);
    if (!g_mkdtemp_full(folder, 0755))
        return err_sys(err, "cannot make %s", folder);
    TRY(demonstrate(site, site_path, folder, err));
    return run((char *[]){"rm", "-rf", "--one-file-system", folder, NULL}, err);
}

static enum err_code check_is_local(const struct site *site, struct err *err)
{
    if (site->pool_count || site->database)
        return err_set(err, ERR_INVALID,
                       "a site with pools or a PostgreSQL store reaches beyond this machine, and "
                       "would get made-up jobs");
    return ERR_NONE;
}

static enum err_code demo(int argc, char **argv, struct err *err)
{
    static const struct option_table table = {options, COUNT_OF(options)};
    static const struct subcommand command = {
        "demo",
        "SITE",
        "Rehearses a site on this machine, and fills it with jobs to watch in the portal.\n"
        "SITE is grex, graham, mahone, mercury, ganymede2, or a site file.",
        &table,
        1,
        1};
    struct settings settings = {0};
    int next = 0;
    TRY(subcommand_read(&command, argc, argv, &settings, &settings.help, &next, err));
    if (settings.help) {
        subcommand_print_help(&command);
        return ERR_NONE;
    }
    AUTO_FREE char *path = NULL;
    struct site *site = NULL;
    TRY(find_site(argv[next], &path, err));
    TRY(site_load(path, &site, err));
    g_autofree char *folder =
        settings.folder ? g_canonicalize_filename(settings.folder, NULL) : NULL;
    enum err_code code = check_is_local(site, err);
    if (!code)
        code = folder ? demonstrate(site, path, folder, err)
                      : demonstrate_in_new_folder(site, path, err);
    site_free(site);
    return code;
}

int main(int argc, char **argv)
{
    struct err err;
    io_fill_standard_descriptors();
    if (!demo(argc - 1, argv + 1, &err))
        return EXIT_SUCCESS;
    say_error("%s", err.message);
    return EXIT_FAILURE;
}
