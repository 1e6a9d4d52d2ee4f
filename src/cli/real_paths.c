#include "cli/real_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "base/pathname.h"

enum {
    MOST_LINKS = 40, /* as in the kernel */
    PATIENCE_MS = 5000,
};

static int look_up(const char *path, uint64_t resolve)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = resolve};
    AUTO_CLOSE int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    return fd < 0 ? errno : 0;
}

static bool is_answer(int error)
{
    return !error || error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP ||
           error == ENAMETOOLONG;
}

/* From the kernel's cache, or else on one file system alone: that of `here`, or the root's. */
static int look_up_at_once(const char *path, const char *here, uint64_t resolve)
{
    int error = look_up(path, resolve | RESOLVE_CACHED);
    if (is_answer(error))
        return error;
    const char *below = here ? pathname_below(path, here) : NULL;
    if (below)
        path = *below ? below + strspn(below, "/") : ".";
    return look_up(path, resolve | RESOLVE_NO_XDEV);
}

/* Unlike realpath, this follows a link to what does not exist yet. */
static char *follow(const char *path, struct arena *arena)
{
    char *done = "/";
    for (int links = 0; *(path += strspn(path, "/")) && links < MOST_LINKS;) {
        size_t length = strcspn(path, "/");
        char *next = pathname_tidy(arena, done, arena_strndup(arena, path, length));
        char target[PATH_MAX];
        ssize_t got = readlink(next, target, sizeof target);
        if (got < 0 && errno != EINVAL)
            break;
        path += length;
        if (got <= 0) {
            done = next;
            continue;
        }
        links++;
        path = arena_printf(arena, "%.*s/%s", (int)got, target, path);
        if (*target == '/')
            done = "/";
    }
    return pathname_tidy(arena, done, path);
}

/* It keeps none of the command's descriptors, or whoever reads those would wait for it. */
static _Noreturn void answer(struct path_link *const *links, size_t count, int answers)
{
    if (dup2(answers, STDIN_FILENO) < 0 || chdir("/") < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDIN_FILENO + 1);
    struct arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        const char *real = follow(links[i]->path, &arena);
        if (!io_write_all(STDIN_FILENO, real, strlen(real) + 1))
            break;
    }
    _exit(EXIT_SUCCESS);
}

static char *ask_child(struct path_link *const *links, size_t count, struct arena *arena)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return links[0]->path;
    AUTO_CLOSE int reader = ends[0];
    pid_t child = fork();
    if (child == 0)
        answer(links, count, ends[1]);
    close(ends[1]);
    if (child < 0)
        return links[0]->path;
    AUTO_BUF struct buf answers = {0};
    bool finished = io_read_in_time(reader, PATIENCE_MS, &answers);
    if (!finished)
        kill(child, SIGKILL);
    waitpid(child, NULL, finished ? 0 : WNOHANG);
    for (size_t i = 0, at = 0; i < count; i++) {
        size_t length = strlen(buf_text(&answers) + at);
        if (at + length == answers.len)
            return links[i]->path;
        links[i]->real_path = arena_strdup(arena, answers.data + at);
        at += length + 1;
    }
    return NULL;
}

char *real_paths_find(struct path_link *const *links, size_t count, const char *here,
                      struct arena *arena)
{
    struct path_link **slow = NULL;
    size_t slow_count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *path = links[i]->path;
        links[i]->real_path = pathname_tidy(arena, "/", path);
        int error = look_up_at_once(path, here, RESOLVE_NO_SYMLINKS);
        if (error == ELOOP && is_answer(look_up_at_once(path, here, 0)))
            links[i]->real_path = follow(path, arena);
        else if (error == ELOOP || !is_answer(error))
            ARENA_PUSH(arena, slow, slow_count, links[i]);
    }
    return slow_count ? ask_child(slow, slow_count, arena) : NULL;
}
