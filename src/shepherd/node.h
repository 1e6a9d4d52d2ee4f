/* node.h - what the spawner knows, and every shepherd inherits. */
#ifndef SHEPHERD_NODE_H
#define SHEPHERD_NODE_H

#include <sys/resource.h>

struct node {
    const char *folder; /* the cluster's, and the working directory */
    const char *program_folder;
    struct rlimit open_files; /* as it was before the spawner raised it */
};

#endif
