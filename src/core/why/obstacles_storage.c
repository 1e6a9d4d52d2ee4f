/* obstacles_storage.c - how a job's file systems keep it from some nodes. */
#include "core/storage/mounts.h"
#include "core/why/obstacles.h"

void finding_tell_storage(const struct finding *finding)
{
    const struct site *site = finding->core->site;
    const struct demand *demand = shape_demand(finding->job->entry.shape);
    for (size_t i = 0; i < site->filesystem_count; i++) {
        const FileSystem *filesystem = site->filesystems[i].record;
        if (!(demand->filesystems & FILESYSTEM_BIT(i)))
            continue;
        if (!filesystem->everywhere) {
            Obstacle *obstacle = finding_add(finding, OBSTACLE__KIND__REACH);
            obstacle->name = filesystem->name;
            obstacle->nodes = filesystem->nodes;
        }
        MountTrouble **troubles = NULL;
        size_t count =
            mounts_list_troubles(finding->core, i, demand->reach, finding->arena, &troubles);
        for (size_t k = 0; k < count; k++) {
            Obstacle *obstacle = finding_add(finding, OBSTACLE__KIND__MOUNT);
            obstacle->name = filesystem->name;
            obstacle->nodes = troubles[k]->nodes;
            obstacle->mount_state = troubles[k]->state;
            obstacle->detail = troubles[k]->detail;
        }
    }
}
