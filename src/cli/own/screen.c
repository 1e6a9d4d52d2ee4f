#include "cli/own/screen.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/buf.h"
#include "cli/signals.h"
#include "sheet/unicode.h"

/* The alternate screen, with no cursor and no wrapping. */
static const char ENTER[] = "\033[?1049h\033[?25l\033[?7l";
static const char LEAVE[] = "\033[?7h\033[?25h\033[?1049l";

static const struct {
    const char *bytes;
    int key;
} keys[] = {
    {"\033[A", SCREEN_UP},   {"\033[B", SCREEN_DOWN},     {"\033[C", SCREEN_RIGHT},
    {"\033[D", SCREEN_LEFT}, {"\033[5~", SCREEN_PAGE_UP}, {"\033[6~", SCREEN_PAGE_DOWN},
    {"k", SCREEN_UP},        {"j", SCREEN_DOWN},          {" ", SCREEN_PAGE_DOWN},
};

/* There is one terminal. */
static struct termios modes;
static struct signals signals = {-1};
static char typed[64];

static void take_terminal(void)
{
    struct termios by_key = modes;
    by_key.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    by_key.c_cc[VMIN] = 1;
    by_key.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
    fputs(ENTER, stdout);
}

static void give_terminal_back(void)
{
    fputs(LEAVE, stdout);
    fflush(stdout);
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

bool screen_open(void)
{
    const char *kind = getenv("TERM");
    struct err err;
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &modes) != 0 ||
        (kind && strcmp(kind, "dumb") == 0) ||
        signals_catch(&signals, (int[]){SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH, 0},
                      &err))
        return false;
    take_terminal();
    return true;
}

void screen_close(void)
{
    give_terminal_back();
    signals_release(&signals, true);
}

static struct winsize size(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_row && size.ws_col ? size : (struct winsize){24, 80};
}

int64_t screen_rows(void)
{
    return size().ws_row;
}

/* Adds the columns of the line from `first` to `end`, and all its colours. Gives its width. */
static int64_t add_part(struct buf *out, const char *line, int64_t first, int64_t end)
{
    int64_t column = 0;
    while (*line && *line != '\n') {
        size_t width = 0;
        size_t length = *line == '\033' ? strcspn(line, "m") + 1 : unicode_next(line, &width);
        if (*line == '\033' || (column >= first && column + (int64_t)width <= end))
            buf_add(out, line, length);
        else if (column < first && column + (int64_t)width > first)
            buf_add_char(out, ' ');
        column += (int64_t)width;
        line += length;
    }
    return column;
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return *line ? line + 1 : line;
}

int64_t screen_draw(const char *page, const char *foot, int64_t first_column)
{
    struct winsize window = size();
    AUTO_BUF struct buf out = {0};
    int64_t widest = 0;
    for (const char *line = page; *line; line = next_line(line)) {
        int64_t width = add_part(&out, line, 0, 0);
        widest = GREATER(widest, width);
    }
    first_column = GREATER(LESSER(first_column, widest - window.ws_col), 0);
    int64_t end = first_column + window.ws_col;
    buf_truncate(&out, 0);
    for (int row = 1; row < window.ws_row; row++, page = next_line(page)) {
        buf_printf(&out, "\033[%dH\033[K", row);
        int64_t width = add_part(&out, page, first_column, end);
        if (width > end)
            buf_printf(&out, "\033[%dG>", window.ws_col);
        if (width > 0 && first_column > 0)
            buf_add_text(&out, "\r<");
    }
    buf_printf(&out, "\033[%dH\033[K%s", window.ws_row, foot);
    fputs(out.data, stdout);
    fflush(stdout);
    return first_column;
}

static int take_key(void)
{
    int key = (unsigned char)typed[0];
    size_t length = 1;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strncmp(typed, keys[i].bytes, strlen(keys[i].bytes)) == 0) {
            key = keys[i].key;
            length = strlen(keys[i].bytes);
        }
    }
    memmove(typed, typed + length, sizeof typed - length);
    return key;
}

static int take_signal(int signal)
{
    if (signal == SIGTSTP) {
        give_terminal_back();
        raise(SIGSTOP);
        take_terminal();
    }
    return signal == SIGTSTP || signal == SIGWINCH || !signal ? SCREEN_NO_KEY : SCREEN_CLOSED;
}

int screen_key(int64_t patience_ms)
{
    if (*typed)
        return take_key();
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {signals.fd, POLLIN}};
    if (poll(sources, COUNT_OF(sources), (int)GREATER(LESSER(patience_ms, INT_MAX), 0)) <= 0)
        return SCREEN_NO_KEY;
    if (sources[1].revents)
        return take_signal(signals_next(signals.fd));
    ssize_t length = read(STDIN_FILENO, typed, sizeof typed - 1);
    if (length <= 0)
        return SCREEN_CLOSED;
    typed[length] = '\0';
    return take_key();
}
