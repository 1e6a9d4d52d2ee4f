/* copy.c - what a job's stage-in or stage-out runs, as the job's owner: rclone, once for each file
 * or folder. Each end is a full path, or REMOTE:PATH. */
#include <glib.h>
#include <glob.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/text.h"
#include "fs/commands.h"

static bool is_local_folder(const char *end)
{
    return *end == '/' && g_file_test(end, G_FILE_TEST_IS_DIR);
}

/* Its last line sums up, as in "Failed to copyto: directory not found". */
static const char *reason_in(char *complaints)
{
    const char *newline = strrchr(g_strchomp(complaints), '\n');
    const char *line = newline ? newline + 1 : complaints;
    const char *colon = text_starts_with(line, "Failed to copy") ? strstr(line, ": ") : NULL;
    return colon ? colon + 2 : line;
}

/* With `into`, a file goes into the folder `to`, and so does what a folder holds. */
static enum err_code run_rclone(const char *from, const char *to, bool into, struct err *err)
{
    const char *words[] = {"rclone",
                           into ? "copy" : "copyto",
                           into ? "--create-empty-src-dirs" : "--quiet",
                           "--quiet",
                           "--copy-links",
                           "--ask-password=false",
                           "--log-format=",
                           "--",
                           from,
                           to,
                           NULL};
    g_autofree char *complaints = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                      NULL, NULL, NULL, &complaints, &status, &error))
        return err_set(err, ERR_SYSTEM, "cannot run rclone on this node: %.300s", error->message);
    if (g_spawn_check_wait_status(status, &error))
        return ERR_NONE;
    const char *reason = reason_in(complaints);
    return err_set(err, ERR_SYSTEM, "%.500s", *reason ? reason : error->message);
}

/* rclone keeps no modes, and a program is often what is staged. */
static enum err_code keep_runnable(const char *from, const char *to, struct err *err)
{
    struct stat source;
    struct stat copy;
    if (*from != '/' || *to != '/' || stat(from, &source) < 0 || !S_ISREG(source.st_mode) ||
        !(source.st_mode & S_IXUSR) || stat(to, &copy) < 0 || copy.st_mode & S_IXUSR ||
        chmod(to, (copy.st_mode & ALLPERMS) | S_IXUSR) == 0)
        return ERR_NONE;
    return err_sys(err, "cannot make the copy executable");
}

static char *inside(const char *folder, const char *from)
{
    g_autofree char *name = g_path_get_basename(*from == '/' ? from : strchr(from, ':') + 1);
    bool is_ended =
        g_str_has_suffix(folder, "/") || (*folder != '/' && g_str_has_suffix(folder, ":"));
    return xasprintf("%s%s%s", folder, is_ended ? "" : "/", name);
}

static enum err_code copy_to(const char *from, const char *to, struct err *err)
{
    bool into = is_local_folder(from) || is_local_folder(to);
    enum err_code code = run_rclone(from, to, into, err);
    if (code && !into && strstr(err->message, "is a directory not a file"))
        code = run_rclone(from, to, true, err);
    AUTO_FREE char *within = inside(to, from);
    if (code || keep_runnable(from, is_local_folder(to) ? within : to, err))
        return err_prefix(err, "cannot copy %.200s to %.200s", from, to);
    return ERR_NONE;
}

static enum err_code copy_into(const char *from, const char *folder, struct err *err)
{
    AUTO_FREE char *to = inside(folder, from);
    return copy_to(from, to, err);
}

/* A failure stops none of the other copies, so that as much as can be is saved. */
struct failures {
    size_t count;
    struct err first;
};

static void add_failure(struct failures *failures, const struct err *err)
{
    if (failures->count++ == 0)
        failures->first = *err;
}

static void copy_matches(const char *pattern, const char *to, struct failures *failures)
{
    __attribute__((cleanup(globfree))) glob_t matches = {0};
    struct err err;
    if (glob(pattern, 0, NULL, &matches) != 0) {
        err_fill(&err, ERR_SYSTEM, "cannot copy %.400s: it does not exist", pattern);
        add_failure(failures, &err);
        return;
    }
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (copy_into(matches.gl_pathv[i], to, &err))
            add_failure(failures, &err);
}

static void copy(const char *from, const char *to, struct failures *failures)
{
    bool keeps_name = g_str_has_suffix(to, "/") && !g_str_has_suffix(from, "/");
    struct err err;
    if (*from == '/' && !g_file_test(from, G_FILE_TEST_EXISTS))
        copy_matches(from, to, failures);
    else if (keeps_name ? copy_into(from, to, &err) : copy_to(from, to, &err))
        add_failure(failures, &err);
}

static enum err_code run(const void *context, struct err *err)
{
    const struct command_line *line = context;
    for (size_t i = 0; i < line->operand_count; i++)
        if (line->operand_count % 2 ||
            !(*line->operands[i] == '/' || strchr(line->operands[i], ':')))
            return err_set(err, ERR_INVALID, "it takes pairs of full paths or REMOTE:PATH");
    struct failures failures = {0};
    for (size_t i = 0; i < line->operand_count; i += 2)
        copy(line->operands[i], line->operands[i + 1], &failures);
    if (failures.count == 0)
        return ERR_NONE;
    *err = failures.first;
    if (failures.count > 1)
        return err_prefix(err, "%zu transfers failed; the first", failures.count);
    return err->code;
}

static const struct option_spec options[] = {COMMAND_HELP_OPTION};

const struct command copy_command = {
    .name = "copy",
    .operands = "FROM TO [FROM TO]...",
    .purpose = "Copies a job's files through rclone. Drover runs it, to stage them in or out.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct command_line),
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .run = run,
};
