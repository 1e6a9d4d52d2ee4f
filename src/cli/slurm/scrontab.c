/* scrontab.c - lists, edits and removes a user's table of recurring jobs. */
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "cli/slurm/scrontab_install.h"
#include "dialect/slurm/crontab.h"
#include "model/limits.h"
#include "net/client.h"
#include "net/people.h"

static const char EXAMPLE[] = "# Options of sbatch for the next entry, and then the entry:\n"
                              "#\n"
                              "# #SCRON --time=10\n"
                              "# MINUTE HOUR DAY MONTH WEEKDAY COMMAND\n"
                              "# 30 2 * * mon-fri $HOME/bin/nightly\n";

struct settings {
    struct slurm_common common;
    bool edit, list, remove;
    const char *user;
};

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
    {"edit", 'e', NULL, option_set_flag, AT(edit), "edit the table (the default)"},
    {"list", 'l', NULL, option_set_flag, AT(list), "print the table"},
    {"remove", 'r', NULL, option_set_flag, AT(remove), "remove it, and cancel its waiting jobs"},
    {"user", 'u', "USER", option_set_text, AT(user), "another user's table, for root"},
    SLURM_COMMON_OPTIONS(struct settings, 'h'),
};

static const struct option_table table = {options, COUNT_OF(options)};

static enum err_code fetch(struct buf *text, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_CRONTAB, NULL, &arena, &reply, err));
    if (reply->crontab->text.len > 0)
        slurm_format_crontab(text, reply->crontab);
    return ERR_NONE;
}

static enum err_code run_editor(const char *path, struct err *err)
{
    char *argv[] = {"sh", "-c", "${VISUAL:-${EDITOR:-vi}} \"$1\"", "sh", (char *)path, NULL};
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, "/bin/sh", NULL, NULL, argv, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        return err_set(err, ERR_SYSTEM, "the editor failed, so the table is as it was");
    return ERR_NONE;
}

static enum err_code edit(const char *home, struct err *err)
{
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    TRY(fetch(&before, err));
    if (before.len == 0)
        buf_add_text(&before, EXAMPLE);
    char path[] = "/tmp/scrontab-XXXXXX";
    AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0 || !io_write_all(fd, before.data, before.len))
        return err_sys(err, "cannot write %s", path);
    enum err_code code = run_editor(path, err);
    if (!code &&
        (io_read_file(path, LIMIT_CRONTAB_BYTES, &after, err) ||
         (strcmp(before.data, buf_text(&after)) != 0 && scrontab_install(&after, home, err)))) {
        report_note("your edits are kept in %s", path);
        return err->code;
    }
    unlink(path);
    return code;
}

/* The kernel tells the controller who calls, so root becomes the user. */
static enum err_code become(const char *name, const struct passwd **user, struct err *err)
{
    uint32_t uid = getuid();
    if (name)
        TRY(people_parse_user(name, &uid, err));
    *user = getpwuid(uid);
    if (!*user)
        return err_set(err, ERR_INVALID, "there is no user with the id %u", uid);
    if (uid != getuid() &&
        (initgroups((*user)->pw_name, (*user)->pw_gid) || setgid((*user)->pw_gid) || setuid(uid)))
        return err_sys(err, "only root may give --user");
    return ERR_NONE;
}

static enum err_code run(const struct settings *settings, const char *file, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    if (settings->edit + settings->list + settings->remove + (file != NULL) > 1)
        return err_set(err, ERR_INVALID, "give one of -e, -l, -r and a file");
    bool edits = settings->edit || !(settings->list || settings->remove || file || !isatty(0));
    if (file && strcmp(file, "-") != 0)
        TRY(io_read_file(file, LIMIT_CRONTAB_BYTES, &text, err));
    else if (!edits && !settings->list && !settings->remove)
        TRY(io_read_all(STDIN_FILENO, "the table", LIMIT_CRONTAB_BYTES, &text, err));
    const struct passwd *user = NULL;
    TRY(become(settings->user, &user, err));
    AUTO_FREE char *home = xstrdup(user->pw_dir);
    if (edits)
        return edit(home, err);
    if (!settings->list && !settings->remove && text.len == 0)
        return err_set(err, ERR_INVALID, "the table is empty; -r removes yours");
    if (!settings->list)
        return scrontab_install(&text, home, err);
    TRY(fetch(&text, err));
    if (text.len == 0)
        return err_set(err, ERR_INVALID, "no crontab for %s", people_user_name(getuid()));
    fputs(text.data, stdout);
    return ERR_NONE;
}

int scrontab_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct err err;
    int first = 0;
    int status = EXIT_SUCCESS;
    if (options_parse(&table, argc, argv, &settings, &first, &err) ||
        slurm_refuse_operands(argc, argv, LESSER(first + 1, argc), &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&settings.common, &table, "[-u USER] [-e | -l | -r | FILE]", &status))
        return status;
    return run(&settings, argv[first], &err) ? slurm_report_failure(NULL, &err) : EXIT_SUCCESS;
}
