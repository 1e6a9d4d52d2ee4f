/* main.c - drover-controller: the one process that owns a cluster's state. */
#include <unistd.h>

#include "controller/server.h"
#include "net/daemon.h"
#include "net/residence.h"

static enum err_code run(struct daemon *daemon, struct err *err)
{
    struct server server;
    enum err_code opening = server_open(&server, daemon->loop, daemon->folder, err);
    if (!opening)
        daemon_run(daemon);
    struct err closing_err;
    enum err_code closing = server_close(&server, &closing_err);
    if (closing && !opening)
        *err = closing_err;
    return opening ? opening : closing;
}

/* At once, since another controller may be writing to the store. */
static void on_renewal(UNUSED evutil_socket_t fd, UNUSED short what, void *folder)
{
    struct err err;
    if (residence_renew(folder, &err)) {
        log_error("%s", err.message);
        _exit(EXIT_FAILURE);
    }
}

/* Root's folder is local to its machine. Anyone else's may be in a home that others mount. */
static enum err_code serve(struct daemon *daemon, struct err *err)
{
    if (geteuid() == 0)
        return run(daemon, err);
    TRY(residence_claim(daemon->folder, err));
    struct event *renewal = event_new(daemon->loop, -1, EV_PERSIST, on_renewal, daemon->folder);
    event_add(renewal, &(struct timeval){RESIDENCE_RENEWAL_S});
    enum err_code code = run(daemon, err);
    event_free(renewal);
    residence_leave(daemon->folder);
    return code;
}

int main(int argc, char **argv)
{
    return daemon_main("controller", argc, argv, serve);
}
