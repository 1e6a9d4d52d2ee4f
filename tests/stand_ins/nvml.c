/* A stand-in for libnvidia-ml.so.1: two V100s, and an A100 with two slices and a gap between them.
 * A GPU is busy while the folder $STAND_IN_GPUS has a file named by its UUID, and the driver hangs
 * while it has one named "hung". */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    CARDS = 3,
    DEVICES = 5,
    PAUSE_US = 20000,
};

static const struct device {
    const char *name;
    const char *uuid;
    unsigned number; /* a card's minor, or a slice's GPU instance */
} devices[DEVICES] = {
    {"Tesla V100-PCIE-32GB", "GPU-aaaa", 1},
    {"Tesla V100-PCIE-32GB", "GPU-bbbb", 0},
    {"NVIDIA A100-SXM4-40GB", "GPU-cccc", 3},
    {"NVIDIA A100-SXM4-40GB MIG 3g.20gb", "MIG-dddd", 1},
    {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "MIG-eeee", 11},
};

static int is_flagged(const char *name)
{
    const char *folder = getenv("STAND_IN_GPUS");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "", name);
    return access(path, F_OK) == 0;
}

int nvmlInit_v2(void)
{
    while (is_flagged("hung"))
        usleep(PAUSE_US);
    return SUCCESS;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = CARDS;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct device **device)
{
    *device = &devices[index];
    return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const struct device **device)
{
    for (*device = devices; *device < devices + DEVICES; ++*device)
        if (strcmp((*device)->uuid, uuid) == 0)
            return SUCCESS;
    return NOT_FOUND;
}

int nvmlDeviceGetName(const struct device *device, char *name, unsigned size)
{
    snprintf(name, size, "%s", device->name);
    return SUCCESS;
}

int nvmlDeviceGetUUID(const struct device *device, char *uuid, unsigned size)
{
    snprintf(uuid, size, "%s", device->uuid);
    return SUCCESS;
}

int nvmlDeviceGetMinorNumber(const struct device *device, unsigned *minor)
{
    *minor = device->number;
    return device < devices + CARDS ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetCpuAffinity(const struct device *device, unsigned words, unsigned long *cpus)
{
    memset(cpus, 0, words * sizeof *cpus);
    cpus[device == &devices[1]] = 0x5;
    return SUCCESS;
}

int nvmlDeviceGetMigMode(const struct device *device, unsigned *current, unsigned *pending)
{
    *current = *pending = 1;
    return device == &devices[2] ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxMigDeviceCount(const struct device *device, unsigned *count)
{
    *count = device == &devices[2] ? 7 : 0;
    return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const struct device *device, unsigned index,
                                        const struct device **slice)
{
    *slice = &devices[CARDS + (index > 0)];
    return device == &devices[2] && (index == 0 || index == 2) ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(const struct device *slice, unsigned *id)
{
    *id = slice->number;
    return SUCCESS;
}

int nvmlDeviceGetComputeInstanceId(const struct device *slice, unsigned *id)
{
    *id = 0;
    return slice < devices + CARDS ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v2(const struct device *device, unsigned *count,
                                            __attribute__((unused)) void *list)
{
    *count = is_flagged(device->uuid);
    return *count ? INSUFFICIENT_SIZE : SUCCESS;
}
