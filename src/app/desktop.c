#include "app/desktop.h"

#include <X11/Xauth.h>
#include <fcntl.h>
#include <glib.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/io.h"
#include "base/random.h"

#define COOKIE_KIND "MIT-MAGIC-COOKIE-1"
#define READY_FD 3

/* Above those of consoles and sshd, and below those of `srun --x11`. */
enum {
    FIRST_DISPLAY = 200,
    DISPLAY_COUNT = 1800,
    MOST_TRIES = 16,
};

static enum err_code write_authority(const char *path, struct err *err)
{
    char cookie[16];
    random_fill(cookie, sizeof cookie);
    Xauth entry = {.family = FamilyWild,
                   .address = "",
                   .number = "",
                   .name = COOKIE_KIND,
                   .name_length = strlen(COOKIE_KIND),
                   .data = cookie,
                   .data_length = sizeof cookie};
    FILE *file = fopen(path, "wxe");
    if (!file)
        return err_sys(err, "cannot make the desktop's X authority");
    bool is_written = XauWriteAuth(file, &entry);
    if (fclose(file) != 0 || !is_written)
        return err_sys(err, "cannot write the desktop's X authority");
    return ERR_NONE;
}

/* Lock files and /tmp/.X11-unix say nothing where each job has its own /tmp. The abstract socket is
 * the whole node's, and clients try it first, so the server must hold it, or another user could.
 * As that is its only listener, it fails if the number is taken. */
static enum err_code try_display(char *program, char *display, char *authority, char *socket_path,
                                 pid_t *server, struct err *err)
{
    /* clang-format off */
    char *argv[] = {program, display, "-displayfd", G_STRINGIFY(READY_FD), "-auth", authority,
                    "-nolisten", "tcp", "-nolisten", "unix", "-listen", "local", "-noreset",
                    "-rfbport", "-1", "-rfbunixpath", socket_path, "-rfbunixmode", "0600",
                    "-SecurityTypes", "None", "-AlwaysShared", "-UseBlacklist=0",
                    "-geometry", "1280x800", "-depth", "24", NULL};
    /* clang-format on */
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    AUTO_CLOSE int ready = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], READY_FD);
    int failure = posix_spawn(server, program, &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure)
        return err_set(err, ERR_SYSTEM, "cannot run %s: %s", program, strerror(failure));
    /* It writes the number and the line's end apart, and gives up if the second write fails. */
    char byte = 0;
    while (read(ready, &byte, 1) == 1)
        if (byte == '\n')
            return ERR_NONE;
    waitpid(*server, NULL, 0);
    return err_set(err, ERR_TRY_LATER, "the VNC server did not start; the job's output says why");
}

enum err_code desktop_start(const char *folder, const char *socket_path, pid_t *server,
                            struct err *err)
{
    g_autofree char *program = g_find_program_in_path("Xtigervnc");
    if (!program)
        program = g_find_program_in_path("Xvnc");
    if (!program)
        return err_set(err, ERR_UNSUPPORTED,
                       "TigerVNC (Xtigervnc or Xvnc) is not installed on %s, or not on your PATH",
                       g_get_host_name());
    AUTO_ARENA struct arena arena = {0};
    char *authority = arena_printf(&arena, "%s/Xauthority", folder);
    TRY(write_authority(authority, err));
    setenv("XAUTHORITY", authority, true);
    unsetenv("WAYLAND_DISPLAY");
    enum err_code code = ERR_TRY_LATER;
    for (int i = 0; i < MOST_TRIES && code == ERR_TRY_LATER; i++) {
        char *display =
            arena_printf(&arena, ":%d", FIRST_DISPLAY + g_random_int_range(0, DISPLAY_COUNT));
        setenv("DISPLAY", display, true);
        code = try_display(program, display, authority, (char *)socket_path, server, err);
    }
    return code;
}
