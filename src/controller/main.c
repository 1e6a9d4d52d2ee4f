/* main.c - drover-controller: the one process that owns a cluster's state. */
#include "controller/server.h"
#include "net/daemon.h"

static enum err_code serve(struct daemon *daemon, struct err *err)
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

int main(int argc, char **argv)
{
    return daemon_main("controller", argc, argv, serve);
}
