#include "machine/survey.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/strlist.h"
#include "base/text.h"
#include "machine/gpu_inquiry.h"
#include "model/hardware.h"
#include "model/wire.h"

enum err_code survey_topology(hwloc_topology_t *topology, struct err *err)
{
    if (hwloc_topology_init(topology) < 0)
        return err_sys(err, "cannot start hwloc");
    hwloc_bitmap_t usable = hwloc_bitmap_alloc();
    enum err_code code = ERR_NONE;
    if (!usable || hwloc_topology_load(*topology) < 0 ||
        hwloc_get_cpubind(*topology, usable, HWLOC_CPUBIND_THREAD) < 0 ||
        hwloc_topology_restrict(*topology, usable, 0) < 0) {
        code = err_sys(err, "cannot detect this machine");
        hwloc_topology_destroy(*topology);
    }
    hwloc_bitmap_free(usable);
    return code;
}

static void count_parts(hwloc_topology_t topology, Hardware *found)
{
    int cpus = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    int cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    int sockets = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
    found->cpus = (uint32_t)cpus;
    found->memory_mib = hwloc_get_root_obj(topology)->total_memory >> 20;

    /* Mixed cores, or a share of a machine, may have no regular layout. */
    if (cores > 0 && sockets > 0 && cpus % cores == 0 && cores % sockets == 0) {
        found->sockets = (uint32_t)sockets;
        found->cores_per_socket = (uint32_t)(cores / sockets);
        found->threads_per_core = (uint32_t)(cpus / cores);
    }
}

/* The first processor's, which x86 calls flags and Arm calls Features. */
static enum err_code read_flags(struct strlist *flags, struct err *err)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return err_sys(err, "cannot read /proc/cpuinfo");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (flags->count == 0 && getline(&line, &capacity, file) > 0)
        if (text_starts_with(line, "flags") || text_starts_with(line, "Features"))
            strlist_split(flags, line, ": \t\n");
    fclose(file);
    return ERR_NONE;
}

static enum err_code find_features(struct arena *arena, Hardware *found, struct err *err)
{
    AUTO_STRLIST struct strlist flags = {0};
    TRY(read_flags(&flags, err));
    for (size_t i = 0; i < cpu_feature_count; i++)
        if (strings_contain(flags.items, flags.count, cpu_features[i].kernel_flag))
            ARENA_PUSH(arena, found->features, found->n_features, (char *)cpu_features[i].name);
    return ERR_NONE;
}

enum err_code survey_machine(struct arena *arena, Hardware **found, struct err *err)
{
    *found = wire_new(arena, &hardware__descriptor);
    if (!gpu_inquiry_await(arena, *found))
        log_error("the GPU driver does not answer");
    hwloc_topology_t topology = NULL;
    TRY(survey_topology(&topology, err));
    count_parts(topology, *found);
    hwloc_topology_destroy(topology);
    return find_features(arena, *found, err);
}

uint64_t survey_space_mib(const char *folder)
{
    AUTO_FREE char *path = xstrdup(folder);
    struct statvfs space;
    while (statvfs(*path ? path : "/", &space) < 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOENT || !slash)
            return 0;
        *slash = '\0';
    }
    return (uint64_t)space.f_blocks * space.f_frsize >> 20;
}
