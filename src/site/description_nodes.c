/* The description's tables of nodes: those that people connect to, and those that run jobs. */
#include <string.h>

#include "base/strlist.h"
#include "model/wire.h"
#include "site/describer.h"
#include "site/node_groups.h"
#include "site/portal.h"

const char *const site_service_names[SITE_SERVICE_COUNT] = {"ssh", "portal", "transfer"};

static char *or_empty(const char *text)
{
    return (char *)(text ? text : "");
}

static const struct site_labels *labels_of(const struct site_node *node)
{
    static const struct site_labels none = {0};
    return node->labels ? node->labels : &none;
}

static void add_access(struct node_groups *groups, const struct site_node *node, unsigned services,
                       struct arena *arena)
{
    const struct site_labels *labels = labels_of(node);
    DescribedAccess access = DESCRIBED_ACCESS__INIT;
    for (unsigned i = 0; i < SITE_SERVICE_COUNT; i++)
        if (services & 1U << i)
            ARENA_PUSH(arena, access.serves, access.n_serves, (char *)site_service_names[i]);
    access.alias = or_empty(labels->alias);
    access.cpu_model = or_empty(labels->cpu_model);
    access.description = or_empty(labels->description);
    node_groups_add(groups, &access, node->name);
}

static void describe_access(const struct describer *describer)
{
    const struct site *site = describer->site;
    const struct site_portal *portal = site->portal;
    struct arena *arena = describer->arena;
    AUTO_NODE_GROUPS struct node_groups groups = node_groups_new(arena);
    for (size_t n = 0; n < site->login_count; n++) {
        unsigned services = labels_of(&site->logins[n])->services;
        if (!services)
            services = 1U << SITE_SERVICE_SSH;
        if (portal->enabled &&
            strings_contain(portal->nodes, portal->node_count, site->logins[n].name))
            services |= 1U << SITE_SERVICE_PORTAL;
        add_access(&groups, &site->logins[n], services, arena);
    }
    for (size_t n = 0; n < site->node_count; n++) {
        unsigned services = labels_of(&site->nodes[n])->services;
        if (bitmap_has(describer->transfer, n))
            services |= 1U << SITE_SERVICE_TRANSFER;
        if (services)
            add_access(&groups, &site->nodes[n], services, arena);
    }
    for (size_t i = 0; i < groups.count; i++) {
        DescribedAccess *access = groups.items[i]->likeness;
        access->nodes = node_group_hosts(groups.items[i], arena);
        access->count = (uint32_t)groups.items[i]->count;
        ARENA_PUSH(arena, describer->out->access, describer->out->n_access, access);
    }
}

static char *name_gpus(const struct site_node *node, struct arena *arena)
{
    const Hardware *hardware = node->hardware;
    if (hardware->n_gpus > 0 && labels_of(node)->gpu_model)
        return arena_printf(arena, "%zu × %s", hardware->n_gpus, labels_of(node)->gpu_model);
    AUTO_BUF struct buf text = {0};
    for (size_t first = 0, end = 0; first < hardware->n_gpus; first = end) {
        const char *type = hardware->gpus[first]->type;
        while (end < hardware->n_gpus && strcmp(hardware->gpus[end]->type, type) == 0)
            end++;
        buf_printf(&text, "%s%zu%s%s", first ? ", " : "", end - first, *type ? " × " : "", type);
    }
    return text.len ? arena_strdup(arena, text.data) : "";
}

/* That of the nearest switch over it that names one. */
static char *name_network(const struct site *site, size_t at)
{
    while (at != SITE_NOT_FOUND && !site->switches[at].network)
        at = site->switches[at].parent;
    return at == SITE_NOT_FOUND ? "" : (char *)site->switches[at].network;
}

/* Not the inventory's, which is for users of the cluster alone. */
static char *name_owner(const struct site_node *node)
{
    if (node->asset && *node->asset->owner)
        return node->asset->owner;
    return node->condo ? (char *)node->condo->name : "";
}

static void add_hardware(const struct describer *describer, struct node_groups *groups, size_t n)
{
    const struct site_node *node = &describer->site->nodes[n];
    DescribedHardware hardware = DESCRIBED_HARDWARE__INIT;
    hardware.description = or_empty(labels_of(node)->description);
    hardware.cpu_model = or_empty(labels_of(node)->cpu_model);
    hardware.sockets = node->sockets;
    hardware.cores = node->sockets * node->cores_per_socket;
    hardware.cpus = node->cpus;
    hardware.memory_mib = node->memory_mib;
    hardware.tmp_mib = node->hardware->tmp_mib;
    hardware.gpus = (uint32_t)node->hardware->n_gpus;
    hardware.gpu_model = name_gpus(node, describer->arena);
    hardware.network = name_network(describer->site, node->island);
    hardware.owner = name_owner(node);
    hardware.features = node->features;
    hardware.n_features = node->feature_count;
    hardware.in_service = bitmap_has(describer->in_service, n);
    hardware.retires = (char *)describer_retirement(describer, n);
    node_groups_add(groups, &hardware, node->name);
}

static void describe_hardware(const struct describer *describer)
{
    struct arena *arena = describer->arena;
    AUTO_NODE_GROUPS struct node_groups groups = node_groups_new(arena);
    BITMAP_FOR_EACH (n, describer->for_jobs)
        add_hardware(describer, &groups, n);
    for (size_t i = 0; i < groups.count; i++) {
        DescribedHardware *hardware = groups.items[i]->likeness;
        hardware->nodes = node_group_hosts(groups.items[i], arena);
        hardware->count = (uint32_t)groups.items[i]->count;
        ARENA_PUSH(arena, describer->out->hardware, describer->out->n_hardware, hardware);
    }
}

void describe_nodes(const struct describer *describer)
{
    describe_access(describer);
    describe_hardware(describer);
}
