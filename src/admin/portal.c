#include "admin/portal.h"

#include <string.h>
#include <unistd.h>

#include "admin/personal.h"
#include "base/clock.h"
#include "base/paths.h"
#include "base/say.h"
#include "net/client.h"
#include "net/pass.h"
#include "site/portal.h"
#include "tls/pem.h"

#define SWITCH_VARIABLE "DROVER_PORTAL"

static bool is_a_sites(struct cluster *cluster)
{
    return !cluster_is_alone(cluster) && !personal_is(cluster);
}

static enum err_code start(struct cluster *cluster, const char *log_level, struct err *err)
{
    TRY(service_run_at_level(&cluster->portal, log_level, err));
    cluster->portal_address = folder_read_line(&cluster->folder, PATHS_PORTAL_ADDRESS);
    return ERR_NONE;
}

void portal_settle(struct cluster *cluster, const struct site *site,
                   const struct arguments *arguments)
{
    bool is_wanted = is_a_sites(cluster) ? folder_has(&cluster->folder, PATHS_PORTAL_WANTED)
                                         : g_strcmp0(getenv(SWITCH_VARIABLE), "off") != 0;
    /* On a site's node, a service manager may be running one. */
    if (!is_wanted && is_a_sites(cluster) && !arguments->no_portal)
        return;
    is_wanted = is_wanted && !arguments->no_portal && (!site || site->portal->enabled);
    struct err err;
    if (is_wanted ? start(cluster, arguments->log_level, &err)
                  : service_stop(&cluster->portal, &err))
        say_warning("%s", err.message);
    if (!is_wanted)
        unlink(folder_file(&cluster->folder, PATHS_PORTAL_ADDRESS));
}

static bool still_serves(char *token, struct arena *arena)
{
    CheckPass check = CHECK_PASS__INIT;
    check.secret = (ProtobufCBinaryData){strlen(token), (uint8_t *)token};
    Reply *reply = NULL;
    struct err refused;
    if (client_ask(CALL__BODY_CHECK_PASS, &check, arena, &reply, &refused) ||
        reply->passes->n_passes != 1)
        return false;
    const Pass *pass = reply->passes->passes[0];
    return clock_wall_ms() < pass->created_ms / 2 + pass->expires_ms / 2;
}

/* It is kept, so that running `drover up` again does not add to the owner's tokens. */
static enum err_code find_token(struct cluster *cluster, char **token, struct err *err)
{
    struct arena *arena = &cluster->folder.arena;
    TRY(cluster_aim_calls(cluster->folder.path, err));
    *token = folder_read_line(&cluster->folder, PATHS_PORTAL_TOKEN);
    if (*token && still_serves(*token, arena))
        return ERR_NONE;
    AddPass wish = ADD_PASS__INIT;
    wish.name = arena_printf(arena, "drover-up-%08x", g_random_int());
    struct new_pass made;
    TRY(pass_make(wish, arena, &made, err));
    *token = made.secret;
    const char *line = arena_printf(arena, "%s\n", made.secret);
    return pem_write_bytes(folder_file(&cluster->folder, PATHS_PORTAL_TOKEN), line, strlen(line),
                           err);
}

void portal_say(struct cluster *cluster)
{
    const char *address = cluster->portal_address;
    if (!address && cluster->portal.pid && cluster->portal.started && is_a_sites(cluster))
        address = "is waiting for the controller";
    if (!address)
        return;
    service_say(&cluster->portal);
    char *token = NULL;
    struct err err;
    if (!is_a_sites(cluster) && find_token(cluster, &token, &err))
        say_warning("cannot keep a token for the portal: %s", err.message);
    say("              %s%s%s", address, token ? "/#token=" : "", token ? token : "");
}

static enum err_code start_for_site(struct cluster *cluster, const char *log_level, struct err *err)
{
    if (!cluster_has_agent(cluster))
        return err_set(err, ERR_INVALID,
                       "the portal needs an agent beside it; have this head join as a login node, "
                       "or start the portal on one");
    TRY(folder_replace(&cluster->folder, PATHS_PORTAL_WANTED, &(struct buf){0}, err));
    TRY(service_ensure(&cluster->agent, NULL, err));
    if (!start(cluster, log_level, err))
        return ERR_NONE;
    unlink(folder_file(&cluster->folder, PATHS_PORTAL_WANTED));
    return err->code;
}

enum err_code portal_run(const struct arguments *arguments, struct err *err)
{
    const char *verb = *arguments->operands;
    bool starts = strcmp(verb, "start") == 0;
    if (!starts && strcmp(verb, "stop") != 0)
        return err_set(err, ERR_INVALID, "say start or stop, not '%.80s'", verb);
    AUTO_FREE char *path = NULL;
    AUTO_CLUSTER struct cluster cluster = CLUSTER_INIT;
    TRY(folder_choose_usual(arguments->folder, &path, err));
    if (!cluster_was_ever_started(path))
        return err_set(err, ERR_INVALID, "there is no cluster in %s", path);
    TRY(cluster_open(&cluster, path, err));
    if (!starts) {
        unlink(folder_file(&cluster.folder, PATHS_PORTAL_ADDRESS));
        unlink(folder_file(&cluster.folder, PATHS_PORTAL_WANTED));
        say(cluster.portal.pid ? "Stopping the portal in %s." : "No portal is running in %s.",
            cluster.folder.path);
        return service_stop(&cluster.portal, err);
    }
    TRY((is_a_sites(&cluster) ? start_for_site : start)(&cluster, arguments->log_level, err));
    portal_say(&cluster);
    return ERR_NONE;
}
