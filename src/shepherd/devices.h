/* devices.h - the GPU device files that a job or step may not use, and how the kernel is told. */
#ifndef SHEPHERD_DEVICES_H
#define SHEPHERD_DEVICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/node.pb-c.h"

struct device {
    bool is_block;
    uint32_t major;
    uint32_t minor;
};

struct devices {
    struct device *items;
    size_t count;
};

/* Those of the node's GPUs that are not `given`, but for any that a given one needs too, as the
 * slices of one card do. They live in the arena. */
struct devices devices_withheld(const Confinement *confinement, const uint32_t *given,
                                size_t given_count, struct arena *arena);

/* Both deny these to a cgroup and all below it, and leave every other device as it was. */
MUST_USE enum err_code devices_deny_v1(const char *cgroup, struct devices devices, struct err *err);
MUST_USE enum err_code devices_deny_v2(const char *cgroup, struct devices devices, struct err *err);

#endif
