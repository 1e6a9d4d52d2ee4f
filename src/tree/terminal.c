#include "tree/terminal.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "model/wire.h"

/* Global for the sake of the signal handler. */
static struct termios as_found;
static volatile sig_atomic_t is_raw;

bool terminal_is_withheld(int fd)
{
    pid_t foreground = tcgetpgrp(fd);
    return foreground > 0 && foreground != getpgrp();
}

WindowSize *terminal_window(struct arena *arena)
{
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0)
        return NULL;
    WindowSize *window = wire_new(arena, &window_size__descriptor);
    window->rows = size.ws_row;
    window->columns = size.ws_col;
    return window;
}

ProtobufCBinaryData terminal_modes(struct arena *arena)
{
    struct termios *modes = arena_alloc(arena, sizeof *modes);
    /* In the background the modes are those of the shell's line editor. */
    bool known = !terminal_is_withheld(STDIN_FILENO) && tcgetattr(STDIN_FILENO, modes) == 0;
    return (ProtobufCBinaryData){known ? sizeof *modes : 0, (uint8_t *)modes};
}

void terminal_restore(void)
{
    if (is_raw && !terminal_is_withheld(STDIN_FILENO))
        tcsetattr(STDIN_FILENO, TCSANOW, &as_found);
    is_raw = false;
}

static void restore_and_die(int number)
{
    terminal_restore();
    raise(number);
}

static void guard_against_sudden_ends(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGXCPU, SIGXFSZ};
    struct sigaction guard = {.sa_handler = restore_and_die, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &guard, NULL);
    }
    atexit(terminal_restore);
}

static void set_raw_modes(bool suits_messages)
{
    struct termios raw = as_found;
    cfmakeraw(&raw);
    if (suits_messages)
        raw.c_oflag = as_found.c_oflag;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void terminal_make_raw(void)
{
    if (is_raw || terminal_is_withheld(STDIN_FILENO) || tcgetattr(STDIN_FILENO, &as_found) < 0)
        return;
    guard_against_sudden_ends();
    is_raw = true;
    set_raw_modes(false);
}

void terminal_suit_messages(bool suits)
{
    if (is_raw && !terminal_is_withheld(STDIN_FILENO))
        set_raw_modes(suits);
}
