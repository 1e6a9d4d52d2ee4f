#include "fs/backup/restic.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/script.h"
#include "base/strlist.h"
#include "base/text.h"
#include "net/client.h"

#define IN_A_FILE "file:"

enum {
    LONGEST_REPOSITORY = 4096,
    NANOSECOND_DIGITS = 9,
};

static enum err_code open_private(const char *what, const char *path, int *opened, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return err_sys(err, "cannot open the %s file %.800s", what, path);
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 077)
        return err_set(err, ERR_DENIED,
                       "the %s file %.800s must belong to uid %u, and have mode 600 or 400", what,
                       path, geteuid());
    *opened = io_take(&fd);
    return ERR_NONE;
}

static enum err_code open_password(const FileSystem *filesystem, int *password, struct err *err)
{
    const char *path = filesystem->backup->password_file;
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return err_set(err, ERR_INVALID,
                       "this node has no password file %.600s; copy it here, or for a new "
                       "repository run 'drover fs backup %s --init'",
                       path, filesystem->name);
    return open_private("password", path, password, err);
}

static enum err_code name_repository(const char *given, struct restic *restic, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    if (text_starts_with(given, IN_A_FILE)) {
        const char *path = given + strlen(IN_A_FILE);
        AUTO_CLOSE int fd = -1;
        TRY(open_private("repository's", path, &fd, err));
        TRY(io_read_all(fd, path, LONGEST_REPOSITORY, &text, err));
        TRY(script_clean(&text, err));
        given = text.len ? g_strstrip(text.data) : "";
        if (!*given || strchr(given, '\n'))
            return err_set(err, ERR_INVALID, "%.800s must hold one line: the repository", path);
    }
    restic->variable = arena_printf(&restic->arena, "RESTIC_REPOSITORY=%s", given);
    return ERR_NONE;
}

enum err_code restic_open(const FileSystem *filesystem, const char *cluster, struct restic *restic,
                          struct err *err)
{
    const BackupRule *rule = filesystem->backup;
    if (!*rule->repository)
        return err_set(err, ERR_DENIED,
                       "only root on the head or a login node, or in a scheduled job, may use the "
                       "repository");
    if (!*rule->password_file)
        return err_set(err, ERR_INVALID,
                       "the 'backup' of '%s' needs a 'password_file' in the site file",
                       filesystem->name);
    struct arena *arena = &restic->arena;
    g_autofree char *folder = g_path_get_dirname(client_socket_path(arena));
    g_autofree char *cache = g_canonicalize_filename(folder, NULL);
    restic->cache = arena_printf(arena, "--cache-dir=%s/restic-cache", cache);
    TRY(name_repository(rule->repository, restic, err));
    restic->tag = arena_printf(arena, "--tag=drover:%s:%s", cluster, filesystem->name);
    return open_password(filesystem, &restic->password, err);
}

void restic_close(struct restic *restic)
{
    if (restic->password)
        io_close(&restic->password);
    arena_free(&restic->arena);
}

enum err_code restic_start(const struct restic *restic, const char *const *words, struct tool *tool,
                           struct err *err)
{
    AUTO_STRLIST struct strlist all = {0};
    strlist_split(&all, "restic --password-file=/dev/stdin", " ");
    strlist_add(&all, restic->cache);
    for (size_t i = 0; words[i]; i++)
        strlist_add(&all, words[i]);
    tool->variable = restic->variable;
    tool->input = restic->password;
    return tool_start(tool, (const char *const *)all.items, err);
}

enum err_code restic_run(const struct restic *restic, const char *const *words, struct err *err)
{
    AUTO_TOOL struct tool tool = {0};
    TRY(restic_start(restic, words, &tool, err));
    return tool_finish(&tool, err);
}

/* jansson refuses a whole line for an integer past 63 bits, which an inode's number may be. */
json_t *restic_next(FILE *stream)
{
    AUTO_FREE char *line = NULL;
    size_t room = 0;
    json_t *value = NULL;
    while (!value && getline(&line, &room, stream) > 0)
        value = json_loads(line, JSON_DECODE_INT_AS_REAL, NULL);
    return value;
}

const char *restic_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t restic_number(const json_t *object, const char *key)
{
    double number = json_number_value(json_object_get(object, key));
    return number > 0 && number < (double)UINT64_MAX ? (uint64_t)number : 0;
}

/* GLib stops at microseconds, so the fraction is read apart. */
struct timespec restic_time(const json_t *object, const char *key)
{
    const char *text = restic_text(object, key);
    const char *point = text + strcspn(text, ".");
    const char *digits = point + (*point == '.');
    size_t count = strspn(digits, "0123456789");
    AUTO_FREE char *whole = xasprintf("%.*s%s", (int)(point - text), text, digits + count);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, NULL);
    struct timespec result = {time ? g_date_time_to_unix(time) : 0};
    for (size_t i = 0; i < NANOSECOND_DIGITS; i++)
        result.tv_nsec = result.tv_nsec * 10 + (i < count ? digits[i] - '0' : 0);
    return result;
}

static int newest_first(const void *a, const void *b)
{
    return COMPARE(((const struct snapshot *)b)->at_ms, ((const struct snapshot *)a)->at_ms);
}

enum err_code restic_list_snapshots(struct restic *restic, struct snapshot **snapshots,
                                    size_t *count, struct err *err)
{
    AUTO_TOOL struct tool tool = {0};
    TRY(restic_start(restic, TOOL_WORDS("snapshots", "--json", "--no-lock", restic->tag), &tool,
                     err));
    json_auto_t *all = restic_next(tool.output);
    TRY(tool_finish(&tool, err));
    *count = 0;
    *snapshots = arena_alloc(&restic->arena, (json_array_size(all) + 1) * sizeof **snapshots);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *one = json_array_get(all, i);
        const char *top = json_string_value(json_array_get(json_object_get(one, "paths"), 0));
        struct timespec at = restic_time(one, "time");
        if (top)
            (*snapshots)[(*count)++] = (struct snapshot){
                arena_strdup(&restic->arena, restic_text(one, "id")),
                arena_strdup(&restic->arena, top), at.tv_sec * 1000 + at.tv_nsec / 1000000};
    }
    qsort(*snapshots, *count, sizeof **snapshots, newest_first);
    return ERR_NONE;
}
