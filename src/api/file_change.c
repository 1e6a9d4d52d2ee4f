/* file_change.c - making, moving, copying and deleting. Whole trees are left to cp and rm. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/file.h"
#include "api/tables.h"
#include "base/io.h"
#include "base/pathname.h"
#include "net/hook.h"

struct change {
    const char *from;
    const char *to;
    bool overwrite;
    struct arena *arena;
};

typedef enum err_code change_fn(const struct change *change, struct err *err);

/* The system's own, whatever the user's PATH has. Its first complaint is the error. */
static enum err_code run_tool(const char *const *words, struct err *err)
{
    char *environment[] = {"PATH=" HOOK_SYSTEM_PATH, "LC_ALL=C.UTF-8", NULL};
    g_autofree char *complaints = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync("/", (char **)words, environment,
                      G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &complaints, &status, &error))
        return err_set(err, ERR_SYSTEM, "%s", error->message);
    if (status == 0)
        return ERR_NONE;
    complaints[strcspn(complaints, "\n")] = '\0';
    enum err_code code = ERR_SYSTEM;
    for (int cause = 1; cause <= EDQUOT; cause++)
        if (g_str_has_suffix(complaints, strerror(cause)))
            code = file_code_of(cause);
    return err_set(err, code, "%s", *complaints ? complaints : "it was interrupted");
}

/* In a process that outlasts the request, so that a time-out or a closed tab leaves nothing half
 * done. */
static enum err_code see_through(change_fn *run, const struct change *change, struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    AUTO_CLOSE int outcome = ends[0];
    pid_t pid = fork();
    if (pid == 0) {
        setsid();
        dup2(ends[1], STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        struct err result = {0};
        result.code = run(change, &result);
        _exit(io_write_all(STDOUT_FILENO, &result, sizeof result) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(ends[1]);
    if (pid < 0)
        return err_sys(err, "cannot start a process");
    bool has_told = TEMP_FAILURE_RETRY(read(outcome, err, sizeof *err)) == sizeof *err;
    waitpid(pid, NULL, 0);
    return has_told ? err->code : err_set(err, ERR_OUTCOME_UNKNOWN, "the work was interrupted");
}

static enum err_code remove_tree(const struct change *change, struct err *err)
{
    return run_tool((const char *[]){"rm", "-rf", "--one-file-system", "--", change->from, NULL},
                    err);
}

/* Or it would be emptied, and then found to have to stay. */
static enum err_code check_removable(const char *path, struct err *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat own;
    struct stat above;
    if (lstat(path, &own) < 0 || stat(folder, &above) < 0 || access(folder, W_OK | X_OK) < 0)
        return file_fail("remove", path, err);
    if (S_ISDIR(own.st_mode) && own.st_dev != above.st_dev)
        return err_set(err, ERR_DENIED, "%.800s is the top of a file system", path);
    return ERR_NONE;
}

/* It may hold folders that are read-only. A link is not for chmod, which would follow it. */
static void discard_copy(const char *path)
{
    struct stat facts;
    struct err unreported;
    if (lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        run_tool((const char *[]){"chmod", "-R", "u+rwX", "--", path, NULL}, &unreported);
    remove_tree(&(struct change){path}, &unreported);
}

/* The copy has its name only when it is whole. */
static enum err_code copy_keeping(const char *kept, const struct change *change, struct err *err)
{
    const char *aside = file_beside(change->arena, change->to, NULL, "copy");
    enum err_code code =
        run_tool((const char *[]){"cp", "-RPT", kept, "--", change->from, aside, NULL}, err);
    if (!code)
        code = file_put_in_place(aside, change->to, change->overwrite, err);
    if (code)
        discard_copy(aside);
    return code;
}

static enum err_code copy(const struct change *change, struct err *err)
{
    return copy_keeping("--preserve=mode,timestamps,links", change, err);
}

static enum err_code move_across(const struct change *change, struct err *err)
{
    TRY(check_removable(change->from, err));
    TRY(copy_keeping("--archive", change, err));
    if (remove_tree(change, err))
        return err_prefix(err, "it was copied, but not all of the original could be deleted");
    return ERR_NONE;
}

static const char *path_in_body(const struct api_request *request, const char *key)
{
    return file_path_of_text(request->arena,
                             json_string_value(json_object_get(request->body, key)));
}

/* With links resolved in all but its last name. */
static const char *real_place(const char *path, struct arena *arena)
{
    g_autofree char *folder = g_path_get_dirname(path);
    AUTO_FREE char *real = realpath(folder, NULL);
    return real ? pathname_tidy(arena, real, basename(path)) : path;
}

static enum err_code read_change(const struct api_request *request, struct change *change,
                                 struct err *err)
{
    struct arena *arena = request->arena;
    *change = (struct change){path_in_body(request, "from"), path_in_body(request, "to"),
                              json_is_true(json_object_get(request->body, "overwrite")), arena};
    g_autofree char *folder = g_path_get_dirname(change->to);
    if (lstat(change->from, &(struct stat){0}) < 0)
        return file_fail("read", change->from, err);
    TRY(file_check_place(change->to, change->overwrite, err));
    if (access(folder, W_OK | X_OK) < 0)
        return file_fail("write in", folder, err);
    /* A link that took the place of its own target would be all that is left of it. */
    const char *to = real_place(change->to, arena);
    AUTO_FREE char *target = realpath(change->from, NULL);
    if (pathname_below(to, real_place(change->from, arena)) || (target && g_str_equal(target, to)))
        return err_set(err, ERR_INVALID, "%.800s cannot go onto or into itself", change->from);
    return ERR_NONE;
}

static enum err_code move_file(struct api_request *request, struct err *err)
{
    struct change change;
    TRY(read_change(request, &change, err));
    enum err_code code = file_put_in_place(change.from, change.to, change.overwrite, err);
    TRY(code == ERR_UNSUPPORTED ? see_through(move_across, &change, err) : code);
    return api_answer(request, 200, file_describe(change.to));
}

static enum err_code copy_file(struct api_request *request, struct err *err)
{
    struct change change;
    TRY(read_change(request, &change, err));
    TRY(see_through(copy, &change, err));
    return api_answer(request, 201, file_describe(change.to));
}

static enum err_code delete_file(struct api_request *request, struct err *err)
{
    struct arena *arena = request->arena;
    const char *path = file_path_of_text(arena, api_text(request, "path"));
    struct stat facts;
    if (lstat(path, &facts) < 0)
        return file_fail("delete", path, err);
    if (!S_ISDIR(facts.st_mode))
        return unlink(path) < 0 ? file_fail("delete", path, err) : ERR_NONE;
    AUTO_FREE char *home = realpath(file_path_of_text(arena, NULL), NULL);
    if (pathname_below(home ? home : "/", real_place(path, arena)))
        return err_set(err, ERR_DENIED, "%.800s is or holds your home, and is not deleted here",
                       path);
    TRY(check_removable(path, err));
    if (api_flag(request, "recursive"))
        return see_through(remove_tree, &(struct change){path}, err);
    return rmdir(path) < 0 ? file_fail("delete", path, err) : ERR_NONE;
}

static enum err_code make_folder(struct api_request *request, struct err *err)
{
    const char *path = path_in_body(request, "path");
    bool parents = json_is_true(json_object_get(request->body, "parents"));
    if ((parents ? g_mkdir_with_parents(path, ACCESSPERMS) : mkdir(path, ACCESSPERMS)) < 0)
        return file_fail("make the folder", path, err);
    return api_answer(request, 201, file_describe(path));
}

const struct api_handler api_file_change_handlers[] = {
    {"make_folder", make_folder},
    {"move_file", move_file},
    {"copy_file", copy_file},
    {"delete_file", delete_file},
    {0},
};
