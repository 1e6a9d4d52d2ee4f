/* main.c - drover-portal: the pages and the REST API. It reads no request while it is root. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "net/client.h"
#include "net/daemon.h"
#include "net/people.h"
#include "net/portal_user.h"
#include "net/privilege.h"
#include "portal/parts.h"
#include "portal/site_watch.h"
#include "tls/authority.h"

enum {
    PAUSE_MS = 500
};

static enum err_code aim_at(struct portal *portal, const char *socket_path, struct err *err)
{
    if (setenv(PATHS_SOCKET_VARIABLE, socket_path, true) < 0)
        return err_sys(err, "cannot set " PATHS_SOCKET_VARIABLE);
    portal->socket_path = getenv(PATHS_SOCKET_VARIABLE);
    return ERR_NONE;
}

/* A site's machines come up in any order, so it waits without holding up its starter. */
static void await_controller(struct daemon *daemon)
{
    for (bool has_said = false;; has_said = true) {
        AUTO_ARENA struct arena arena = {0};
        Health *health = NULL;
        struct err err;
        if (!client_ping(NULL, &arena, &health, &err))
            return;
        if (!has_said)
            log_warning("waiting for the controller: %s", err.message);
        unlink(PATHS_PORTAL_ADDRESS);
        io_close(&daemon->ready_fd);
        clock_sleep_ms(PAUSE_MS);
    }
}

static enum err_code learn_site(struct portal *portal, struct err *err)
{
    TRY(site_watch_new(portal, &portal->site_watch, err));
    /* Refused if the site has no portal, or none on this node. */
    AUTO_ARENA struct arena arena = {0};
    return client_ask(CALL__BODY_READ_DOOR, NULL, &arena, NULL, err);
}

static enum err_code give_up_root(struct portal *portal, struct err *err)
{
    if (geteuid() != 0)
        return ERR_NONE;
    Owner user = OWNER__INIT;
    TRY(portal_user_find(portal->settings->user, &user.uid, &user.gid, err));
    struct stat authority;
    if (stat(PATHS_AUTHORITY, &authority) == 0 && authority.st_uid == user.uid)
        return err_set(err, ERR_INVALID, "the portal must not run as %s, who rules the cluster",
                       people_user_name(user.uid));
    user.groups = &user.gid;
    user.n_groups = 1;
    TRY(privilege_drop(&user, err));
    /* The folder is the working directory, so those above it need not be open to this user. */
    TRY(aim_at(portal, "./" PATHS_SOCKET, err));
    if (access(portal->socket_path, W_OK) < 0 && errno == EACCES)
        return err_set(err, ERR_DENIED,
                       "it never runs as root, and its user %s may not reach %s/" PATHS_SOCKET,
                       people_user_name(user.uid), portal->folder);
    return ERR_NONE;
}

static enum err_code start(struct daemon *daemon, struct portal *portal, struct err *err)
{
    io_raise_open_file_limit();
    AUTO_FREE char *socket_path = xasprintf("%s/" PATHS_SOCKET, daemon->folder);
    TRY(aim_at(portal, socket_path, err));
    if (portal->is_for_site)
        await_controller(daemon);
    TRY(learn_site(portal, err));
    TRY(parts_prepare(portal, err));
    TRY(give_up_root(portal, err));
    return parts_start(portal, err);
}

static bool is_personal(void)
{
    AUTO_AUTHORITY struct authority authority = {0};
    struct err absent;
    return !authority_load(&authority, PATHS_AUTHORITY, &absent) && authority.is_personal;
}

static enum err_code serve(struct daemon *daemon, struct err *err)
{
    struct portal portal = {
        .loop = daemon->loop,
        .folder = daemon->folder,
        .is_alone = access(PATHS_AUTHORITY, F_OK) < 0 && access(PATHS_CREDENTIALS, F_OK) < 0,
        .listener = -1,
        .apps_listener = -1,
    };
    portal.is_for_site = !portal.is_alone && !is_personal();
    enum err_code code = start(daemon, &portal, err);
    if (!code)
        daemon_run(daemon);
    parts_stop(&portal);
    site_watch_free(portal.site_watch);
    return code;
}

int main(int argc, char **argv)
{
    return daemon_main("portal", argc, argv, serve);
}
