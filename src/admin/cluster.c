#include "admin/cluster.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/paths.h"
#include "base/say.h"
#include "net/client.h"
#include "net/residence.h"

enum {
    READY_PATIENCE_MS = 30000,
    LONGEST_PAUSE_MS = 20,
};

void cluster_close(struct cluster *cluster)
{
    folder_close(&cluster->folder);
}

enum err_code cluster_open(struct cluster *cluster, const char *path, struct err *err)
{
    TRY(folder_open(&cluster->folder, path, err));
    TRY(residence_check(cluster->folder.path, err));
    cluster->socket_path = folder_file(&cluster->folder, PATHS_SOCKET);
    cluster->controller = service_in(&cluster->folder, "controller");
    cluster->agent = service_in(&cluster->folder, "agent");
    cluster->portal = service_in(&cluster->folder, "portal");
    cluster->is_head = folder_has(&cluster->folder, PATHS_AUTHORITY);
    cluster->is_joined = folder_has(&cluster->folder, PATHS_CREDENTIALS);
    TRY(service_probe(&cluster->controller, err));
    TRY(service_probe(&cluster->portal, err));
    return service_probe(&cluster->agent, err);
}

bool cluster_was_ever_started(const char *folder)
{
    AUTO_FREE char *path = xasprintf("%s/controller.pid", folder);
    AUTO_FREE char *of_node = xasprintf("%s/" PATHS_CREDENTIALS, folder);
    return access(of_node, F_OK) == 0 || access(path, F_OK) == 0 ||
           (errno != ENOENT && errno != ENOTDIR);
}

enum err_code cluster_aim_calls(const char *folder, struct err *err)
{
    AUTO_FREE char *socket_path = folder ? xasprintf("%s/" PATHS_SOCKET, folder) : NULL;
    if (socket_path && setenv(PATHS_SOCKET_VARIABLE, socket_path, true) < 0)
        return err_sys(err, "cannot set " PATHS_SOCKET_VARIABLE);
    return ERR_NONE;
}

bool cluster_is_alone(const struct cluster *cluster)
{
    return !cluster->is_head && !cluster->is_joined;
}

bool cluster_has_controller(const struct cluster *cluster)
{
    return cluster->is_head || !cluster->is_joined;
}

bool cluster_has_agent(const struct cluster *cluster)
{
    return cluster->is_joined || !cluster->is_head;
}

typedef enum err_code check_fn(struct cluster *cluster, Health **health, struct err *err);

static enum err_code check_answers(struct cluster *cluster, Health **health, struct err *err)
{
    if (client_ping(cluster->socket_path, &cluster->folder.arena, health, err))
        return err_prefix(err, "the controller does not answer (see %s)",
                          cluster_has_controller(cluster) ? cluster->controller.log_path
                                                          : cluster->agent.log_path);
    return ERR_NONE;
}

/* A compute node serves no user who has no job on it, but its refusal shows that it is linked. */
static enum err_code check_linked(struct cluster *cluster, Health **health, struct err *err)
{
    enum err_code code = check_answers(cluster, health, err);
    return code == ERR_DENIED && !cluster->is_head && geteuid() != 0 ? ERR_NONE : code;
}

static enum err_code check_ready(struct cluster *cluster, Health **health, struct err *err)
{
    TRY(check_answers(cluster, health, err));
    if (!cluster_is_alone(cluster))
        return ERR_NONE;
    uint32_t silent = (*health)->silent_nodes;
    if (silent > 0)
        return err_set(err, ERR_TRY_LATER, "the agent has not reported for %u node%s; see %s",
                       silent, PLURAL(silent), cluster->agent.log_path);
    if ((*health)->unchecked_mounts > 0)
        return err_set(err, ERR_TRY_LATER, "the agent has not checked every file system; see %s",
                       cluster->agent.log_path);
    return ERR_NONE;
}

static enum err_code start_until(check_fn *check, struct cluster *cluster, const char *log_level,
                                 Health **health, struct err *err)
{
    int64_t deadline_ms = 0;

    /* Both are looked at in each round, since one that seemed alive may have been stopping. */
    for (int pause_ms = 1;; pause_ms = LESSER(pause_ms * 2, LONGEST_PAUSE_MS)) {
        if (cluster_has_controller(cluster))
            TRY(service_ensure(&cluster->controller, log_level, err));
        if (cluster_has_agent(cluster))
            TRY(service_ensure(&cluster->agent, log_level, err));
        if (!deadline_ms)
            deadline_ms = clock_steady_ms() + READY_PATIENCE_MS;
        enum err_code code = check(cluster, health, err);
        if (!code || clock_steady_ms() > deadline_ms)
            return code;
        clock_sleep_ms(pause_ms);
    }
}

enum err_code cluster_start(struct cluster *cluster, const char *log_level, Health **health,
                            struct err *err)
{
    return start_until(check_ready, cluster, log_level, health, err);
}

enum err_code cluster_start_joined(struct cluster *cluster, struct err *err)
{
    Health *health = NULL;
    return start_until(check_linked, cluster, NULL, &health, err);
}
