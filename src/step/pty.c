#include "step/pty.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/io.h"

static enum err_code open_pair(int *master, int *slave, struct err *err)
{
    AUTO_CLOSE int opened = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (opened < 0 || unlockpt(opened) < 0)
        return err_sys(err, "cannot make a terminal");
    char name[64];
    *slave = ptsname_r(opened, name, sizeof name) ? -1 : open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (*slave < 0)
        return err_sys(err, "cannot open the new terminal");
    *master = io_take(&opened);
    return ERR_NONE;
}

enum err_code pty_open(const Start *start, int *master, int *slave, struct err *err)
{
    TRY(open_pair(master, slave, err));
    struct termios modes;
    if (start->terminal_modes.len == sizeof modes) {
        memcpy(&modes, start->terminal_modes.data, sizeof modes);
        tcsetattr(*slave, TCSANOW, &modes);
    }
    if (start->window)
        pty_resize(*master, start->window);
    return ERR_NONE;
}

enum err_code pty_open_transparent(int *master, int *slave, struct err *err)
{
    TRY(open_pair(master, slave, err));
    struct termios modes = {0};
    tcgetattr(*slave, &modes);
    cfmakeraw(&modes);
    tcsetattr(*slave, TCSANOW, &modes);
    return ERR_NONE;
}

void pty_resize(int master, const WindowSize *window)
{
    struct winsize size = {(unsigned short)window->rows, (unsigned short)window->columns};
    ioctl(master, TIOCSWINSZ, &size);
}

char pty_end_of_input(int master)
{
    struct termios modes;
    return (char)(tcgetattr(master, &modes) == 0 ? modes.c_cc[VEOF] : CEOF);
}
