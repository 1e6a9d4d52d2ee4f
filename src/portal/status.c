/* status.c - what anyone may know without logging in: the status, and the health check.
 *
 * Nothing that a user wrote is here, nor a node's reason or an error's text, which may name one.
 */
#include "api/handler.h"
#include "portal/figures.h"
#include "portal/tables.h"
#include "sheet/forms.h"
#include "sheet/unicode.h"

enum {
    /* So that one node in repair does not mark a large cluster for weeks. */
    DEGRADED_ONE_IN = 10
};

static size_t count_nodes(const struct load *load)
{
    size_t count = 0;
    for (size_t i = 0; i < NODE_CONDITION_COUNT; i++)
        count += load->nodes[i];
    return count;
}

static json_t *load_json(struct load load)
{
    json_t *states = json_object();
    for (enum node_condition i = 0; i < NODE_CONDITION_COUNT; i++)
        json_object_set_new(states, node_condition_word(i),
                            json_integer((json_int_t)load.nodes[i]));
    return json_pack("{sI so sI sI sI sI sI sI}", "nodes", (json_int_t)count_nodes(&load), "states",
                     states, "cpus", (json_int_t)load.cpus.total, "used_cpus",
                     (json_int_t)load.cpus.used, "gpus", (json_int_t)load.gpus.total, "used_gpus",
                     (json_int_t)load.gpus.used, "memory_bytes",
                     (json_int_t)load.memory_bytes.total, "used_memory_bytes",
                     (json_int_t)load.memory_bytes.used);
}

static void add_partitions(json_t *list, const struct figures *figures)
{
    for (size_t i = 0; i < figures->cluster->n_partitions; i++) {
        const PartitionInfo *partition = figures->cluster->partitions[i];
        json_array_append_new(list, json_pack("{so so}", "name", unicode_json(partition->name),
                                              "load", load_json(figures_load(figures, partition))));
    }
}

/* Returns the name of one that is in trouble, or NULL. */
static const char *add_filesystems(json_t *list, const FileSystemList *filesystems)
{
    const char *troubled = NULL;
    for (size_t i = 0; i < filesystems->n_filesystems; i++) {
        const char *name = filesystems->filesystems[i]->name;
        size_t count = figures_troubled_nodes(filesystems->filesystems[i]);
        troubled = count > 0 && !troubled ? name : troubled;
        json_array_append_new(list, json_pack("{so ss sI}", "name", unicode_json(name), "state",
                                              count ? "degraded" : "up", "troubled_nodes",
                                              (json_int_t)count));
    }
    return troubled;
}

/* Returns whether one is open. */
static bool add_maintenance(json_t *list, const ClusterInfo *cluster)
{
    bool is_open = false;
    for (size_t i = 0; i < cluster->n_reservations; i++) {
        const Reservation *window = cluster->reservations[i];
        if (!(window->flags & RESERVATION_FLAG__MAINT))
            continue;
        is_open |= window->active;
        json_array_append_new(list,
                              json_pack("{so so so so sb sI}", "name", unicode_json(window->name),
                                        "purpose", unicode_json(window->purpose), "starts",
                                        sheet_instant_json(window->start_ms), "ends",
                                        sheet_instant_json(window->end_ms), "active",
                                        window->active, "nodes", (json_int_t)window->node_count));
    }
    return is_open;
}

static void judge(json_t *status, const char *state, json_t *message)
{
    json_object_set_new(status, "state", json_string(state));
    json_object_set_new(status, "message", message);
}

static void add_figures(json_t *status, struct figures figures)
{
    struct load load = figures_load(&figures, NULL);
    json_object_set_new(status, "cluster", unicode_json(figures.cluster->name));
    json_object_set_new(status, "load", load_json(load));
    json_object_set_new(status, "jobs",
                        json_pack("{sI sI}", "running",
                                  (json_int_t)figures.statistics->jobs_running, "waiting",
                                  (json_int_t)figures.statistics->jobs_pending));
    add_partitions(json_object_get(status, "partitions"), &figures);
    const char *troubled =
        add_filesystems(json_object_get(status, "filesystems"), figures.filesystems);
    bool in_maintenance = add_maintenance(json_object_get(status, "maintenance"), figures.cluster);
    size_t out = load.nodes[NODE_DRAINED] + load.nodes[NODE_SILENT] + load.nodes[NODE_DOWN];

    if (*figures.health->alarm)
        judge(status, "degraded", json_string("New jobs are not being taken or started."));
    else if (in_maintenance)
        judge(status, "maintenance",
              json_sprintf("Maintenance is under way, and closes %zu of %zu nodes.",
                           load.nodes[NODE_IN_MAINTENANCE], count_nodes(&load)));
    else if (troubled)
        judge(status, "degraded", json_sprintf("Some nodes cannot reach %s.", troubled));
    else if (out > 0)
        judge(status, out * DEGRADED_ONE_IN >= count_nodes(&load) ? "degraded" : "up",
              json_sprintf("%zu of %zu nodes %s out of service.", out, count_nodes(&load),
                           out == 1 ? "is" : "are"));
    else
        judge(status, "up", json_string("Everything is working."));
}

static enum err_code make_status(const struct cache_source *from, struct buf *body,
                                 UNUSED struct err *err)
{
    json_auto_t *status = json_pack("{so sn sn so sn sn s[] s[] s[]}", "cluster",
                                    unicode_json(from->portal->site->cluster), "state", "message",
                                    "as_of", sheet_instant_json(from->as_of_ms), "jobs", "load",
                                    "partitions", "filesystems", "maintenance");
    if (from->replies)
        add_figures(status, figures_of(from));
    if (from->trouble)
        judge(status, "down",
              json_string("The controller does not answer. Running jobs go on, but none can be "
                          "submitted or started."));
    unicode_dump_json(body, status);
    return ERR_NONE;
}

static enum err_code get_status(struct exchange *exchange, UNUSED struct err *err)
{
    static const struct cache_rule rule = {API_JSON, 1000, 15000, 10, make_status};
    return figures_serve(exchange, &rule);
}

static enum err_code make_health(const struct cache_source *from, struct buf *body, struct err *err)
{
    if (from->trouble)
        return err_set(err, ERR_UNREACHABLE, "the controller does not answer");
    if (*from->replies[0]->health->alarm)
        return err_set(err, ERR_TRY_LATER, "the controller takes no new work; see 'scontrol ping'");
    buf_add_text(body, "{\"status\":\"ok\"}");
    return ERR_NONE;
}

static enum err_code get_health(struct exchange *exchange, UNUSED struct err *err)
{
    static const struct cache_rule rule = {API_JSON, 1000, 1000, 5, make_health};
    Call ping = cache_plain_call(CALL__BODY_PING, &exchange->arena);
    return cache_serve(exchange, &rule, &ping, 1);
}

const struct portal_handler portal_status_handlers[] = {
    {"get_status", get_status},
    {"get_health", get_health},
    {NULL},
};
