/* node.h - what the spawner knows, and every shepherd inherits. */
#ifndef SHEPHERD_NODE_H
#define SHEPHERD_NODE_H

#include <stdbool.h>
#include <sys/resource.h>

#include "shepherd/cgroup_tree.h"

struct node {
    const char *folder; /* the cluster's, and the working directory */
    const char *program_folder;
    struct rlimit open_files; /* as it was before the spawner raised it */
    struct cgroup_tree cgroups;
    pid_t spawner;
    bool can_mount;
    bool is_shielded; /* from the kernel's killing when memory runs out, as a service may be */
};

#endif
