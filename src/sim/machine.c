#include "sim/machine.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

enum err_code machine_load(struct machine *machine, const char *path, struct err *err)
{
    TRY(site_load(path, &machine->site, err));
    machine->site->settings->hooks->health_check = ""; /* no node here would answer for it */
    machine->name = xstrdup(path);
    for (size_t i = 0; i < machine->site->node_count; i++)
        machine->cpus += machine->site->nodes[i].cpus;
    return ERR_NONE;
}

enum err_code machine_make_pool(struct machine *machine, int64_t cpus, struct err *err)
{
    static const char text[] = "nodes: [{names: pool, cpus: 1, memory: 1M}]";
    TRY(site_parse("pool", text, strlen(text), &machine->site, err));

    /* One node, which may be larger than any that a site file can declare. */
    struct site_node *node = machine->site->nodes;
    node->cpus = node->hardware->cpus = (uint32_t)cpus;
    node->sockets = node->hardware->sockets = (uint32_t)cpus;
    node->memory_mib = node->hardware->memory_mib = (uint64_t)cpus;
    machine->name = xstrdup("one pool");
    machine->cpus = cpus;
    machine->is_pool = true;
    return ERR_NONE;
}

void machine_free(struct machine *machine)
{
    site_free(machine->site);
    free(machine->name);
    arena_free(&machine->arena);
    *machine = (struct machine){0};
}

enum err_code machine_set_policy(struct machine *machine, const char *name, struct err *err)
{
    return site_find_policy(name, &machine->site->policy, err);
}

const char *machine_policy(const struct machine *machine)
{
    return site_policy_name(machine->site->policy);
}
