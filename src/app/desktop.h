/* desktop.h - an X server of the job's own, whose screen is served by VNC on a Unix socket. */
#ifndef APP_DESKTOP_H
#define APP_DESKTOP_H

#include <sys/types.h>

#include "base/err.h"

/* Returns once it takes clients, with DISPLAY and XAUTHORITY set for them. Only the user may be
 * able to enter `folder`. The server is the caller's child. */
MUST_USE enum err_code desktop_start(const char *folder, const char *socket_path, pid_t *server,
                                     struct err *err);

#endif
