#include "admin/personal.h"

#include <string.h>
#include <unistd.h>

#include "admin/enrol.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "base/time_units.h"
#include "net/client.h"
#include "tls/authority.h"
#include "tls/tcp.h"

enum {
    /* Below those that the kernel gives to outgoing connections, so that it stays free. */
    LOWEST_PORT = 10000,
    HIGHEST_PORT = 16000,
    PORT_TRIES = 100,
    CERTIFICATE_LIFE_S = YEAR_S,
    TOKEN_LIFE_S = 600,
    GIVING_PATIENCE_S = 120,
    GIVING_PAUSE_MS = 100,
};

/* Leaves it empty unless the cluster is personal. */
static void load_authority(struct cluster *cluster, struct authority *authority)
{
    struct err anothers;
    if (!cluster->is_head ||
        authority_load(authority, folder_file(&cluster->folder, PATHS_AUTHORITY), &anothers) ||
        !authority->is_personal)
        authority_free(authority);
}

bool personal_is(struct cluster *cluster)
{
    AUTO_AUTHORITY struct authority authority = {0};
    load_authority(cluster, &authority);
    return authority.is_personal;
}

static enum err_code stop_both(struct cluster *cluster, struct err *err)
{
    TRY(service_stop(&cluster->agent, err));
    return service_stop(&cluster->controller, err);
}

/* It keeps its port if it can, since agents in allocations come back to that. */
static enum err_code choose_address(struct authority *authority, struct err *err)
{
    const char *host = authority->listen ? authority->listen : g_get_host_name();
    if (!token_can_carry(host))
        return err_set(err, ERR_INVALID, "'%.80s' is not a host name or an IP address", host);
    uint16_t port = authority->address ? tcp_port_in(authority->address, 0) : 0;
    for (int tries = 0;; tries++) {
        AUTO_CLOSE int trial = -1;
        if (!port || tries > 0)
            port = (uint16_t)g_random_int_range(LOWEST_PORT, HIGHEST_PORT);
        if (!tcp_listen(authority->listen, port, &trial, err))
            break;
        if (err->code == ERR_INVALID || tries == PORT_TRIES)
            return err->code;
    }
    g_free(authority->address);
    authority->address = g_strdup_printf(TCP_ADDRESS_FORMAT, host, port);
    return ERR_NONE;
}

static enum err_code settle_address(struct cluster *cluster, struct authority *authority,
                                    const char *listen, struct err *err)
{
    if (listen && g_strcmp0(listen, authority->listen) != 0) {
        TRY(stop_both(cluster, err));
        g_free(authority->listen);
        authority->listen = g_strdup(listen);
    }
    if (cluster->controller.pid)
        return ERR_NONE;
    g_autofree char *before = g_strdup(authority->address);
    TRY(choose_address(authority, err));
    if (g_strcmp0(before, authority->address) == 0)
        return ERR_NONE;
    TRY(service_stop(&cluster->agent, err));
    const char *staged = NULL;
    TRY(folder_stage_private(&cluster->folder, PATHS_AUTHORITY, &staged, err));
    TRY(authority_save(authority, staged, err));
    cluster->is_head = true;
    return folder_commit_private(&cluster->folder, PATHS_AUTHORITY, err);
}

/* Afresh at each start of the agent, so that neither its address nor its certificate is stale. */
static enum err_code join_as_login(struct cluster *cluster, struct err *err)
{
    AUTO_TOKEN struct token token = {0};
    TRY(cluster_aim_calls(cluster->folder.path, err));
    TRY(enrol_ask_for_token(SITE_OWN_LOGIN, TOKEN_LIFE_S, &token, err));
    struct tls_holder holder;
    return enrol_cluster(cluster, &token, &holder, err);
}

static enum err_code dissolve(struct cluster *cluster, struct err *err)
{
    static const char *const names[] = {PATHS_CREDENTIALS, PATHS_AUTHORITY};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        TRY(folder_remove_private(&cluster->folder, names[i], err));
    unlink(folder_file(&cluster->folder, PATHS_HEAD_NODE));
    cluster->is_head = cluster->is_joined = false;
    return ERR_NONE;
}

/* The controller judges the site first, since it may have jobs or allocations to keep. */
static enum err_code convert(struct cluster *cluster, const struct site *site,
                             struct authority *authority, const char *log_level, struct err *err)
{
    Health *health = NULL;
    if (folder_has(&cluster->folder, PATHS_STORE)) {
        TRY(service_ensure(&cluster->controller, log_level, err));
        TRY(client_ping(cluster->socket_path, &cluster->folder.arena, &health, err));
    }
    if (health && *health->site_problem)
        return ERR_NONE;
    TRY(stop_both(cluster, err));
    cluster->controller.started = false;
    if (authority->is_personal) {
        authority_free(authority);
        return dissolve(cluster, err);
    }
    *authority = (struct authority){.certificate_life_s = CERTIFICATE_LIFE_S, .is_personal = true};
    return authority_create(authority, site->cluster, err);
}

enum err_code personal_settle(struct cluster *cluster, const struct site *site, const char *listen,
                              const char *log_level, struct err *err)
{
    AUTO_AUTHORITY struct authority authority = {0};
    load_authority(cluster, &authority);
    if (authority.is_personal)
        TRY(settle_address(cluster, &authority, listen, err));
    bool may_convert = site && (authority.is_personal || !cluster->is_head);
    if (may_convert && authority.is_personal != (site->pool_count > 0))
        TRY(convert(cluster, site, &authority, log_level, err));
    if (!authority.is_personal)
        return listen ? err_set(err, ERR_INVALID, "--listen is for a site with pools") : ERR_NONE;
    TRY(settle_address(cluster, &authority, listen, err));
    TRY(service_ensure(&cluster->controller, log_level, err));
    return cluster->agent.pid ? ERR_NONE : join_as_login(cluster, err);
}

static size_t list_held(const PoolList *list, struct buf *names)
{
    size_t count = 0;
    for (size_t p = 0; p < list->n_pools; p++)
        for (size_t i = 0; i < list->pools[p]->n_allocations; i++)
            buf_printf(names, "%s%s", count++ ? ", " : "", list->pools[p]->allocations[i]->name);
    return count;
}

enum err_code personal_give_back(struct cluster *cluster, struct err *err)
{
    AUTO_AUTHORITY struct authority authority = {0};
    load_authority(cluster, &authority);
    if (!authority.is_personal)
        return ERR_NONE;
    TRY(settle_address(cluster, &authority, NULL, err));
    TRY(service_ensure(&cluster->controller, NULL, err));
    TRY(cluster_aim_calls(cluster->folder.path, err));
    int64_t deadline_ms = clock_steady_ms() + GIVING_PATIENCE_S * 1000;
    for (size_t most = 0;; clock_sleep_ms(GIVING_PAUSE_MS)) {
        AUTO_ARENA struct arena arena = {0};
        AUTO_BUF struct buf names = {0};
        Reply *reply = NULL;
        TRY(client_ask(CALL__BODY_LIST_POOLS, NULL, &arena, &reply, err));
        size_t count = list_held(reply->pool_list, &names);
        most = GREATER(most, count);
        if (!reply->pool_list->closed) {
            TRY(client_ask(CALL__BODY_CLOSE_POOLS, NULL, &arena, &reply, err));
        } else if (count == 0) {
            if (most > 0)
                say("Gave back %zu allocation%s; any jobs there are requeued.", most, PLURAL(most));
            return ERR_NONE;
        } else if (clock_steady_ms() > deadline_ms) {
            say_warning("Slurm has not been seen to end its jobs %s; they will lapse", names.data);
            return ERR_NONE;
        }
    }
}
